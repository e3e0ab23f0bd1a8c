"""The epoch-by-rank picture of an audit of orders, and a report that shows it in a notebook."""

import functools
from typing import Any

from ...diagnostics import orders as diagnosis
from ...diagnostics.orders.report import OrdersReport, Row, Share
from ...support.wording import and_more, first_lines
from .picture import AMBER, BLUE, GREEN, MONO, RED, Picture, card, paragraph, stack, table

_CELL = "text-align:left;vertical-align:middle;padding:3px 10px"
_FINDINGS_SHOWN = 4  # for each code


class DrawnReport(OrdersReport):
    def _repr_html_(self) -> str:
        return draw(self)._repr_html_()


@functools.wraps(diagnosis.audit_orders, assigned=["__doc__"])
def audit_orders(orders: Any, size: int) -> DrawnReport:
    return DrawnReport(**vars(diagnosis.audit_orders(orders, size)))


def draw(report: OrdersReport) -> Picture:
    """A row for each epoch and a column for each rank, with the verdict below."""
    epochs, ranks, size = report.shape
    drawn_ranks = len(report.rows[0].shares)
    header = ["epoch", *(f"rank {rank}" for rank in range(drawn_ranks))]
    rows = [
        [_words(str(number)), *(_share(share, size) for share in row.shares)]
        for number, row in enumerate(report.rows)
    ]
    for title, remark in [("not seen", lambda row: row.missing), ("repeats", _earlier_epoch)]:
        if any(map(remark, report.rows)):
            header.append(title)
            for cells, row in zip(rows, report.rows, strict=True):
                cells.append(_words(remark(row)))

    key = ["Each box is an item, in the order seen, and shaded by its index."]
    if any(any(share.repeated) for row in report.rows for share in row.shares):
        key.append("A star marks an item seen more than once in its epoch.")
    if (len(rows), drawn_ranks) != (epochs, ranks):
        key.append(f"Drawn: {len(rows)} of {epochs:,} epochs, {drawn_ranks} of {ranks:,} ranks.")
    return stack(_grid(header, rows), paragraph(" ".join(key)), _verdict(report))


def _earlier_epoch(row: Row) -> str:
    return "" if row.same_as is None else f"epoch {row.same_as}"


def _words(text: str) -> Picture:
    return Picture(text, text)  # only ever numbers and fixed words


def _share(share: Share, size: int) -> Picture:
    boxes, words = [], []
    for item, repeated in zip(share.items, share.repeated, strict=True):
        words.append(f"{item}*" if repeated else str(item))
        shade = f"{BLUE}{16 + 150 * item // size:02x}"
        look = f"{AMBER}55;outline:1px solid {AMBER}" if repeated else shade
        boxes.append(
            f'<span style="min-width:{len(str(size - 1)) + 1}ch;padding:1px 3px;'
            f'border-radius:3px;background:{look}">{words[-1]}</span>'
        )
    if hidden := share.length - len(share.items):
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
