"""What every diagnosis returns."""

import textwrap
from dataclasses import dataclass, field

from ..support.wording import counted, first_lines, grouped

_SHOWN = 8  # lines printed for each code and fix; `.findings` holds them all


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
    # Every key that was examined. With it, findings on all of a submodule are printed as one.
    keys: tuple[str, ...] = field(default=(), kw_only=True, compare=False)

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
            subjects: dict[str, dict[str, list[str]]] = {}
            for one in found:
                subjects.setdefault(one.fix, {}).setdefault(one.message, []).append(one.subject)
            for fix, by_message in subjects.items():
                said = list(by_message)
                for at, message in enumerate(said[:_SHOWN]):
                    said[at] = f"{grouped(by_message[message], self.keys, '{}')}: {message}"
                lines += map(_wrap, [*first_lines(said, _SHOWN, ", in .findings"), f"Fix: {fix}"])
        notes = first_lines([f"note: {note}" for note in self.notes], _SHOWN, ", in .notes")
        lines += [_wrap(note, indent="") for note in notes]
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
