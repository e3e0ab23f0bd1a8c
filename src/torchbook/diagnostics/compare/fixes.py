"""What to do about each finding of `compare`."""

from ..report import Finding

_FIXES = {
    "shared_memory": "Copy a module with tb.clone, and a state dict with copy.deepcopy.",
    "values_differ": "Copy the values again, buffers included: tb.soft_update(b, a) for modules.",
    "missing_key": "Build both from the same definition, and copy the whole state dict.",
    "unexpected_key": "Build both from the same definition, or drop the entry.",
    "key_prefix": "Use the module inside the wrapper, or take the prefix off the keys.",
    "shape_differs": "Build both with the same sizes. Run a batch through a module that is lazy.",
    "dtype_differs": "Convert one of them with .to(), if the difference is not intended.",
    "settings_differ": "Build both with the same layers and arguments: no state dict holds them.",
    "ties_differ": "Tie both alike. tb.clone keeps ties, and so does deepcopy of a state dict.",
    "calls_original": "Copy with tb.clone, or have the function use the module that it is given.",
}
_TRANSPOSE = "Transpose it when you load it. nn.Linear keeps its weight as [out, in]."


def finding(code: str, subject: str, message: str, transposed: bool = False) -> Finding:
    return Finding(code, subject, message, _TRANSPOSE if transposed else _FIXES[code])
