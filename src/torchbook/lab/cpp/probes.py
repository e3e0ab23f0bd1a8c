"""The text that is added to a cell so that it shows itself. No addition holds a line break."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from .scopes import Item, Kind, declares_variables
from .syntax import CLASSES, Source, descendants

Addition = tuple[int, str]  # an offset, and what goes in before the character there
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|(?<=\w)<[^<>]*>")
_WITH_BODIES = (
    *("for_statement", "for_range_loop", "while_statement", "do_statement"),
    *("if_statement", "else_clause", "try_statement", "catch_clause"),
)


def last_expression(source: Source, cell: list[Item]) -> list[Addition]:
    """Display an expression that ends the cell with no `;`, as Python does."""
    if not cell or cell[-1].kind is not Kind.STATEMENT:
        return []
    start, end = cell[-1].start, len(source.code.rstrip())
    is_expression = cell[-1].node.type in ("expression_statement", "declaration")
    if not is_expression or cell[-1].node.end_byte <= len(source.code):
        return []
    if len(arguments(source.text[start:end])) > 1:
        return [(start, "TORCHBOOK_SHOW("), (end, ");")]
    text = re.sub(r'["\\]', r"\\\g<0>", " ".join(source.text[start:end].split()))
    return [(start, "("), (end, f'), ::torchbook::cell::Display{{"{text}"}};')]


def arguments(text: str) -> list[str]:
    """`text`, split at the commas that are inside no brackets."""
    code, count = Source(text).code, 1
    while count:
        code, count = _BRACKETS.subn(lambda match: "_" * len(match[0]), code)
    return [text[slice(*part.span())].strip() for part in re.finditer("[^,]+", code)]


def members(sources: Sequence[Source]) -> str:
    """The names of the data members of every class, as the macro that `torchbook_cell.h` reads."""
    names = ["data", "target"]  # of a dataset's example
    for source in sources:
        fields = [node for node in descendants(source.root) if node.type == "field_declaration"]
        names += [name for field in fields for name in source.declared(field)]
    tried = " ".join(f"X({name})" for name in dict.fromkeys(names) if name.isidentifier())
    return f"#define TORCHBOOK_MEMBERS(X) {tried}\n"


def friendships(code: Node) -> Iterator[Addition]:
    """Let the picture read private members too."""
    for node in descendants(code):
        body = node.child_by_field_name("body") if node.type in CLASSES else None
        if body and node.child_by_field_name("name") and _has_private_part(node, body):
            yield body.start_byte + 1, " friend struct ::torchbook::cell::Reader;"


def step(first_line: int, last_line: int, is_nested: bool, names: Sequence[str]) -> str:
    unique = list(dict.fromkeys(names))
    fixed = [str(first_line), str(last_line), str(is_nested).lower(), f'"{", ".join(unique)}"']
    return f" ::torchbook::cell::step({', '.join([*fixed, *unique])});"


class Steps:
    """A picture after each statement, also inside the cell's loops, branches and blocks."""

    def __init__(self, source: Source, first_line: int) -> None:
        self.source, self.first_line = source, first_line

    def of_cell(self, cell: list[Item], inputs: Sequence[str]) -> Iterator[Addition]:
        names = list(inputs)
        for item in cell:
            if item.kind in (Kind.VARIABLE, Kind.STATEMENT):
                yield from self._statement(item.node, names, is_nested=False)

    def _statement(self, node: Node, names: list[str], is_nested: bool) -> Iterator[Addition]:
        """Adds to `names` what the statement declares."""
        if node.type == "compound_statement":
            inside = [*names]
            for child in node.named_children:
                yield from self._statement(child, inside, is_nested=True)
        elif node.type in _WITH_BODIES:
            yield from self._bodies(node, [*names])
        elif node.type not in ("declaration", "expression_statement", "switch_statement"):
            return
        if declares_variables(self.source, node, set(names)):
            self._declare(node, names)
        if node.children and node.children[-1].is_missing:
            return  # a macro that opens a block, such as a loop
        is_simple = node.type not in ("compound_statement", *_WITH_BODIES)
        end = len(self.source.code[: node.end_byte].rstrip())
        if (is_simple or not is_nested) and self.source.of(node).strip(" ;"):
            first, last = (self.first_line + self.source.line(at) for at in (node.start_byte, end))
            yield end, step(first, last, is_nested, names)

    def _bodies(self, node: Node, names: list[str]) -> Iterator[Addition]:
        header = node.child_by_field_name("initializer")
        self._declare(node if node.type == "for_range_loop" else header, names)
        for child in node.named_children:
            if child.type in ("else_clause", "catch_clause"):
                yield from self._bodies(child, [*names])
            elif child.type == "compound_statement":
                yield from self._statement(child, names, is_nested=True)
            elif child.type.endswith(("_statement", "_loop")):
                yield child.start_byte, "{"
                yield from self._statement(child, [*names], is_nested=True)
                yield child.end_byte, "}"

    def _declare(self, node: Node | None, names: list[str]) -> None:
        if node and not self.source.is_conditional(node.start_byte):
            names += filter(str.isidentifier, self.source.declared(node))


def _has_private_part(node: Node, body: Node) -> bool:
    return node.type == "class_specifier" or any(
        c.type == "access_specifier" for c in body.children
    )
