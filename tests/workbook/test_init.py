import random
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from torchbook.lab import course
from torchbook.workbook import book, cli, editions
from torchbook.workbook.init import init

STARTER = course.exercise("halved").cell(course.exercise("halved").starter)


@pytest.fixture
def lesson(tmp_path):
    """A course's only notebook, of which a test can bring out a new edition."""
    cells = [v4.new_code_cell(id, id=id) for id in ("title", "same", "changed", "cut", "before")]
    cells += [v4.new_code_cell(STARTER, id="exercise-halved"), v4.new_code_cell("last")]
    book.write(v4.new_notebook(cells=cells), path := tmp_path / "00_start_here.ipynb")
    (tmp_path / "course.toml").write_text('lessons = ["00_start_here"]')
    course.use(tmp_path)
    return path


def test_init_writes_every_notebook_without_outputs(tmp_path):
    folder = tmp_path / "cahier d'été" / "nested"
    assert cli.main(["init", str(folder)]) == 0
    for source in book.notebooks():
        cells = book.read(folder / source.name).cells
        assert [cell.source for cell in cells] == [c.source for c in book.read(source).cells]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def new_edition(source, change):
    """Change the book's notebook as its author would, who then runs `make record`."""
    notebook = book.read(source)
    notebook.metadata.torchbook = editions.stamp(notebook)
    change(notebook.cells)
    notebook.metadata.torchbook = editions.stamp(notebook)
    book.write(notebook, source)


def edit(path, change):
    notebook = book.read(path)
    change(notebook.cells)
    book.write(notebook, path)


def sources(path):
    return [cell.source for cell in book.read(path).cells]


def test_an_update_puts_each_of_the_learners_cells_in_its_place(tmp_path, lesson):
    def theirs(cells):
        for cell in cells[1:6]:
            cell.source += " mine"
        cells.insert(5, v4.new_code_cell("helper"))
        cells.insert(2, v4.new_markdown_cell("my notes"))
        cells.append(v4.new_code_cell(""))

    def ours(cells):
        title, same, changed, cut, before, answer, last = cells
        changed.source = "changed again"
        cells[:] = [title, answer, v4.new_code_cell("added"), same, changed, before, last]

    path = tmp_path / "mine" / lesson.name
    assert init(path.parent) == {path.name: "written"}
    edit(path, theirs)
    old = path.read_bytes()
    assert init(path.parent) == {path.name: "kept, with your edits"} and path.read_bytes() == old
    new_edition(lesson, ours)
    done = init(path.parent)[path.name]
    assert "7 of your cells" in done and (path.parent / done.split()[-1]).read_bytes() == old
    note = editions._NOTE
    expected = [
        "title",
        "helper",
        f"{STARTER} mine",
        "added",
        "same mine",
        "my notes",
        "changed again",
    ]
    expected += [note, "changed mine", note, "cut mine", "before mine", "last"]
    assert sources(path) == expected
    assert init(path.parent) == {path.name: "kept, with your edits"}
    new_edition(lesson, lambda cells: cells.append(v4.new_code_cell("third")))
    init(path.parent)
    assert sources(path) == [*expected, "third"]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_typed_is_lost_when_both_sides_change_everything(tmp_path, seed):
    def scramble(cells, can_touch=lambda cell: True):
        for _ in range(8):
            dice.choice(list(filter(can_touch, cells))).source += f"\n# {dice.random()}"
            kind = dice.choice([v4.new_code_cell, v4.new_markdown_cell, v4.new_raw_cell])
            cells.insert(dice.randrange(len(cells) + 1), kind(f"# {dice.random()}"))
            cells.insert(dice.randrange(len(cells)), cells.pop(dice.randrange(len(cells))))
        cells.remove(dice.choice(list(filter(can_touch, cells))))

    def theirs(cells):
        scramble(cells)
        for number, cell in enumerate(cells):
            cell.source += "\n# mine" if cell.id.startswith("exercise-") else ""
            if seed == 3:  # an editor that gives every cell a new id
                cell.id = f"cell-{number}"

    dice, source = random.Random(seed), shutil.copy(book.notebooks()[1], tmp_path)
    source, path = Path(source), tmp_path / "mine" / Path(source).name
    (tmp_path / "course.toml").write_text(f'lessons = ["{source.stem}"]')
    course.use(tmp_path)
    init(path.parent)
    handed_out = sources(path)
    edit(path, theirs)
    typed = {
        cell.id: cell.source for cell in book.read(path).cells if cell.source not in handed_out
    }
    new_edition(source, lambda cells: scramble(cells, lambda cell: "exercise" not in cell.id))
    init(path.parent)
    init(tmp_path / "fresh")
    nbformat.validate(notebook := book.read(path))
    now = {cell.id: cell.source for cell in notebook.cells}
    new = {cell.id: cell.source for cell in book.read(tmp_path / "fresh" / path.name).cells}
    assert [id for id in now if id in new] == list(new)
    own = [text for id, text in now.items() if text not in (new.get(id), editions._NOTE)]
    assert sorted(own) == sorted(typed.values())
    assert all(now[id] == text for id, text in typed.items() if id.startswith("exercise-"))


def test_an_older_package_leaves_a_newer_notebook_and_says_so(tmp_path, lesson):
    older, path = lesson.read_bytes(), tmp_path / "mine" / lesson.name
    new_edition(lesson, lambda cells: cells.append(v4.new_code_cell("newer")))
    init(path.parent)
    lesson.write_bytes(older)
    assert "from a newer Torchbook" in init(path.parent)[path.name]
    assert sources(path)[-1] == "newer"


@pytest.mark.parametrize("content", [b"", b"{half a file", b"\xff\x00", b"[]", b'{"nbformat": 4}'])
def test_a_damaged_notebook_is_called_damaged_and_left(tmp_path, lesson, content):
    (path := tmp_path / "mine" / lesson.name).parent.mkdir()
    path.write_bytes(content)
    assert init(path.parent)[path.name].startswith("damaged") and path.read_bytes() == content


def test_an_update_that_cannot_keep_the_old_file_changes_nothing(tmp_path, lesson):
    init(folder := tmp_path / "mine")
    old = (folder / lesson.name).read_bytes()
    (folder / ".torchbook" / "earlier").touch()
    (folder / ".torchbook" / "editions.json").write_text("nonsense")
    new_edition(lesson, list.pop)
    assert init(folder)[lesson.name].startswith("not updated")
    assert (folder / lesson.name).read_bytes() == old


def test_a_file_in_the_way_is_an_error_without_a_traceback(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert cli.main(["init", str(tmp_path / "file")]) == 2
    assert "Not a directory" in capsys.readouterr().err
