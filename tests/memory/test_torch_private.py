"""One test for each of torch's private names, so that a change in torch fails by name."""

import ast
import re
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, parametrize
from torch.utils.data import DataLoader

import torchbook
from torchbook.memory import torch_private as private

PACKAGE = Path(torchbook.__file__).parent


def test_view_base():
    x = torch.ones(4)
    assert private.view_base(x[1:][1:]) is x and private.view_base(x) is None


def test_storage_id():
    x, y = torch.empty(2, device="meta"), torch.empty(2, device="meta")
    first, view, other = (private.storage_id(t.untyped_storage()) for t in (x, x[1:], y))
    assert first == view != other


def test_post_accumulate_hooks():
    x, calls = torch.ones((), requires_grad=True), []
    x.register_post_accumulate_grad_hook(calls.append)
    x.backward()
    private.post_accumulate_hooks(x).clear()
    x.backward()
    assert len(calls) == 1


def test_negated_view():
    x = torch.ones(())
    view = private.negated_view(x)
    x += 1
    assert view.item() == -2


def test_as_subclass():
    x = torch.ones(2)
    made = private.as_subclass(nn.Parameter, x, True)
    assert type(made) is nn.Parameter and made.requires_grad and made.data_ptr() == x.data_ptr()


def test_lerp_each():
    x = torch.zeros(())
    private.lerp_each([x], [torch.ones(())], 0.25)
    assert x.item() == 0.25


def test_preserved_versions():
    x = torch.ones((), requires_grad=True)
    loss = x * x
    with private.preserved_versions((x,)), torch.no_grad():
        x.mul_(1)
    assert torch.autograd.grad(loss, x)[0] == 2


def test_tree_leaves():
    assert private.tree_leaves(([1], {"a": (2,)})) == [1, 2]


def test_tree_map_only():
    assert private.tree_map_only(int, str, ([1], {"a": 2.0})) == (["1"], {"a": 2.0})


def test_Operator():
    assert isinstance(torch.ops.aten.add.Tensor, private.Operator)


