"""Real JupyterLab, started by `torchbook lab` on loopback, in a real Chromium."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=120_000)
EXTENSION = Path(__file__).parent.parent / "src" / "labextension"


@contextmanager
def chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        missing = "there is no Chromium: install it, or name it in the variable CHROMIUM"
        pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def server(folder, theme="JupyterLab Light", python=sys.executable, windowing="none"):
    """Yields the address, with its token, of a server whose workbook is `folder`/workbook."""
    settings = {
        "apputils-extension/themes": {"theme": theme},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        # With "none", every cell is in the page. With None, JupyterLab's default holds.
        "notebook-extension/tracker": {"windowingMode": windowing} if windowing else {},
    }
    for name, values in settings.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    # Even an editable install has only a copy of the extension, which may be out of date.
    if python == sys.executable:
        shutil.copytree(EXTENSION, folder / "share/labextensions/torchbook", dirs_exist_ok=True)
    private = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_PATH": "share",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTER_CONFIG_DIR": "config",
    }
    environment = {**os.environ, **{name: str(folder / part) for name, part in private.items()}}
    options = ["--no-browser", "--ip", "127.0.0.1", "--allow-root", "--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    command = [python, "-m", "torchbook", "lab", str(folder / "workbook"), *options]
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 600
        # Jupyter writes this page just after the file that holds its address.
        while not any((folder / "runtime").glob("jpserver-*-open.html")):
            alive = process.poll() is None and time.monotonic() < deadline
            assert alive, (folder / "log").read_text()
            time.sleep(0.2)
        running = json.loads(next((folder / "runtime").glob("jpserver-*.json")).read_text())
        while socket.socket().connect_ex(("127.0.0.1", running["port"])):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        yield f"{running['url']}?token={running['token']}"
    finally:
        process.terminate()
        process.wait(60)


def command(page, name, **arguments):
    page.evaluate("([c, a]) => jupyterapp.commands.execute(c, a).then(() => 0)", [name, arguments])


def wait_for_kernel(page, notebook):
    page.wait_for_function(
        """name => {
            const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
            return context?.path === name && context.session?.kernel?.status === "idle";
        }""",
        arg=notebook,
        timeout=120_000,
    )


def run_all(page, notebook):
    """Open a notebook and run it to its end. Returns the part of the page that holds it."""
    command(page, "docmanager:open", path=notebook)
    wait_for_kernel(page, notebook)
    command(page, "notebook:run-all-cells")
    return page.locator("#" + page.evaluate("jupyterapp.shell.currentWidget.id"))
