"""A resumed run's losses, over those of a run that never stopped."""

from torch import Tensor

from torchbook.lab.kit import BLUE, GREY, RED, Picture, figure, paragraph, picture, stack


def resumed(losses: Tensor, reference: Tensor) -> Picture:
    """`losses` stands for the last steps of `reference`."""
    stop = len(reference) - len(losses)
    said = "The resumed run equals the reference at every step."
    if apart := (losses != reference[stop:]).nonzero().tolist():
        said = f"The resumed run leaves the reference at step {stop + apart[0][0]}."
        if (losses > 2 * reference[stop:]).any():
            said += " Its loss jumps to more than twice the reference's."
    with figure() as (fig, axes):
        axes.plot(reference, color=GREY, linewidth=3, alpha=0.7, label="never stopped")
        axes.plot(range(stop, len(reference)), losses, color=BLUE, linewidth=1.2, label="resumed")
        axes.axvline(stop, color=RED, linewidth=1, linestyle="--", label="the checkpoint")
        axes.set(yscale="log", xlabel="step", ylabel="loss on all the data")
        axes.set_yticks([0.01, 0.1, 1], ["0.01", "0.1", "1"])
        axes.minorticks_off()
        axes.legend(loc="upper right")
        return stack(picture(fig, "The loss at each step, of both runs."), paragraph(said))
