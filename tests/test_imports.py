"""Imports point one way, and the package is cheap to import."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import torchbook

PACKAGE = Path(torchbook.__file__).parent
BASE = ["files", "wording", "randomness", "slips"]
HELPERS = ["memory", "cloning", "checkpoints", "parameters", "diagnostics"]
LAYERS = [
    BASE,
    *([helper] for helper in HELPERS),
    ["display"],
    ["cpp", "stepping"],
    ["practice"],
    ["lessons"],
    ["workbook"],
    ["learning"],
    ["magic"],
    ["marking", "export"],
    ["cli"],
    ["__main__", "__init__"],
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


def imports():
    """Each (module, what it imports), as dotted names. A learner's code is not the package's."""
    for file in PACKAGE.rglob("*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        package = ".".join(["torchbook", *parts[:-1]])
        if file.parent.name == "predictions":
            continue
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((parts, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from ((parts, [*base.split("."), alias.name]) for alias in node.names)


def test_imports_point_one_way():
    own = [(module, name[1:]) for module, name in imports() if name[0] == "torchbook" and name[1:]]
    assert len(own) > 100
    for module, name in own:
        beside = name[0] == module[0] or LEVEL[module[0]] == 0
        assert LEVEL[name[0]] < LEVEL[module[0]] + beside, (module, name)
        if module[0] == name[0] == "lessons" and (PACKAGE / "lessons" / name[1]).is_dir():
            assert module[1] == name[1], f"lessons never import each other: {module}"


def test_the_helpers_import_only_torch_numpy_and_safetensors():
    used = {name[0] for module, name in imports() if module[0] in BASE + HELPERS}
    assert used - sys.stdlib_module_names == {"torchbook", "torch", "numpy", "safetensors"}


def test_importing_the_package_loads_nothing_heavy_and_every_name_resolves():
    loaded = "import sys, torchbook.lab.magic; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", loaded], text=True) == "set()\n"
    assert all(getattr(torchbook, name) for name in torchbook.__all__)
