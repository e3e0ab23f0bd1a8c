"""From a cell's text to a whole C++ program in which every line keeps its own number."""

import ctypes
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from . import probes, scopes
from .probes import Addition
from .scopes import Item, Kind, Known
from .syntax import Source

_LIBRARY, _SUPPORT = "#include <torchbook/torchbook.h>\n", "#include <torchbook_cell.h>\n"
_STRICT = '#pragma GCC diagnostic error "-Wreturn-type"\n'
_MAIN = re.compile(r"\b(?:int|auto|signed|void|int32_t)\s+main\s*\(")
REACH = (
    "a function or a type sees a variable of the cell only if it is declared above the first "
    "statement, or is made of literals and constants alone. Move it up, make it constexpr, pass it "
    "as an argument, or use a lambda"
)
_WHOLE = (
    "in a cell with no main(), each branch of an #if must hold whole statements or definitions. "
    "Close the block in each branch, or write main() yourself"
)
_READINGS = {
    "torch::Tensor": "::torchbook::cell::input({}).front().value()",
    "torchbook::State": "::torchbook::cell::input({})",
    "std::string": "::torchbook::cell::input_text({})",
}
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

    def edited(self, additions: Iterable[Addition], hidden: Collection[int], blank: str) -> str:
        """The text with additions, and with `blank` for each hidden character. Its lines stay."""
        characters = [*self.text, "\n"]
        for at in hidden:
            characters[at] = "\n" if self.text[at] == "\n" else blank
        for at, added in reversed(list(additions)):
            characters[at] = added + characters[at]
        return "".join(characters)

    def numbered(self, additions: Iterable[Addition] = (), hidden: Collection[int] = ()) -> str:
        return f'#line {self.first_line} "{self.label}"\n{self.edited(additions, hidden, " ")}'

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
            not self.label.startswith("-")
            and item.kind is Kind.STATEMENT
            and item.node.type.endswith(("_statement", "_loop"))
            and self.first_line + self.source.line(item.start) == number
            for item in scopes.items(self.source, Known())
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
    inputs: Mapping[str, str] | None = None,
    outputs: Sequence[str] = (),
    steps: bool = False,
) -> Program:
    """`definitions` at file scope, then `cell`: as it is if it has a `main`, or else inside one.

    `inputs` has each one's C++ type. `steps` adds a picture to each statement.
    """
    inputs = inputs or {}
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
        name: Piece(f"-i {name}", f"{kind} {name} = {_READINGS[kind].format(index)};")
        for index, (name, kind) in enumerate(inputs.items())
    }
    writes = [
        Piece(f"-o {name}", f"::torchbook::cell::output({index}, {name});")
        for index, name in enumerate(outputs)
    ]
    draws = draws or cell.source.code.rstrip()[-1:] not in ("", ";")  # a last expression may
    parts = around_main(cell, definitions, reads, writes, Piece.numbered, draws, steps)
    before, opening, body, closing = parts
    text = (
        f'{_header(pieces, draws)}{before}#line 1 "main"\n{opening}{body}#line 1 "main"\n{closing}'
    )
    return Program(text, {p.label: p for p in [*reads.values(), *writes, *pieces]}, cell.label)


def has_main(text: str) -> bool:
    source = Source(text)
    found = [match.start() for match in _MAIN.finditer(source.code)]
    found = [at for at in found if source.code.count("{", 0, at) <= source.code.count("}", 0, at)]
    if found and all(map(source.is_conditional, found)):  # beside statements, it is switched off
        return all(item.kind is not Kind.STATEMENT for item in scopes.items(source, Known()))
    return bool(found)


def _header(pieces: Sequence[Piece], draws: bool) -> str:
    members = probes.members([piece.source for piece in pieces]) if draws else ""
    # Reading the library's headers would double the time of a cell that does not use them.
    may_use = any(re.search(r'torchbook(?!::cell)|#\s*include\s*"', piece.text) for piece in pieces)
    return members + (_LIBRARY if may_use else "") + _SUPPORT + _STRICT


