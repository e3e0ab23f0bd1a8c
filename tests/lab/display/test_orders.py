import re
import subprocess
import sys

import torch

import torchbook as tb
from torchbook.lab.kit import draw_report as draw


def test_the_picture_marks_repeats_gaps_and_stuck_epochs():
    report = tb.audit_orders([[[4, 7, 2, 1], [0, 3, 4, 6]]] * 3, 8)
    assert [re.split(r"\s{2,}", line) for line in draw(report).text.splitlines()[:3]] == [
        ["epoch", "rank 0", "rank 1", "not seen", "repeats"],
        ["0", "4* 7 2 1", "0 3 4* 6", "5"],
        ["1", "4* 7 2 1", "0 3 4* 6", "5", "epoch 0"],
    ]
    words = re.sub("<[^>]*>", "", draw(report).html)
    assert words.count("4* 7 2 1") == 3
    assert all(finding.message in words for finding in report.findings)


def test_a_large_job_gives_a_small_picture_that_says_what_it_leaves_out():
    report = tb.audit_orders(torch.arange(16_000).view(16, -1).expand(20, 16, -1), 16_000)
    text = draw(report).text
    assert "12 of 20 epochs, 8 of 16 ranks" in text and "and 976 more" in text
    assert len(draw(report).html) < 400_000


def test_an_empty_dataset_can_be_drawn():
    assert "ok: 1 epoch of 0 items" in draw(tb.audit_orders([[[]]], 0)).html


def test_the_reports_need_no_notebook_and_are_pictures_in_one():
    code = """
import sys, torch
if sys.argv[1:]:
    from IPython import InteractiveShell
    shell = InteractiveShell.instance()
import torchbook as tb
seen = tb.activations(torch.nn.Linear(1, 1), torch.ones(1))
for report in tb.audit_orders([[[0]]], 1), tb.compare_activations(seen, seen):
    if sys.argv[1:]:
        assert "ok: " in shell.display_formatter.format(report)[0]["text/html"]
    else:
        assert repr(report).startswith("ok: ")
        assert not {"matplotlib", "IPython", "torchbook.lab.display"} & set(sys.modules)
"""
    for arguments in ([], ["in a notebook"]):
        subprocess.run([sys.executable, "-c", code, *arguments], check=True)
