import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ...practice import Exercises, Wrong, require
from ...practice.expecting import explaining, tensor_of

EXERCISES = Exercises(__file__)
Answer = Callable[..., Any]


def _module(made: Any) -> nn.Module:
    require(isinstance(made, nn.Module), f"Expected a module, but got a {type(made).__name__}.")
    return made


def _raw(module: Any) -> nn.Parameter:
    found = list(_module(module).parameters())
    require(len(found) == 1, f"Expected one parameter, the raw value, but found {len(found)}.")
    return found[0]


def _returns(module: nn.Module, expected: Tensor, within: float = 1e-3) -> bool:
    value = tensor_of(module(), expected.shape, "`forward`")
    return bool(((value.double() - expected.double()).abs() <= within).all())


def _given(call: Answer, data: Tensor, *more: Any) -> Any:
    """What `call` returns for a copy of `data`, which it must not change."""
    copy = data.clone()
    result = call(copy, *more)
    require(copy.equal(data), "The caller's `data` changed. Some line writes into its memory.")
    return result


def _has_corner(answer: Answer, low: float, high: float) -> bool:
    """Whether the slope drops straight to zero somewhere, where a smooth one would fade."""
    raw = torch.linspace(-10, 10, 2001, dtype=torch.float64).sinh().requires_grad_()
    slopes = torch.autograd.grad(answer(raw.clone(), low, high).sum(), raw)[0].nan_to_num(0, 0, 0)
    flat = slopes == 0
    drops = slopes.diff().abs()[flat[1:] | flat[:-1]]
    return bool((drops > 0.01 * slopes.max()).any())


def _has_gradient(value: Tensor, raw: Tensor) -> bool:
    """Whether every element of `raw` is finite, and gets a gradient that is finite and not 0."""
    if not value.requires_grad or not raw.requires_grad:
        return False
    (gradient,) = torch.autograd.grad(value.sum(), raw, allow_unused=True)
    return gradient is not None and bool(
        (raw.isfinite() & gradient.isfinite() & (gradient != 0)).all()
    )


@EXERCISES.python(
    "bounded",
    title="A bound that keeps its gradient",
    hints=[
        "Start from a smooth function whose results already lie in a fixed range: `sigmoid` "
        "gives 0 to 1, and `tanh` gives -1 to 1.",
        "Stretch that range to a width of `high - low`, and shift it to begin at `low`.",
    ],
    explanation="The result approaches each bound without crossing it, so a raw value that "
    "overshoots still has a slope to come back on. There is a price: the function is no longer "
    "the identity inside the range, so weights trained with the clamp now mean something else.",
)
def bounded(answer: Answer) -> None:
    for low, high in [(-5.0, 2.0), (0.5, 3.0), (-20.0, -10.0)]:
        raw = torch.linspace(-5, 5, 21, dtype=torch.float64, requires_grad=True)
        values = tensor_of(answer(raw.clone(), low, high), raw.shape)
        ends = tensor_of(answer(torch.tensor([-1e4, 1e4]).double(), low, high), (2,))
        for value in [*values.tolist(), *ends.tolist()]:
            require(
                low - 1e-5 <= value <= high + 1e-5,
                f"With `low={low}` and `high={high}` one result is {value:.7g}, outside the "
                "bounds. What range does your function have before you stretch and shift it?",
            )
        rises = values.diff()
        require((rises >= 0).all(), "In places, the result falls as `raw` rises. It should rise.")
        require(
            (rises > 0).all(),
            f"Between raw values of -5 and 5 your function is flat in places, with `low={low}` "
            f"and `high={high}`. There the loss cannot tell one raw value from the next.",
        )
        require(
            _has_gradient(values, raw),
            "The values are right, but no gradient comes back to some of `raw`. Keep to torch's "
            "operations, and do not detach.",
        )
        require(
            not _has_corner(answer, low, high),
            "Further out, your function has a corner, and beyond it no slope at all. That is a "
            "wider clamp, and a larger step would still end the learning.",
        )
        first, last = ends.tolist()
        require(
            max(first - low, high - last) < 0.01 * (high - low),
            f"With `low={low}` and `high={high}` the results run from {first:.3g} to {last:.3g}, "
            "so training cannot get near both bounds. Stretch the range to fit.",
        )


