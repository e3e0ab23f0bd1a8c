"""A `%%cpp` cell: tensors from the notebook, definitions from earlier cells, and live output."""

import platform
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.display import display

from ..display.stepper import Stepper
from . import foundation, project, toolchain
from .echo import Echo
from .errors import CompileError, CppError, Interrupted, NoCompiler, RunError
from .program import Piece
from .runner import execute

FIRST_LINE = 2  # the editor counts the `%%cpp` line too
_UNKNOWN = re.compile(
    r"(?:unknown type name|undeclared identifier|no template named) '(\w+)'"
    r"|'(\w+)' (?:does not name a type|was not declared|has not been declared)"
)
_definitions: dict[str, tuple[Piece, Sequence[str]]] = {}  # with the names that each one uses


@contextmanager
def in_notebook() -> Iterator[None]:
    if hasattr(get_ipython(), "kernel"):
        foundation.show_progress = _progress_bar
    try:
        yield
    except NoCompiler as error:
        print(error)  # not raised, so that Run All goes on to the Python cells
    except KeyboardInterrupt as error:
        raise Interrupted(*error.args) from None


def run(cell: str, options: Namespace, variables: dict[str, Any]) -> None:
    if options.define:
        _define(options.define, cell, options.use)
        return
    used = resolve(options.use)
    toolchain.find()  # with no compiler, say so before missing an input that C++ would have made
    for name in options.input:
        if name not in variables:
            raise UsageError(
                f"-i {name}: there is no Python variable {name!r}. Run its cell first."
            ) from NameError(name=name)
    inputs = {name: variables[name] for name in options.input}
    piece = Piece("cell", cell, FIRST_LINE)
    try:
        with _echo(cell, used) as echo:
            result = execute(
                piece, used, inputs, options.output, options.timeout, echo, steps=options.steps
            )
    except (TypeError, ValueError) as error:
        raise UsageError(str(error)) from None
    except CppError as error:
        if options.fails is None or options.fails not in str(error):
            raise
        print(f"{error.kind}: {error}")
        return
    if options.fails == "from_blob" and platform.libc_ver()[0] != "glibc":
        print("Only Linux watches borrowed memory. Here the program went on, with no error.")
    elif options.fails is not None:
        raise RunError(f"expected this cell to fail with {options.fails!r}, but it succeeded")
    variables.update(result.tensors)
    if options.project:
        project.write(Path(options.project).expanduser(), piece, used, inputs)


def _define(name: str, cell: str, uses: Sequence[str]) -> None:
    if not name.isidentifier():
        raise UsageError(f"--define {name}: a name is letters, digits and underscores")
    keep(name, cell, uses)
    with _echo(cell, resolve([name]), own=f"definition {name},") as echo:
        # Run now, so that a mistake shows here, and not later.
        execute(Piece("cell", ""), resolve([name]), listener=echo)


@contextmanager
def _echo(cell: str, used: list[Piece], own: str = "line") -> Iterator[Echo]:
    echo = Echo(Stepper(cell, FIRST_LINE), own)
    try:
        yield echo
    except CompileError as error:
        if unknown := _UNKNOWN.search(str(error).partition("\n")[0]):
            error.args = (f"{error}\n{_how_to_use(unknown[1] or unknown[2], used)}",)
        raise
    finally:
        echo.flush(is_last=True)
        if echo.stepper.steps:
            display(echo.stepper.picture())


def _how_to_use(unknown: str, used: list[Piece]) -> str:
    for name, (piece, _) in _definitions.items():
        if piece not in used and re.search(rf"\b{unknown}\b", piece.source.code):
            return (
                f"The definition {name} has the name {unknown}. To bring it in, add --use {name}."
            )
    return "If another cell defines it, run that one with --define NAME, and add --use NAME here."


def keep(name: str, cell: str, uses: Sequence[str] = ()) -> None:
    """Keep a cell's text for those that say `--use name`."""
    _definitions[name] = Piece(f"definition {name}", cell, FIRST_LINE), uses


def resolve(names: Sequence[str], seen: set[str] | None = None) -> list[Piece]:
    """The named definitions, each once, and each after those that it uses."""
    seen, pieces = set() if seen is None else seen, []
    for name in names:
        if name not in _definitions:
            cause = NameError(name=f"--use {name}")  # by which the lesson's cell is found
            raise UsageError(f"--use {name}: first run the cell that defines {name}") from cause
        if name not in seen:
            seen.add(name)
            piece, uses = _definitions[name]
            pieces += [*resolve(uses, seen), piece]
    return pieces


@contextmanager
def _progress_bar(title: str) -> Iterator[foundation.Progress]:
    import ipywidgets

    bar, words = ipywidgets.IntProgress(), ipywidgets.Label(title)
    box = ipywidgets.VBox([words, bar])
    # With no text form, the bar leaves nothing in the saved notebook that nbval would compare.
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    display({"application/vnd.jupyter.widget-view+json": view}, raw=True)

    def report(done: int, steps: int, seconds: float) -> None:
        bar.max, bar.value = steps, done
        words.value = f"{title} {done} of {steps} parts, {seconds:.0f} s"

    try:
        yield report
    finally:
        box.layout.display = "none"
