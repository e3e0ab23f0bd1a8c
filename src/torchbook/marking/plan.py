"""What has to be run to mark a notebook.

Every answer is run, and every Python cell that the learner added or changed. Of the lesson's own
cells, which take most of the time, only the statements that those can depend on are run.
"""

import ast
import builtins
import functools
import re
import symtable
import warnings
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

from ..lessons import Lesson
from ..practice.exercise import Exercise
from ..workbook import book
from . import submission
from .submission import Cell

_FILES = "scratch"  # where lessons write. Code that mentions it is linked as if by a variable
_INDIRECT = {"get_ipython", "eval", "exec", "globals", "vars", "locals"}  # reach names by text


@dataclass(frozen=True)
class Step:
    source: str
    exercises: list[Exercise] = field(default_factory=list)  # to be judged after it
    in_cpp: bool = False  # an answer that its check builds, so the kernel need not run it


@dataclass(frozen=True)
class _Statement:
    source: str
    reads: set[str]
    binds: set[str]
    node: ast.stmt | None = None  # none for a C++ cell, which gets copies of what it reads


def plan(cells: list[Cell], lesson: Lesson, all_cells: bool = False) -> list[Step]:
    shown = [cell for cell in _original(lesson.notebook) if not cell.labels & set(lesson.exercises)]
    demonstrations = [statement for cell in shown for statement in _split(cell)]
    # The lesson's imports come first, so that harm to the cell that has them costs nothing.
    imports = [s for s in demonstrations if isinstance(s.node, ast.Import | ast.ImportFrom)]
    parts: list[Step | list[_Statement]] = [imports]
    for cell in cells:
        exercises = submission.answered_by(cell, lesson, shown)
        # Another C++ cell is a program of its own, which matters only for what it hands back.
        optional = cell.is_cpp or any(cell.source == other.source for other in shown)
        if exercises or all_cells or not optional:
            parts.append(Step(cell.source, exercises, _is_cpp_answer(cell, exercises)))
        else:
            parts.append(_split(cell))
    steps = [p for p in parts if isinstance(p, Step) and not p.in_cpp]
    reads = {name for step in steps for name in _python(step.source).reads}
    statements = [statement for part in parts if isinstance(part, list) for statement in part]
    # A demonstration that calls an answer does not change it.
    fixed = _fixed(statements) | {exercise.name for exercise in lesson.exercises.values()}
    needed = _needed(reads, statements, fixed)
    return [
        p if isinstance(p, Step) else Step("\n".join(s.source for s in p if s.source in needed))
        for p in parts
    ]


def is_untouched(cells: list[Cell], lesson: Lesson) -> bool:
    sources = [cell.source for cell in cells if cell.source]
    return sources == [cell.source for cell in _original(lesson.notebook)]


@functools.cache
def _original(notebook: str) -> list[Cell]:
    return submission.code_cells(book.shipped("notebooks") / f"{notebook}.ipynb")


def _is_cpp_answer(cell: Cell, exercises: list[Exercise]) -> bool:
    """Even without its `%%cpp` line; but not if it is Python that hands `tb.check` a string."""
    return any(x.language == "cpp" for x in exercises) and (cell.is_cpp or not cell.calls_check)


def _needed(names: set[str], statements: list[_Statement], fixed: set[str]) -> set[str]:
    """The statements that bind one of `names` or may change its value, and what they need."""
    needed: set[str] = set()
    while found := [
        s
        for s in statements
        if s.source not in needed and (s.binds & names or s.node and (s.reads - fixed) & names)
    ]:
        for statement in found:
            needed.add(statement.source)
            names = names | statement.reads | statement.binds
    return needed


def _fixed(statements: list[_Statement]) -> set[str]:
    """Names whose use changes nothing: imports, and definitions that use only such names."""
    fixed = {*dir(builtins), "get_ipython"}
    for s in statements:
        imports = isinstance(s.node, ast.Import | ast.ImportFrom)
        own = {s.node.name} if isinstance(s.node, ast.FunctionDef | ast.ClassDef) else None
        defines = s.binds == own and s.reads <= fixed | s.binds
        fixed = fixed | s.binds if imports or defines else fixed - s.binds
    return fixed


@functools.cache
def _split(cell: Cell) -> list[_Statement]:
    if cell.is_cpp:
        line = cell.source.lstrip().partition("\n")[0]
        reads = re.findall(r"\s(?:-i ?|--input[ =]|--use[ =])\s*(\w+)", line)
        binds = re.findall(r"\s(?:-o ?|--output[ =]|--define[ =])\s*(\w+)", line)
        files = _files(cell.source)
        return [_Statement(cell.source, {*reads, *files}, {*binds, *files})]
    nodes = ast.parse(TransformerManager().transform_cell(cell.source)).body
    return [_python(ast.unparse(node), node) for node in nodes]


def _python(source: str, node: ast.stmt | None = None) -> _Statement:
    """With the global names that the code reads and binds. In doubt, it reads every word."""
    words = set(re.findall(r"\w+", source))
    try:
        with warnings.catch_warnings(action="ignore"):
            top = symtable.symtable(TransformerManager().transform_cell(source), "cell", "exec")
    except Exception:  # whatever is wrong with the code, running it will say
        return _Statement(source, words, set(), node)
    reads, binds, tables = _files(source), set(), [top]
    while tables:
        tables += (table := tables.pop()).get_children()
        for symbol in table.get_symbols():
            if table is top or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    binds.add(symbol.get_name())
                if symbol.is_referenced():
                    reads.add(symbol.get_name())
    reads |= set(re.findall(r"^\s*(\w+) *(?:[-+*/%@&|^]|//|\*\*)=", source, re.M)) & binds
    return _Statement(source, words if reads & _INDIRECT else reads, binds, node)


def _files(source: str) -> set[str]:
    return set(re.findall(rf"""["' ]({_FILES})[/"']""", source))
