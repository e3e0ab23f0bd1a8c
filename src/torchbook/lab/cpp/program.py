"""From a cell's text to a whole C++ program in which every line keeps its own number."""

import ctypes
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from . import probes, scopes
from .probes import Addition
from .scopes import Item, Kind
from .syntax import Source

_LIBRARY, _SUPPORT = "#include <torchbook/torchbook.h>\n", "#include <torchbook_cell.h>\n"
_STRICT = '#pragma GCC diagnostic error "-Wreturn-type"\n'
_MAIN = re.compile(r"\b(?:int|auto|signed|void|int32_t)\s+main\s*\(")
REACH = (
    "a function or a type sees a variable of the cell only if it is a plain constant, or is "
    "declared above the first statement. Move it up, pass it as an argument, or use a lambda"
)
_WHOLE = (
    "in a cell with no main(), each branch of an #if must hold whole statements or definitions. "
    "Close the block in each branch, or write main() yourself"
)
_OUT_OF_REACH = f'__attribute__((unavailable("{REACH}"))) extern int {{}};'
_ONLY_GLOBAL = re.compile(r"namespace\s+(?:std|c10|at|torch|nlohmann)\b|template\s*<\s*>|extern\b")


@dataclass(frozen=True)
class Piece:
    """Source text, under the name and line numbers by which its author knows it."""

    label: str
    text: str
    first_line: int = 1

    @cached_property
    def source(self) -> Source:
        return Source(self.text)

    @property
    def is_learners(self) -> bool:
        """Whether the person who reads an error wrote this piece, and not a lesson's check."""
        return self.label == "cell" or self.label.startswith(("definition ", "-"))

    def numbered(
        self, additions: Iterable[Addition] = (), without: Iterable[tuple[int, int]] = ()
    ) -> str:
        """The piece behind its `#line` directive, with text added and spans blanked."""
        characters = [*self.text, "\n"]
        for start, end in without:
            characters[start:end] = re.sub(r"[^\n]", " ", self.text[start:end])
        for at, added in reversed(list(additions)):
            characters[at] = added + characters[at]
        return f'#line {self.first_line} "{self.label}"\n{"".join(characters)}'

    def stray_brace(self) -> str | None:
        """A brace with no partner, for which a compiler would blame the code around the piece."""
        if any(d.word.startswith(("if", "define")) for d in self.source.directives):
            return None
        opened = []
        for brace in re.finditer("[{}]", self.source.code):
            number = self.first_line + self.source.line(brace.start())
            if brace[0] == "{":
                opened.append(number)
            elif not opened:
                return self.point_at(number, "this '}' closes nothing")
            else:
                opened.pop()
        return self.point_at(opened[-1], "this '{' is never closed") if opened else None

    def split_block(self) -> str | None:
        """An `#else` before which a block was opened and not closed, as the parser reads both."""
        for opening, other in itertools.pairwise(self.source.directives):
            branch = self.source.code[opening.end : other.start]
            if other.word.startswith("el") and branch.count("{") > branch.count("}"):
                return self.point_at(self.first_line + self.source.line(other.start), _WHOLE)
        return None

    def has_statement_at(self, number: int) -> bool:
        """Whether one of the outermost items on that line is a statement."""
        return any(
            item.kind is Kind.STATEMENT
            and item.node.type.endswith(("_statement", "_loop"))
            and self.first_line + self.source.line(item.start) == number
            for item in scopes.items(self.source, (), ())
        )

    def point_at(self, number: int, message: str) -> str:
        if self.label.startswith("-"):
            return f"{self.label}: {message}"
        place, quoted = self.quote(number)
        return f"{place}: {message}\n{quoted}"

    def quote(self, number: int) -> tuple[str, str]:
        """What to call the line, and its text behind its number."""
        lines = self.text.rstrip().split("\n")
        index = max(0, min(number - self.first_line, len(lines) - 1))
        number = index + self.first_line
        where = "" if self.label == "cell" else f"{self.label}, "
        return f"{where}line {number}", f"{number:>5} | {lines[index].strip()[:200]}"


@dataclass(frozen=True)
class Program:
    text: str
    pieces: dict[str, Piece]
    bare: str = ""  # the label of the piece that is bare statements, if one is

    @property
    def uses_torch(self) -> bool:
        return bool(re.search(r'#\s*include\s*(?:"|<(?:torch|ATen|c10))', self.text))

    @property
    def uses_library(self) -> bool:
        return bool(re.search(r'#\s*include\s*(?:"|<torchbook/)', self.text))


