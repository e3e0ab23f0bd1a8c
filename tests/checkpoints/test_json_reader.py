"""JSON as people write it by hand."""

import io
import json
import re
import tracemalloc

import pytest
from checkpoints.python_states import assert_same, states
from checkpoints.samples import HANDWRITTEN_JSON
from hypothesis import given, settings
from hypothesis import strategies as st

import torchbook as tb
from torchbook.checkpoints import json_reader, json_stream


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "a.txt").write_bytes(text.encode(encoding))
        return tb.load_state(tmp_path / "a.txt")

    return load


@pytest.fixture(params=["whole", "in pieces"])
def either_way(request, monkeypatch):
    if request.param == "in pieces":
        monkeypatch.setattr(json_stream, "WINDOW_BYTES", 3)
        monkeypatch.setattr(json_reader, "SMALL_BLOCK", 1)


@settings(max_examples=120)
@given(
    state=states,
    window=st.integers(1, 200),
    block=st.sampled_from([1, 4, 4096]),
    indent=st.sampled_from([None, 0, 2, "\t"]),
    escaped=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_spacing_encoding_and_window_edges_make_no_difference(
    tmp_path_factory, state, window, block, indent, escaped, encoding
):
    entries = {name: [t.shape, t.tolist(), str(t.dtype)] for name, t in state.items()}
    text = json.dumps(entries, indent=indent, ensure_ascii=escaped).replace("\n", "\r\n")
    path = tmp_path_factory.getbasetemp() / "spaced.json"
    path.write_bytes(text.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "WINDOW_BYTES", window)
        patch.setattr(json_reader, "SMALL_BLOCK", block)
        assert_same(tb.load_state(path), state)


@pytest.mark.parametrize(("entry", "expected"), HANDWRITTEN_JSON)
def test_entries(load, either_way, entry, expected):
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
        ('{"w": [[1000000, 1000000], []]}', "needs more values than a file of 31 bytes"),
        ('{"w": [[-1], []]}', "list of integers, none negative, found [-1]"),
        ('{"w": [[1.0], [2]]}', "list of integers, none negative, found [1.0]"),
        ('```json\n{"w": [[], 1]}\n```', "a comment or a code fence"),
        ("{'w': [[], 1]}", "expected a name in double quotes"),
        ('{"w": [1.0, 2.0]}', "'w' is not [shape, values]"),
        ('{"hidden_size": 768}', "'hidden_size' is not [shape, values]"),
        ("[1, 2]", "a list where an object was expected"),
        ('{"w": [[], 1], "w": [[], 2]}', "'w' appears twice"),
        ('{"w": [[], 1],\n}', "line 2: expected a name, as JSON forbids a trailing comma"),
        ('{"w": [[3],\n\n[1,, 2]]}', "line 3"),
        ('{"w": [[2], [1, 2,]]}', "truncated or corrupt"),
        ('{"w": [[2], [nan, 2]]}', "found 'nan"),
        ('{"w": [[], 1]} {}', "nothing after the closing brace"),
        ('{"w": [[2], [1, ', "the end of the file"),
        ('{"\\ud800": [[], 1]}', "not valid Unicode"),
        pytest.param('{"w": [[], ' + "9" * 5000 + "]}", "too many digits", id="digits"),
        pytest.param('{"w": [[1], ' + "[" * 200_000, "more than 64 levels", id="deep lists"),
        pytest.param(f'{{"w": [{[1] * 65}, 1]}}', "more than 64 levels", id="deep shape"),
    ],
)
def test_mistakes_are_named(load, either_way, text, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        load(text)


def test_a_legacy_encoding_is_named(load):
    with pytest.raises(ValueError, match="not valid UTF-8"):
        load('{"größe": [[], 1]}', "cp1252")


def test_the_text_is_never_held_whole(tmp_path):
    count, padding = 20_000, " " * 500
    path = tmp_path / "padded.json"
    path.write_text(f'{{"w": [[{count}], [{f",{padding}".join(["0.5"] * count)}]]}}')
    load_state = tb.load_state
    tracemalloc.start()
    try:
        assert load_state(path)["w"].sum() == count / 2
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_a_value_longer_than_the_window_is_retried_only_a_few_times(monkeypatch):
    class Counted(io.BytesIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            return super().read(size)

    monkeypatch.setattr(json_stream, "WINDOW_BYTES", 16)
    file = Counted(json.dumps("x" * 100_000).encode())
    assert len(json_stream.JsonStream(file).value()) == 100_000
    assert file.reads < 20
