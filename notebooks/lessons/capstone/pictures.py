"""A job's two loss curves over the reference's, and where they part."""

from torch import Tensor

from torchbook.lab.kit import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    Picture,
    card,
    figure,
    paragraph,
    picture,
    stack,
)

TOLERANCE = 1e-8  # far above the rounding of float64, and far below any fault
_CURVES = ("training loss", "held-out loss")


def departure(losses: Tensor, reference: Tensor) -> tuple[int, int] | None:
    """The epoch and step at which one curve first leaves another. A NaN counts as leaving."""
    apart = (~((losses - reference).abs() <= TOLERANCE)).nonzero().tolist()
    return (apart[0][0], apart[0][1]) if apart else None


def curves(reference: Tensor) -> Picture:
    """`reference[epoch, step]` holds the training loss and the held-out loss."""
    first, last = reference[0, 0, 1], reference[-1, -1, 1]
    return _plot(reference, f"The held-out loss goes from {first:.1f} to {last:.1f}.")


def against(losses: Tensor, reference: Tensor, in_cpp: range) -> Picture:
    """Draw `losses` over `reference`, and say where each curve leaves it."""
    if losses.shape != reference.shape:
        raise ValueError(
            f"losses: expected the reference's shape, {list(reference.shape)}, found "
            f"{list(losses.shape)}. Both jobs need the same epochs and the same batch size."
        )
    places = [departure(losses[..., i], reference[..., i]) for i in range(len(_CURVES))]
    lines = []
    for name, place in zip(_CURVES, places, strict=True):
        if place is None:
            lines.append(f"The {name} is within {TOLERANCE:g} of the reference at every step.")
        else:
            language = "C++" if place[0] in in_cpp else "Python"
            lines.append(
                f"The {name} leaves the reference at epoch {place[0]}, step {place[1]}, "
                f"in {language}."
            )
    looks = (RED, "The jobs differ") if any(places) else (GREEN, "The jobs agree")
    plot = _plot(reference, "The job's two losses, over the reference's.", losses, in_cpp)
    return stack(plot, card(*looks, *map(paragraph, lines)))


def _plot(
    reference: Tensor, text: str, losses: Tensor | None = None, in_cpp: range = range(0)
) -> Picture:
    epochs, steps, _ = reference.shape
    time = [step / steps for step in range(epochs * steps)]
    titles = ("the model, on each batch", "the average, on the held-out rows")
    with figure(2, width=9, height=3) as (fig, panels):
        for i, axes in enumerate(panels):
            axes.set(xlabel="epoch", ylabel=_CURVES[i], title=titles[i], xlim=(0, epochs))
            wanted = reference[..., i]
            axes.plot(time, wanted.flatten(), color=GREY, linewidth=3, alpha=0.7, label="reference")
            if losses is None:
                continue
            axes.plot(time, losses[..., i].flatten(), color=BLUE, linewidth=1.2, label="the port")
            axes.axvspan(in_cpp.start, in_cpp.stop, color=AMBER, alpha=0.12, lw=0, label="in C++")
            if place := departure(losses[..., i], wanted):
                at = place[0] + place[1] / steps
                axes.axvline(at, color=RED, linewidth=1, linestyle="--", label="first difference")
        panels[1].legend(loc="lower left")
        return picture(fig, text)
