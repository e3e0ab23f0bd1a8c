"""Which of a bare cell's statements go outside `main`.

Functions, templates and namespaces must. They take with them the types above them, and the
variables that they name. A variable outside `main` is made before any statement runs, so it may go
only if it stands above the first statement, or is made of literals and constants alone.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from tree_sitter import Node

from .syntax import CLASSES, Source

_FILE_SCOPE = (
    *("function_definition", "template_declaration", "template_instantiation"),
    *("namespace_definition", "linkage_specification"),
)
_TYPES = (
    *CLASSES,
    *("enum_specifier", "type_definition", "alias_declaration", "using_declaration"),
    *("namespace_alias_definition", "static_assert_declaration"),
)
_NOT_IN_A_LOCAL_CLASS = re.compile(r"\{.*\b(?:static|template|friend|auto)\b", re.DOTALL)
_ONLY_IN_A_FUNCTION = re.compile(r"[=(,]\s*\[\s*[&=\w]|\bauto[\s&]*\[")  # captures and bindings
_PLAIN_WORD = re.compile(  # it neither has an effect nor depends on one
    r"static|const|auto|(?:un)?signed|long|short|bool|char|int|float|double|true|false|nullptr"
    r"|\d\w*|M_\w+|(?:std::)?(?:u?int\d+_t|size_t)|\.(?:dtype|device|requires_grad|\d\w*|f)"
    r"|std::(?:string(?:_view)?|vector|array|deque|list|(?:unordered_)?(?:map|set)|pair|optional"
    r"|atomic|mutex|mt19937\w*|sqrt|log|exp|pow|min|max)"
    r"|(?:torch|at|c10)::(?:k[A-Z]\w*|Device\w*|Dtype|ScalarType|Tensor(?:Options)?|dtype|device)"
)


class Kind(Enum):
    FILE_SCOPE = auto()
    TYPE = auto()
    VARIABLE = auto()
    STATEMENT = auto()


@dataclass
class Item:
    """One outermost declaration or statement."""

    node: Node
    start: int
    end: int
    kind: Kind
    names: list[str]  # that it declares
    uses: set[str]
    is_plain: bool = False  # a variable that is made of literals and constants alone
    moves: bool = False
    is_missed: bool = False  # a variable that cannot move, though code that moves may name it


@dataclass
class Known:
    """All the functions of a program, and its variables so far."""

    functions: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)


def items(source: Source, known: Known) -> list[Item]:
    """Adds their variables to `known`."""
    found: list[Item] = []
    for node in source.outermost:
        end = min(node.end_byte, len(source.text))
        if node.type == ";" and found:  # after a class
            found[-1].end = end
        elif node.start_byte < len(source.text):
            kind = _kind(source, node, known)
            names = _names(source, node) if kind in (Kind.TYPE, Kind.VARIABLE) else []
            found.append(Item(node, node.start_byte, end, kind, names, source.used(node)))
            if kind is Kind.VARIABLE:
                _add_variable(found[-1], source.code[node.start_byte : end], known)
    return found


def _add_variable(item: Item, code: str, known: Known) -> None:
    head = re.split(r"[=({]", code)[0]
    words = set(re.findall(r"\.?\w+(?:::\w+)*", code)) - known.constants - set(item.names)
    item.is_plain = "constexpr" in head.split() or all(map(_PLAIN_WORD.fullmatch, words))
    known.variables.update(item.names)
    known.constants.difference_update(item.names)
    # A pointer, a reference and a tensor all lead to something that may change.
    leads_on = re.search(r"[*&]|Tensor\b", head) or re.search(r",\s*[*&]", code)
    if item.is_plain and re.match(r"[^<]*\bconst(expr)?\b", head) and not leads_on:
        known.constants.update(item.names)


def choose(source: Source, cell: list[Item], known: Known) -> set[str]:
    """Set each item's `moves`. Return the names that the code outside `main` uses."""
    stuck, has_run, movable = set[str](), False, []
    for item in cell:
        is_made = item.kind is Kind.VARIABLE and not item.is_plain
        captures = is_made and _ONLY_IN_A_FUNCTION.search(source.code, item.start, item.end)
        has_run = has_run or item.kind is Kind.STATEMENT or bool(captures)
        movable.append(not (is_made and has_run) and not item.uses & stuck)
        stuck.update(() if movable[-1] else item.names)

    macros = {
        w for d in source.directives if d.word == "define" for w in re.findall(r"\w+", d.rest)
    }
    needed, below_moves, keeps_order = set[str](), False, False
    for item, can_move in zip(reversed(cell), reversed(movable), strict=True):
        is_needed = bool(needed.intersection(item.names))
        is_class = "{" in source.code[item.start : item.end] and item.kind is Kind.TYPE
        body = item.node if is_class else item.node.child_by_field_name("type")
        wants = is_needed or bool(_NOT_IN_A_LOCAL_CLASS.search(source.of(body)))
        if item.kind is Kind.VARIABLE:
            item.moves = can_move and (wants or (keeps_order and not item.is_plain))
            item.is_missed = is_needed and not item.moves
            keeps_order = keeps_order or (item.moves and not item.is_plain)
        elif item.kind is Kind.TYPE:
            wants = wants or below_moves or (is_class and bool(item.uses & known.variables))
            item.moves = is_needed or (can_move and wants)
        else:
            item.moves = item.kind is Kind.FILE_SCOPE
        if item.moves:
            below_moves = True
            needed |= item.uses | (macros if item.uses & macros else set())
    return needed


