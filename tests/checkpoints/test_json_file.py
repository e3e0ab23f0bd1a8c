"""JSON as people write it by hand."""

import json
import re

import pytest
from checkpoints.python_states import assert_same, states
from checkpoints.samples import HANDWRITTEN_JSON, WRONG_JSON
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return tb.load_state(tmp_path / "a.txt")

    return load


@settings(max_examples=40)
@given(
    state=states,
    indent=st.sampled_from([None, 0, 2, "\t"]),
    escaped=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-be"]),
)
def test_spacing_and_encoding_make_no_difference(
    tmp_path_factory, state, indent, escaped, encoding
):
    entries = {name: [t.shape, t.tolist(), str(t.dtype)] for name, t in state.items()}
    text = json.dumps(entries, indent=indent, ensure_ascii=escaped).replace("\n", "\r\n")
    path = tmp_path_factory.getbasetemp() / "spaced.json"
    path.write_bytes(text.encode(encoding))
    assert_same(tb.load_state(path), state)


@pytest.mark.parametrize(("entry", "expected"), HANDWRITTEN_JSON)
def test_entries(load, entry, expected):
    assert_same(load(f'{{"w": {entry}}}'), {"w": expected})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *WRONG_JSON,
        ('{"w": [[1], [1e999], "float64"]}', "too large for any dtype"),
        ('{"\\ud800": [[], 1]}', "not valid Unicode"),
        ('{"w": [[], ' + "9" * 5000 + "]}", "5000 digits"),
    ],
    ids=lambda text: text[:40],
)
def test_mistakes_are_named(load, text, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        load(text)


def test_a_legacy_encoding_is_named(load):
    with pytest.raises(ValueError, match="utf-8"):
        load('{"größe": [[], 1]}', "cp1252")
