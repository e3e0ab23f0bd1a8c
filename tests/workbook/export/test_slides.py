"""Every slide of every deck, measured in a real browser."""

import re
from pathlib import Path

import pytest
import torch
from browser import chromium
from workbook.export.teachers_course import SECRETS, TITLE, dead_links, teachers_course

from torchbook import cpp
from torchbook.lab import course
from torchbook.lab.display.stepper import Stepper
from torchbook.workbook import book
from torchbook.workbook.export.chapters import Chapter, Code, Output, Prose, Task
from torchbook.workbook.export.slides import decks as slides

MEASURE = Path(__file__).with_name("measure_slides.js").read_text()
# In pixels of a slide 720 high. A drawing's smallest labels are its indices and captions.
SMALLEST = {"text": 16.5, "drawing": 12}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("slides")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpp, "run", lambda *a, **k: pytest.fail("outcomes.json is out of date"))
        slides.export(out)
    return out


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
        page.set_default_timeout(120_000)
        faults = []
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
        yield page
        assert not faults


@pytest.fixture(scope="module", params=course.all_lessons(), ids=lambda lesson: lesson.notebook)
def lesson(request):
    return request.param


@pytest.fixture(scope="module")
def deck(folder, page, lesson):
    return measure(page, folder / f"{lesson.notebook}.html")


def measure(page, file):
    page.goto(file.as_uri())
    return page.evaluate(MEASURE)


def opened(page, folder, *parts):
    """Show and measure the deck of a lesson that has only these parts."""
    chapter = Chapter("01_copies_and_references", "One", [Prose("# One"), *parts])
    (folder / "deck.html").write_text(slides.deck(chapter), "utf-8")
    return measure(page, folder / "deck.html")


def cell(source, *printed):
    return Code(source[:4], "python", source, [Output(text, None) for text in printed], [])


def stepper(count=1):
    """Three steps, of which the first has no tensors."""
    steps = Stepper("seed()\nmake()\nwrite()", 1)
    steps.add(range(1, 2), {})
    tensors = {f"t{n}": torch.zeros(2) for n in range(count)}
    steps.add(range(2, 3), tensors)
    tensors["t0"] += 1
    steps.add(range(3, 4), tensors)
    return Code("steps", "python", "%%steps", [Output("", steps.picture()._repr_html_())], [])


def after(page, *keys):
    """The slide's number, and the words that the room sees on it."""
    for key in keys:
        page.keyboard.press(key)
    seen = page.evaluate("document.querySelector('main').innerText")
    return int(page.url.partition("#")[2]), " ".join(seen.split()[1:])


def faults(deck):
    return [
        (slide["number"], slide["spilled"], slide["smallest"], slide["words"][:120])
        for slide in deck
        if slide["spilled"] or any(slide["smallest"][k] < least for k, least in SMALLEST.items())
    ]


def letters(text):
    return re.sub(r"[\W_]", "", text)


def test_nothing_overflows_or_is_too_small_to_read(deck):
    assert len(deck) > 5 and not faults(deck)


def test_nothing_of_the_notebook_is_lost(deck, lesson):
    everything = letters("".join(slide["words"] for slide in deck))
    for cell in book.read(book.shipped("notebooks") / f"{lesson.notebook}.ipynb").cells:
        text, shown = cell.source, everything
        if cell.cell_type == "markdown":
            text = re.sub(r"\]\([^)\s]*\)|^\d+\. |^```\w*|<!--.*-->", "", text, flags=re.MULTILINE)
        elif {"exercise", "predict"} & set(cell.metadata.get("tags", [])) or "%load_ext" in text:
            continue
        else:
            text += "".join("\n" + output.get("text", "") for output in cell.outputs)
            shown = letters("".join(s["words"] for s in deck if s["anchor"] == f"cell-{cell.id}"))
        lines = re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()
        assert [line for line in lines if letters(line) not in shown] == []


def test_a_prediction_comes_before_its_answer(deck, lesson):
    for id, prediction in lesson.predictions.items():
        own = [slide for slide in deck if slide["anchor"] == f"predict-{id}"]
        assert re.fullmatch("(question)+(answer)+", "".join(slide["kind"] for slide in own))
        asked = [slide["words"] for slide in own if slide["kind"] == "question"]
        assert letters(prediction.code) in letters(asked[-1]), "the options are with the code"
        reasons = [letters(reason) for reason in prediction.options.values()]
        assert not any(reason in letters("".join(asked)) for reason in reasons)
        assert sum(reason in letters(own[-1]["words"]) for reason in reasons) == 1


