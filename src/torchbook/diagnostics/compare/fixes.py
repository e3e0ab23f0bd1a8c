"""What to do about each finding of `compare`."""

from dataclasses import replace

from ..report import Finding

_FIXES = {
    "shared_memory": "Copy a module with tb.clone, and a state dict with copy.deepcopy.",
    "values_differ": "If they should be equal, restore a's value in the object that b came from.",
    "missing_key": "Give both the same entries: build and save them with the same code.",
    "unexpected_key": "Build and save both with the same code, or drop the entry.",
    "key_prefix": "Use the module inside the wrapper, or take the prefix off the keys.",
    "shape_differs": "Make both with the same sizes. A lazy layer gets them in its first call.",
    "dtype_differs": "Convert one of them with .to(), if the difference is not intended.",
    "settings_differ": "Build both with the same layers and arguments: no state dict holds them.",
    "ties_differ": "Tie both alike. tb.clone keeps ties, and so does deepcopy of a state dict.",
    "calls_original": "Copy with tb.clone, or have the function use the module that it is given.",
}
_TRANSPOSE = "Transpose it when you load it. nn.Linear keeps its weight as [out, in]."
_UPDATE = "Copy the values again, buffers included: tb.soft_update(b, a)."


def finding(code: str, subject: str, message: str, transposed: bool = False) -> Finding:
    return Finding(code, subject, message, _TRANSPOSE if transposed else _FIXES[code])


def for_modules(found: Finding) -> Finding:
    return replace(found, fix=_UPDATE) if found.fix == _FIXES["values_differ"] else found
