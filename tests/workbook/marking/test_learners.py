"""No learner is lost, however the folder is laid out."""

import pytest
from handed_in import COPIES, START, Submission

from torchbook.workbook.marking import learners

ZERO, ONE = f"{START}.ipynb", f"{COPIES}.ipynb"
LAYOUTS = {
    "a workbook": (f"{ZERO} {ONE} notes.ipynb scratch/a.zip data/a.csv .torchbook/x", "."),
    "a duplicate": (f"{ZERO} {START}-Copy1.ipynb", "."),
    "nbgrader's": (f"ann/{START}/{ZERO} ann/{COPIES}/{ONE} bob/{START}/{ZERO}", "ann bob"),
    "flat": ("ann.ipynb bob.ipynb cy.zip marks.csv", "ann.ipynb bob.ipynb cy.zip"),
    "flat, one not renamed": (f"{ZERO} ann.ipynb bob.ipynb .torchbook/x", ". ann.ipynb bob.ipynb"),
    "folders": (f"ann/{ZERO} ann/a.zip bob/essay.pdf cy.zip", "ann bob cy.zip"),
    "renamed in a folder": (f"ann/hw.ipynb ann/{ONE} ann/notes.ipynb", "ann"),
    "unpacked": (f"ann/book/{ZERO} ann/book.zip bob/{ZERO}", "ann/book bob"),
    "sections": (f"mon/ann/{ZERO} mon/bob/{ONE} mon/cy/a.zip", "mon/ann mon/bob mon/cy"),
    "flat sections": ("mon/ann.ipynb mon/bob.ipynb", "mon/ann.ipynb mon/bob.ipynb"),
    "the teacher's own too": (f"{ZERO} .torchbook/x ann/{ZERO} bob/a.zip", ". ann bob"),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_who_the_learners_in_a_folder_are(tmp_path, files, expected):
    lessons = []
    for path in (tmp_path / name for name in files.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".ipynb" and path.stem != "notes":
            work = Submission(COPIES) if path.name == ONE else Submission(START).solve("halved")
            lessons.append(work.save(path.parent, path.name))
        else:
            path.write_text('{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": []}')
    found = learners.find([tmp_path, tmp_path])
    assert list(found) == [tmp_path / name for name in expected.split()]
    assert sorted(one.path for own in found.values() for one in own) == sorted(lessons)
