"""The site's search index. bm25s weighs each word in each passage, and the browser adds up."""

import json
import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from ....lab import course
from ....lab.display.picture import inline
from .passages import Passage, symptoms_in

_MANUAL_WEIGHT = 0.7  # the manual says what a call does, and a lesson says why a bug happens


class Entry(NamedTuple):
    page: str  # from the site's root, without the suffix
    title: str
    passage: Passage

    def html(self, label: str, kind: str = "") -> str:
        href = escape(f"{self.page}.html#{self.passage.anchor}")
        words = escape(label) if kind == "message" else inline(label)
        steps = dict.fromkeys([self.title, self.passage.heading])
        where = " › ".join(inline(step) for step in steps if step != label)
        return f'<li><a class="{kind}" href="{href}">{words}</a><small>{where}</small></li>'


def script(entries: list[Entry]) -> str:
    """A script, since a page that was opened from a folder may not fetch JSON."""
    import bm25s

    rewrites = symptoms_in(course.BOOK)["same"] | symptoms_in(course.home()).get("same", {})
    terms = _splitter(rewrites)
    sections: dict[tuple[str, str], int] = {}  # the first entry under each heading
    results, documents = [], []
    for at, entry in enumerate(entries):
        passage = entry.passage
        section = sections.setdefault((entry.page, passage.heading), at)
        asked_as = " ".join([*passage.symptoms, passage.words, *passage.errors])
        around = entries[section].passage.text if section != at else ""
        documents.append(
            terms(asked_as) * 4 + terms(passage.heading) * 2 + terms(f"{passage.text} {around}")
        )
        if passage.errors:
            html = entry.html(passage.errors[0], "message")
        else:
            html = entry.html([*passage.symptoms, passage.heading][0])
        weight = _MANUAL_WEIGHT if entry.page.startswith("docs/") else 1
        results.append({"html": html, "section": section, "weight": weight})

    model = bm25s.BM25(k1=2, b=0.4)
    model.index(documents, create_empty_token=False, show_progress=False)
    starts, places, scores = (model.scores[key].tolist() for key in ("indptr", "indices", "data"))
    weights = [
        [term, [[places[i], round(scores[i], 2)] for i in range(starts[id], starts[id + 1])]]
        for term, id in sorted(model.vocab_dict.items())
    ]
    index = {"results": results, "weights": weights, "same": rewrites}
    return f"const INDEX = {json.dumps(index, separators=(',', ':'))};\n"


def _splitter(rewrites: dict[str, str]) -> Callable[[str], list[str]]:
    """The twin of `termsOf` in search.js. Sphinx has the same stemmer in both languages."""
    from sphinx.search.en import SearchEnglish

    english = SearchEnglish({})

    def terms(text: str) -> list[str]:
        text = re.sub(r"\]\(\S*\)", " ", text.lower())
        for word, pattern in rewrites.items():
            text = re.sub(rf"\b(?:{pattern})(?![a-z\d])", f" {word} ", text)
        words = re.findall(r"[a-z][a-z\d]+", text)
        return [english.stem(word) for word in words if word not in english.stopwords]

    return terms
