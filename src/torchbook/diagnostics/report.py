"""What every diagnosis returns."""

import textwrap
from dataclasses import dataclass

from ..wording import counted, first_lines

_SHOWN = 8  # findings printed for each code and fix; `.findings` holds them all


@dataclass(frozen=True)
class Finding:
    """One fault: its kind, where it is, what was seen, and what to do."""

    code: str
    subject: str
    message: str
    fix: str


@dataclass(frozen=True, repr=False)
class Report:
    """The findings of one diagnosis. Notes are worth knowing, but are not faults."""

    healthy: str  # what it means that there are no findings
    findings: list[Finding]
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def by_code(self) -> dict[str, list[Finding]]:
        groups: dict[str, list[Finding]] = {}
        for finding in self.findings:
            groups.setdefault(finding.code, []).append(finding)
        return groups

    def __repr__(self) -> str:
        lines = [f"ok: {self.healthy}" if self.ok else counted(len(self.findings), "finding")]
        for code, found in self.by_code().items():
            lines.append(code)
            for fix in dict.fromkeys(finding.fix for finding in found):
                said = [f"{one.subject}: {one.message}" for one in found if one.fix == fix]
                lines += map(_wrap, [*first_lines(said, _SHOWN, ", in .findings"), f"Fix: {fix}"])
        lines += [_wrap(f"note: {note}", indent="") for note in self.notes]
        return "\n".join(lines)


def _wrap(text: str, indent: str = "  ") -> str:
    return textwrap.fill(
        text,
        96,
        initial_indent=indent,
        subsequent_indent=indent + "    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
