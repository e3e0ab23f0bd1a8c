"""The `torchbook` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from .workbook import book, doctor


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        # The folder comes first, so that the value in `--port 9000` is not taken for one.
        ours = 1 if len(arguments) == 1 or arguments[1].startswith("-") else 2
        arguments, for_jupyter = arguments[:ours], arguments[ours:]
    options = _parser().parse_args(arguments, argparse.Namespace(for_jupyter=for_jupyter))
    try:
        return options.run(options)
    except (book.WorkbookError, OSError) as error:
        print(f"torchbook: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="torchbook", description="A workbook on who holds a PyTorch model's state."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="write your own copy of the notebooks")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.set_defaults(run=_init)

    lab = commands.add_parser(
        "lab", help="open your copy in JupyterLab", epilog="Options after DIR pass on to Jupyter."
    )
    lab.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("my-workbook"))
    lab.set_defaults(run=_lab)

    examine = commands.add_parser("doctor", help="check torch, the compiler and the cache")
    examine.set_defaults(run=lambda options: 0 if doctor.examine() else 1)
    return parser


def _init(options: argparse.Namespace) -> int:
    from .workbook import learner

    for name, outcome in learner.init(options.folder).items():
        print(f"{options.folder / name}: {outcome}")
    return 0


def _lab(options: argparse.Namespace) -> int:
    _init(options)
    doctor.examine()  # the book opens whatever it finds: the Python parts need no compiler
    sys.stdout.flush()
    os.chdir(options.folder)
    # Have kernels and terminals use this Python, though its environment may not be activated.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    first = f"--LabApp.default_url=/lab/tree/{book.notebooks()[0].name}"
    chosen = any("default_url" in option for option in options.for_jupyter)
    command = [sys.executable, "-m", "jupyterlab", *[first] * (not chosen), *options.for_jupyter]
    os.execv(sys.executable, command)
