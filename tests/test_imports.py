"""Imports point one way, the course imports public names, and the helper stands alone."""

import ast
import importlib.metadata
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import torchbook
from torchbook.lab import course, kit

PACKAGE = Path(torchbook.__file__).parent
HELPER = ["support", "memory", "cloning", "checkpoints", "parameters", "diagnostics"]
ORDER = [*HELPER, "lab", "lessons", "workbook", "__main__", "__init__"]
NEEDED = {"torch", "numpy", "safetensors"}


def imports(folder, package):
    """Each (module, what it imports), as lists of names."""
    for file in folder.rglob("*.py"):
        parts = file.relative_to(folder).with_suffix("").parts
        home = ".".join([package, *parts[:-1]])
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((parts, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), home)
                yield from ((parts, [*base.split("."), alias.name]) for alias in node.names)


def test_imports_point_one_way():
    own = [(m, name) for m, name in imports(PACKAGE, "torchbook") if name[0] == "torchbook"]
    assert len(own) > 100
    for module, name in own:
        assert ORDER.index(name[1]) <= ORDER.index(module[0]), (module, name)


def test_the_course_imports_only_public_names_and_each_lesson_only_its_own_code():
    public = {(), *((name,) for name in torchbook.__all__)}
    public |= {("lab", "kit", name) for name in kit.__all__}
    used = imports(course.BOOK / "lessons", "torchbook.lessons")
    used = [(module, tuple(name[1:])) for module, name in used if name[0] == "torchbook"]
    assert len(used) > 100
    for module, name in used:
        assert name in public or name[:2] == ("lessons", module[0]), (module, name)


def test_the_package_knows_no_lesson_by_name():
    names = [path.stem for path in course.current().notebooks]
    for file in PACKAGE.rglob("*.py"):
        assert not re.search("|".join(names), file.read_text("utf-8")), file


def with_requirements(names):
    found, pending = set(), list(names)
    while pending:
        if (name := canonicalize_name(pending.pop())) not in found:
            found.add(name)
            for wanted in map(Requirement, importlib.metadata.requires(name) or []):
                if wanted.marker is None or wanted.marker.evaluate({"extra": ""}):
                    pending.append(wanted.name)
    return found


USES_THE_HELPER = """
import torch, torchbook as tb
model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Tanh())
copy, x = tb.clone(model), torch.ones(1, 2)
for kind in ("pt", "safetensors", "json"):
    tb.save_state(model, f"model.{kind}")
    copy.load_state_dict(tb.load_state(f"model.{kind}"))
with tb.watch(model=model, copy=copy) as watched:
    tb.soft_update(copy, model, 0.5)
reports = [
    watched,
    tb.compare(model, copy),
    tb.audit(tb.TanhParameter(torch.zeros(1))),
    tb.audit_orders([[[0, 1, 2]], [[2, 0, 1]]], 3),
    tb.compare_activations(tb.activations(model, x), tb.activations(copy, x)),
]
print(tb.relation(x, x), [bool(str(report)) and report.ok for report in reports])
"""


def test_the_helper_runs_with_only_torch_numpy_and_safetensors_installed(tmp_path):
    used = {name[0] for module, name in imports(PACKAGE, "torchbook") if module[0] in HELPER}
    assert used - sys.stdlib_module_names == {"torchbook", *NEEDED}
    kept = with_requirements(NEEDED) | {"torchbook", "optree"}  # conda's torch needs optree
    absent = [
        name
        for name, packages in importlib.metadata.packages_distributions().items()
        if not kept & set(map(canonicalize_name, packages)) and name not in sys.stdlib_module_names
    ]
    assert {"IPython", "matplotlib", "nbformat"} <= set(absent)
    code = f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n{USES_THE_HELPER}"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert said == f"same {[True] * 5}\n"


def test_importing_the_package_loads_nothing_heavy_and_every_name_resolves():
    loaded = "import sys, torchbook.lab.magic, torchbook.lab.missing, torchbook.workbook.cli\n"
    loaded += "print({'torch', 'matplotlib', 'nbformat'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True) == "set()\n"
    assert all(getattr(torchbook, name) for name in torchbook.__all__)
