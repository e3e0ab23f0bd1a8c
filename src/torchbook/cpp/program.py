"""From a cell's text to a whole C++ program in which every line keeps its own number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_HEADER = """#include <torchbook/torchbook.h>
#pragma GCC diagnostic error "-Wreturn-type"
namespace torchbook::cell {
at::Tensor input(int index);
void output(int index, const at::Tensor& tensor);
}
"""
_TEXT = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | R"([^(\s]{0,16})\(.*?\)\1" | "(?:\\.|[^"\\\n])*"
      | \b\d[\w.]*(?:'\w+)+ | '(?:\\.|[^'\\\n])*'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_MAIN = re.compile(r"\b(?:int|auto|signed|void|int32_t)\s+main\s*\(")
_CONTROL = r"(?:if|else|for|while|switch|do|try|catch|return|throw)\b"
_FUNCTION = re.compile(
    rf"(?!{_CONTROL})(?:\[\[\w+\]\]\s*)?[\w:<>,*&\s]+?[\s*&>]"
    r"(?:operator\s*[^\s(]+\s*|[\w:~]+\s*)\(.*\)[\w\s:<>,*&-]*\Z"
    r"|(\w+)::~?\1\s*\(.*\)\Z",  # a constructor or a destructor, outside its class
    re.DOTALL,
)
_FILE_SCOPE_ONLY = re.compile(r"template\b|namespace\b[\w:\s]*\{|extern\b")
_DECLARATION = re.compile(
    r"(?:struct|class|enum|union)\b[^;=]*\{.*\}\s*;|"
    r"(?:using|typedef|namespace|(?:static |inline )*constexpr|TORCH_MODULE\w*)\b|"
    r"(?:static )?const [\w: ]+=(?:[\s()*/+-]|[\d.]\w*+|true|false)*;",  # a constant of literals
    re.DOTALL,
)


@dataclass(frozen=True)
class Piece:
    """Source text, under the name and line numbers by which its author knows it."""

    label: str
    text: str
    first_line: int = 1

    def numbered(self, text: str | None = None) -> str:
        """The piece, or a version of it with parts blanked, behind its `#line` directive."""
        return f'#line {self.first_line} "{self.label}"\n{self.text if text is None else text}\n'

    def stray_brace(self) -> str | None:
        """A brace with no partner, for which a compiler would blame the code around the piece."""
        code, opened = _without_text(self.text), []
        if re.search(r"#\s*(if|define)", code):
            return None
        for brace in re.finditer("[{}]", code):
            number = self.first_line + code.count("\n", 0, brace.start())
            if brace[0] == "{":
                opened.append(number)
            elif not opened:
                return self.point_at(number, "this '}' closes nothing")
            else:
                opened.pop()
        return self.point_at(opened[-1], "this '{' is never closed") if opened else None

    def point_at(self, number: int, message: str) -> str:
        if self.label.startswith("-"):
            return f"{self.label}: {message}"
        lines = self.text.rstrip().split("\n")
        index = max(0, min(number - self.first_line, len(lines) - 1))
        number = index + self.first_line
        where = "" if self.label == "cell" else f"{self.label}, "
        return f"{where}line {number}: {message}\n{number:>5} | {lines[index].strip()[:200]}"


@dataclass(frozen=True)
class Program:
    text: str
    pieces: dict[str, Piece]

    @property
    def uses_torch(self) -> bool:
        return bool(re.search(r'#\s*include\s*(?:"|<(?:torch|ATen|c10))', self.text))


def assemble(
    cell: Piece,
    definitions: Sequence[Piece] = (),
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Program:
    """`definitions` at file scope, then `cell`: as it is if it has a `main`, or else inside one."""
    for name in [*inputs, *outputs]:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ValueError(f"{name!r} cannot be the name of a C++ variable")
    reads = [
        Piece(f"-i {name}", f"torch::Tensor {name} = ::torchbook::cell::input({index});")
        for index, name in enumerate(inputs)
    ]
    writes = [
        Piece(f"-o {name}", f"::torchbook::cell::output({index}, {name});")
        for index, name in enumerate(outputs)
    ]
    before = _HEADER + _joined(definitions)
    if has_main(cell.text):
        if reads or writes:
            raise ValueError(
                "a program with its own main() takes no inputs or outputs: "
                "write its body as bare statements, or pass the tensors in a file"
            )
        text = (before if definitions else "") + cell.numbered()
    else:
        outside, inside = _split_scopes(cell.text)
        text = before + cell.numbered(outside) + "int main() {\n" + _joined(reads)
        text += cell.numbered(inside) + _joined(writes) + "}\n"
    return Program(text, {p.label: p for p in [*definitions, *reads, *writes, cell]})


def has_main(source: str) -> bool:
    return bool(_MAIN.search(_without_text(source)))


def _without_text(source: str) -> str:
    """`source` with comments and literals blanked, so that only its structure is left."""
    return _TEXT.sub(lambda match: _blank(match[0]), source)


def _joined(pieces: Sequence[Piece]) -> str:
    return "".join(piece.numbered() for piece in pieces)


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _split_scopes(source: str) -> tuple[str, str]:
    """Two copies of `source`: with only what must stand outside `main`, and with only the rest.

    Includes, functions, templates and namespaces move out, and take with them the types and
    constants written above them, which they may need.
    """
    code = _without_text(source)
    directives = [(match.span(), match[0]) for match in _DIRECTIVE.finditer(code)]
    code = _DIRECTIVE.sub(lambda match: _blank(match[0]), code)
    statements = list(_statements(code))
    last = max((end for _, end, must_move in statements if must_move), default=0)
    moved = [
        (start, end)
        for start, end, must_move in statements
        if must_move or (end < last and _DECLARATION.match(code, start, end))
    ]
    outside, inside = list(_blank(source)), list(source)
    for (start, end), directive in directives:
        if re.match(r"\s*#\s*include", directive):
            moved.append((start, end))
        elif not re.match(r"\s*#\s*pragma", directive):
            # #if and #define hold on both sides.
            outside[start:end] = source[start:end] if "/*" not in source[start:end] else directive
    for start, end in moved:
        if source.count("/*", start, end) > source.count("*/", start, end):
            end = source.rindex("/*", start, end)  # a comment that runs on stays where it is
        outside[start:end], inside[start:end] = source[start:end], _blank(source[start:end])
    return "".join(outside), "".join(inside)


def _statements(code: str) -> Iterator[tuple[int, int, bool]]:
    """The span of each outermost statement, and whether it may only stand at file scope."""
    depth, start, is_function = 0, None, False
    for at, char in enumerate(code):
        if start is None:
            if char.isspace():
                continue
            start, is_function = at, False
        if char == "{" and depth == 0:
            is_function = is_function or bool(_FUNCTION.match(code[start:at].rstrip()))
        depth += (char in "({[") - (char in ")}]")
        if depth or char not in ";}":
            continue
        head = code[start : at + 1]
        if char == ";" or is_function or re.match(_CONTROL + r"|namespace\b|extern\b|\{", head):
            yield start, at + 1, is_function or bool(_FILE_SCOPE_ONLY.match(head))
            start = None