@EXERCISES.python(
    "inverse_softplus",
    title="An inverse that holds at both ends",
    hints=[
        "There are two faults. `torch.expm1(y)` computes `exp(y) - 1` without first rounding "
        "`exp(y)` to 1, which mends the small end.",
        "For the large end, avoid `exp` of a large positive number. What is `softplus(50)`, to "
        "float32's precision? `torch.where` can pick between two formulas.",
        "Or use one formula: `exp(y) - 1` is `exp(y) * (1 - exp(-y))`. Take the logarithm of "
        "each factor, and write the second with `expm1`.",
    ],
    explanation="`expm1` keeps the digits that subtracting from 1 would lose, and the large end "
    "never computes a large `exp`. The formula in a textbook and the formula for floating point "
    "are often different ones, so test an inverse at both ends of its range.",
)
def inverse_softplus(answer: Answer) -> None:
    cases = [0.5, 1.0, 3.0, 6.0, 12.0, 1e-8, 1e-30, 1e-5, 0.003, 89.0, 25.0, 1e4, 1e30]
    results = tensor_of(answer(torch.tensor(cases)), (len(cases),)).tolist()
    for y, result in zip(cases, results, strict=True):
        expected = y if y > 40 else math.log(math.expm1(y))
        if 0.1 < y < 20:
            why = "The formula must still hold for ordinary values."
        elif math.isfinite(result):
            why = "It is finite, but softplus of it is not `y`. Keep the digits; do not clip."
        elif y < 1:
            why = "For so small a `y`, its `exp` rounds to 1, and the subtraction leaves 0."
        elif y > 710:
            why = "Even in float64, `exp` is infinite from 710 on. Do not compute it for such `y`."
        else:
            why = "Float32 ends at 3e38, so `exp` and `expm1` overflow beyond 88.7."
        require(
            math.isclose(result, expected, rel_tol=1e-4, abs_tol=1e-4),
            f"For {y:g} the raw value should be {expected:.5g}, but yours is {result:.5g}. {why}",
        )


@EXERCISES.python(
    "positive",
    name="Positive",
    title="Repair the positive parameter",
    hints=[
        "Keep `delta` on the module, and put the inverse in one method that both `__init__` and "
        "`set_data` call. Then the two cannot disagree.",
        "`set_data` should write into the parameter that exists: `copy_`, under `torch.no_grad()`.",
        "Before the logarithm, clamp `data + delta` to at least `torch.finfo(data.dtype).tiny`. "
        "This clamp is harmless, as it runs before training and no gradient passes through it.",
    ],
    explanation="One inverse serves the constructor and the setter, so a fix to it reaches both. "
    "The parameter is made once and only ever written into, so whoever holds it stays up to date.",
)
def positive(answer: Answer) -> None:
    for shape, delta in [((3,), 1e-8), ((2, 2), 0.25)]:
        start, later = torch.rand(shape) + 2, torch.rand(shape) + 0.1
        module = _given(answer, start, delta)
        raw = _raw(module)
        require(
            _returns(module, start + delta),
            f"With `delta={delta}`, a new module does not return `data + delta`.",
        )
        mistakes = {
            "leaf Variable": "Autograd refused a write into the parameter. Put it under "
            "`torch.no_grad()`."
        }
        with explaining(mistakes, RuntimeError):
            _given(module.set_data, later)
        require(
            _raw(module) is raw,
            "`set_data` makes a new `Parameter`, so an optimizer made earlier would go on "
            "holding the old one. Write into the one that exists.",
        )
        require(
            not _returns(module, start + delta),
            "`set_data` did not change the value. It has to write into the raw parameter.",
        )
        require(
            delta < 0.1 or not _returns(module, later),
            f"`set_data` ignores `delta`. With `delta={delta}` it should store the same raw value "
            "as the constructor would.",
        )
        require(
            _returns(module, later + delta),
            "After `set_data(data)` the module should return `data + delta`. Store its raw form.",
        )
        require(_has_gradient(module(), raw), "After `set_data`, the parameter gets no gradient.")
        raw.detach().sub_(10)
        require((module() >= 0).all(), "A step on the raw value made the result negative.")

    default = tensor_of(answer()(), (1,), "`forward`").item()
    require(
        math.isclose(default, 1, abs_tol=1e-3),
        f"With no data the module starts at {default:.3g}, but its docstring promises one.",
    )
    small = torch.full((2,), 1e-5)
    require(
        _returns(answer(small.clone()), small, 2e-6),
        "A float32 start of 1e-5 does not come back. The margin that float16 needs is too coarse "
        "for float32, so let it depend on the dtype.",
    )
    zero = torch.zeros(2, dtype=torch.float16)
    made, reset = _given(answer, zero), answer(zero + 1)
    _given(reset.set_data, zero)
    for module, route in [(made, "the constructor"), (reset, "`set_data`")]:
        require(
            _has_gradient(module(), _raw(module)),
            f"A float16 zero, given to {route}, gets an infinite raw value or no gradient. That "
            "type cannot hold 1e-8, so it needs a margin that it can hold.",
        )
        require(_returns(module, zero), "A float16 zero should come back as 0.001 or less.")


