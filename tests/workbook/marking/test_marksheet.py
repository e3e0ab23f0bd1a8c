import csv
import io
import json

from hypothesis import example, given
from hypothesis import strategies as st

from torchbook.workbook.marking import marksheet
from torchbook.workbook.marking.marksheet import Mark

texts = st.text(st.sampled_from('=+-@ \t\r\n",;a1é\x1b\x00\udc80'))


@given(texts, texts)
@example("=SUM(A1)", " \t@x;=1+1")
def test_names_and_messages_stay_text(name, message):
    marks = [Mark(name, "halved", "wrong", message)]
    sheet = marksheet.as_csv(marks).encode().decode()
    assert len(list(csv.reader(io.StringIO(sheet)))[1]) == 4
    for delimiter in ",;":
        _, row = csv.reader(io.StringIO(sheet), delimiter=delimiter)
        assert not any(field.lstrip().startswith(tuple("=+-@")) for field in row)
    assert json.loads(marksheet.as_json(marks).encode()) == [
        {"notebook": name, "exercise": "halved", "status": "wrong", "message": message}
    ]
    assert marksheet.as_table(marks).replace("\n", "").isprintable()


def test_the_table_gives_each_notebook_its_score():
    marks = [
        Mark("ann/a.ipynb", "one", "passed", "", "ann"),
        Mark("ann/a.ipynb", "second", "wrong", "It raised.\nValueError", "ann"),
        Mark("bob/a.ipynb", "one", "passed", "", "bob"),
    ]
    assert marksheet.as_table(marks).splitlines() == [
        "ann/a.ipynb: 1 of 2 passed",
        "  one     passed",
        "  second  wrong        It raised.",
        "                       ValueError",
        "",
        "bob/a.ipynb: 1 of 1 passed",
        "  one     passed",
        "",
        "ann: 1 of 2 passed",
        "bob: 1 of 1 passed",
        "",
        "2 of 3 passed",
    ]
