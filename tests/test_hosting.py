"""The files for Binder and a dev container agree with the rest of the project."""

import json
import os
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_binder_builds_the_projects_environment():
    copy = (ROOT / ".binder/environment.yml").read_text()
    assert copy == (ROOT / "environment.yml").read_text(), "copy environment.yml into .binder/"
    assert os.access(ROOT / ".binder/postBuild", os.X_OK)


def test_the_dev_container_names_its_dockerfile():
    settings = json.loads((ROOT / ".devcontainer/devcontainer.json").read_text())
    assert (ROOT / ".devcontainer" / settings["build"]["dockerfile"]).is_file()
