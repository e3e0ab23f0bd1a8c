"""Where two implementations of one model part. Taught in lesson 7.

A recording is a state dict, and `lib/activations.cpp` writes the same one:

- `LAYER:input` and `LAYER:output` for each call of a layer, with `LAYER#2` for its second call;
- `output`, `output#2` and so on, for what the model returned;
- `operations`, UTF-8 text with a line for each call, in order, and a last one for `output`.

A line has the fields of `pairing.Call`, with tabs between. Only the first three are always there,
and C++ writes four. A list has `;` after each item, as in `gelu(approximate=tanh);`.
"""

from .comparing import ActivationsReport, compare_activations
from .recording import activations

__all__ = ["ActivationsReport", "activations", "compare_activations"]
