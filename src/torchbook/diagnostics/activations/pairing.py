"""Read two recordings, and decide which of their layers are the same."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from torch import Tensor


class Call(NamedTuple):
    name: str
    before: str  # the operations since the previous layer
    inside: str  # the layer's own
    weights: str = ""  # a checksum of its parameters, which transposing does not change
    input_from: str = ""  # the keys of the nearest recorded tensors that its input was made from
    output_from: str = ""


class Side:
    """One recording. `calls` ends with `output`, which is no layer."""

    def __init__(self, recording: Mapping[str, Tensor], name: str) -> None:
        if not isinstance(recording, Mapping) or not {"operations", "output"} <= recording.keys():
            raise TypeError(
                f"compare_activations: expected a recording as {name}, with the keys `output` and "
                "`operations`. Make one with tb.activations(model, x), or torchbook::activations."
            )
        lines = bytes(recording["operations"].tolist()).decode().split("\n")
        self.calls = [Call(*line.split("\t")) for line in lines]
        self.name, self.tensors, self.layers = name, recording, self.calls[:-1]
        self.outputs = [key for key in recording if re.fullmatch(r"output(#\d+)?", key)]
        self.prefix = ""  # what its layers' names have, and the other side's lack

    def short(self, call: Call) -> str:
        return call.name.removeprefix(self.prefix)


def paired(a: Side, b: Side) -> list[tuple[Call, Call]]:
    """The calls that both sides have: by name, by weights, and at last by size, each in order."""
    _find_prefix(a, b)
    ours, theirs = ({s.short(call).partition("#")[0] for call in s.layers} for s in (a, b))
    # Two `Sequential`s of other lengths have names in common that mean nothing.
    names_fit = ours <= theirs or theirs <= ours
    rules: list[Callable[[Side, Call], Hashable]] = [
        lambda side, call: (side.short(call), names_fit or call.weights),
        lambda side, call: call.weights or side.name,
        Side.short,
        lambda side, c: tuple(side.tensors[f"{c.name}:{at}"].numel() for at in ("input", "output")),
    ]
    pairs: dict[Call, Call] = {}
    for rule in rules:
        taken, waiting = set(pairs.values()), defaultdict[Hashable, deque[Call]](deque)
        for call in (call for call in b.layers if call not in taken):
            waiting[rule(b, call)].append(call)
        for call in a.layers:
            if call not in pairs and (alike := waiting[rule(a, call)]):
                pairs[call] = alike.popleft()
    return list(pairs.items())


def _find_prefix(a: Side, b: Side) -> None:
    """Set the prefix, such as `module.`, whose removal from one side pairs the most names."""
    choices = []
    for side, other in ((a, b), (b, a)):
        words, names = side.calls[0].name.split("."), {call.name for call in other.layers}
        for prefix in ("".join(f"{word}." for word in words[:n]) for n in range(len(words))):
            common = sum(call.name.removeprefix(prefix) in names for call in side.layers)
            choices.append((common, -len(prefix), side, prefix))
    *_, side, prefix = max(choices, key=lambda choice: choice[:2])
    side.prefix = prefix
