"""The epoch-by-rank picture of an audit of orders."""

import numpy as np

from ...diagnostics.orders.report import OrdersReport
from ...diagnostics.orders.splitting import first_missing, tally
from ...support.wording import and_more, first_lines, listed
from .picture import AMBER, BLUE, GREEN, MONO, RED, Picture, card, paragraph, stack, table

_CELL = "text-align:left;vertical-align:middle;padding:3px 10px"
_EPOCHS, _RANKS, _ITEMS = 12, 8, 24  # the most that are drawn
_FINDINGS_SHOWN = 4  # for each code


def draw(report: OrdersReport) -> Picture:
    """A row for each epoch and a column for each rank, with the verdict below."""
    epochs, ranks, size = len(report.epochs), len(report.epochs[0]), report.size
    header = ["epoch", *(f"rank {rank}" for rank in range(min(ranks, _RANKS)))]
    rows, gaps, repeats = [], [], []
    for number, epoch in enumerate(report.epochs[:_EPOCHS]):
        seen, repeated = tally(np.concatenate(epoch))
        rows.append([_words(str(number)), *(_share(s, repeated, size) for s in epoch[:_RANKS])])
        gaps.append(listed(first_missing(seen, size)[:5].tolist(), total=size - len(seen)))
        repeats.append(f"epoch {report.same_as[number]}" if number in report.same_as else "")
    for title, remarks in [("not seen", gaps), ("repeats", repeats)]:
        if any(remarks):
            header.append(title)
            for cells, remark in zip(rows, remarks, strict=True):
                cells.append(_words(remark))

    key = ["Each box is an item, in the order seen, and shaded by its index."]
    if any("*" in cell.text for row in rows for cell in row):
        key.append("A star marks an item seen more than once in its epoch.")
    if epochs > _EPOCHS or ranks > _RANKS:
        drawn = f"{len(rows)} of {epochs:,} epochs, {min(ranks, _RANKS)} of {ranks:,} ranks"
        key.append(f"Drawn: {drawn}.")
    return stack(_grid(header, rows), paragraph(" ".join(key)), _verdict(report))


def _words(text: str) -> Picture:
    return Picture(text, text)  # only ever numbers and fixed words


def _share(share: np.ndarray, repeats: np.ndarray, size: int) -> Picture:
    start = share[:_ITEMS]
    boxes, words = [], []
    for item, repeated in zip(start.tolist(), np.isin(start, repeats), strict=True):
        words.append(f"{item}*" if repeated else str(item))
        shade = f"{BLUE}{16 + 150 * item // size:02x}"
        look = f"{AMBER}55;outline:1px solid {AMBER}" if repeated else shade
        boxes.append(
            f'<span style="min-width:{len(str(size - 1)) + 1}ch;padding:1px 3px;'
            f'border-radius:3px;background:{look}">{words[-1]}</span>'
        )
    if hidden := len(share) - len(start):
        words.append(and_more(hidden))
        boxes.append(f"<span>{words[-1]}</span>")
    style = f"display:flex;flex-wrap:wrap;gap:3px;text-align:center;font-family:{MONO}"
    return Picture(f'<div style="{style}">{" ".join(boxes)}</div>', " ".join(words))


def _grid(header: list[str], rows: list[list[Picture]]) -> Picture:
    head = "".join(f'<th style="{_CELL}">{title}</th>' for title in header)
    body = "".join(
        '<tr style="background:none">'
        + "".join(f'<td style="{_CELL}">{cell.html}</td>' for cell in row)
        + "</tr>"
        for row in rows
    )
    html = (
        '<div style="overflow-x:auto"><table style="margin:4px 0;font-size:13px;table-layout:auto">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
    return Picture(html, table(header, [[cell.text for cell in row] for row in rows]).text)


def _verdict(report: OrdersReport) -> Picture:
    lines = []
    for code, found in report.by_code().items():
        said = [f"`{code}` {one.subject}: {one.message}" for one in found]
        said = first_lines(said, _FINDINGS_SHOWN, ", in `.findings`")
        lines.append("\n".join([*said, f"Fix: {found[0].fix}"]))
    lines += [f"Note: {note}" for note in report.notes]
    heading = repr(report).partition("\n")[0]
    return card(GREEN if report.ok else RED, heading, *map(paragraph, lines))
