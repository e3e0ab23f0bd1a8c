"""The `torchbook` command."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..support.files import write_text
from . import book, doctor

_EDITIONS = ("solutions", "nbgrader", "slides", "site")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        # The folder comes first, so that the value in `--port 9000` is not taken for one.
        ours = 1 if len(arguments) == 1 or arguments[1].startswith("-") else 2
        arguments, for_jupyter = arguments[:ours], arguments[ours:]
    options = _parser().parse_args(arguments, argparse.Namespace(for_jupyter=for_jupyter))
    if isinstance(sys.stdout, io.TextIOWrapper):  # into a file, Windows would write a code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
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

    init = commands.add_parser("init", help="write or update your copy of the notebooks")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.set_defaults(run=_init)

    lab = commands.add_parser(
        "lab", help="open your copy in JupyterLab", epilog="Options after DIR pass on to Jupyter."
    )
    lab.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("my-workbook"))
    lab.set_defaults(run=_lab)

    examine = commands.add_parser("doctor", help="check torch, the compiler and the cache")
    examine.set_defaults(run=lambda options: 0 if doctor.examine() else 1)

    check = commands.add_parser(
        "check",
        help="run notebooks, and mark every exercise",
        epilog="This runs the learners' code with your rights. Exits with 0 only if all pass.",
    )
    check.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="notebook or folder")
    form = check.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON instead of a table")
    form.add_argument("--csv", action="store_true", help="print CSV instead of a table")
    check.add_argument("--html", type=Path, metavar="FILE", help="also write the class's page")
    check.add_argument(
        "--timeout", type=_positive, default=60, metavar="SECONDS", help="for one cell (60)"
    )
    jobs = min(4, os.cpu_count() or 1)
    check.add_argument(
        "--jobs", type=_positive, default=jobs, metavar="N", help=f"notebooks at once ({jobs})"
    )
    check.add_argument(
        "--all-cells", action="store_true", help="also run widgets and C++ demonstrations"
    )
    check.set_defaults(run=_check)

    export = commands.add_parser("export", help="write another edition of the book")
    export.add_argument("edition", choices=_EDITIONS)
    export.add_argument("out", metavar="OUT", type=Path, help="a new folder, or an earlier export")
    export.set_defaults(run=_export)
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def _init(options: argparse.Namespace) -> int:
    from .init import init

    for name, outcome in init(options.folder).items():
        print(f"{options.folder / name}: {outcome}")
    return 0


def _lab(options: argparse.Namespace) -> int:
    from . import lab

    notebook = lab.last_worked_in(options.folder)  # first, since an update clears the outputs
    _init(options)
    lab.start(options.folder, notebook, options.for_jupyter)


def _check(options: argparse.Namespace) -> int:
    from .marking import class_page, command, marksheet

    if options.html and (options.html.is_dir() or not os.access(options.html.parent, os.W_OK)):
        raise book.WorkbookError(f"--html {options.html}: expected a file that can be written")
    settings = command.Settings(options.timeout, options.jobs, options.all_cells)
    try:
        marks, stopped = command.check(options.paths, settings), False
    except command.Stopped as stop:
        marks, stopped = stop.marks, True
    statuses = {mark.status for mark in marks}
    if stopped and statuses <= {"unmarked"}:
        return 130
    form = marksheet.as_csv if options.csv else marksheet.as_table
    sys.stdout.write((marksheet.as_json if options.json else form)(marks))
    if options.html:
        write_text(class_page.page(marks), options.html)
    if "unmarked" in statuses:
        return 130 if stopped else 2
    return 0 if statuses == {"passed"} else 1


def _export(options: argparse.Namespace) -> int:
    module = importlib.import_module(f".export.{options.edition}", __package__)
    module.export(options.out)
    print(f"{options.out}: written")
    return 0