def around_main(
    cell: Piece,
    definitions: Sequence[Piece],
    reads: dict[str, Piece],
    writes: list[Piece],
    render: Callable[[Piece, Sequence[Addition], Collection[int]], str],
    draws: bool = False,
    steps: bool = False,
) -> tuple[str, str, str, str]:
    """What stands before `main`, its opening, its body and its end.

    The cell is rendered twice, with different parts hidden: before `main`, and inside it.
    """
    source = cell.source
    known = Known({name for piece in (*definitions, cell) for name in piece.source.functions()})
    at_file_scope = {p: scopes.items(p.source, known) for p in (*definitions, *reads.values())}
    items = scopes.items(source, known)
    needed = scopes.choose(source, items, known)
    late = [piece for name, piece in reads.items() if name not in needed]
    at_file_scope = {piece: found for piece, found in at_file_scope.items() if piece not in late}
    at_file_scope[cell] = [item for item in items if item.moves or item.is_missed]
    # At file scope, a variable `gamma` or `index` would clash with the C library's function.
    variables = [i for found in at_file_scope.values() for i in found if i.kind is Kind.VARIABLE]
    space = "cell" if any(_is_in_libc(name) for item in variables for name in item.names) else ""

    inside = probes.last_expression(source, items)
    for item in items:
        if space and item.moves and item.kind is Kind.VARIABLE:
            inside += [(item.start, f"using cell::{name};") for name in item.names]
        elif draws and not item.moves:
            inside += probes.friendships(item.node)
    if steps:
        inside += probes.Steps(source, cell.first_line).of_cell(items, list(reads))

    # #if and #define hold on both sides, and each side starts with the same macros.
    changed = [d.rest for d in source.directives if d.word in ("define", "undef")]
    macros = sorted({name for rest in changed for name in re.findall(r"^\s*(\w+)", rest)})
    not_outside, not_inside = scopes.hidden(source, items)
    before = ["namespace cell {}\nusing namespace cell;\n"] if space else []
    for name in sorted(filter(_is_in_libc, known.functions)) if space else ():
        # The cell's function is one more overload. The declaration makes sure that there is one.
        before.append(f"void {name}(struct Unused*);\nnamespace cell {{ using ::{name}; }}\n")
    for piece, found in at_file_scope.items():
        added = [a for i in found for a in _at_file_scope(piece.source, i, space, known, draws)]
        before += [f'#pragma push_macro("{name}")\n' for name in macros if piece is cell]
        before.append(render(piece, added, not_outside if piece is cell else ()))
    before += [f'#pragma pop_macro("{name}")\n' for name in macros]
    body = [render(piece, (), ()) for piece in late]
    body += [probes.step(-1, -1, False, list(reads)) + "\n"] if steps and reads else []
    body += [render(cell, inside, not_inside), *(render(piece, (), ()) for piece in writes)]
    opening, closing = "int main() {\n", "}\n"
    if space:
        opening = "namespace cell {\n" + opening
        closing = "  return 0;\n}\n}  // namespace cell\n\nint main() { return cell::main(); }\n"
    return "".join(before), opening, "".join(body), closing


def _is_in_libc(name: str) -> bool:
    return hasattr(ctypes.CDLL(None), name)


def _at_file_scope(
    source: Source, item: Item, space: str, known: Known, draws: bool
) -> Iterator[Addition]:
    is_wrapped = space and not _ONLY_GLOBAL.match(source.code, item.start)
    if is_wrapped:
        yield item.start, f"namespace {space} {{"
    if item.is_missed:  # so that the compiler explains, and finds nothing else of that name
        names = [name for name in item.names if name not in known.functions]
        yield from ((item.start, _OUT_OF_REACH.format(name)) for name in names)
    elif draws:
        yield from probes.friendships(item.node)
    if is_wrapped:
        yield item.end, "}"
