import copy
import functools
import gc
import threading
import weakref
from collections import deque, namedtuple
from dataclasses import dataclass

import pytest
import torch
from cloning_zoo import BATCH, ZOO, Net, assert_same, lazy, stored_activation, used, values
from torch import nn
from torch.nn.utils import parametrizations, parametrize

import torchbook as tb


@pytest.mark.parametrize("build", ZOO)
def test_a_clone_computes_and_trains_as_the_original_does_without_touching_it(build):
    original = used(build)
    before, random_state = values(original), torch.get_rng_state()
    twin = tb.clone(original)
    assert torch.equal(random_state, torch.get_rng_state())
    assert_same(values(twin), before)
    assert tb.compare(original, twin).findings == []

    def train(model):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        model(BATCH).square().mean().backward()
        optimizer.step()
        return values(model)

    trained = train(twin)
    assert_same(values(original), before)
    assert all(parameter.grad is None for parameter in original.parameters())
    torch.testing.assert_close(trained, train(original), equal_nan=True)


@pytest.mark.parametrize("build", [b for b in ZOO if b.__name__ != "compiled"])
def test_a_clone_does_not_keep_the_original_alive(build):
    original = used(build)
    twin, gone = tb.clone(original), weakref.ref(next(original.parameters()))
    expected = original(BATCH).detach()
    del original
    gc.collect()
    assert gone() is None
    torch.testing.assert_close(twin(BATCH), expected)


def test_it_works_where_deepcopy_raises():
    with pytest.warns(FutureWarning):
        normed = nn.utils.weight_norm(nn.Linear(4, 4))
    for model in (normed, used(stored_activation)):
        with pytest.raises(RuntimeError, match="graph leaves"):
            copy.deepcopy(model)
        assert torch.equal(tb.clone(model)(BATCH), model(BATCH))


def test_a_stored_activation_is_cut_from_the_originals_graph():
    hidden = tb.clone(used(stored_activation)).kept["hidden"][0]
    assert not hidden.requires_grad


def test_a_parametrized_clone_uses_its_own_weights_inside_cached():
    original = parametrizations.weight_norm(nn.Linear(2, 2))
    deep, twin = copy.deepcopy(original), tb.clone(original)
    for model in (deep, twin):
        nn.init.zeros_(model.parametrizations.weight.original0)
    with parametrize.cached():
        assert original.weight is deep.weight
        assert not twin.weight.any()
    parametrize.remove_parametrizations(twin, "weight")
    assert type(twin) is nn.Linear
    assert original.weight.all()


def test_a_lazy_clone_takes_its_own_shape():
    original = lazy()
    twin = tb.clone(original)
    assert tb.compare(original, twin).ok
    twin(torch.ones(2, 7))
    assert original[0].has_uninitialized_params()
    original(BATCH)
    assert (original[0].in_features, twin[0].in_features) == (4, 7)


def test_mode_flags_and_attributes_of_parameters_are_kept():
    original = nn.Sequential(nn.Linear(2, 2), nn.Dropout().eval())
    original[0].bias.requires_grad_(False).groups = ["no decay"]
    original.backend, original.pool = torch, nn.functional.max_pool2d
    with torch.inference_mode():
        twin = tb.clone(original)
    assert [m.training for m in twin] == [True, False]
    assert [p.requires_grad for p in twin.parameters()] == [True, False]
    assert not twin[0].weight.is_inference()
    assert twin[0].bias.groups == ["no decay"]
    assert twin[0].bias.groups is not original[0].bias.groups
    assert (twin.backend, twin.pool) == (torch, nn.functional.max_pool2d)


def test_closures_that_share_a_variable_share_the_copy_of_it():
    count = 0

    def hook(module, inputs):
        nonlocal count
        count += 1

    original = Net(lambda m, x: x, read=lambda: count)
    original.register_forward_pre_hook(hook)
    twin = tb.clone(original)
    twin(BATCH)
    assert (original.read(), twin.read()) == (0, 1)


Pair = namedtuple("Pair", "first second")


@dataclass(slots=True, frozen=True)
class Slotted:
    item: object


HIDING = {
    "list": (lambda item: [item], lambda extra: extra[0]),
    "deque": (lambda item: deque([item]), lambda extra: extra[0]),
    "dict": (lambda item: {"k": item}, lambda extra: extra["k"]),
    "key of a dict": (lambda item: {item: 1}, lambda extra: next(iter(extra))),
    "named tuple": (lambda item: Pair(item, 1), lambda extra: extra.first),
    "set": (lambda item: {item}, lambda extra: next(iter(extra))),
    "slot": (Slotted, lambda extra: extra.item),
    "partial": (functools.partial, lambda extra: extra),
    "keyword": (lambda item: functools.partial(dict, k=item), lambda extra: extra()["k"]),
    "default": (lambda item: lambda *, k=item: k, lambda extra: extra()),
}


