"""Binder's files give the project's environment and a workbook."""

import os
import subprocess
from pathlib import Path

from torchbook.workbook import book

ROOT = Path(__file__).parent.parent


def test_binder_builds_the_projects_environment():
    copy = (ROOT / ".binder/environment.yml").read_text()
    assert copy == (ROOT / "environment.yml").read_text(), "copy environment.yml into .binder/"


def test_binders_script_writes_the_workbook_that_the_manual_names(tmp_path, warm_cache):
    (tmp_path / "python").write_text("#!/bin/sh\n")  # in place of installing the package
    (tmp_path / "python").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([ROOT / ".binder/postBuild"], cwd=tmp_path, env=environment, check=True)
    first = f"my-workbook/{book.notebooks()[0].name}"
    assert book.read(tmp_path / first).cells
    assert f"urlpath=lab/tree/{first}" in (ROOT / "docs/classroom.md").read_text()
