"""The `torchbook` command."""

import argparse
import functools
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..lab import course
from ..support.files import write_text
from ..support.wording import counted
from . import book, doctor

_EDITIONS = ("handout", "solutions", "nbgrader", "slides", "site", "colab")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        chosen, rest = _with_course().parse_known_args(arguments[1:])
        # The folder comes first, so that the value in `--port 9000` is not taken for one.
        ours = 1 if rest and not rest[0].startswith("-") else 0
        arguments, for_jupyter = ["lab", *rest[:ours]], rest[ours:]
        arguments += [f"--course={chosen.course}"] if chosen.course else []
    options = _parser().parse_args(arguments, argparse.Namespace(for_jupyter=for_jupyter))
    if isinstance(sys.stdout, io.TextIOWrapper):  # into a file, Windows would write a code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return options.run(options)
    except (book.WorkbookError, course.CourseError, OSError) as error:
        print(f"torchbook: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _with_course() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="torchbook", add_help=False, allow_abbrev=False)
    parser.add_argument(
        "--course", type=Path, metavar="DIR", help="a teacher's course or handout, for the book"
    )
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="torchbook", description="A workbook on who holds a PyTorch model's state."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    with_course = functools.partial(commands.add_parser, parents=[_with_course()])

    init = with_course("init", help="write or update your copy of the notebooks")
    init.add_argument("folder", metavar="DIR", type=Path)
    init.set_defaults(run=_init)

    lab = with_course(
        "lab", help="open your copy in JupyterLab", epilog="Options after DIR pass on to Jupyter."
    )
    lab.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("my-workbook"))
    lab.set_defaults(run=_lab)

    examine = commands.add_parser("doctor", help="check torch, the compiler and the cache")
    examine.set_defaults(run=lambda options: 0 if doctor.examine() else 1)

    check = with_course(
        "check",
        help="run notebooks, and mark every exercise",
        epilog="This runs the learners' code with your rights. Exits with 0 only if all pass.",
    )
    check.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="notebook or folder")
    check.add_argument("--assignment", metavar="NAME", help="mark only this one of the course's")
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
        "--all-cells", action="store_true", help="also run the lesson's own demonstrations"
    )
    check.set_defaults(run=_check)

    export = with_course("export", help="write another edition of the course")
    export.add_argument("edition", choices=_EDITIONS)
    export.add_argument("out", metavar="OUT", type=Path, help="a new folder, or an earlier export")
    export.add_argument("--from", dest="source", help="for colab: Torchbook's git URL or wheel")
    export.set_defaults(run=_export)

    new = commands.add_parser("new", help="write a course of your own, to change")
    new.add_argument("folder", metavar="DIR", type=Path)
    new.set_defaults(run=_new)

    verify = commands.add_parser(
        "verify", help="prove a course's exercises, and record its notebooks"
    )
    verify.add_argument("folder", metavar="DIR", type=Path)
    verify.add_argument("--only", nargs="+", default=[], metavar="NOTEBOOK", type=Path)
    verify.set_defaults(run=_verify)
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def _init(options: argparse.Namespace) -> int:
    from . import init

    init.choose_course(options.folder, options.course)
    for name, outcome in init.init(options.folder).items():
        print(f"{options.folder / name}: {outcome}")
    init.remember_origin(options.folder)
    return 0


def _lab(options: argparse.Namespace) -> int:
    from . import init, lab

    is_course = (options.folder / course.NAME).is_file() and not options.course  # for its author
    init.choose_course(options.folder, options.folder if is_course else options.course)
    notebook = lab.last_worked_in(options.folder)  # first, since an update clears the outputs
    if not is_course:
        _init(options)
    lab.start(options.folder, notebook, options.for_jupyter)


def _check(options: argparse.Namespace) -> int:
    from .marking import class_page, command, marksheet

    if options.html and (options.html.is_dir() or not os.access(options.html.parent, os.W_OK)):
        raise book.WorkbookError(f"--html {options.html}: expected a file that can be written")
    remembered = {course.around(path) for path in options.paths}
    course.use(options.course or (remembered.pop() if len(remembered) == 1 else course.BOOK))
    settings = command.Settings(
        options.timeout, options.jobs, options.all_cells, options.assignment, bool(options.course)
    )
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
        write_text(class_page.page(marks, options.assignment), options.html)
    if "unmarked" in statuses:
        return 130 if stopped else 2
    return 0 if statuses == {"passed"} else 1


def _export(options: argparse.Namespace) -> int:
    if (options.edition == "colab") == (options.source is None):
        raise book.WorkbookError("`export colab` needs --from SOURCE, and no other export takes it")
    course.use(options.course or course.BOOK)
    module = importlib.import_module(f".export.{options.edition}", __package__)
    module.export(options.out, *([] if options.source is None else [options.source]))
    print(f"{options.out}: written")
    return 0


def _new(options: argparse.Namespace) -> int:
    from .new import new

    new(options.folder)
    print(f"{options.folder}: written. Change it, and then run: torchbook verify {options.folder}")
    return 0


def _verify(options: argparse.Namespace) -> int:
    from .verify import verify

    course.use(options.folder)
    faults = 0
    for fault in verify([name.stem for name in options.only]):
        faults += 1
        print(f"torchbook: {fault}", file=sys.stderr, flush=True)
    print(f"{options.folder}: {counted(faults, 'fault') if faults else 'verified'}")
    return 1 if faults else 0
