"""Plot a simulated cycle's wrench over a real one.

    python benchmarks/wrench_cycle.py TRACED.csv OUT.png

The CSV holds Fx Fy Fz Tx Ty Tz of one whole cycle. It has no times, so it is stretched to the simulated one.
"""

import click
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from poseit_sim.generation import PoseItEpisodes, PoseItSettings, Recording

AXES = ["Fx", "Fy", "Fz", "Tx", "Ty", "Tz"]


@click.command()
@click.argument("traced", type=click.File())
@click.argument("out", type=click.File("xb"))
@click.option("--pose", default=9, help="The paper's trace has the tilt and the roll of pose 9.")
@click.option("--seed", default=0)
def main(traced, out, pose, seed):
    blind = Recording(tactile=False, cameras=())
    settings = PoseItSettings("flashlight", grip_forces=(80,), poses=(pose,), recording=blind)
    wrench = PoseItEpisodes(settings, seed)(0)["wrench"]
    real = pd.read_csv(traced)[AXES]
    real -= real[: len(real) // 20].mean()
    figure = Figure(figsize=(11, 5), layout="constrained")
    for name, axes, ours in zip(AXES, figure.subplots(2, 3, sharex=True).flat, wrench[:].T, strict=True):
        axes.plot(wrench.times, ours, linewidth=0.7, label=f"simulated, pose {pose}")
        axes.plot(
            np.linspace(0, wrench.times[-1], len(real)), real[name], "k", label="real, traced from a figure"
        )
        axes.set_title(f"{name} ({'N' if name[0] == 'F' else 'N m'})")
    figure.supxlabel("seconds of the simulated cycle")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(out, format="png")


if __name__ == "__main__":
    main()
