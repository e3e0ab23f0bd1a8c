"""`%%steps`: run Python once, and keep the picture of its variables after each statement."""

import ast
from collections.abc import Iterator
from typing import Any

from IPython.display import display

from ..diagnostics.watch.holders import Survey
from .display.stepper import Stepper

_FIRST_LINE = 2  # the editor counts the `%%steps` line too
_MOST_NESTED_STEPS = 40
_HOOK = "_torchbook_step"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPE = (*_DEFINITIONS, ast.Lambda)


def run(cell: str, shell: Any) -> Any:
    """Run `cell` among the notebook's variables, and return the value of its last expression."""
    source = "\n" + _as_python(cell, shell)
    name = shell.compile.cache(source, shell.execution_count)  # so that a traceback quotes it
    tree = shell.compile.ast_parse(source, name)
    recorder = _Recorder(Stepper(cell, _FIRST_LINE), shell.user_ns)
    given = list(_read_before_written(tree))
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr) and not cell.rstrip().endswith(";"):
        last.value = _call("keep", last.value, at=last)
    tree.body = recorder.with_steps(tree.body, is_nested=False)
    code = compile(ast.fix_missing_locations(tree), name, "exec")
    shell.user_ns[_HOOK] = recorder
    try:
        recorder.start(given)
        exec(code, shell.user_global_ns, shell.user_ns)
    except Exception as error:
        if not hasattr(error, "_render_traceback_"):  # IPython's hook: start at the reader's line
            theirs = error.__traceback__ and error.__traceback__.tb_next
            shown = shell.InteractiveTB.structured_traceback(type(error), error, theirs, 0)
            vars(error)["_render_traceback_"] = lambda: shown
        raise
    finally:
        shell.user_ns.pop(_HOOK, None)
        if recorder.stepper.steps:
            display(recorder.stepper.picture())
    return recorder.result


class _Recorder:
    def __init__(self, stepper: Stepper, variables: dict[str, Any]) -> None:
        self.stepper, self.variables = stepper, variables
        self.names: dict[str, None] = {}  # that the statements run so far have mentioned
        self.nested, self.skipped, self.result = 0, False, None

    def with_steps(
        self, body: list[ast.stmt], is_nested: bool, around: tuple[str, ...] = ()
    ) -> list[ast.stmt]:
        """`body` with a call of `step` after each statement. `around` is what a loop has bound."""
        stepped: list[ast.stmt] = []
        for statement in body:
            stepped.append(statement)
            if isinstance(statement, (*_DEFINITIONS, ast.Import, ast.ImportFrom)):
                continue
            names = (*around, *(name.id for name in _names(statement, into_bodies=False)))
            parts = [statement, *getattr(statement, "handlers", getattr(statement, "cases", ()))]
            blocks = [
                getattr(part, f, []) for part in parts for f in ("body", "orelse", "finalbody")
            ]
            for block in blocks:
                block[:] = self.with_steps(block, True, names)
            if not (is_nested and any(blocks)):
                facts = statement.lineno, statement.end_lineno, is_nested, " ".join(names)
                call = _call("step", *map(ast.Constant, facts), at=statement)
                stepped.append(ast.copy_location(ast.Expr(call), statement))
        return stepped

    def start(self, given: list[str]) -> None:
        self.names.update(dict.fromkeys(given))
        if Survey(self._drawn()).names:
            self.stepper.add(range(0), self._drawn())

    def step(self, first: int, last: int, is_nested: bool, names: str) -> None:
        self.names.update(dict.fromkeys(names.split()))
        if is_nested:
            self.nested += 1
        if is_nested and self.nested > _MOST_NESTED_STEPS:
            self.skipped = True
        else:
            self.stepper.add(range(first, last + 1), self._drawn(), self.skipped)
            self.skipped = False

    def keep(self, value: Any) -> None:
        self.result = value

    def _drawn(self) -> dict[str, Any]:
        return {name: self.variables.get(name) for name in self.names if name != _HOOK}


def _as_python(cell: str, shell: Any) -> str:
    """The cell with its magics translated, and with the empty lines that IPython drops."""
    return "\n" * cell[: len(cell) - len(cell.lstrip())].count("\n") + shell.transform_cell(cell)


def _call(method: str, *arguments: ast.expr, at: ast.stmt) -> ast.expr:
    function = ast.Attribute(ast.Name(_HOOK, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(arguments), []), at)


def _names(node: ast.AST, into_bodies: bool) -> Iterator[ast.Name]:
    """The notebook's variables that `node` mentions. A value comes before its target."""
    if isinstance(node, ast.Name):
        yield node
    own = {name.id for g in getattr(node, "generators", ()) for name in _names(g.target, False)}
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Assign):
        children.reverse()
    for child in children:
        if not isinstance(child, _OWN_SCOPE) and (into_bodies or not isinstance(child, ast.stmt)):
            yield from (name for name in _names(child, into_bodies) if name.id not in own)


def _read_before_written(tree: ast.Module) -> Iterator[str]:
    """The variables that the cell takes from earlier cells."""
    updated = {node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    seen = set()
    for name in _names(tree, into_bodies=True):
        if name.id not in seen and (isinstance(name.ctx, ast.Load) or name in updated):
            yield name.id
        seen.add(name.id)
