"""The manual's examples run, and its links lead somewhere."""

import re
import textwrap
from pathlib import Path

import pytest

import torchbook as tb
from torchbook.lab import kit

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"^ *```(python|cpp)\n(.*?)^ *```", page.read_text(), re.S | re.M)
    return [(language, textwrap.dedent(code)) for language, code in blocks]


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_their_comments_say(page, workbook, capsys):
    """In `print(...)  # word: more`, the word must be in the output."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "torchbook")
    for language, code in examples(page):
        if language == "cpp" and not code.startswith("%%"):
            code = f"%%cpp\n{code}"
        assert shell.run_cell(code).success, code
        printed = capsys.readouterr().out
        for promised in re.findall(r"(?m)^print\(.*\)  # (\w+)(?::|$)", code):
            assert promised in printed, code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?://|#)([^)#\s]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page_and_the_manual_every_public_name():
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[1:])
    manual = "".join(page.read_text() for page in PAGES)
    assert set(tb.__all__) - set(re.findall(r"\btb\.(\w+)", manual)) == set()
    authoring = (ROOT / "docs/authoring.md").read_text()
    assert set(kit.__all__) - set(re.findall(r"`(?:with )?(\w+)", authoring)) == set()
