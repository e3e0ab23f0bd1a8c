"""A learner's first sitting, in real JupyterLab."""

import json

import browser
from playwright.sync_api import expect


def test_a_learner_runs_a_lesson_moves_a_widget_predicts_and_passes(tmp_path, warm_cache):
    with browser.chromium() as chromium, browser.server(tmp_path) as address:
        page = chromium.new_page()
        page.goto(address)
        browser.wait_for_kernel(page, "00_start_here.ipynb")
        lesson = browser.run_all(page, "01_copies_and_references.ipynb")
        outputs = lesson.locator(".jp-OutputArea-output")
        expect(outputs.filter(has_text="train and test are two objects")).to_have_count(1)
        expect(outputs.filter(has_text="w and assigned are two names")).to_have_count(1)  # by C++
        expect(lesson.locator('[data-mime-type="application/vnd.jupyter.stderr"]')).to_have_count(0)

        editors = lesson.locator(".jp-CodeCell .cm-content")
        expect(editors.filter(has_text="%%cpp").first).to_have_attribute("data-language", "cpp")
        expect(editors.first).to_have_attribute("data-language", "python")

        strides = outputs.filter(has_text="as_strided((", has=page.get_by_role("slider"))
        strides.get_by_role("slider").first.press("ArrowRight")
        expect(strides).to_contain_text("as_strided((3, 3)")

        prediction = outputs.filter(has_text="What has become of")
        expect(prediction).not_to_contain_text("It prints")
        prediction.get_by_role("button", name="[1.0, 1.0]").click()
        expect(prediction).to_contain_text("Right. It prints")

        exercise = lesson.locator(".jp-CodeCell").filter(has_text="Not tried: snapshot")
        exercise.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text('tb.check("snapshot", lambda t: t.clone().detach())')
        page.keyboard.press("Shift+Enter")
        expect(outputs.filter(has_text="Passed: snapshot")).to_have_count(1)

    saved = json.loads((tmp_path / "workbook/.torchbook/progress.json").read_text())
    assert saved["exercises"] == {"snapshot": {"status": "passed"}}
    assert list(saved["predictions"]) == ["rebind"]