@EXERCISES.python(
    "correlation",
    name="Correlation",
    title="Repair the correlation",
    hints=[
        "The transform adds nothing here: tensors have `tanh` and `atanh` methods.",
        "Check the data first, and then clamp it to just inside the range. The margin has to "
        "suit the dtype: `1 - torch.finfo(data.dtype).eps` is never rounded to 1.",
        "Every comparison with NaN is false. So ask whether all values are inside the range, "
        "and not whether any is outside.",
    ],
    explanation="A start of exactly 1 is a fair request, so it is moved inside by the dtype's own "
    "margin. A start of 1.5 is a bug in the caller, and clamping it would hide that bug, so the "
    "check comes first. And with no cache, there is nothing to go stale.",
)
def correlation(answer: Answer) -> None:
    start = torch.rand(2, 3) * 1.8 - 0.9
    module = _given(answer, start)
    raw = _raw(module)
    require(_returns(module, start, 0.01), "A new module should return `data`, to within 0.01.")
    raw.detach().add_(3)
    require(
        not _returns(module, start, 0.01),
        "The raw value was changed in place, as an optimizer would, and the module still returns "
        "the old value. Something remembers an earlier result.",
    )
    require((module().abs() <= 1).all(), "A step on the raw value took the result beyond 1.")
    require(_has_gradient(module(), raw), "After a step on the raw value, it gets no gradient.")

    for name, dtype in [("float32", torch.float32), ("float16", torch.float16)]:
        edges = torch.tensor([1.0, 0.25, -1.0], dtype=dtype)
        try:
            module = _given(answer, edges)
        except ValueError:
            raise Wrong("Starts of exactly 1 and -1 are allowed, but yours refuses them.") from None
        require(
            _has_gradient(module(), _raw(module)),
            f"In {name}, a start of 1 or -1 gets an infinite raw value or no gradient. Move it "
            f"inside the range, by a margin that {name} does not round away.",
        )
        require(_returns(module, edges, 0.01), "A start of 1 or -1 should move by at most 0.01.")

    for bad, name in [(1.5, "1.5"), (-1.001, "-1.001"), (math.nan, "NaN")]:
        try:
            answer(torch.tensor([0.5, bad]))
        except ValueError:
            continue
        raise Wrong(f"A start that holds {name} was accepted. It should raise `ValueError`.")


@EXERCISES.python(
    "simplex",
    name="Simplex",
    title="Weights that sum to one",
    hints=[
        "Which function turns any numbers into positive ones that sum to 1? Give it `dim=-1`.",
        "`softmax` takes `exp` and divides by the sum. If the weights already sum to 1, the "
        "division does nothing, and only the `exp` is left to undo.",
    ],
    explanation="Adding a constant to the raw values does not change their softmax, so it has no "
    "true inverse. That is why torch asks only for a right inverse: any one raw value that "
    "`forward` takes back to the weights.",
)
def simplex(answer: Answer) -> None:
    module: Any = _module(answer())
    for shape in [(6,), (3, 4)]:
        raw = (2 * torch.randn(shape)).index_fill(-1, torch.tensor(1), 0).requires_grad_()
        value = tensor_of(module(raw.clone()), shape, "`forward`")
        require((value > 0).all(), "Every weight should be positive, even for a raw 0 or less.")
        require(
            ((value.sum(-1) - 1).abs() < 1e-4).all(),
            f"For raw values of shape {shape}, the weights do not sum to 1 along the last "
            "dimension.",
        )
        require(_has_gradient(value * torch.randn(shape), raw), "Some raw values get no gradient.")
        require(
            hasattr(module, "right_inverse"),
            "The class has no `right_inverse`, so nobody could assign weights through it.",
        )
        weights = torch.randn(shape).softmax(-1)
        stored = tensor_of(module.right_inverse(weights.clone()), shape, "`right_inverse`")
        require(
            ((module(stored) - weights).abs() < 1e-4).all(),
            "Assigned weights do not come back: `forward(right_inverse(weights))` should equal "
            "`weights`.",
        )