def assemble(
    cell: Piece,
    definitions: Sequence[Piece] = (),
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    states: Collection[str] = (),
    steps: bool = False,
) -> Program:
    """`definitions` at file scope, then `cell`: as it is if it has a `main`, or else inside one.

    The inputs that are named in `states` are state dicts. `steps` adds a picture to each statement.
    """
    for name in [*inputs, *outputs]:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{name!r} cannot be the name of a C++ variable")
    pieces = [*definitions, cell]
    draws = steps or any("TORCHBOOK_SHOW" in piece.text for piece in pieces)
    if has_main(cell.text):
        if inputs or outputs or steps:
            raise ValueError(
                "a program with its own main() takes no inputs, outputs or steps: "
                "write its body as bare statements"
            )
        text = _header(pieces, draws) if definitions or draws else ""
        for piece in pieces:
            text += piece.numbered(probes.friendships(piece.source.root) if draws else ())
        return Program(text, {piece.label: piece for piece in pieces})
    reads = {
        name: Piece(f"-i {name}", _reading(name, index, name in states))
        for index, name in enumerate(inputs)
    }
    writes = [
        Piece(f"-o {name}", f"::torchbook::cell::output({index}, {name});")
        for index, name in enumerate(outputs)
    ]
    text = _around_main(cell, definitions, reads, writes, draws, steps)
    return Program(text, {p.label: p for p in [*reads.values(), *writes, *pieces]}, cell.label)


def has_main(text: str) -> bool:
    source = Source(text)
    found = [match.start() for match in _MAIN.finditer(source.code)]
    if found and all(map(source.is_conditional, found)):  # beside statements, it is switched off
        return all(item.kind is not Kind.STATEMENT for item in scopes.items(source, (), ()))
    return bool(found)


def _header(pieces: Sequence[Piece], draws: bool) -> str:
    members = probes.members([piece.source for piece in pieces]) if draws else ""
    # Reading the library's headers would double the time of a cell that does not use them.
    may_use = any(re.search(r'torchbook|#\s*include\s*"', piece.text) for piece in pieces)
    return members + (_LIBRARY if may_use else "") + _SUPPORT + _STRICT


def _reading(name: str, index: int, is_state: bool) -> str:
    if is_state:
        return f"torchbook::State {name} = ::torchbook::cell::input({index});"
    return f"torch::Tensor {name} = ::torchbook::cell::input({index}).front().value();"


def _around_main(
    cell: Piece,
    definitions: Sequence[Piece],
    reads: dict[str, Piece],
    writes: list[Piece],
    draws: bool,
    steps: bool,
) -> str:
    """The cell twice, with different parts blanked: once before `main`, and once inside it."""
    source, pieces = cell.source, [*definitions, cell]
    functions = {name for piece in pieces for name in piece.source.functions()}
    items = scopes.items(source, functions, reads)
    needed = scopes.choose(source, items, reads)
    inside = probes.last_expression(source, items)
    draws = draws or bool(inside)
    early = [*definitions, *(piece for name, piece in reads.items() if name in needed)]
    at_file_scope = {piece: scopes.items(piece.source, functions, ()) for piece in early}
    at_file_scope[cell] = [item for item in items if item.moves or item.is_missed]
    # At file scope, a variable `gamma` or `index` would clash with the C library's function.
    variables = [i for found in at_file_scope.values() for i in found if i.kind is Kind.VARIABLE]
    clashes = any(hasattr(ctypes.CDLL(None), name) for item in variables for name in item.names)
    space = "cell" if clashes else ""

    added: dict[Piece, list[Addition]] = {piece: [] for piece in at_file_scope}
    for piece, found in at_file_scope.items():
        for item in found:
            added[piece] += _at_file_scope(piece.source, item, space, functions, draws)
    for item in items:
        if item.moves and item.kind is Kind.VARIABLE:
            inside += [(item.start, f"using {space}::{name};") for name in item.names]
        elif draws and not item.moves:
            inside += probes.friendships(item.node)
    if steps:
        inside += probes.Steps(source, cell.first_line).of_cell(items, list(reads))

    # #if and #define hold on both sides, and each side starts with the same macros.
    changed = [d.rest for d in source.directives if d.word in ("define", "undef")]
    macros = sorted({name for rest in changed for name in re.findall(r"^\s*(\w+)", rest)})
    not_outside, not_inside = scopes.blanked(source, items)
    lines = [_header(pieces, draws)]
    if clashes:
        lines.append("namespace cell {} using namespace cell;")
    lines += [piece.numbered(added[piece]) for piece in early]
    lines += [f'#pragma push_macro("{name}")' for name in macros]
    lines.append(cell.numbered(added[cell], not_outside))
    lines += [f'#pragma pop_macro("{name}")' for name in macros]
    lines += ['#line 1 "main"', "namespace cell { int main() {" if clashes else "int main() {"]
    lines += [piece.numbered() for piece in reads.values() if piece not in early]
    if steps and reads:
        lines.append(probes.step(-1, -1, False, list(reads)))
    lines += [cell.numbered(inside, not_inside), *(piece.numbered() for piece in writes)]
    lines += [
        '#line 1 "main"',
        "return 0; } } int main() { return cell::main(); }" if clashes else "}",
    ]
    return "\n".join(lines) + "\n"


def _at_file_scope(
    source: Source, item: Item, space: str, functions: Collection[str], draws: bool
) -> Iterator[Addition]:
    is_wrapped = space and not _ONLY_GLOBAL.match(source.code, item.start)
    if is_wrapped:
        yield item.start, f"namespace {space} {{"
    if item.is_missed:  # so that the compiler explains, and finds nothing else of that name
        yield from ((item.start, _OUT_OF_REACH.format(n)) for n in item.names if n not in functions)
    elif draws:
        yield from probes.friendships(item.node)
    if is_wrapped:
        yield item.end, "}"
