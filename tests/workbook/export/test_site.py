"""The site, built once and read from its folder by a browser with no network."""

import contextlib
import functools
import importlib.util
import io
import re
import shlex
import shutil
import traceback
from statistics import mean
from urllib.parse import unquote, urlsplit

import pytest
from browser import chromium
from bs4 import BeautifulSoup
from IPython.core.ultratb import VerboseTB
from playwright.sync_api import expect
from workbook.export import queries
from workbook.export.teachers_course import SECRETS, TITLE, dead_links, teachers_course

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
def page():
    with chromium() as browser:
        page, faults = browser.new_page(offline=True), []
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda r: r.url.startswith("file:") or faults.append(r.url))
        yield page
        assert not faults


@pytest.fixture
def search(folder, page):
    """Gives, for each query, the address and the label of each hit."""
    if not page.url.endswith("search.html"):
        page.goto((folder / "search.html").as_uri())

    def search(*typed):
        found = page.evaluate("typed => typed.map(query => search(query).hits)", typed)
        return [[re.search('(?s)href="(.*?)">(.*?)</a>', hit).groups() for hit in f] for f in found]

    return search


@functools.cache
def parsed(file):
    return BeautifulSoup(file.read_text("utf-8"), "html.parser")


def target(file, href):
    link = urlsplit(href)
    page = parsed((file.parent / unquote(link.path)).resolve() if link.path else file)
    return page.find(id=unquote(link.fragment)) if link.fragment else page


@functools.cache
def cells(name):
    found = book.read(book.shipped("notebooks") / f"{name}.ipynb").cells
    for output in (o for cell in found for o in cell.get("outputs", []) if "text" in o):
        output.text = re.sub(r"\x1b\[[\d;]*m", "", output.text)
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
    assert not dead_links(folder)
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
    listed = (book.shipped("notebooks") / passages.SYMPTOMS).read_text("utf-8")
    links = [link for link in links if f'"{link.text}"' not in listed]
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
    table = passages.symptoms_in(course.BOOK)
    del table["same"]
    places = {
        symptom.replace("`", ""): (name, place)
        for name, lesson in table.items()
        for place, entry in lesson.items()
        for symptom in entry[:-1]
    }
    indexes = [parsed(folder / name) for name in ("symptoms.html", "errors.html")]
    links = [a for index in indexes for a in index.select('.entries a:not([href*="#cell-"])')]
    assert sorted(link.text.replace("`", "") for link in links) == sorted(places)
    for link in links:
        name, place = places[link.text.replace("`", "")]
        assert re.fullmatch(rf"notebooks/{name}.html#(part-\d-)?{place}", link["href"])


def test_a_symptom_whose_heading_is_gone_says_so():
    chapter = chapters.Chapter("01_copies_and_references", "1", [chapters.Prose("# Renamed")])
    with pytest.raises(book.WorkbookError, match="symptoms.toml.* has no place .*: renamed"):
        passages.of("notebooks", chapter)


def test_no_page_names_anything_on_the_network_to_load(folder):
    """The browser's own requests are watched too, on the pages that the other tests open."""
    loading = r"""(?:<\w[^<>]*\bsrc=|<link\b[^<>]*href=|url\(|@import )["']?(?:\w+:)?//.{30}"""
    for file in [*folder.rglob("*.html"), *folder.rglob("*.css")]:
        assert not re.findall(loading, file.read_text("utf-8")), file


def test_a_teachers_site_has_no_dead_link_and_no_solution_of_homework(
    tmp_path, monkeypatch, capsys
):
    (tmp_path / "docs").mkdir()  # one page of the manual, which links to every lesson
    shutil.copy(book.shipped("docs") / "teaching.md", tmp_path / "docs")
    monkeypatch.setattr(book, "shipped", lambda name: tmp_path / name)
    with teachers_course(tmp_path / "course"):
        site.export(out := tmp_path / "out")
    assert capsys.readouterr().err == "" and not dead_links(out)
    assert {file.stem for file in out.glob("notebooks/*")} == {"00_start_here", "my_lesson"}
    everything = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file()).lower()
    assert not [secret for secret in SECRETS if secret.encode() in everything]
    assert parsed(out / "notebooks/my_lesson.html").select("#exercise-my_exercise details")
    front = parsed(out / "index.html")
    places = ["title", "h1", ".sidebar-brand-text", 'article a[href$="my_lesson.html"]']
    assert [front.select_one(place).text.strip("¶\n ") for place in places] == [TITLE] * 4


