"""What `%load_ext torchbook` adds. All that is slow to import waits for the first C++ cell."""

import re
from typing import Any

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
        help="pass a tensor, a module or a state dict in",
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


def register(shell: Any) -> None:
    shell.register_magics(CppMagics)
    if magic_first not in shell.input_transformers_cleanup:  # each part loads the extension
        shell.input_transformers_cleanup.insert(0, magic_first)
