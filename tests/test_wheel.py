"""The wheel is the whole book: unpacked somewhere else, it writes a workbook and runs C++."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from torchbook.workbook import book

ROOT = Path(__file__).parent.parent
USES_IT = """
import torchbook as tb
from torchbook.workbook import cli
from torchbook.lab import course
cli.main(["init", "mine"])
answer = course.exercise("to_tensor").solution
print(tb.__file__, tb.check("to_tensor", answer).status, tb.predict("const_handle", "c").text[:6])
"""


def test_the_wheel_works_away_from_the_checkout(tmp_path, warm_cache):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "mes paquets é"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        assert not any("/notebooks/" in name and "/answers/" in name for name in wheel.namelist())
    said = subprocess.check_output(
        [sys.executable, "-c", USES_IT],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        text=True,
    )
    assert said.endswith(f"{site / 'torchbook/__init__.py'} passed Right.\n")
    written = sorted(path.name for path in (tmp_path / "mine").glob("*.ipynb"))
    assert written == [path.name for path in book.notebooks()]