def test_someone_with_a_problem_lands_on_its_passage(folder, page):
    page.goto((folder / "index.html").as_uri())
    page.locator(".search-box textarea").fill("purple elephants")
    assert page.locator(".found").inner_text() == "The book has nothing close to that."
    page.locator(".search-box textarea").fill("failed finding central directory")
    results = page.locator(".found").inner_text()
    page.locator(".found a").first.click()
    page.wait_for_url("**/notebooks/*")
    passage = page.locator(":target")
    assert "cut.pt" in passage.inner_text()
    assert 0 <= passage.bounding_box()["y"] < page.viewport_size["height"] / 2
    page.go_back()
    expect(page.locator(".found")).to_have_text(results, use_inner_text=True)

    page.locator("input.sidebar-search").fill("float8_e5m2")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search.html?*")
    assert "docs/checkpoints.html#" in page.locator(".found a").first.get_attribute("href")
    every = "INDEX.passages.flatMap(p => [...p.errors, ...p.symptoms])"
    labels = page.evaluate(f"{every}.map(([_, html]) => html).join()")
    assert not dead_links(folder, {folder / "search.html": labels})


@pytest.mark.parametrize(
    ("typed", "there"),
    [
        ("view size is not compatible", ".t().view(6)"),
        ("numpy array changes", "torch.as_tensor(array"),
        ("Some tensors share memory, this will lead to duplicate memory on disk", "tied_state"),
        ("duplicate samples with num_workers", "num_workers=2"),
        ("EMA not updating", "bfloat16"),
        ("my model is not learning", "tb.audit"),
    ],
)
def test_the_first_hit_has_the_answer(folder, search, typed, there):
    [[(link, _), *_]] = search(typed)
    assert there in target(folder / "index.html", link).text


def test_a_hit_is_labelled_with_the_symptom_that_matched(search):
    swapped, shuffled = search("swapping two elements", "after random.shuffle rows repeat")
    assert swapped[0][0] == shuffled[0][0]
    assert swapped[0][1].startswith("Swapping") and "random.shuffle" in shuffled[0][1]


@pytest.mark.parametrize(
    ("program", "label"),
    [
        ("torch.save(net, 'whole.pt'); torch.load('whole.pt')", "UnpicklingError"),
        ("torch.optim.lr_scheduler.StepLR(optimizer, 5, last_epoch=9)", "initial_lr"),
        ("open('empty.pt', 'w').close(); torch.load('empty.pt')", "EOFError"),
        ("net(x).numpy()", "numpy()"),
        ("torch.optim.SGD(nn.ReLU().parameters())", "empty parameter list"),
    ],
)
def test_an_error_is_found_as_python_and_as_jupyter_print_it(search, tmp_path, program, label):
    error = queries.raised_by(program, tmp_path)
    plain = "".join(traceback.format_exception(error))
    jupyter = VerboseTB(tb_offset=1).text(type(error), error, error.__traceback__)
    ranked = "".join(f"[rank0]: {line}\n" for line in plain.splitlines())
    last_line = plain.splitlines()[-1].partition("Error: ")[2]  # the message, with no class
    for hits in search(plain, re.sub(r"\x1b\[[\d;]*m", "", jupyter), ranked, last_line or plain):
        assert hits and all(label in shown for _, shown in hits)


# The least share of covered queries with a right hit in the first three, and of others with no hit.
FLOORS = {"typed": (0.85, 0.65), "traceback": (0.9, 0.9), "message alone": (0.8, 0.15)}


@pytest.mark.parametrize("name", ["held_out", "tuned_on"])
def test_labelled_queries_find_their_place_and_others_find_nothing(search, tmp_path, name):
    """With `-s`, this prints the figures of docs/performance.md."""
    places = queries.places()
    for kind, cases in queries.read(name, tmp_path).items():
        covered, others = [], []
        for (_, right), hits in zip(cases, search(*(query for query, _ in cases)), strict=True):
            if right:
                covered.append(any(places.get(link) in right for link, _ in hits[:3]))
            else:
                others.append(not hits)
        print(name, kind, *(f"{sum(some)} of {len(some)}" for some in (covered, others)), sep=", ")
        assert mean(covered) >= FLOORS[kind][0] and mean(others) >= FLOORS[kind][1], kind


def test_drawings_keep_their_size_on_a_phone_and_take_their_ink_from_the_theme(folder, page):
    def lightness(colour):
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    desktop = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((folder / LESSON_1).as_uri())
    widths = page.locator(".output svg[width]:visible").evaluate_all(
        "all => all.map(svg => [svg.getBoundingClientRect().width, svg.viewBox.baseVal.width])"
    )
    assert max(full for _, full in widths) > 360
    assert all(shown >= full - 1 for shown, full in widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        paper = lightness(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        inks = page.locator(".output svg text").evaluate_all(
            "t => t.map(e => getComputedStyle(e).fill)"
        )
        assert (paper < 128) == (theme == "dark")
        assert inks and all(abs(lightness(ink) - paper) > 150 for ink in inks)
    page.goto("about:blank")
    page.set_viewport_size(desktop)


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
