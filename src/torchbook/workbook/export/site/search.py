"""The passages as the site's search gets them. It ranks them in templates/static/search.js."""

import json
import re

from ....lab import course
from .passages import Passage, symptoms_in

_MANUAL_WEIGHT = 0.7  # the manual says what a call does, and a lesson says why a bug happens


def script(passages: list[Passage]) -> str:
    """A script, since a page that was opened from a folder may not fetch JSON."""
    sections: dict[tuple[str, str], int] = {}  # the first passage under each heading
    records = [
        {
            "section": sections.setdefault((p.page, p.heading), at),
            "weight": _MANUAL_WEIGHT if p.page.startswith("docs/") else 1,
            "heading": p.heading,
            "text": " ".join([re.sub(r"\]\(\S*\)", " ", p.text), *p.errors]),
            "asked": " ".join([*p.symptoms, p.words]),
            "errors": [(label, p.html(label)) for label in p.errors],
            "symptoms": [(label, p.html(label)) for label in p.symptoms or [p.heading]],
        }
        for at, p in enumerate(passages)
    ]
    same = symptoms_in(course.BOOK)["same"] | symptoms_in(course.home()).get("same", {})
    return f"const INDEX = {json.dumps({'passages': records, 'same': same})};\n"
