"""Every slide of every deck, measured in a real browser."""

import re
from pathlib import Path

import pytest
from browser import chromium
from nbconvert.filters import strip_ansi

from torchbook import cpp
from torchbook.lab import course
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
        if re.fullmatch(r"(assert .*\n*( .*\n|\)\n?)*)+", text):
            continue
        if cell.cell_type == "markdown":
            text = re.sub(r"\]\([^)\s]*\)|^\d+\. |^```\w*", "", text, flags=re.MULTILINE)
        elif {"exercise", "predict"} & set(cell.metadata.get("tags", [])) or "%load_ext" in text:
            continue
        else:
            text += "".join("\n" + output.get("text", "") for output in cell.outputs)
            shown = letters("".join(s["words"] for s in deck if s["anchor"] == f"cell-{cell.id}"))
        assert [line for line in strip_ansi(text).splitlines() if letters(line) not in shown] == []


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


def test_no_slide_is_a_bare_assert(deck):
    bodies = [slide["words"].removeprefix(slide["heading"]) for slide in deck]
    assert not [body for body in bodies if re.fullmatch(r"(assert .*\n+)+", body)]


def test_a_deck_follows_its_plan_and_is_numbered_in_print(page, tmp_path, monkeypatch):
    def task(id):
        return Task(f"exercise-{id}", "python", course.exercise(id))

    (tmp_path / "teaching.md").write_text(
        "## [1. One](../notebooks/01_one.ipynb)\n\n| in class | homework |\n|---|---|\n"
        "| **`windows`** | **`shuffled`** |\n\n| discuss | where it should lead |\n|---|---|\n"
        "| Why? | Because. |\n\n"
        "## [2. Two](../notebooks/02_two.ipynb)\n\n| discuss |\n|---|\n| No |\n"
    )
    monkeypatch.setattr(book, "shipped", lambda name: tmp_path)
    parts = [
        Prose("# One\n\nOpening.\n\n## Part 1: Deep\n\n*Going further, about 5 minutes.*"),
        task("centred"),
        Prose("## Part 2: Basic\n\n*Core, about 5 minutes.*"),
        Code("", "python", "# Set-up for part 2\nimport torch\n\n%load_ext torchbook\nx = 1", []),
        Code("", "python", "assert x", []),
        *map(task, ["windows", "shuffled"]),
    ]
    (tmp_path / "deck.html").write_text(slides.deck(Chapter("01_one", "One", parts)), "utf-8")
    deck = measure(page, tmp_path / "deck.html")
    assert [(slide["kind"], slide["heading"]) for slide in deck] == [
        ("title", "One"),
        *((kind, "Part 2: Basic") for kind in ("code", "exercise", "homework")),
        ("prose", "Discuss"),
        ("homework", "Part 1: Deep"),
    ]
    assert deck[1]["words"].endswith("minutes.x = 1\n") and deck[4]["words"] == "DiscussWhy?"
    page.emulate_media(media="print")
    drawn = page.context.new_cdp_session(page).send(
        "DOMSnapshot.captureSnapshot", {"computedStyles": []}
    )
    page.emulate_media(media="screen")
    texts = [drawn["strings"][at] for at in drawn["documents"][0]["layout"]["text"] if at >= 0]
    assert [text for text in texts if text in ("5", "6", "7")] == ["5", "6"]


def test_each_paragraph_goes_with_what_it_is_about():
    def cell(name, *outputs):
        return Code(name, "python", name, [Output(text, None) for text in outputs])

    parts = [
        Prose("# Title\n\nsymptom\n\n## Idea\n\nalone\n\nbefore a"),
        cell("a", "1"),
        Prose("after a\n\nbefore b"),
        cell("b"),
        Prose("before c"),
        cell("c"),
        Prose("after c\n\n> rule\n\nlist:\n\n- item"),
    ]
    found = [
        " | ".join(re.sub("<.*?>", "", block).strip() for block in [*i.lead, *i.body, *i.meaning])
        for i in slides.ideas(Chapter("07", "Title", parts))
    ]
    assert found == [
        *("symptom", "alone", "before a | a | 1 | after a", "before b | b"),
        *("before c | c | after c", "rule", "list: | item"),
    ]


def test_links_lead_to_other_decks(folder):
    decks = {f"{path.stem}.html" for path in book.lesson_notebooks()}
    links = {
        f.name: set(re.findall(r'<a href="(?!https:)([^"#]+)', f.read_text("utf-8")))
        for f in folder.glob("*.html")
    }
    assert links.pop("index.html") == decks == set(links)
    assert links["00_start_here.html"] and set().union(*links.values()) <= decks


def test_the_keyboard_turns_the_slides(folder, page):
    def after(*keys):
        for key in keys:
            page.keyboard.press(key)
        assert page.locator(".slide:visible").count() == 1
        return int(page.url.partition("#")[2])

    page.goto((folder / "index.html").as_uri())
    page.get_by_text("1. Copies and references").click()
    page.wait_for_url("**#1")
    count, meaning = page.locator(".slide").count(), page.locator(".current .meaning")
    assert after("ArrowLeft") == 1
    assert after("Space") == 2 and not meaning.is_visible()
    assert after("ArrowRight") == 2 and meaning.is_visible()
    assert after("PageDown") == 3
    assert after("End", "ArrowRight") == count
    assert after("PageUp") == count - 1
    page.reload()
    assert after() == count - 1
    assert after("Home", "c") == 1
    page.get_by_role("link", name="Summary").click()
    page.wait_for_function("document.querySelector('.current h2').textContent === 'Summary'")
    page.evaluate("location.hash = 'The-autograd-link'")
    page.locator(".current h2", has_text="The autograd link").wait_for()


def test_what_is_too_long_is_split_and_what_cannot_be_split_is_caught(page, tmp_path):
    source = "\n".join(f"x{n} = '<b>{n}</b>'" for n in range(70))
    table = "| a | b |\n|---|---|\n" + "".join(f"| row{n} | `x` |\n" for n in range(40))
    tall = '<svg viewBox="0 0 99 999" width="99"><text y="20" font-size="12">tall</text></svg>'
    parts = [
        Prose(f"# Long\n\nOpening.\n\n{table}"),
        Code("long", "python", source, [Output("</template><script>fail()</script>", None)]),
        Code("tall", "python", "draw()", [Output("tall", tall)]),
    ]
    (tmp_path / "deck.html").write_text(slides.deck(Chapter("long", "Long", parts)), "utf-8")
    deck = measure(page, tmp_path / "deck.html")
    words = "".join(slide["words"] for slide in deck)
    assert re.findall(r"x\d+ = .*", words) == source.splitlines()
    assert re.findall(r"row(\d+)", words) == [str(n) for n in range(40)]
    assert "<script>fail()" in words
    assert [(number, spilled) for number, spilled, *_ in faults(deck)] == [(len(deck), [])]

    page.add_style_tag(content="pre { font-size: 60px !important }")
    assert any(slide["spilled"] for slide in page.evaluate(MEASURE))
