"""The case that a check is trying, kept so that a verdict can show it."""

import ast
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ..display.picture import Picture

_LONGEST = 300  # characters of one value


class Wrong(Exception):
    """Raised by a check: the mistake, what it expected, and what it got.

    A string is shown as it is, and any other value as `describe` writes it.
    """

    def __init__(
        self,
        mistake: str,
        expected: Any,
        got: Any,
        memory: Picture | None = None,
        within: float = 0,
    ) -> None:
        super().__init__(mistake)
        for digits in (4, 8, 17):  # as few as tell the two apart
            texts = [x if isinstance(x, str) else describe(x, digits) for x in (expected, got)]
            if texts[0] != texts[1]:
                break
        if (alike := len(os.path.commonprefix(texts))) > _LONGEST // 2:
            texts = [text[:40] + " ... " + text[alike - 40 :] for text in texts]
        self.outcome = [f"expected  {_short(texts[0])}", f"got       {_short(texts[1])}"]
        self.outcome += _parts(expected, got, within, digits)
        self.memory = memory


class Trial:
    """What a check is given. Calling it calls the learner's function or class, and notes how."""

    def __init__(self, answer: Callable[..., Any], name: str, parameters: Sequence[str]) -> None:
        self.answer, self.name, self.parameters = answer, name, parameters
        self.steps: list[str] = []
        self.diagnoses: dict[str, str] = {}

    def __call__(self, *arguments: Any, note: str = "", **named: Any) -> Any:
        """Begin a new case with this call. `note` says what the arguments do not show."""
        self.steps, written = [f"# {note}"] if note else [], []
        for name, value in [*zip(self.parameters, arguments, strict=False), *named.items()]:
            if isinstance(value, int | float | str | tuple | torch.dtype):
                written.append(f"{name}={describe(value)}")
                continue
            written.append(name)
            if isinstance(value, torch.Tensor | np.ndarray | list):
                self.steps.append(f"{name} = {_short(describe(value))}{_layout(value)}")
        self.steps.append(f"{self.name}({', '.join(written)})")
        return self.answer(*arguments, **named)

    def then(self, step: str, *values: Any) -> None:
        """Add a step to the case. Each `{}` in it stands for one of the values."""
        self.steps.append(step.format(*(_short(describe(v)) for v in values)))

    def explain(self, diagnoses: Mapping[str, str]) -> None:
        """From now on, an error that says one of these phrases gets that diagnosis."""
        self.diagnoses = dict(diagnoses)

    def diagnosis(self, error: str) -> str | None:
        return next((said for phrase, said in self.diagnoses.items() if phrase in error), None)

    def replay(self, stderr: str, memory: Picture | None = None) -> None:
        """Take the steps that `check.h` has reported, and raise `Wrong` if it found a mistake."""
        for record in re.findall("\x1e(.*?)\x1d", stderr, re.DOTALL):
            match record.split("\x1f"):
                case ["trying", step]:
                    self.steps = step.split("\n")
                case ["then", step]:
                    self.steps.append(step)
                case ["explain", phrase, diagnosis]:
                    self.explain({phrase: diagnosis, **self.diagnoses} if diagnosis else {})
                case ["wrong", mistake, expected, got]:
                    raise Wrong(mistake, expected, got, memory)
                case ["unequal", mistake, expected, got, within]:  # as JSON
                    texts = [re.sub("-?nan", "NaN", text) for text in (expected, got)]
                    ours, theirs = (json.loads(text.replace("inf", "Infinity")) for text in texts)
                    raise Wrong(mistake, ours, theirs, memory, float(within))
                case ["asserted", code, message]:
                    said = re.search(r'&&\s*((?:"(?:[^"\\]|\\.)*"\s*)+)\)*$', code)
                    raise AssertionError(message or (ast.literal_eval(said[1]) if said else code))


def describe(value: Any, digits: int = 4) -> str:
    """`value` on one line, with its numbers rounded."""
    match value:
        case torch.Tensor() | np.ndarray():
            dtype = str(value.dtype).removeprefix("torch.")
            numbers = describe(value.tolist(), digits) if all(value.shape) else f"{value.shape}"
            return numbers if dtype in ("float32", "int64") else f"{numbers} ({dtype})"
        case float():
            return repr(float(f"{value:.{digits}g}"))
        case list():
            return f"[{', '.join(describe(item, digits) for item in value)}]"
        case Mapping():
            return ", ".join(f"{key}: {describe(item, digits)}" for key, item in value.items())
        case bytes() | bytearray():
            return f"{len(value)} bytes: {value.hex(' ')}"
        case str() if os.path.isabs(value):
            return repr(os.path.basename(value))
    return " ".join(re.sub(r" at 0x\w+", "", repr(value)).split())


def _parts(expected: Any, got: Any, within: float, digits: int) -> list[str]:
    """Which keys, rows or items are right and which are not, and the first value that is wrong."""
    ours, theirs = dict(_leaves(expected)), dict(_leaves(got))
    if () in ours or () in theirs or max(len(ours), len(theirs)) < 2:
        return []
    pairs = {at: (value, theirs[at]) for at, value in ours.items() if at in theirs}
    wrong = [at for at, (a, b) in pairs.items() if not _agree(a, b, within)]
    due, given = (dict.fromkeys(at[0] for at in side) for side in (ours, theirs))
    bad = {at[0] for at in [*wrong, *(ours.keys() ^ theirs.keys())]}
    groups = {
        "right": [part for part in due if part not in bad],
        "wrong": [part for part in due if part in bad and part in given],
        "missing": [part for part in due if part not in given],
        "extra": [part for part in given if part not in due],
    }
    lines = [f"{name:10}{_short(', '.join(parts))}" for name, parts in groups.items() if parts]
    for at in wrong[:1]:
        texts = [[describe(value, n) for value in pairs[at]] for n in (max(digits, 6), 9, 17)]
        a, b = next((pair for pair in texts if pair[0] != pair[1]), texts[0])
        lines.append(
            f"first     {''.join(at)} is {b}, not {a}; {len(wrong)} of {len(pairs)} differ"
        )
    return lines if bad else []


def _agree(a: Any, b: Any, within: float) -> bool:
    are_numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return repr(a) == repr(b) or (are_numbers and abs(a - b) <= within)


def _leaves(value: Any, at: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each single value with its place. A list of names is taken as a set."""
    value = value.tolist() if isinstance(value, torch.Tensor | np.ndarray) else value
    if isinstance(value, list) and not at and all(isinstance(item, str) for item in value):
        value = dict.fromkeys(value)
    if not isinstance(value, Mapping | list | bytes):
        yield at, value
        return
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _leaves(item, (*at, f"[{key!r}]"))


def _layout(value: Any) -> str:
    if isinstance(value, torch.Tensor) and (value.storage_offset() or not value.is_contiguous()):
        return f"  # a view: strides {value.stride()}, offset {value.storage_offset()}"
    return ""


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + " ..."
