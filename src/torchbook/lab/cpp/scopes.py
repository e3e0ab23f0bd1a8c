"""Which of a bare cell's statements go outside `main`.

Functions, templates and namespaces must. They take with them the types above them, and the
variables that they use. A variable outside `main` is made before any statement runs, so it may go
only if that makes no difference.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from tree_sitter import Node

from .syntax import CLASSES, Source, descendants

Span = tuple[int, int]
_FILE_SCOPE = (
    *("function_definition", "template_declaration", "template_instantiation"),
    *("namespace_definition", "linkage_specification"),
)
_TYPES = (
    *CLASSES,
    *("enum_specifier", "type_definition", "alias_declaration", "using_declaration"),
    *("namespace_alias_definition", "static_assert_declaration"),
)
_ONE_SIDED = ("include", "pragma", "warning")
_NOT_IN_A_LOCAL_CLASS = ("static", "template", "friend")
_PLAIN_WORD = re.compile(  # of a type whose constructors only store their arguments
    r"std|torch|at|c10|auto|const|(?:un)?signed|long|short|bool|char|int|float|double|\w+_t|\d+"
    r"|string(?:_view)?|vector|array|deque|list|(?:unordered_)?(?:map|set)|pair|optional|atomic"
    r"|mutex|mt19937\w*|Device\w*|Dtype|ScalarType|TensorOptions|Tensor"
)
_PURE_CALLS = re.compile(
    r"std::(?:sqrt|log|exp|pow|min|max)|(?:torch|at|c10)::(?:Device|TensorOptions|dtype|device)"
    r"|.*\.(?:dtype|device|requires_grad)"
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
    is_timeless: bool = False  # it means the same wherever it stands
    can_move: bool = False
    moves: bool = False
    is_missed: bool = False  # a variable that cannot move, though code that moves may name it


def items(source: Source, functions: Collection[str], variables: Collection[str]) -> list[Item]:
    """`functions` are all that the program defines, and `variables` those that come before."""
    found: list[Item] = []
    known = set(variables)
    for node in source.outermost:
        if node.type == ";" and found:  # after a class
            found[-1].end = min(node.end_byte, len(source.text))
        elif node.start_byte < len(source.text):
            kind = _kind(source, node, functions, known)
            names = source.declared(node) if kind is Kind.VARIABLE else []
            known.update(names)
            if kind is Kind.TYPE:
                names = list(_type_names(source, node))
            elif kind is Kind.VARIABLE and (own_type := _defined_type(node)):
                names += _type_names(source, own_type)
            end = min(node.end_byte, len(source.text))
            found.append(Item(node, node.start_byte, end, kind, names, source.used(node)))
    return found


def choose(source: Source, cell: list[Item], inputs: Collection[str]) -> set[str]:
    """Set each item's `moves`. Return the names that the code outside `main` uses."""
    changing, stuck, has_run = set(inputs), set[str](), False
    for item in cell:
        words = source.code[item.start : item.end]
        if item.kind is Kind.VARIABLE:
            is_constant = bool(re.match(r"[^=({]*\bconst(expr)?\b", words))
            item.is_timeless = _is_timeless(source, item.node) and not item.uses & changing
            if not (is_constant and item.is_timeless):
                changing.update(item.names)
            if not item.is_timeless and re.search(r"[=(,]\s*\[\s*[&=\w]|\bauto[\s&]*\[", words):
                has_run = True  # captures and structured bindings belong in a function
        has_run = has_run or item.kind is Kind.STATEMENT
        in_time = item.kind is not Kind.VARIABLE or item.is_timeless or not has_run
        item.can_move = in_time and not item.uses & stuck
        if not item.can_move:
            stuck.update(item.names)
            has_run = has_run or item.kind is Kind.VARIABLE

    macros = " ".join(d.rest for d in source.directives if d.word == "define")
    variables = {*inputs, *(n for item in cell if item.kind is Kind.VARIABLE for n in item.names)}
    needed, below_moves, keeps_order = set[str](), False, False
    for item in reversed(cell):
        is_needed = bool(needed.intersection(item.names))
        if item.kind is Kind.VARIABLE:
            own_type = _defined_type(item.node)
            must = is_needed or bool(own_type and _cannot_be_local(own_type))
            item.moves = item.can_move and (must or (keeps_order and not item.is_timeless))
            item.is_missed = is_needed and not item.moves
            keeps_order = keeps_order or (item.moves and not item.is_timeless)
        elif item.kind is Kind.TYPE:
            reads_variables = item.node.type in CLASSES and bool(item.uses & variables)
            would_move = below_moves or reads_variables or _cannot_be_local(item.node)
            item.moves = is_needed or (item.can_move and would_move)
        else:
            item.moves = item.kind is Kind.FILE_SCOPE
        if item.moves:
            below_moves = True
            needed |= item.uses
            if item.uses & set(re.findall(r"\w+", macros)):
                needed.update(re.findall(r"\w+", macros))
    return needed


