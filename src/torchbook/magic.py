"""What `%load_ext torchbook` adds. All that is slow to import waits for the first C++ cell."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments


@magics_class
class CppMagics(Magics):
    @magic_arguments()
    @argument("-i", "--input", action="append", default=[], metavar="NAME", help="pass a tensor in")
    @argument("-o", "--output", action="append", default=[], metavar="NAME", help="take one out")
    @argument("--define", metavar="NAME", help="keep this cell's definitions for later cells")
    @argument("--use", action="append", default=[], metavar="NAME", help="bring in definitions")
    @argument("--fails", metavar="TEXT", help="expect an error that says TEXT, and print it")
    @argument("--check", metavar="ID", help="check this cell as the answer to an exercise")
    @argument("--timeout", type=float, default=60, metavar="SECONDS", help="limit on the run")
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
        if alone and (options.input or options.output or options.fails is not None):
            raise UsageError("--check and --define take no -i, -o or --fails")
        if options.check and (options.define or options.use):
            raise UsageError("--check takes no --define or --use: the exercise brings its own")
        with cells.in_notebook():
            if options.check:
                from . import learning, lessons
                from .practice import attempts

                exercise = lessons.exercise(options.check)
                cells.keep(exercise.id, cell)
                return learning.with_help(attempts.submit(exercise, cell, cells.FIRST_LINE))
            assert self.shell is not None
            cells.run(cell, options, self.shell.user_ns)


def register(shell: Any) -> None:
    shell.register_magics(CppMagics)
