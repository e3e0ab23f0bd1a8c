"""`compare`: is one network a faithful, independent copy of another? Taught in lesson 2."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import nn

from ...cloning.keys import Match, match_keys, origin
from ...support.wording import counted
from ..report import Finding, Report
from .entries import differs
from .fixes import finding, for_modules
from .layers import compare_layers
from .sharing import dependence, ties
from .sides import Side


def compare(a: nn.Module | Mapping[Any, Any], b: nn.Module | Mapping[Any, Any]) -> Report:
    """Return a report of how `b` differs from `a`, and of any memory that the two share.

    >>> model = nn.Linear(2, 1, bias=False)
    >>> [finding.code for finding in compare(model, model.state_dict()).findings]
    ['shared_memory']

    Each is a module or a state dict, which may be nested. Values must be exactly equal, with NaN
    equal to NaN. Two modules must also have the same layers and settings. The report has `.ok`,
    `.findings` and `.notes`. Neither module is run or changed. Taught in lesson 2.
    """
    ours, theirs = Side(a, "a"), Side(b, "b")
    notes: list[str] = []
    match = match_keys(ours.entries, theirs.entries)
    matched = {key: key for key in ours.entries if key in theirs.entries}
    for renamed in match.renamed.values():
        matched |= renamed
    findings = [*_key_findings(match), *dependence(ours, theirs, notes)]
    for key, other in matched.items():
        if found := differs(key, ours.entries[key], theirs.entries[other]):
            findings.append(found)
    findings += ties(ours, theirs, matched, notes)
    findings += compare_layers(ours, theirs, match, notes)
    if isinstance(a, nn.Module) and isinstance(b, nn.Module):
        findings = list(map(for_modules, findings))
    healthy = "b is a faithful, independent copy of a"
    if notes:
        healthy = "the state dicts are equal and share no memory, but see the notes"
    keys = (*ours.entries, *match.unexpected)
    return Report(healthy, findings, tuple(dict.fromkeys(notes)), keys=keys)


def _key_findings(match: Match) -> Iterator[Finding]:
    for prefix, renamed in match.renamed.items():
        one, other = next(iter(renamed.items()))
        message = (
            f"keys differ by this prefix{origin(prefix)}: `{one}` in a is `{other}` in b. "
            f"Loading with strict=False would skip {counted(len(renamed), 'key')}."
        )
        yield finding("key_prefix", prefix, message)
    yield from (finding("missing_key", key, "in a, not in b.") for key in match.missing)
    yield from (finding("unexpected_key", key, "in b, not in a.") for key in match.unexpected)