@pytest.mark.parametrize("place", HIDING)
def test_a_function_refers_to_the_copy_wherever_it_is_kept(place):
    hide, find = HIDING[place]
    model = parametrizations.weight_norm(nn.Linear(1, 1))  # which has a __deepcopy__
    model.extra = [hide(reference) for reference in (lambda: model, weakref.ref(model))]
    twin = tb.clone(model)
    assert [find(extra)() for extra in twin.extra] == [twin, twin]
    assert [find(extra)() for extra in model.extra] == [model, model]


def test_the_copy_module_is_left_alone_even_while_cloning():
    def tables():
        return {k: v.copy() for k, v in vars(copy).items() if isinstance(v, dict | set | frozenset)}

    class Spy:
        def __deepcopy__(self, memo):
            return tables()

    assert tb.clone(Net(spy=Spy())).spy == tables()


def test_a_module_compiled_in_place_does_not_run_the_original():
    original = parametrizations.weight_norm(nn.Linear(4, 4, bias=False))
    original.compile(backend="eager")
    twin = tb.clone(original)
    nn.init.zeros_(twin.parametrizations.weight.original0)
    assert not twin(BATCH).any()


class Scaled(torch.fx.GraphModule):
    def __init__(self):
        layer = nn.Sequential(nn.Linear(4, 4))
        super().__init__(layer, torch.fx.symbolic_trace(layer).graph)
        self.options, self.spare, self.count = {"scale": 2}, nn.Linear(1, 1), nn.Buffer(BATCH + 1)
        self.register_forward_hook(lambda module, inputs, output: output * module.options["scale"])


def test_a_traced_module_keeps_what_its_graph_does_not_use():
    original = Scaled().eval()
    twin = tb.clone(original)
    assert isinstance(twin, Scaled) and twin.graph.owning_module is twin
    assert torch.equal(twin(BATCH), original(BATCH))
    assert "faithful" in repr(tb.compare(original, twin))
    assert twin.options is not original.options and twin.graph is not original.graph


def test_a_slice_of_a_large_block_is_copied_without_the_block():
    original = Net(buffers={"head": torch.zeros(100_000)[:4]})
    assert tb.clone(original).head.untyped_storage().nbytes() == 16


def test_a_hook_may_write_to_a_file_and_a_parameter_may_be_sparse(tmp_path):
    original = Net(lambda m, x: x, graph=nn.Parameter(torch.eye(2).to_sparse()))
    with open(tmp_path / "log", "w") as log:
        original.register_forward_hook(lambda *arguments: print("ran", file=log))
        twin = tb.clone(original)
        twin(BATCH)
    assert (tmp_path / "log").read_text() == "ran\n"
    assert tb.compare(original, twin).ok


def test_meta_modules_keep_their_ties():
    with torch.device("meta"):
        original = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 2))
    original[1].weight = nn.Parameter(original[0].weight.t())
    assert tb.compare(original, tb.clone(original)).ok


def in_a_notebook(source):
    namespace = {"torch": torch, "nn": nn, "Net": Net}
    exec(source, namespace)
    return namespace["model"]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("model.register_forward_hook(lambda m, i, o: o + model.bias)", r"_forward_hooks\[0\]"),
        ("bias = model.bias; model.shift = lambda x: x + bias", "shift.<bias>"),
        ("def f(x): return model(x)\nmodel.again = lambda x: f(x)", "again.<f>.<model>"),
        ("class Run: pass\nrun = Run(); run.net = model; model.f = lambda: run.net", "f.<run>"),
        ("class A(nn.Module):\n def forward(self): return model.b\nmodel = A()", "forward.<model>"),
        ("model.fast = torch.compile(model.forward, backend='eager')", "fast"),
        (
            "class A(nn.Linear):\n def __deepcopy__(self, memo): return self\n"
            "model = Net(encoder=A(1, 1))",
            "encoder",
        ),
    ],
)
def test_what_would_reach_the_original_is_refused_by_name(source, name):
    model = in_a_notebook("model = nn.Linear(4, 4)\n" + source)
    with pytest.raises(ValueError, match=f"`{name}.* would still reach the original"):
        tb.clone(model)


def test_globals_that_are_not_the_original_are_no_obstacle():
    model = in_a_notebook(
        "class Run: step = 0\n"
        "run, log, TABLE = Run(), [], torch.ones(4)\n"
        "model = run.net = Net(lambda m, x: m.model(x) * TABLE, model=nn.Linear(4, 4), t=TABLE)\n"
        "model.register_forward_hook(lambda m, i, o: log.append((run.step, o)))"
    )
    model(BATCH)
    assert tb.compare(model, tb.clone(model)).ok


def test_what_cannot_be_copied_is_named():
    with pytest.raises(ValueError, match=r"cannot copy `inner.tools\['lock'\]`, a lock"):
        tb.clone(Net(inner=Net(tools={"size": [1], "lock": threading.Lock()})))
    with pytest.raises(TypeError, match="expected a torch.nn.Module, found OrderedDict"):
        tb.clone(nn.Linear(1, 1).state_dict())
