"""Run cells in a new IPython shell, which is what a kernel is. This imports nothing of ours."""

import os

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output


def run(sources, folder, profile):
    """For each cell, what it printed and the text of what it displayed."""
    os.chdir(folder)
    os.environ["IPYTHONDIR"] = str(profile)
    shell, results = InteractiveShell.instance(), []
    shell.display_trap.hook = lambda value: value is None or display(value)
    for source in sources:
        with capture_output() as captured:
            shell.run_cell(source)
        shown = [output.data["text/plain"] for output in captured.outputs]
        results.append((captured.stdout + captured.stderr, shown))
    return results