def test_exercises_have_starters_and_no_solutions(deck, lesson):
    for id, exercise in lesson.exercises.items():
        shown = letters("".join(s["words"] for s in deck if s["anchor"] == f"exercise-{id}"))
        assert all(letters(line) in shown for line in exercise.starter.splitlines())
        assert letters(exercise.solution) not in shown
        assert letters(exercise.explanation) not in shown


def test_a_deck_follows_its_plan(page, tmp_path):
    def task(id):
        return Task(f"exercise-{id}", "python", course.exercise(id), [])

    deck = opened(
        page,
        tmp_path,
        Prose("## Part 1: Deep\n\n*Going further, about 5 minutes.*"),
        task("snapshot"),
        Prose("## Part 2: Basic\n\n*Core, about 5 minutes.*"),
        cell("# Set-up for part 2\nimport torch\n\n%load_ext torchbook\nx = 1"),
        *map(task, ["windows", "centred"]),
    )
    questions = course.all_lessons()[1].discuss
    assert [(slide["kind"], slide["heading"]) for slide in deck] == [
        ("title", "One"),
        *((kind, "Part 2: Basic") for kind in ("code", "exercise", "homework")),
        *(("prose", "Discuss") for _ in questions),
        ("homework", "Part 1: Deep"),
    ]
    assert deck[1]["words"].endswith("minutes.x = 1\n")
    assert deck[4]["words"] == f"Discuss{questions[0]}"


def test_each_paragraph_goes_with_what_it_is_about():
    parts = [
        Prose("# Title\n\nsymptom\n\n## Idea\n\nalone\n\nbefore-a"),
        cell("a", "1"),
        Prose("after-a\n\nbefore-b"),
        cell("b"),
        Prose("before-c"),
        cell("c"),
        Prose("after-c\n\n> rule\n\nlist:\n\n- item\n\n## Exercise\n\nreport\n\ntask"),
        Task("", "python", course.exercise("windows"), [Output("symptom", None)]),
        Prose("after-it"),
    ]
    chapter = Chapter("00_start_here", "Title", parts)
    found = [
        " | ".join(re.sub("<.*?>", "", block).split()[-1] for block in i.lead + i.body + i.meaning)
        for i in slides.ideas(chapter)
    ]
    assert found == [
        *("symptom", "alone", "before-a | a | 1 | after-a", "before-b | b"),
        *("before-c | c | after-c", "rule", "list: | item"),
        "report | task | windows) | symptom | after-it",
    ]


def test_links_lead_to_other_decks(folder):
    decks = {f"{path.stem}.html" for path in book.lesson_notebooks()}
    assert set(re.findall('<a href="(.*?)"', (folder / "index.html").read_text("utf-8"))) == decks
    assert 'href="01_copies_and_references.html' in (folder / "00_start_here.html").read_text(
        "utf-8"
    )
    assert not dead_links(folder)


def test_a_teachers_decks_have_no_dead_link_and_no_solution_of_homework(page, tmp_path):
    with teachers_course(tmp_path / "course"):
        slides.export(out := tmp_path / "out")
    files = {file.stem: file.read_text("utf-8") for file in out.glob("*.html")}
    assert set(files) == {"index", "00_start_here", "my_lesson"} and not dead_links(out)
    assert not [secret for secret in SECRETS if secret in "".join(files.values())]
    page.goto((out / "index.html").as_uri())
    assert page.locator("h1").inner_text() == page.title() == f"{TITLE}: slides"
    deck = measure(page, out / "my_lesson.html")
    assert deck[0]["heading"] == TITLE and not faults(deck)
    assert [s["kind"] for s in deck if s["anchor"] == "exercise-my_exercise"] == ["homework"]
    assert page.locator(".output img").evaluate("image => image.naturalWidth") == 1