class Watching(private.DispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.calls.append(op)
        return op(*args, **(kwargs or {}))


def test_DispatchMode():
    x = torch.ones(1)
    with Watching() as mode:
        x.exp()
    assert mode.calls == [torch.ops.aten.exp.default]


def test_below_autograd():
    x = torch.ones(2, 2)
    with torch.no_grad(), private.below_autograd(), Watching() as mode:
        nn.functional.linear(x, x)
    assert mode.calls == [torch.ops.aten.linear.default]


def test_operation_and_arguments():
    found = private.operation_and_arguments(torch.ops.aten.gelu.default, [1], {})
    assert found == ("gelu", {"self": 1, "approximate": "none"})


def test_registries():
    model = nn.BatchNorm1d(1)
    model.child = nn.ReLU()
    firsts = [next(iter(registry)) for registry in private.registries(model)]
    assert firsts == ["weight", "running_mean", "child"]


def test_non_persistent():
    model = nn.BatchNorm1d(1)
    model.cache = nn.Buffer(torch.ones(1), persistent=False)
    assert private.non_persistent(model) == {"cache"}


def test_add_parametrized_property():
    layer = parametrizations.weight_norm(nn.Linear(2, 2))
    expected = layer.weight
    del type(layer).weight
    private.add_parametrized_property(layer, "weight")
    assert torch.equal(layer.weight, expected)


def test_BOOKKEEPING():
    assert set(vars(nn.ReLU())) - private.BOOKKEEPING == {"inplace"}


@pytest.mark.parametrize("kind", ["forward", "forward_pre", "full_backward", "state_dict_post"])
def test_HOOKS(kind):
    def hook(*arguments): ...

    layer = nn.ReLU()
    getattr(layer, f"register_{kind}_hook")(hook)
    assert any(hook in vars(layer)[name].values() for name in private.HOOKS)


def test_COMPILER_CONTEXT():
    wrapper = torch.compile(nn.ReLU(), backend="eager")
    rebuilt = type(wrapper)(nn.Tanh(), getattr(wrapper, private.COMPILER_CONTEXT))
    assert rebuilt(-torch.ones(1)) < 0


def test_COMPILER_MARKS():
    layer = nn.ReLU()
    torch.compile(layer, backend="eager")
    layer.compile(backend="eager")
    marks = set(vars(layer)) - set(vars(nn.ReLU()))
    assert marks and marks <= set(private.COMPILER_MARKS)  # torch 2.11 leaves only one


def test_coo_parts():
    sparse = torch.sparse_coo_tensor([[1, 1]], [2.0, 3.0], check_invariants=True)
    assert [part.tolist() for part in private.coo_parts(sparse)] == [[2, 3], [[1, 1]]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [nn.Linear, nn.LSTM])
def test_has_packed_weights(kind):
    model = nn.Sequential(kind(2, 2))
    assert not any(map(private.has_packed_weights, model.modules()))
    quantized = torch.ao.quantization.quantize_dynamic(model)
    assert any(map(private.has_packed_weights, quantized.modules()))


def test_inside_parametrize_cached():
    with parametrize.cached():
        assert private.inside_parametrize_cached()
    assert not private.inside_parametrize_cached()


def test_transform_cache():
    transform, x = torch.distributions.TanhTransform(cache_size=1), torch.ones(1)
    y = transform(x)
    assert list(map(id, private.transform_cache(transform))) == [id(x), id(y)]
    assert private.transform_cache(torch.distributions.TanhTransform()) is None


def test_clamp_bounds():
    x = torch.ones(1, requires_grad=True)
    clamps = x.clamp(-1, 2), x.clamp_min(-1), nn.functional.hardtanh(x, -1, 2)
    assert [private.clamp_bounds(y.grad_fn) for y in clamps] == [(-1, 2), (-1, None), (-1, 2)]


def test_compiled_call():
    layer = nn.ReLU()
    assert private.compiled_call(layer) is None
    layer.compile(backend="eager")
    assert callable(private.compiled_call(layer))


@pytest.mark.parametrize("inner", [nn.ReLU(), lambda x: x])
def test_uncompiled(inner):
    assert private.uncompiled(torch.compile(inner, backend="eager")) is inner
    assert private.uncompiled(inner) is None


def test_run_eagerly():
    compiled = torch.compile(lambda x: x + torch.compiler.is_compiling(), backend="eager")
    with private.run_eagerly():
        assert compiled(torch.zeros(())) == 0
    assert compiled(torch.zeros(())) == 1


@pytest.mark.filterwarnings("ignore")
def test_Module_apply():
    """The constrained parameters override it, so this one name is in their own file."""

    class Watched(nn.Linear):
        def _apply(self, fn, recurse=True):
            self.was_converted = True
            return super()._apply(fn, recurse)

    assert nn.Sequential(Watched(1, 1)).half()[0].was_converted


def test_every_name_has_its_test():
    tree = ast.parse(Path(private.__file__).read_text())
    names = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    targets = [target for n in tree.body if isinstance(n, ast.Assign) for target in n.targets]
    names |= {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    assert {name for name in names if f"test_{name}" not in globals()} == set()


def test_no_other_file_uses_a_private_name():
    """A lesson's exercises and predictions may show one to the reader."""
    torchs = {*dir(torch.ones(1)), *dir(nn.ReLU()), *dir(parametrize), *dir(DataLoader([]))}
    torchs -= {"_apply"}
    found = []
    for file in PACKAGE.rglob("*.py"):
        if file.name == "torch_private.py" or file.parent.name in ("exercises", "predictions"):
            continue
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Attribute) and re.match("_[^_]", node.attr):
                owner = ast.unparse(node.value)
                if owner.startswith("torch") or (owner != "self" and node.attr in torchs):
                    found.append(f"{file.name}: {ast.unparse(node)}")
            elif isinstance(node, ast.ImportFrom) and re.match(r"torch\b.*\._", node.module or ""):
                found.append(f"{file.name}: {node.module}")
    assert found == []
