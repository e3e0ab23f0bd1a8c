"""Say which operations only one side ran, leaving out those that cannot change a result."""

import re
from collections import Counter

from ...support.wording import listed

_IDLE = {"contiguous", "clone", "reshape", "flatten", "to", "_to_copy", "type_as", "copy"}
_SAME = {"addmm": "linear", "baddbmm": "linear"} | dict.fromkeys(("mm", "bmm", "einsum"), "matmul")
_IDLE_SETTINGS = ("alpha=1", "beta=1", "cudnn_enable=true", "cudnn_enabled=true")
_STEPS = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "rsqrt", "cat", "where", "permute")
# What an operation is called, the step that shows it written out by hand, and its other steps.
_FUSED = {
    "scaled_dot_product_attention": ("attention", "softmax", ("matmul", "masked_fill", *_STEPS)),
    "layer_norm": ("a normalization", "mean", ("var", "std", *_STEPS)),
    "rms_norm": ("a normalization", "mean", _STEPS),
    "linear": ("", "matmul", ("add", "permute")),
}
Operation = tuple[str, tuple[str, ...]]  # a name, and settings such as `eps=1e-05`


def contrast(a: str, b: str) -> str:
    """What only one side ran, each operation with only the settings that tell it apart."""
    ran = [[op for op in map(_read, text.split(";")[:-1]) if op[0] not in _IDLE] for text in (a, b)]
    counts = [Counter(map(_meaning, ops)) for ops in ran]
    own = [
        [op for op in ran[i] if counts[i][_meaning(op)] > counts[1 - i][_meaning(op)]]
        for i in (0, 1)
    ]
    if all(("permute", ()) in ops for ops in ran):  # one `permute` may be two `transpose`s
        own = [[op for op in ops if op[0] != "permute"] for ops in own]
    said = []
    for fused, (called, step, steps) in _FUSED.items():
        for i in (0, 1):
            if fused in dict(own[i]) and step in dict(own[1 - i]):
                own[i] = [op for op in own[i] if op[0] not in (fused, "permute")]
                own[1 - i] = [op for op in own[1 - i] if op[0] not in (step, *steps)]
                if called:
                    said.append(f"{'ba'[i]} writes {called} out by hand, so check its constants")
    for name, ops, others in (("b", own[1], own[0]), ("a", own[0], own[1])):
        words = []
        for op, settings in sorted(ops, key=lambda op: op[0] in (*_STEPS, "linear", "matmul")):
            shown = [setting for setting in settings if setting not in dict(others).get(op, ())]
            words.append(f"`{op}({', '.join(shown)})`" if shown else f"`{op}`")
        if words:
            said.insert(0, f"only {name} ran {listed(list(dict.fromkeys(words)), 4)}")
    if not said:
        return "Both sides ran the same operations there, so it is their tensors that differ."
    return f"There, {'; '.join(said)}."


def _read(text: str) -> Operation:
    name = text.partition("(")[0].removesuffix("_with_indices")
    given = dict(re.findall(r"(\w+)=([^,)]+)", text))
    given.pop("momentum", None)  # it changes the state, and not the result
    if "kernel_size" in given:
        given.setdefault("stride", given["kernel_size"])
    settings = (re.sub(r"=(\d+)(x\1)+$", r"=\1", f"{key}={given[key]}") for key in given)
    return _SAME.get(name, name), tuple(s for s in settings if s not in _IDLE_SETTINGS)


def _meaning(op: Operation) -> Operation:
    """One form for `x / 8` and `x * 0.125`, and for settings in any order."""
    match op:
        case ("mul" | "div" as name, [setting]) if setting.startswith("other="):
            factor = float(setting[6:].replace("true", "1").replace("false", "0"))
            return "mul", (f"{1 / factor if name == 'div' and factor else factor:.4g}",)
    return op[0], tuple(sorted(op[1]))
