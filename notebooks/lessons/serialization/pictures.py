"""The table of writers and readers. The notebook runs each pair; this only lays out the results."""

import re
from collections.abc import Mapping

from torchbook.lab.kit import Picture, table

# torch's messages run to several lines, and differ between versions. Each is cut to its cause.
_TELLING_WORDS = {
    r"failed locating file (\S+):": r"no \1",
    r"Expected GenericDict but (got \w+)": r"internal assert: \1",
    r"found (unknown type)": r"\1",
    r"(TorchScript) archives": r"refused: \1",
    r"Unsupported global: GLOBAL \S+\.(\w+)": r"refused: \1",
    r"failed reading zip": "no zip",
    r"while deserializing header": "no header",
}


def pairs(writers: Mapping[str, str], results: Mapping[str, Mapping[str, str]]) -> Picture:
    """`writers[file]` is the call that wrote it, and `results[reader][file]` what came of it."""
    rows = [
        [f"`{writer}`", *(_brief(by_file[file]) for by_file in results.values())]
        for file, writer in writers.items()
    ]
    return table(["written by", *(f"`{reader}`" for reader in results)], rows)


def _brief(result: str) -> str:
    for pattern, words in _TELLING_WORDS.items():
        if found := re.search(pattern, result):
            return found.expand(words)
    return result if result == "works" else "an error"