@EXERCISES.python(
    "decay_groups",
    title="Keep decay off the logarithms",
    hints=[
        "`model.named_parameters()` gives each parameter with its dotted name. Sort them into "
        "two lists by `name.split('.')[-1]`.",
        "Return one dict for each list, and give both a `weight_decay`. A group that leaves it "
        "out gets the optimizer's default.",
    ],
    explanation="Every parameter is in exactly one group, so all of them train, and only those "
    "for which 0 is a sensible place to shrink to are pulled there.",
)
def decay_groups(answer: Answer) -> None:
    for decay in (0.1, 0.03):
        head = nn.Linear(2, 2)
        head.log_std = nn.Parameter(torch.randn(2))
        head.analog_gain = nn.Parameter(torch.randn(2))
        head.logits = nn.Parameter(torch.randn(2))
        model = nn.ModuleDict({"head": head, "log_reader": nn.Linear(2, 1)})
        model.log_temperature = nn.Parameter(torch.randn(1))
        groups = answer(model, decay)
        require(
            isinstance(groups, list | tuple) and groups and all(type(g) is dict for g in groups),
            'Expected a list of dicts, each with `"params"` and `"weight_decay"`.',
        )
        require(
            all("weight_decay" in group for group in groups),
            'A group has no `"weight_decay"`, so it would get AdamW\'s default, which is 0.01.',
        )
        mistakes = {"more than one": "A parameter is in two groups. Each belongs in exactly one."}
        with explaining(mistakes, ValueError):
            held = torch.optim.AdamW(groups).param_groups
        decays = {parameter: g["weight_decay"] for g in held for parameter in g["params"]}
        require(
            decays.keys() <= set(model.parameters()),
            "A group holds tensors that are not the model's own objects, such as those of a state "
            "dict. They would get no gradient. Use `model.named_parameters()`.",
        )
        for name, parameter in model.named_parameters():
            require(parameter in decays, f"`{name}` is in no group, so it would not train at all.")
            found = decays[parameter]
            if name in ("log_temperature", "head.log_std"):
                require(
                    found == 0,
                    f"`{name}` has a decay of {found}, but the last part of its name starts with "
                    "`log_`, so it should have none.",
                )
            else:
                require(
                    found == decay,
                    f"`{name}` is an ordinary parameter, and should have a decay of {decay}, but "
                    f"has {found}. Ask only whether the part after the last dot starts with "
                    "`log_`.",
                )


EXERCISES.cpp(
    "temperature",
    title="A temperature that never moves",
    hints=[
        "`value` is computed once, in the constructor. What does it hold after an optimizer step?",
        "In `set_data`, `raw = ...` rebinds the member and leaves the registered parameter "
        "behind. Use `copy_`, with a `torch::NoGradGuard` alive.",
    ],
    explanation="The member `value` was a cache with no way to refresh it, and the assignment was "
    "a new `Parameter` in C++ spelling. The module now holds one tensor, and derives the rest.",
)
EXERCISES.cpp(
    "probability",
    title="A probability",
    hints=[
        "`sigmoid()` takes any number into the range from 0 to 1, and `logit()` is its inverse.",
        "The logit of 0 and of 1 is infinite, so clamp the data first. Near 1, float32 numbers "
        "are 6e-8 apart: a margin of 1e-8 is rounded away, and 1e-6 is not.",
    ],
    explanation="The recipe is the same for any range: a smooth function onto it in `forward`, "
    "its inverse in the constructor, and a margin that the dtype can hold. The clamp has moved "
    "from `forward`, where it blocked gradients, to the constructor, where there are none.",
)
