name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      UV_TORCH_BACKEND: cpu
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # These have not been run yet.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --editable '.[test]'
      - name: The notebooks' Python cells
        run: python -m pytest tests/notebooks/test_nbval.py -k no_compiler
      - name: The Python helpers and exercises
        if: ${{ !cancelled() }}
        run: python -m pytest @tests/quick.txt
      - name: C++ cells
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        run: |
          python -m torchbook doctor
          python -m pytest tests/lab/cpp --ignore tests/lab/cpp/test_gcc.py
