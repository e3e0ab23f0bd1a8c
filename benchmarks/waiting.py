"""What a reader waits for in Python: the import, a check, a picture, a widget and Run All."""

import importlib
import inspect
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from cells import seconds
from nbclient import NotebookClient

import torchbook as tb
from torchbook.lab import course
from torchbook.lab.display.widgets import Live
from torchbook.lab.practice import checking
from torchbook.workbook import book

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
    for lesson in course.all_lessons():
        for exercise in lesson.exercises.values():
            if exercise.language == "py":
                names: dict[str, Any] = {}
                exec(f"{exercise.given}\n{exercise.solution}", names)
                yield f"`{exercise.id}`", partial(checking.check, exercise, names[exercise.name])


def pictures() -> Cases:
    big, model = torch.empty(20_000, 10_000), torch.nn.Transformer(64, batch_first=True)
    yield "views of 200 million elements", partial(tb.show, big=big, a=big[::3], b=big.t()[5::7])
    yield "a transformer and its state dict", partial(tb.show, model=model, best=model.state_dict())


def widgets() -> Iterator[tuple[str, Live]]:
    for file in sorted(course.BOOK.glob("lessons/*/widgets.py")):
        module = importlib.import_module(f"torchbook.lessons.{file.parent.name}.widgets")
        for name, maker in vars(module).items():
            is_own = inspect.isfunction(maker) and maker.__module__ == module.__name__
            if is_own and maker.__annotations__.get("return") is Live:
                yield name, maker()


def moves(control: Any) -> Cases:
    """To each other option, or to each end of a slider, and then back."""
    if hasattr(control, "index"):
        trait, settings = "label", list(control._options_labels)
    else:
        trait, settings = "value", [getattr(control, "min", False), getattr(control, "max", True)]
    start = getattr(control, trait)
    for setting in [*(other for other in settings if other != start), start]:
        yield f"{control.description} {setting}", partial(setattr, control, trait, setting)


def until_drawn(move: Callable[[], object], view: Any) -> float:
    """Seconds until the view has its new picture, or until the move ends without one."""
    times = [time.perf_counter()]

    def note(change: object) -> None:
        times.append(time.perf_counter())

    view.observe(note, "value")
    move()
    view.unobserve(note, "value")
    return (times[-1] if times[1:] else time.perf_counter()) - times[0]


def run_all(path: Path, folder: str) -> None:
    NotebookClient(book.read(path), timeout=600).execute(cwd=folder, stderr=subprocess.DEVNULL)


def main() -> None:
    print("\nWaiting in Python\n\n| case | wait |\n|---|---|")
    runs = [subprocess.check_output([sys.executable, "-c", IMPORTS]) for _ in range(5)]
    extra = statistics.median(map(float, runs))
    print(f"| `import torchbook` and `%load_ext` | {extra:.1%} on top of `import torch` |")
    for kind, cases in [("check", checks), ("picture", pictures)]:
        wait, name = max((seconds(action, runs=3), name) for name, action in cases())
        print(f"| the slowest {kind} ({name}) | {wait:.2f} s |", flush=True)
    for name, live in widgets():
        row, view = live.widget.children
        # Once each, since a widget may remember a setting that it has drawn.
        waits = [(until_drawn(move, view), to) for c in row.children for to, move in moves(c)]
        median, (most, to) = statistics.median(wait for wait, _ in waits), max(waits)
        print(f"| a move of `{name}` | median {median:.3f} s; {most:.2f} s to {to} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for path in book.notebooks():
            wait = min(seconds(partial(run_all, path, folder)) for _ in range(2))
            print(f"| Run All, `{path.stem}` | {wait:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
