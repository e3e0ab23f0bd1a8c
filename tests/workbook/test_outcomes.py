import dataclasses

import pytest

from torchbook import cpp
from torchbook.lab import course
from torchbook.workbook import book, outcomes


@pytest.fixture
def edited():
    return dataclasses.replace(course.prediction("const_handle"), source="std::cout << 7;")


def test_an_edited_snippet_is_run(edited):
    assert outcomes.outcome(edited) == "7"


def test_with_no_compiler_an_edited_snippet_is_named(edited, monkeypatch):
    def run(source):
        raise cpp.NoCompiler("Install clang.")

    monkeypatch.setattr(cpp, "run", run)
    with pytest.raises(book.WorkbookError, match="const_handle.cpp has changed.*Install clang"):
        outcomes.outcome(edited)
