"""The plots of lesson 2's DQN runs."""

from collections.abc import Mapping, Sequence

import numpy as np

from torchbook.lab.kit import Picture, figure, picture


def trails(values: Mapping[str, Sequence[tuple[float, float]]]) -> Picture:
    """For each run, what the online and the target network made of one state, step by step."""
    with figure(columns=len(values), width=9, squeeze=False) as (fig, panels):
        for axes, (name, pairs) in zip(panels[0], values.items(), strict=True):
            online, target = np.array(pairs).T
            steps = np.arange(len(pairs))
            axes.plot(steps[::10], online[::10], label="online")
            axes.plot(steps[::10], target[::10], label="target", linewidth=1.2, linestyle="--")
            axes.set(title=name, xlabel="step")
        panels[0][0].set(ylabel="value of the upright state")
        panels[0][-1].legend(loc="upper left")
        runs = ", ".join(values)
        return picture(fig, f"The online and the target value of one state, by step, for: {runs}.")
