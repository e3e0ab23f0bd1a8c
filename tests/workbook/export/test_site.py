"""The site, built once and read from its folder by a browser with no network."""

import contextlib
import functools
import importlib.util
import io
import json
import re
import shlex
import tomllib
from pathlib import Path
from statistics import mean
from urllib.parse import unquote, urlsplit

import pytest
from browser import chromium
from bs4 import BeautifulSoup
from nbconvert.filters import strip_ansi
from playwright.sync_api import expect

from torchbook import cpp
from torchbook.lab import course
from torchbook.workbook import book
from torchbook.workbook.export import chapters
from torchbook.workbook.export.site import building as site
from torchbook.workbook.export.site import passages

LESSON_1 = "notebooks/01_copies_and_references.html"
each_lesson = pytest.mark.parametrize("lesson", course.all_lessons(), ids=lambda x: x.notebook)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stderr(io.StringIO()) as said:
        patch.setattr(cpp, "run", lambda *a, **k: pytest.fail("outcomes.json is out of date"))
        site.export(out)
    return out, said.getvalue()


@pytest.fixture(scope="module")
def folder(built):
    return built[0]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith("file:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@functools.cache
def parsed(file):
    return BeautifulSoup(file.read_text("utf-8"), "html.parser")


def target(file, href):
    link = urlsplit(href)
    page = parsed((file.parent / unquote(link.path)).resolve() if link.path else file)
    return page.find(id=unquote(link.fragment)) if link.fragment else page


def cells(name):
    found = book.read(book.shipped("notebooks") / f"{name}.ipynb").cells
    for output in (o for cell in found for o in cell.get("outputs", []) if "text" in o):
        output.text = strip_ansi(output.text)
    return found


def expected_failures(source):
    """The words that a cell demands of each error that it shows."""
    if source.startswith("%%cpp"):
        words = shlex.split(source.partition("\n")[0])
        return [words[words.index("--fails") + 1]] if "--fails" in words else []
    return re.findall(r'tb\.fails\(\s*[\w.]+,\s*"([^"\\]*)', source)


def test_sphinx_has_no_complaint(built):
    assert built[1] == ""


def test_every_page_is_listed_and_every_link_leads_somewhere(folder):
    listed = {a["href"] for a in parsed(folder / "index.html").select(".sidebar-tree a")}
    assert listed == {
        *(f"notebooks/{path.stem}.html" for path in book.notebooks()),
        *(f"docs/{path.stem}.html" for path in book.shipped("docs").glob("*.md")),
        *("symptoms.html", "errors.html"),
    }
    for file in folder.rglob("*.html"):
        for link in parsed(file).select("article a[href]"):
            assert urlsplit(link["href"]).scheme or target(file, link["href"]), (file, link)
    start = parsed(folder / "notebooks/00_start_here.html")
    assert start.select('article a[href="01_copies_and_references.html"]')


@each_lesson
def test_cells_have_their_outputs_and_their_own_language(folder, lesson):
    page = parsed(folder / f"notebooks/{lesson.notebook}.html")
    for cell in cells(lesson.notebook):
        if cell.cell_type == "markdown":
            prose = re.sub(r"`[^`]*`", "", cell.source)
            assert not re.search(r"\$\S[^$]*\$", prose), "there is no MathJax: write it as code"
        elif not {"exercise", "predict"} & set(cell.metadata.get("tags", [])):
            shown = page.find(id=f"cell-{cell.id}")
            language = "cpp" if cell.source.startswith("%%cpp") else "python"
            code = shown.select_one(f".highlight-{language} pre")
            assert code.text.strip() == cell.source.strip() and code.select("span[class]")
            for output, there in zip(cell.outputs, shown.select(".output"), strict=True):
                html = output.get("data", {}).get("text/html")
                words = BeautifulSoup(html, "html.parser").text if html else output.get("text")
                assert (words or output.data["text/plain"]).split() == there.text.split()


@each_lesson
def test_answers_hints_and_solutions_are_folded(folder, lesson):
    page = parsed(folder / f"notebooks/{lesson.notebook}.html")
    secrets = {f"predict-{id}": p.options.values() for id, p in lesson.predictions.items()}
    for id, exercise in lesson.exercises.items():
        secrets[f"exercise-{id}"] = [*exercise.hints, exercise.solution]
    assert not page.select("details[open]")
    for anchor, texts in secrets.items():
        cell = page.find(id=anchor)
        folded = "".join(details.text for details in cell.select("details"))
        bare = "".join(s for s in cell.strings if not s.find_parent("details"))
        for text in (text.replace("`", "") for text in texts):
            assert text in folded.replace("`", "") and text not in bare


def test_each_message_leads_to_the_cell_that_printed_it(folder):
    recorded = {
        f"notebooks/{path.stem}.html#cell-{cell.id}": cell
        for path in book.notebooks()
        for cell in cells(path.stem)
    }
    links = parsed(folder / "errors.html").select("a.message")
    assert len(links) >= 4
    for link in links:
        assert link.text in "".join(o.get("text", "") for o in recorded[link["href"]].outputs)
        assert link.text in target(folder / "errors.html", link["href"]).text


@each_lesson
def test_every_error_that_a_lesson_shows_is_in_the_index(folder, lesson):
    links = parsed(folder / "errors.html").select(f'a.message[href*="{lesson.notebook}"]')
    for cell in cells(lesson.notebook):
        printed = "".join(output.get("text", "") for output in cell.get("outputs", []))
        for words in expected_failures(cell.source):
            found = [link.text for link in links if link.text in printed]
            assert found and (words not in printed or words in "".join(found)), cell.source


def test_each_symptom_leads_to_its_place(folder):
    table = tomllib.loads(passages.SYMPTOMS.read_text("utf-8"))
    del table["same"]
    places = {
        symptom.replace("`", ""): (name, place)
        for name, lesson in table.items()
        for place, entry in lesson.items()
        for symptom in entry[:-1]
    }
    links = parsed(folder / "symptoms.html").select(".entries a")
    assert sorted(link.text for link in links) == sorted(places)
    for link in links:
        name, place = places[link.text]
        assert re.fullmatch(rf"notebooks/{name}.html#(part-\d-)?{place}", link["href"])


def test_a_symptom_whose_heading_is_gone_says_so():
    chapter = chapters.Chapter("01_copies_and_references", "1", [chapters.Prose("# Renamed")])
    with pytest.raises(book.WorkbookError, match="symptoms.toml.* has no place .*: renamed"):
        passages.of(chapter)


def test_no_page_asks_the_network_for_anything(folder, page):
    for file in folder.rglob("*.html"):
        assert not parsed(file).select('[src*="//"], link[href*="//"]')
        page.goto(file.as_uri())


@pytest.mark.parametrize(
    ("typed", "there"),
    [
        (
            'Traceback (most recent call last):\n  File "train.py", line 80, in <module>\n'
            "    total.backward()\nRuntimeError: one of the variables needed for gradient "
            "computation has been modified by an inplace operation: [torch.cuda.FloatTensor "
            "[64, 512]], which is output 0 of ReluBackward0, is at version 3; expected version 2",
            "modified by an inplace operation",
        ),
        ("view size is not compatible", ".t().view(6)"),
        ("numpy array changes", "torch.as_tensor(array"),
        (
            "RuntimeError: Error(s) in loading state_dict for UNet:\n\tMissing key(s) in "
            'state_dict: "up.weight".\n\tUnexpected key(s) in state_dict: "module.up.weight".',
            "removeprefix",
        ),
        ("Some tensors share memory, this will lead to duplicate memory on disk", "tied_state"),
        ("PytorchStreamReader failed reading zip archive: failed finding central directory", "cut"),
        ("duplicate samples with num_workers", "num_workers=2"),
        ("EMA not updating", "bfloat16"),
        ("my model is not learning", "tb.audit"),
    ],
    ids=lambda text: text[:20],
)
def test_someone_with_a_problem_lands_on_its_passage(folder, page, typed, there):
    page.goto((folder / "index.html").as_uri())
    page.locator(".search-box textarea").fill("purple elephants")
    assert page.locator(".found").inner_text() == "The book has nothing close to that."
    page.locator(".search-box textarea").fill(typed)
    results = page.locator(".found").inner_text()
    page.locator(".found a").first.click()
    page.wait_for_url("**/notebooks/*")
    passage = page.locator(":target")
    assert there in passage.inner_text()
    assert 0 <= passage.bounding_box()["y"] < page.viewport_size["height"] / 2
    page.go_back()
    expect(page.locator(".found")).to_have_text(results, use_inner_text=True)


def test_the_sidebar_has_the_same_search_and_it_covers_the_manual(folder, page):
    page.goto((folder / LESSON_1).as_uri())
    page.locator("input.sidebar-search").fill("float8_e5m2")
    page.keyboard.press("Enter")
    assert "docs/checkpoints.html#" in page.locator(".found a").first.get_attribute("href")
    for result in page.evaluate("INDEX.results"):
        link = BeautifulSoup(result["html"], "html.parser").a["href"]
        assert target(folder / "search.html", link), link


def test_queries_worded_without_sight_of_the_index_find_their_part(folder, page):
    """The model-labelled places are "LESSON:PART" or "recipes:CELL"; none means off the topic."""

    def place(link):
        there = target(folder / "index.html", link)
        sections = [there, *there.find_parents("section")]
        if "recipes" in link:
            titles = [s.h2.text[:-1] for s in sections if s.find("h2", recursive=False)]
            return recipes.get("".join(titles))
        part = re.search(r"part-(\d)", " ".join(s["id"] for s in sections))
        return part and f"{link.partition('/')[2][:2]}:{part[1]}"

    recipes = {
        cell.source.partition("\n")[0][3:].replace("`", ""): f"recipes:{cell.id}"
        for cell in book.read(book.shipped("notebooks") / "recipes.ipynb").cells
    }
    page.goto((folder / "index.html").as_uri())
    covered, others = [], []
    for line in Path(__file__).with_name("queries.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        page.locator(".search-box textarea").fill(case["query"])
        links = page.locator(".found a").evaluate_all("as => as.map(a => a.getAttribute('href'))")
        if case["places"]:
            covered.append(any(place(link) in case["places"] for link in links[:3]))
        else:
            others.append(not links)
    assert mean(covered) >= 0.9 and mean(others) >= 0.75


def test_drawings_scroll_on_a_phone_and_keep_their_size(folder, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((folder / LESSON_1).as_uri())
    widths = page.locator(".output svg[width]:visible").evaluate_all(
        "all => all.map(svg => [svg.getBoundingClientRect().width, svg.viewBox.baseVal.width])"
    )
    assert max(full for _, full in widths) > 360
    assert all(shown >= full - 1 for shown, full in widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_pictures_take_their_ink_from_the_theme(folder, page, theme):
    def lightness(colour):
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    page.emulate_media(color_scheme=theme)
    page.goto((folder / LESSON_1).as_uri())
    paper = lightness(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    inks = page.locator(".output svg text").evaluate_all(
        "t => t.map(e => getComputedStyle(e).fill)"
    )
    assert (paper < 128) == (theme == "dark")
    assert inks and all(abs(lightness(ink) - paper) > 150 for ink in inks)


def test_links_are_rewritten_but_code_is_not(tmp_path):
    (tmp_path / "01_a.md").touch()
    kept = "`f[0](01_a.ipynb)` [web](https://example.org/a.ipynb)\n```\n[x](01_a.ipynb)\n```\n"
    (tmp_path / "page.md").write_text(f"[`a[0]`](01_a.ipynb#Two-Words) [the file](../x.py) {kept}")
    rewritten = site._with_site_links(tmp_path / "page.md", tmp_path)
    assert rewritten == f"[`a[0]`](01_a.md#two-words) the file {kept}"


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "furo" else find(n))
    with pytest.raises(book.WorkbookError, match=r"furo.*\[site\]"):
        site.export(tmp_path / "site")
    assert not list(tmp_path.iterdir())


def test_a_failed_build_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "_write_sources", lambda source: source.mkdir())
    with pytest.raises(book.WorkbookError, match="(?s)could not build.*conf.py"):
        site.export(tmp_path / "site")
    assert not list(tmp_path.iterdir())
