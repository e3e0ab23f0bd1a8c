"""Every private name of torch that the package relies on. Any release of torch may change them, so
each has a test of the same name in tests/memory/test_torch_private.py."""

import contextlib
import sys
import types
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize
from torch.utils import _python_dispatch, _pytree

# Tensors
view_base = attrgetter("_base")  # the tensor of which this is a view, or None
storage_id = attrgetter("_cdata")  # the same for every Python object that stands for one storage
post_accumulate_hooks = attrgetter("_post_accumulate_grad_hooks")
negated_view = torch._neg_view
as_subclass = Tensor._make_subclass
lerp_each = torch._foreach_lerp_
preserved_versions = torch.autograd._unsafe_preserve_version_counter
tree_leaves, tree_map_only = _pytree.tree_leaves, _pytree.tree_map_only
Operator = torch._ops.OperatorBase
DispatchMode = _python_dispatch.TorchDispatchMode
below_autograd = torch._C._AutoDispatchBelowAutograd  # inside it, a mode sees `linear` whole

# Modules
registries = attrgetter("_parameters", "_buffers", "_modules")
non_persistent = attrgetter("_non_persistent_buffers_set")
add_parametrized_property = parametrize._inject_property
BOOKKEEPING = frozenset(vars(nn.Module()))  # the attributes that every module has
HOOKS = frozenset(name for name in BOOKKEEPING if name.endswith("_hooks"))
COMPILER_CONTEXT = "dynamo_ctx"  # an attribute of the wrapper that `torch.compile(module)` makes
compiled_call = attrgetter("_compiled_call_impl")  # what `module.compile()` made, or None
COMPILER_MARKS = ("_is_torch_compile", "_compiled_call_impl")  # left on a module that is compiled


def coo_parts(tensor: Tensor) -> list[Tensor]:
    """The values and indices of a sparse tensor, even if it is not coalesced."""
    return [tensor._values(), tensor._indices()]


def operation_and_arguments(op: Any, args: Any, kwargs: Any) -> tuple[str, dict[str, Any]]:
    """The name of an operator that a `DispatchMode` was given, and every argument by name."""
    values = {a.name: a.default_value for a in op._schema.arguments}
    values |= dict(zip(values, args, strict=False))
    return op._schema.name.partition("::")[2], values | kwargs


def has_packed_weights(module: nn.Module) -> bool:
    return "_packed_params" in vars(module) or "_all_weight_values" in module._modules


def inside_parametrize_cached() -> bool:
    return bool(parametrize._cache_enabled)


def transform_cache(value: Any) -> tuple[Any, Any] | None:
    """The last input and output of a `Transform` with `cache_size=1`. None for any other value."""
    is_transform = issubclass(type(value), torch.distributions.Transform)
    return value._cached_x_y if is_transform and value._cache_size else None


def clamp_bounds(node: Any) -> tuple[Any, Any]:
    """The lower and upper bound that the autograd node of a clamp has saved, or None for each."""
    low = getattr(node, "_saved_min", getattr(node, "_saved_min_val", None))
    return low, getattr(node, "_saved_max", getattr(node, "_saved_max_val", None))


def uncompiled(value: Any) -> Any:
    """The module or function inside a wrapper made by `torch.compile`. None for any other value."""
    if type(value) is types.FunctionType:
        # functools.wraps copies the attribute onto any other wrapper as well.
        inside = value.__globals__.get("__name__", "").startswith("torch._dynamo")
        return vars(value).get("_torchdynamo_orig_callable") if inside else None
    is_wrapper = issubclass(type(value), nn.Module) and COMPILER_CONTEXT in vars(value)
    return value._orig_mod if is_wrapper else None


def run_eagerly() -> Any:
    """A context in which compiled models run their Python. It does not import the compiler."""
    if "torch._dynamo" in sys.modules:
        return torch.compiler.set_stance("force_eager")
    return contextlib.nullcontext()