def test_an_output_and_its_meaning_wait_for_the_clicker_even_after_a_reload(page, tmp_path):
    opened(
        page,
        tmp_path,
        Prose("## Sum\n\nWhich?"),
        cell("1+1", "two"),
        Prose("So.\n\n## End\n\nBye."),
    )
    assert after(page, "Home", "ArrowLeft") == (1, "")
    assert after(page, "Space") == (2, "Which? 1+1")
    assert after(page, "ArrowRight") == (2, "Which? 1+1 two")
    page.reload()
    assert after(page) == (2, "Which? 1+1")
    assert after(page, "ArrowDown", "PageDown") == (2, "Which? 1+1 two So.")
    assert after(page, "PageDown") == (3, "Bye.")
    assert after(page, "PageUp") == (2, "Which? 1+1 two So.")
    assert after(page, "End", "ArrowRight")[0] == len(page.locator(".slide").all())
    page.keyboard.press("c")
    page.get_by_role("link", name="End").click()
    page.wait_for_function("document.querySelector('.current h2').textContent === 'End'")
    page.evaluate("location.hash = 'Sum'")
    page.locator(".current h2", has_text="Sum").wait_for()
    assert after(page) == (2, "Which? 1+1")


def test_the_clicker_takes_the_steps_and_a_paragraph_has_its_step_in_print_too(page, tmp_path):
    def seen(words):
        return " ".join(re.findall(r"Step \d|Last\.|Second\.", words))

    def turn(key):
        number, words = after(page, key)
        return f"{number} {seen(words)}".strip()

    deck = opened(page, tmp_path, stepper(), Prose("Last.\n\n<!-- step 2 -->\nSecond."))
    after(page, "Home")
    assert [turn("PageDown") for _ in range(8)] == [
        *("2", "2 Step 1", "2 Step 2", "2 Step 3", "2 Step 3 Last."),
        *("3 Step 2", "3 Step 2 Second.", "4"),
    ]
    back = ["3 Step 2 Second.", "2 Step 3 Last.", "2 Step 2 Last.", "2 Step 1 Last.", "1"]
    assert [turn("PageUp") for _ in back] == back
    after(page, "PageDown", "PageDown")
    pdf = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == len(deck)
    page.emulate_media(media="print")
    printed = page.locator(".slide").all_inner_texts()
    drawn = page.context.new_cdp_session(page).send(
        "DOMSnapshot.captureSnapshot", {"computedStyles": []}
    )
    page.emulate_media(media="null")
    assert [seen(sheet) for sheet in printed[1:3]] == ["Step 3 Last.", "Step 2 Second."]
    texts = [drawn["strings"][at] for at in drawn["documents"][0]["layout"]["text"] if at >= 0]
    assert str(len(deck)) in texts, "the pages are numbered"


@pytest.mark.parametrize("above", [[], [stepper()]], ids=["no stepper", "three steps"])
def test_a_step_that_is_not_there_is_refused(above):
    chapter = Chapter("00_start_here", "", [Prose("# A"), *above, Prose("<!-- step 4 -->\nSee.")])
    with pytest.raises(book.WorkbookError, match="00_start_here: .* `step 4`"):
        slides.deck(chapter)


def test_what_is_too_long_is_split_and_what_cannot_be_split_is_caught(page, tmp_path):
    source = "\n".join(f"x{n} = '<b>{n}</b>'" for n in range(80))
    table = "| a | b |\n|---|---|\n" + "".join(f"| row{n} | `x` |\n" for n in range(40))
    tall = '<svg viewBox="0 0 99 999" width="99"><text y="20" font-size="12">tall</text></svg>'
    deck = opened(
        page,
        tmp_path,
        Prose(f"## Long\n\n{table}"),
        cell(source, "</template><script>fail()</script>"),
        stepper(count=10),
        Code("tall", "python", "draw()", [Output("tall", tall)], []),
    )
    words = "".join(slide["words"] for slide in deck)
    assert re.findall(r"x\d+ = .*", words) == source.splitlines()
    numbers = page.locator(".code.cut > span").evaluate_all("all => all.map(s => s.dataset.line)")
    assert numbers == [str(n) for n in range(1, 81)]
    assert re.findall(r"row(\d+)", words) == [str(n) for n in range(40)]
    assert "<script>fail()" in words and "Step 3 of 3" in words
    drawing = [slide["number"] for slide in deck if slide["words"].endswith("tall")]
    assert [(number, spilled) for number, spilled, *_ in faults(deck)] == [(*drawing, [])]

    page.add_style_tag(content="pre { font-size: 60px !important }")
    assert any(slide["spilled"] for slide in page.evaluate(MEASURE))