def blanked(source: Source, cell: list[Item]) -> tuple[list[Span], list[Span]]:
    """What to leave out of the text before `main`, and what to leave out of the text inside it."""
    outside: list[Span] = []
    inside: list[Span] = []
    for item in cell:
        spans, start = inside if item.moves else outside, item.start
        for directive in source.directives:
            if item.start < directive.start < item.end and directive.word not in _ONE_SIDED:
                spans.append((start, directive.start))
                start = directive.end
        spans.append((start, item.end))
    for directive in source.directives:
        below = next((item for item in cell if item.end > directive.start), None)
        if directive.word in _ONE_SIDED and not (below and below.start < directive.start):
            leaves = directive.word == "include" or (below and below.moves)
            (inside if leaves else outside).append((directive.start, directive.end))
    return outside, inside


def declares_variables(source: Source, node: Node, known: Collection[str]) -> bool:
    """`a * b;` and `a, b;` read as declarations, unless one knows that `a` is a variable."""
    first = re.match(r"\w+", source.of(node))
    return node.type == "declaration" and not (first and first[0] in known)


def _kind(source: Source, node: Node, functions: Collection[str], known: Collection[str]) -> Kind:
    words = source.code[node.start_byte : node.end_byte]
    if node.type == "function_definition" and re.match(r"(?!TORCH_LIBRARY)\w+\s*\(", words):
        return Kind.STATEMENT  # a macro that opens a block, such as a loop
    if node.type in _FILE_SCOPE or re.match(r"(?:extern|inline|template)\b", words):
        return Kind.FILE_SCOPE
    if node.type in _TYPES or words.startswith("TORCH_MODULE"):
        return Kind.TYPE
    if not declares_variables(source, node, known):
        return Kind.STATEMENT
    declarator = node.child_by_field_name("declarator")
    has_parameters = bool(declarator) and re.fullmatch(r"[^=]*\(.*", source.of(declarator), re.S)
    for name in source.declared(node):
        is_prototype = has_parameters and (name in functions or name.startswith("operator"))
        if is_prototype or "::" in name:  # or the definition of a static member
            return Kind.FILE_SCOPE
    return Kind.VARIABLE


def _type_names(source: Source, node: Node) -> Iterator[str]:
    yield from source.declared(node)
    if node.type == "expression_statement":  # TORCH_MODULE(Net)
        yield from re.findall(r"\(\s*(\w+)", source.of(node))
    elif name := node.child_by_field_name("name"):
        yield source.of(name)


def _defined_type(declaration: Node) -> Node | None:
    """The `struct Point { ... }` of `struct Point { ... } origin;`."""
    node = declaration.child_by_field_name("type")
    return node if node and node.child_by_field_name("body") else None


def _cannot_be_local(node: Node) -> bool:
    for inner in descendants(node):
        if inner.type in _NOT_IN_A_LOCAL_CLASS:
            return True
        if inner.type == "parameter_declaration" and any(
            part.type == "placeholder_type_specifier" for part in inner.children
        ):
            return True
    return False


def _is_timeless(source: Source, declaration: Node) -> bool:
    """Whether making the variable neither has an effect nor depends on one."""
    inner = list(descendants(declaration))
    if any(source.of(part) == "constexpr" for part in declaration.children):
        return True
    called = [n.child_by_field_name("function") for n in inner if n.type == "call_expression"]
    type_name = source.of(declaration.child_by_field_name("type"))
    acts = ("new_expression", "lambda_expression", "compound_literal_expression")
    return (
        all(map(_PLAIN_WORD.fullmatch, re.findall(r"\w+", type_name)))
        and all(_PURE_CALLS.fullmatch(source.of(function)) for function in called)
        and not any(node.type in acts for node in inner)
    )
