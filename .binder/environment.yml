name: torchbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pytorch-cpu=2.13
  # C++ cells: clang's header modules and lld make an edit take a second.
  - clangxx
  - lld
  - nlohmann_json
  # The book
  - jupyterlab>=4.4
  - ipywidgets>=8.1
  - numpy
  - matplotlib-base
  - gymnasium  # where conda has only an old one, as for Python 3.13, pip then upgrades it
  - safetensors
  - nbclient
  - nbval
  - cloudpickle
  - filelock
  - platformdirs
  - psutil
  - tree_sitter
  # The tests' C++ tools. Their Python tools are the "test" extra in pyproject.toml.
  - compiler-rt
  - cmake
