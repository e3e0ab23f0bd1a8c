"""JSON as people write it by hand."""

import json
import re

import pytest
from checkpoints.python_states import assert_same, states
from checkpoints.samples import HANDWRITTEN_JSON
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return tb.load_state(tmp_path / "a.txt")

    return load


@settings(max_examples=120)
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
        ('{"w": [[3], [1, 2]]}', "'w' do not match its shape [3]: expected a list of 3, found a"),
        ('{"w": [[2, 2], [[1, 2, 3], [4]]]}', "expected a list of 2, found a list of 3"),
        ('{"w": [[2, 2], [1, 2, 3, 4]]}', "do not match its shape [2, 2]"),
        ('{"w": [[], [1]]}', "expected a number, found a list"),
        ('{"w": [[2], [1, null]]}', "'w' holds null"),
        ('{"w": [[2], [1, "2"]]}', "'w' holds '2'"),
        ('{"w": [[2], [1, true]]}', "mixes true or false with numbers"),
        ('{"w": [[1], [1], "bool"]}', "must be true or false"),
        ('{"w": [[1], [300], "uint8"]}', "300, which does not fit uint8"),
        ('{"w": [[1], [-1], "uint64"]}', "-1, which does not fit uint64"),
        ('{"w": [[1], [1.5], "int64"]}', "1.5, which does not fit int64"),
        ('{"w": [[1], [NaN], "int64"]}', "does not fit int64"),
        ('{"w": [[1], [9223372036854775808]]}', "does not fit int64"),
        ('{"w": [[1], [1e39]]}', "does not fit float32"),
        ('{"w": [[1], [131072], "float16"]}', "does not fit float16"),
        ('{"w": [[1], [1000], "float8_e4m3fn"]}', "does not fit float8_e4m3fn"),
        ('{"w": [[1], [1e999], "float64"]}', "too large for any dtype"),
        ('{"w": [[1], [1], "float"]}', "found 'float'"),
        ('{"w": [[1000000, 1000000], []]}', "expected a list of 1000000, found a list of 0"),
        ('{"w": [[-1], []]}', "list of integers, none negative or huge, found [-1]"),
        ('{"w": [[1.0], [2]]}', "list of integers, none negative or huge, found [1.0]"),
        ('```json\n{"w": [[], 1]}\n```', "a comment or a code fence"),
        ("{'w': [[], 1]}", "enclosed in double quotes"),
        ('{"w": [1.0, 2.0]}', "'w' is not [shape, values]"),
        ('{"hidden_size": 768}', "'hidden_size' is not [shape, values]"),
        ("[1, 2]", "a list where an object was expected"),
        ('{"w": [[], 1], "w": [[], 2]}', "'w' appears twice"),
        ('{"w": [[], 1],\n}', "truncated or corrupt"),
        ('{"w": [[3],\n\n[1,, 2]]}', "line 3"),
        ('{"w": [[2], [1, 2,]]}', "truncated or corrupt"),
        ('{"w": [[2], [nan, 2]]}', "line 1 column 14"),
        ('{"w": [[], 1]} {}', "Extra data"),
        ('{"w": [[2], [1, ', "Expecting value"),
        ('{"\\ud800": [[], 1]}', "not valid Unicode"),
        pytest.param('{"w": [[], ' + "9" * 5000 + "]}", "5000 digits", id="digits"),
        pytest.param('{"w": [[1], ' + "[" * 200_000, "more than 64 levels", id="deep lists"),
        pytest.param(f'{{"w": [{[1] * 65}, 1]}}', "more than 64 levels", id="deep shape"),
    ],
)
def test_mistakes_are_named(load, text, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        load(text)


def test_a_legacy_encoding_is_named(load):
    with pytest.raises(ValueError, match="not valid UTF-8"):
        load('{"größe": [[], 1]}', "cp1252")
