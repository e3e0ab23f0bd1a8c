"""Read C++ with tree-sitter: its outermost statements, and the names that they declare and use.

The parser expands no macro and knows no type, so the compiler has the last word on every name.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

_LANGUAGE = Language(tree_sitter_cpp.language())
_TEXT = re.compile(
    r"""//(?:\\\n|[^\n])* | /\*.*?\*/ | R"([^(\s]{0,16})\(.*?\)\1" | "(?:\\.|[^"\\\n])*"
      | \b\d[\w.]*(?:'\w+)+ | (?:\b(?:L|U|u8?))?'(?:\\.|[^'\\\n])*'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:\\\r?\n|[^\n])*)", re.MULTILINE)
_NAMES = ("identifier", "type_identifier", "namespace_identifier")
_SCOPES = (
    *("function_definition", "lambda_expression", "field_declaration_list", "field_declaration"),
    *("compound_statement", "for_statement", "for_range_loop", "if_statement", "while_statement"),
)
CLASSES = ("struct_specifier", "class_specifier", "union_specifier")


@dataclass(frozen=True)
class Directive:
    start: int
    end: int
    word: str  # include, define, if, ...
    rest: str


class Source:
    """`code` is `text` with only its structure left. An offset means the same in both."""

    def __init__(self, text: str) -> None:
        self.text = text
        code = _TEXT.sub(_masked, text)
        self.directives = [Directive(*m.span(), m[1], m[2]) for m in _DIRECTIVE.finditer(code)]
        for start, end in [*self._never_compiled(), *((d.start, d.end) for d in self.directives)]:
            code = code[:start] + " " * (end - start) + code[end:]
        self.code = re.sub(r"[^\x00-\x7f]", "_", code)

    @cached_property
    def root(self) -> Node:
        """The tree. A `;` is added, so that a last expression is a statement like any other."""
        # The grammar reads a default argument of `{}` as an error.
        code = re.sub(r"=\s*\{\s*\}(?=\s*[,)])", lambda m: "=0".ljust(len(m[0])), self.code)
        # Only inside braces does the grammar allow every statement. The edit takes the first out.
        tree = Parser(_LANGUAGE).parse(b"{" + code.encode() + b";}")
        tree.edit(0, 1, 0, (0, 0), (0, 1), (0, 0))
        return tree.root_node

    @property
    def outermost(self) -> list[Node]:
        nodes = self.root.children
        if nodes[0].type in ("compound_statement", "ERROR"):
            nodes = [*nodes[0].children, *nodes[1:]]
        return [node for node in nodes if node.type not in ("{", "}")]

    def of(self, node: Node | None) -> str:
        return self.text[node.start_byte : node.end_byte] if node else ""

    def line(self, offset: int) -> int:
        """Counted from 0."""
        return self.text.count("\n", 0, offset)

    def is_conditional(self, offset: int) -> bool:
        above = [d.word for d in self.directives if d.start < offset]
        return sum(word.startswith("if") for word in above) > above.count("endif")

    def declared(self, node: Node) -> list[str]:
        """The names that this one declaration introduces."""
        declarators = node.children_by_field_name("declarator")
        return [self.of(name) for each in declarators for name in _named_by(each)]

    def used(self, node: Node) -> set[str]:
        """The unqualified names that `node` takes from outside."""
        found, pending = set(), [(node, set[str]())]
        while pending:
            node, own = pending.pop()
            if node.type in _SCOPES:
                own = set(own)
            members = node.children if node.type == "field_declaration_list" else []
            own.update(name for each in (node, *members) for name in self.declared(each))
            if node.type in _NAMES and not _is_qualified(node) and self.of(node) not in own:
                found.add(self.of(node))
            pending += [(child, own) for child in reversed(node.children)]
        return found

    def functions(self) -> set[str]:
        """The names of the functions that are defined outside any class."""
        outermost = self.outermost
        outermost += [c for n in outermost if n.type == "template_declaration" for c in n.children]
        defined = [node for node in outermost if node.type == "function_definition"]
        return {name for node in defined for name in self.declared(node)}

    def _never_compiled(self) -> Iterator[tuple[int, int]]:
        """What lies under `#if 0`, which need not even be C++."""
        opened: list[Directive] = []
        for directive in self.directives:
            last = opened.pop() if opened and directive.word.startswith(("el", "endif")) else None
            if last and last.rest.strip() in ("0", "false"):
                yield last.end, directive.start
            if directive.word.startswith(("if", "el")):
                opened.append(directive)


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _masked(match: re.Match[str]) -> str:
    size = len(match[0])
    if match[0].startswith("/"):
        return " " * size
    return f'"{" " * (size - 2)}"' if match[0].endswith('"') else "1" * size


def _named_by(declarator: Node) -> list[Node]:
    if declarator.type == "structured_binding_declarator":
        return declarator.named_children
    if not declarator.type.endswith("declarator"):
        return [declarator]
    inner = declarator.child_by_field_name("declarator")
    if inner is None and not declarator.type.startswith("abstract"):
        inner = next(iter(declarator.named_children), None)
    return _named_by(inner) if inner else []


def _is_qualified(name: Node) -> bool:
    is_template = name.parent and name.parent.type in ("template_type", "template_function")
    whole = name.parent if is_template else name
    above = whole.parent if whole else None
    if above is None or above.type != "qualified_identifier":
        return False
    is_nested = above.parent is not None and above.parent.type == "qualified_identifier"
    return is_nested or above.child_by_field_name("name") == whole
