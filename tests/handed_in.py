"""Notebooks as learners hand them in, for the tests of marking."""

from nbformat import v4

from torchbook.lab import course
from torchbook.workbook import book

START, COPIES = "00_start_here", "01_copies_and_references"


class Submission:
    def __init__(self, lesson, path=None):
        self.notebook = book.read(path or book.shipped("notebooks") / f"{lesson}.ipynb")
        self.cells, self.lesson = self.notebook.cells, lesson

    def cell(self, id):
        return next(cell for cell in self.cells if cell.id == f"exercise-{id}")

    def answer(self, id, code):
        self.cell(id).source = course.exercise(id).cell(code)
        return self

    def solve(self, *ids):
        for id in ids:
            self.answer(id, solution(id))
        return self

    def insert(self, source, before=None):
        place = self.cells.index(self.cell(before)) if before else len(self.cells)
        self.cells.insert(place, v4.new_code_cell(source))
        return self

    def save(self, folder, name=None):
        folder.mkdir(parents=True, exist_ok=True)
        book.write(self.notebook, path := folder / (name or f"{self.lesson}.ipynb"))
        return path


def solution(id):
    return course.exercise(id).solution


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
