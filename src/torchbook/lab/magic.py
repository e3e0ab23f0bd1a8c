"""What `%load_ext torchbook` adds. All that is slow to import waits for the first C++ cell."""

import re
from collections.abc import Callable
from typing import Any

from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments


@magics_class
class CppMagics(Magics):
    @magic_arguments()
    @argument(
        "-i",
        "--input",
        action="append",
        default=[],
        metavar="NAME",
        help="pass a tensor, a module, a state dict, a string or a path in",
    )
    @argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="NAME",
        help="take a tensor, a State or a number out",
    )
    @argument("--define", metavar="NAME", help="keep this cell's definitions for later cells")
    @argument("--use", action="append", default=[], metavar="NAME", help="bring in definitions")
    @argument("--fails", metavar="TEXT", help="expect an error that says TEXT, and print it")
    @argument("--check", metavar="ID", help="check this cell as the answer to an exercise")
    @argument("--timeout", type=float, default=60, metavar="SECONDS", help="limit on the run")
    @argument("--steps", action="store_true", help="draw the variables after each statement")
    @argument("--project", metavar="DIR", help="also write this cell as a CMake project")
    @no_var_expand
    @cell_magic
    def cpp(self, line: str, cell: str) -> Any:
        """Build and run this cell with libtorch: bare statements, or a whole program."""
        import shlex

        from .cpp import cells

        try:
            options = self.cpp.parser.parse_args(shlex.split(line))
        except ValueError as error:
            raise UsageError(f"%%cpp: {error}") from None
        alone = options.check or options.define
        if alone and (
            options.input or options.output or options.steps or options.fails is not None
        ):
            raise UsageError("--check and --define take no -i, -o, --steps or --fails")
        if options.project is not None and (alone or options.fails is not None):
            raise UsageError("--project takes no --check, --define or --fails")
        if options.check and (options.define or options.use):
            raise UsageError("--check takes no --define or --use: the exercise brings its own")
        with cells.in_notebook():
            if options.check:
                from . import course, learning
                from .practice import attempts

                exercise = course.exercise(options.check)
                cells.keep(exercise.id, cell)
                return learning.with_help(attempts.submit(exercise, cell, cells.FIRST_LINE))
            assert self.shell is not None
            cells.run(cell, options, self.shell.user_ns)

    @no_var_expand
    @cell_magic
    def steps(self, line: str, cell: str) -> Any:
        """Run this Python cell once, and show the picture of its variables after each statement."""
        from . import stepping

        if line.strip():
            raise UsageError("%%steps takes no options. For C++, write %%cpp --steps")
        return stepping.run(cell, self.shell)


def magic_first(lines: list[str]) -> list[str]:
    """Let comments stand above `%%cpp` and `%%steps`. They become empty lines below it."""
    at = next((at for at, line in enumerate(lines) if not re.match(r"\s*(#|//|$)", line)), 0)
    is_ours = at and re.match(r"%%(cpp|steps)\b", lines[at])
    if not is_ours or any(re.match(r"\s*#(include|define)", line) for line in lines[:at]):
        return lines
    return [lines[at].rstrip("\n") + "\n", *("\n" for _ in range(at)), *lines[at + 1 :]]


def _also_for_cpp(for_python: Callable[..., Any], question: str) -> Callable[..., Any]:
    """The kernel's answer to Tab or Shift-Tab, which below a `%%cpp` line is the compiler's."""

    def answer(code: str, cursor_pos: int, *more: Any, **named: Any) -> Any:
        magic = re.match(r"(?:[ \t]*(?:#.*|//.*)?\n)*%%cpp\b(.*)\n", code[:cursor_pos])
        if not magic:
            return for_python(code, cursor_pos, *more, **named)
        from .cpp import completion

        cursor = completion.Cursor(code, cursor_pos, magic.end(), magic[1], get_ipython().user_ns)
        return {"status": "ok", **getattr(cursor, question)()}

    return answer


def register(shell: Any) -> None:
    shell.register_magics(CppMagics)
    if magic_first not in shell.input_transformers_cleanup:  # each part loads the extension
        shell.input_transformers_cleanup.insert(0, magic_first)
        if kernel := getattr(shell, "kernel", None):
            kernel.do_complete = _also_for_cpp(kernel.do_complete, "complete")
            kernel.do_inspect = _also_for_cpp(kernel.do_inspect, "inspect")
