"""The picture of what libtorch's own sampler gave."""

import torch

from torchbook.lab.kit import BLUE, Picture, figure, picture


def epochs(seen: torch.Tensor) -> Picture:
    """Draw `seen[epoch][step]`. The text names no item, as they vary with the C++ library."""
    orders = seen.tolist()
    count, steps = seen.shape
    with figure(width=1 + 0.55 * steps, height=0.8 + 0.4 * count) as (fig, axes):
        for epoch, order in enumerate(orders):
            for step, item in enumerate(order):
                shade = (BLUE, 0.08 + 0.55 * item / max(int(seen.max()), 1))
                box = {"boxstyle": "round,pad=0.45", "facecolor": shade, "edgecolor": "none"}
                axes.text(step, epoch, item, ha="center", va="center", size=11, bbox=box)
        axes.set(xlim=(-0.5, steps - 0.5), xticks=range(steps), xlabel="place in the epoch")
        axes.set(ylim=(count - 0.5, -0.5), yticks=range(count), ylabel="epoch", title="items seen")
        axes.grid(False)
        firsts = [orders.index(order) for order in orders]
        return picture(
            fig,
            " ".join(
                f"Epoch {epoch} has a new order."
                if first == epoch
                else f"Epoch {epoch} repeats epoch {first}."
                for epoch, first in enumerate(firsts)
            ),
        )
