"""Errors that the reader has measured by hand, layer by layer."""

from collections.abc import Mapping

from torchbook.lab.kit import Picture, figure, picture


def errors(runs: Mapping[str, Mapping[str, float]]) -> Picture:
    """`runs[label][layer]` is a relative error."""
    with figure(width=9, height=3.6) as (fig, axes):
        fig.subplots_adjust(bottom=0.3, left=0.1)
        for (label, by_layer), marker in zip(runs.items(), "os^vD", strict=False):
            axes.plot(list(by_layer.values()), marker=marker, markersize=4, label=label)
        layers = [name.removeprefix("transformer.") for name in by_layer]
        axes.set_xticks(range(len(layers)), layers, rotation=45, ha="right", fontsize=9)
        axes.set(yscale="log", ylabel="relative error of the output")
        axes.yaxis.set_major_formatter("{x:g}")  # a raised exponent is too small on a slide
        axes.minorticks_off()
        axes.legend()
        return picture(fig, f"The relative error at each layer, for: {', '.join(runs)}.")
