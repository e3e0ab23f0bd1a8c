"""What a reader waits for in Python: the import, a check, a picture, a widget and Run All."""

import importlib
import inspect
import pkgutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import torch
from cells import seconds

import torchbook as tb
from torchbook import lessons
from torchbook.display.widgets import Live
from torchbook.practice import checking
from torchbook.workbook import book, recording

IMPORTS = """
import time, IPython
shell = IPython.InteractiveShell()
start = time.perf_counter()
import torch
middle = time.perf_counter()
import torchbook
shell.run_line_magic("load_ext", "torchbook")
print((time.perf_counter() - middle) / (middle - start))
"""
Cases = Iterator[tuple[str, Callable[[], object]]]


def checks() -> Cases:
    for lesson in lessons.all_lessons():
        for exercise in lesson.exercises.values():
            if exercise.language == "py":
                names: dict[str, Any] = {}
                exec(f"{exercise.answers.given}\n{exercise.answers.solution}", names)
                yield f"`{exercise.id}`", partial(checking.check, exercise, names[exercise.name])


def pictures() -> Cases:
    big, model = torch.empty(20_000, 10_000), torch.nn.Transformer(64, batch_first=True)
    yield "views of 200 million elements", partial(tb.show, big=big, a=big[::3], b=big.t()[5::7])
    yield "a transformer and its state dict", partial(tb.show, model=model, best=model.state_dict())


def widget_moves() -> Cases:
    for found in pkgutil.walk_packages(lessons.__path__, "torchbook.lessons."):
        if found.name.endswith(".widgets"):
            for name, maker in vars(importlib.import_module(found.name)).items():
                is_own = inspect.isfunction(maker) and maker.__module__ == found.name
                if is_own and maker.__annotations__.get("return") is Live:
                    for control in maker().widget.children[0].children:
                        yield f"`{name}`, {control.description}", mover(control)


def mover(control: Any) -> Callable[[], None]:
    """Each call moves the control to another setting."""
    if hasattr(control, "index"):
        trait, settings = "index", list(range(len(control.options)))
    else:
        ends = [getattr(control, "min", False), getattr(control, "max", True)]
        trait, settings = "value", [*ends, control.value]
    upcoming = cycle(dict.fromkeys(settings))

    def move() -> None:
        setattr(control, trait, next(s for s in upcoming if s != getattr(control, trait)))

    return move


def main() -> None:
    print("\nWaiting in Python\n\n| case | wait |\n|---|---|")
    runs = [subprocess.check_output([sys.executable, "-c", IMPORTS]) for _ in range(5)]
    extra = statistics.median(map(float, runs))
    print(f"| `import torchbook` and `%load_ext` | {extra:.1%} on top of `import torch` |")
    for kind, cases in [("check", checks), ("picture", pictures), ("widget move", widget_moves)]:
        wait, name = max((seconds(action, runs=3), name) for name, action in cases())
        print(f"| the slowest {kind} ({name}) | {wait:.2f} s |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for path in book.notebooks():
            copy = Path(folder, path.name)
            copy.write_bytes(path.read_bytes())
            wait = min(seconds(partial(recording.record, copy)) for _ in range(2))
            print(f"| Run All, `{path.stem}` | {wait:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
