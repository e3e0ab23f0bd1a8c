"""The plot of error by layer, with the verdict of `compare_activations`."""

from ...diagnostics.activations import ActivationsReport
from .picture import BLUE, GREEN, GREY, RED, Picture, card, paragraph, stack

_MOST_LABELS, _LONGEST_LABEL = 30, 40
_HIGHEST = 2.0  # no finite error is larger


def draw(report: ActivationsReport) -> Picture:
    notes = [paragraph(f"Note: {note}") for note in report.notes]
    if report.ok:
        return stack(_plot(report), card(GREEN, f"ok: {report.healthy}", *notes))
    found = report.findings[0]
    body = [paragraph(f"`{found.subject}`: {found.message}"), paragraph(f"Fix: {found.fix}")]
    return stack(_plot(report), card(RED, f"The two part at `{found.subject}`", *body, *notes))


def _plot(report: ActivationsReport) -> Picture:
    from .plots import figure, picture  # matplotlib is slow to import

    points = report.points
    calls = {call: place for place, call in enumerate(dict.fromkeys(p.call for p in points))}
    places = [calls[p.call] + {"input": -0.2, "output": 0.2, "": 0}[p.where] for p in points]
    lowest = min((point.limit for point in points if point.limit), default=1e-6) / 1000
    errors = [min(max(point.error, lowest), _HIGHEST) for point in points]
    fault = len(points) if report.origin is None else report.origin
    below = 0.3 + 0.05 * min(max(map(len, calls), default=0), _LONGEST_LABEL)  # inches for labels
    with figure(width=9, height=2.8 + below) as (fig, axes):
        fig.subplots_adjust(bottom=below / (2.8 + below), left=0.11)
        limits = [max(point.limit, lowest) for point in points[: fault + 1]]
        band = {"color": GREY, "alpha": 0.2, "lw": 0, "label": "rounding"}
        axes.fill_between(places[: fault + 1], lowest / 2, limits, **band)
        axes.plot(places, errors, color=BLUE, marker="o", markersize=3, label="input, then output")
        if fault < len(points):
            axes.plot(places[fault], errors[fault], "o", color=RED, label="lasting difference")
        axes.set(yscale="log", ylim=(lowest / 2, _HIGHEST * 2), ylabel="relative error")
        powers = [10.0**n for n in range(0, -18, -2) if 10.0**n >= lowest]
        axes.set_yticks(powers, [f"{power:g}" for power in powers])
        axes.minorticks_off()
        labelled = list(calls)[:: -(-len(calls) // _MOST_LABELS)]
        style = {"rotation": 45, "ha": "right", "fontsize": 9, "parse_math": False}
        labels = [call[-_LONGEST_LABEL:] for call in labelled]
        axes.set_xticks([calls[call] for call in labelled], labels, **style)
        axes.set_title("Error by layer; 0 is drawn at the bottom", loc="left")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3)
        return picture(fig, "The relative error at the input and the output of each layer.")
