"""Lesson 5's widgets. They run torch's own sampler, and real worker processes."""

import functools
import string
from dataclasses import replace

import ipywidgets
import torch
from torch.utils.data import DistributedSampler

from torchbook import audit_orders
from torchbook.lab.kit import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    Finding,
    Live,
    Picture,
    draw_report,
    explorer,
    paragraph,
    stack,
    svg,
)

from .workers import Witness, loading, reseed

_MISTAKES = ["none", "no set_epoch", "set_epoch on rank 0 only", "seed + rank", "rank=0 for all"]
_EPOCHS, _DRAWS = 3, 2
_COLUMN, _ROW, _LEFT = 172, 92, 64


def grid() -> Live:
    """Deal a data set out to ranks, epoch by epoch, with or without a mistake."""
    return explorer(
        _deal,
        size=ipywidgets.IntSlider(10, 1, 24),
        replicas=ipywidgets.IntSlider(3, 1, 6),
        seed=ipywidgets.IntSlider(0, 0, 9),
        drop_last=ipywidgets.Checkbox(False, description="drop_last", indent=False),
        mistake=ipywidgets.Dropdown(options=_MISTAKES),
    )


def holders() -> Live:
    """Ask each worker what its copy of the data set holds, epoch by epoch."""
    return explorer(
        _ask_workers,
        workers=ipywidgets.IntSlider(2, 0, 3, continuous_update=False),
        persistent=ipywidgets.Checkbox(True, indent=False),
        epoch_is=ipywidgets.Dropdown(options=["a number", "a shared tensor"]),
        generator_is=ipywidgets.Dropdown(options=["copied", "seeded in each worker"]),
    )


def _deal(size: int, replicas: int, seed: int, drop_last: bool, mistake: str) -> Picture:
    def share(epoch: int, rank: int, mistake: str) -> list[int]:
        sampler: DistributedSampler[int] = DistributedSampler(
            range(size),  # type: ignore[arg-type]
            replicas,
            rank=0 if mistake == "rank=0 for all" else rank,
            seed=seed + rank if mistake == "seed + rank" else seed,
            drop_last=drop_last,
        )
        if mistake != "no set_epoch" and not (mistake == "set_epoch on rank 0 only" and rank):
            sampler.set_epoch(epoch)
        return list(sampler)

    orders, right = (
        [[share(epoch, rank, made) for rank in range(replicas)] for epoch in range(4)]
        for made in (mistake, "none")
    )
    report = audit_orders(orders, size)
    if report.ok and orders != right:
        # So few items can look sound by chance. The widget knows more than an audit does.
        epoch = next(epoch for epoch in range(4) if orders[epoch] != right[epoch])
        said = f"the ranks should get {right[epoch]}. An audit of so few items cannot tell."
        fix = "Remove the mistake, or raise `size` to let the audit find it."
        report = replace(report, findings=[Finding("wrong_order", f"epoch {epoch}", said, fix)])
    elif report.ok and mistake != "none":
        note = "With these settings the mistake makes no difference to the orders."
        report = replace(report, notes=(*report.notes, note))
    return draw_report(report)


@functools.cache
def _ask_workers(workers: int, persistent: bool, epoch_is: str, generator_is: str) -> Picture:
    shared, copies = epoch_is == "a shared tensor", max(workers, 1)
    dataset, answers = Witness(shared), []
    with loading(
        dataset,
        workers,
        sampler=range(copies * _DRAWS),
        persistent_workers=persistent and workers > 0,
        worker_init_fn=None if generator_is == "copied" else reseed,
        generator=torch.Generator().manual_seed(0),
    ) as loader:
        for _ in range(_EPOCHS):
            items = list(loader)
            answers.append([items[worker::copies] for worker in range(copies)])
            dataset.epoch += 1

    names: dict[int, str] = {}  # of the copies, by process
    shapes, lines = [], []
    for epoch, by_worker in enumerate(answers):
        y, said = epoch * _ROW + 2, []
        shapes.append(svg.label(0, y + 32, f"epoch {epoch}", code=False))
        for column, items in enumerate(by_worker, start=min(workers, 1)):
            process, held, _ = items[0]
            name = names.setdefault(process, string.ascii_uppercase[len(names)])
            title = f"worker {column - 1}: copy {name}" if workers else "your data set"
            drew = "drew " + ", ".join(str(item[2]) for item in items)
            shapes += _holder(column, y, title, held, drew, shared and workers > 0)
            said.append(f"{title} has epoch {held} and {drew}")
        if workers:
            shapes += _holder(0, y, "your data set", epoch, "drew nothing", shared)
        lines.append(f"Epoch {epoch}: {'; '.join(said)}.")
    text = "\n".join(lines)
    drawing = svg.drawing(_LEFT + (workers + 1) * _COLUMN, _EPOCHS * _ROW - 10, shapes, text)
    return stack(Picture(drawing, text), paragraph(_moral(answers, shared and workers > 0)))


def _holder(column: int, y: int, title: str, epoch: int, drew: str, shared: bool) -> list[str]:
    x, width = _LEFT + column * _COLUMN, _COLUMN - 12
    shapes = [
        svg.box(x, y, width, _ROW - 16, GREEN if column else BLUE, fill=0.08),
        svg.label(x + 8, y + 13, title, bold=True, code=False),
        svg.box(x + 8, y + 26, width - 16, 22, AMBER if shared else GREY, fill=0.25),
        svg.label(x + 14, y + 37, f"epoch = {epoch} (shared)" if shared else f"epoch = {epoch}"),
        svg.label(x + 14, y + 62, drew),
    ]
    if shared and column > 0:  # a bridge to the box on the left
        shapes.append(svg.box(x - 20, y + 35, 28, 4, AMBER, fill=1, radius=0))
    return shapes


def _moral(answers: list[list[list[list[int]]]], shared: bool) -> str:
    stale = any(items[0][1] != epoch for epoch, row in enumerate(answers) for items in row)
    draws = [[tuple(item[2] for item in items) for items in row] for row in answers]
    faults = {
        "The workers' copies are stuck at epoch 0.": stale,
        "The workers draw the same numbers as each other.": len(set(draws[0])) < len(draws[0]),
        "Every epoch draws the same numbers.": draws[0] == draws[1],
    }
    found = [fault for fault, present in faults.items() if present]
    moral = " ".join(found) or "The epoch is right everywhere, and the draws differ."
    return f"{moral} Amber boxes in a row are one piece of memory." if shared else moral
