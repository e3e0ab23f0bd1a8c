"""A learner works, stops the server and comes back, in real JupyterLab."""

import browser
from handed_in import COPIES, START, solution
from playwright.sync_api import expect

from torchbook.lab import course
from torchbook.lab.cell_text import is_set_up
from torchbook.workbook import book

FIRST, SECOND = f"{START}.ipynb", f"{COPIES}.ipynb"
CELLS = {name: book.read(book.shipped("notebooks") / name).cells for name in (FIRST, SECOND)}
PLACE = """() => {
    const panel = window.jupyterapp?.shell.currentWidget;
    return `${panel?.context?.path}#${panel?.content?.activeCell?.model.id}`;
}"""


def first_cell(notebook, text):
    return next(c.id for c in CELLS[notebook] if c.cell_type == "code" and text in c.source)


def selected(page):
    panel = page.evaluate("jupyterapp.shell.currentWidget.id")
    return page.locator(f"#{panel} .jp-Cell.jp-mod-active")


def go_to(page, id):
    """Select a cell of the current notebook, and return its part of the page."""
    page.evaluate("id => jupyterapp.shell.currentWidget.setFragment(`#cell-id=${id}`)", id)
    page.wait_for_function(f"id => ({PLACE})().endsWith('#' + id)", arg=id)
    return selected(page)


def run(page, id, source=None):
    cell = go_to(page, id)
    if source:
        model = "jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel"
        page.evaluate(f"source => {model}.setSource(source)", source)
    browser.command(page, "notebook:run-cell")
    return cell.locator(".jp-OutputArea")


def open_notebook(page, name):
    browser.command(page, "docmanager:open", path=name)
    browser.wait_for_kernel(page, name)


def expect_place(page, notebook, id):
    page.wait_for_function(
        f"place => ({PLACE})() === place", arg=f"{notebook}#{id}", timeout=60_000
    )
    expect(selected(page)).to_be_in_viewport()


def test_a_learner_comes_back_after_the_server_was_stopped(tmp_path, warm_cache):
    table, widget = first_cell(FIRST, "tb.progress()"), first_cell(SECOND, "widgets.")
    with browser.chromium() as chromium:
        with browser.server(tmp_path, windowing=None) as address:
            page = chromium.new_page()
            page.goto(address)
            browser.wait_for_kernel(page, FIRST)
            run(page, first_cell(FIRST, "%load_ext"))
            expect(run(page, table)).to_contain_text("halved")
            browser.command(page, "docmanager:save")

            open_notebook(page, SECOND)
            for cell in CELLS[SECOND]:
                if cell.cell_type == "code" and is_set_up(cell.source):
                    expect(run(page, cell.id)).to_have_text("")
            guessed = run(page, "predict-rebind")
            guessed.get_by_role("button", name="[1.0, 1.0]").click()
            expect(guessed).to_contain_text("Right. It prints")
            expect(run(page, "predict-swap").get_by_role("button").first).to_be_visible()
            expect(run(page, widget).get_by_role("slider").first).to_be_visible()
            answer = course.exercise("windows").cell(solution("windows"))
            expect(run(page, "exercise-windows", answer)).to_contain_text("Passed")
            expect(run(page, "exercise-snapshot")).to_contain_text("Not tried")
            browser.command(page, "docmanager:save")
            page.wait_for_timeout(3000)  # JupyterLab saves its tabs a moment after a change
            page.close()

        with browser.server(tmp_path, windowing=None) as address:
            page = chromium.new_page()  # with none of the other page's storage
            page.goto(address)
            expect_place(page, SECOND, "exercise-snapshot")
            verdict, hints = go_to(page, "exercise-snapshot"), course.exercise("snapshot").hints
            first, second = (verdict.get_by_text(h.replace("`", "")) for h in hints[:2])
            expect(first).to_be_hidden()
            verdict.get_by_text("Hint 1 of").click()
            expect(first).to_be_visible()
            expect(second).to_be_hidden()
            verdict.get_by_text("Solution", exact=True).click()
            expect(verdict.locator("details pre")).to_be_visible()

            stills = {"predict-rebind": "Right.", "predict-swap": "(a)", widget: "A still of"}
            for id, words in stills.items():
                output = go_to(page, id).locator(".jp-OutputArea")
                expect(output).to_contain_text(words)
                expect(output.locator(".jupyter-widgets, button, input")).to_have_count(0)
            expect(output.locator("svg").first).to_be_visible()
            assert not page.evaluate("jupyterapp.shell.currentWidget.model.dirty")

            # In a kernel that has run nothing, C++ works at once and Python names its set-up.
            browser.wait_for_kernel(page, SECOND)
            answer = course.exercise("with_row").cell(solution("with_row"))
            expect(run(page, "exercise-with_row", answer)).to_contain_text("Passed")
            above = CELLS[SECOND][: [cell.id for cell in CELLS[SECOND]].index(widget)]
            set_up = [c for c in above if c.cell_type == "code" and is_set_up(c.source)][-1]
            output = run(page, widget)
            expect(output).to_contain_text(set_up.source.splitlines()[0].removeprefix("# "))
            assert len(output.inner_text().strip().splitlines()) == 1
            run(page, set_up.id)
            expect(run(page, widget).get_by_role("slider").first).to_be_visible()
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
            expect(output).to_contain_text("Run this cell again")

            open_notebook(page, FIRST)
            expect_place(page, FIRST, table)
            progress = go_to(page, table)
            expect(progress).to_contain_text("✓with_row")
            progress.get_by_role("link", name="to_tensor").click()
            expect_place(page, SECOND, "exercise-to_tensor")
