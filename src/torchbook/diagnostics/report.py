"""What every diagnosis returns."""

import textwrap
from dataclasses import dataclass

_SHOWN = 8  # findings printed for each code; `.findings` holds them all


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

    def __repr__(self) -> str:
        count = len(self.findings)
        lines = [f"ok: {self.healthy}" if self.ok else f"{count} finding{'s' * (count > 1)}"]
        by_code: dict[str, list[Finding]] = {}
        for finding in self.findings:
            by_code.setdefault(finding.code, []).append(finding)
        for code, found in by_code.items():
            lines.append(code)
            shown = found[:_SHOWN]
            for finding, following in zip(shown, [*shown[1:], None], strict=True):
                lines.append(_wrap(f"{finding.subject}: {finding.message}"))
                if following is None and len(found) > _SHOWN:
                    lines.append(f"  ... and {len(found) - _SHOWN} more, in .findings")
                if following is None or following.fix != finding.fix:
                    lines.append(_wrap(f"Fix: {finding.fix}"))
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
