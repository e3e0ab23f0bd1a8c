"""The commands that Binder and a dev container run are ones that the project has."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from torchbook import cli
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


def test_creating_the_dev_container_builds_the_cache_and_starts_no_server(tmp_path, monkeypatch):
    settings = json.loads((ROOT / ".devcontainer/devcontainer.json").read_text())
    dry_run = [*shlex.split(settings["postCreateCommand"]), "--dry-run", "--no-print-directory"]
    last = subprocess.check_output(dry_run, cwd=ROOT, text=True).splitlines()[-1]
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(cli.doctor, "examine", lambda: calls.append("doctor"))
    monkeypatch.setattr(os, "execv", lambda program, command: calls.extend(command))
    cli.main(shlex.split(last.partition("-m torchbook")[2]))
    assert {"doctor", "jupyterlab", "--version"} <= set(calls)