def hidden(source: Source, cell: list[Item]) -> tuple[set[int], set[int]]:
    """The offsets to leave out of the text before `main`, and out of the text inside it.

    An item takes along what stands above it, and a comment on its last line.
    """
    moved: set[int] = set()
    start = 0
    for item in cell:
        comment = re.compile(r"[ \t]*//(?:\\\r?\n|.)*").match(source.text, item.end)
        end = comment.end() if comment else item.end
        moved.update(range(start, end) if item.moves else ())
        start = end
    both: set[int] = set()
    for directive in source.directives:
        if directive.word not in ("include", "pragma", "warning"):
            both.update(range(directive.start, directive.end))
        elif directive.word == "include" and not any(
            i.start < directive.start < i.end for i in cell
        ):
            moved.update(range(directive.start, directive.end))
    return set(range(len(source.text))) - moved - both, moved - both


def declares_variables(source: Source, node: Node, known: set[str]) -> bool:
    """`a * b;` and `a, b;` read as declarations, unless one knows that `a` is a variable."""
    first = re.match(r"\w+", source.of(node))
    return node.type == "declaration" and not (first and first[0] in known)


def _kind(source: Source, node: Node, known: Known) -> Kind:
    words = source.code[node.start_byte : node.end_byte]
    if node.type == "function_definition" and re.match(r"(?!TORCH_LIBRARY)\w+\s*\(", words):
        return Kind.STATEMENT  # a macro that opens a block, such as a loop
    if node.type in _FILE_SCOPE or re.match(r"(?:extern|inline|template)\b", words):
        return Kind.FILE_SCOPE
    if node.type in _TYPES or words.startswith("TORCH_MODULE"):
        return Kind.TYPE
    if not declares_variables(source, node, known.variables):
        return Kind.STATEMENT
    declarator = node.child_by_field_name("declarator")
    has_parameters = bool(declarator) and re.fullmatch(r"[^=]*\(.*", source.of(declarator), re.S)
    for name in source.declared(node):
        is_prototype = has_parameters and (name in known.functions or name.startswith("operator"))
        if is_prototype or "::" in name:  # or the definition of a static member
            return Kind.FILE_SCOPE
    return Kind.VARIABLE


def _names(source: Source, node: Node) -> list[str]:
    """Those of a variable or a type; both, for `struct Point { ... } origin;`."""
    own = r"(?:TORCH_MODULE\w*\(|(?:struct|class|union|enum(?:\s+class)?)\s|using\s(?=\s*\w+\s*=))"
    named = re.match(own + r"\s*(\w+)", source.of(node))
    return source.declared(node) + ([named[1]] if named else [])
