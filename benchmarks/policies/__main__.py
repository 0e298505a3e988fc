"""What touch is worth in PoseIt-Hold-v0: five policies on the same episodes of unseen objects.

python -m benchmarks.policies
"""

from functools import partial

import click
import numpy as np
import pandas as pd
import torch
from loky import cpu_count
from scipy.stats import bootstrap
from tqdm import tqdm

from benchmarks.policies.episodes import press, returns, walk
from benchmarks.policies.feeler import Feeler
from benchmarks.policies.outcomes import OutcomeModel
from benchmarks.policies.training import stacked, trained
from poseit_sim.corpus.workers import map_in_order

TRAINING_OBJECTS, TEST_OBJECTS = "procedural,ycb", "poseit"
INPUTS = {"blind": ("blind",), "wrench": ("blind", "wrench"), "touch": ("blind", "wrench", "gel")}
FIRST_TEST_SEED, FIRST_PRESS_SEED = 10**6, 2 * 10**6


def in_parallel(job, first_seed, count):
    seeds = range(first_seed, first_seed + count)
    return list(tqdm(map_in_order(job, seeds, cpu_count(), None), total=count))


def report(table):
    """Means with 95% intervals from resampling objects. Differences are paired by episode."""
    table = table.assign(
        **{"touch - wrench": table.touch - table.wrench, "oracle - blind": table.oracle - table.blind},
        count=1,
    )
    sums = table.groupby("object").sum()
    ratios = {name: (sums[name], sums["count"]) for name in sums.columns.drop("count")}
    for name in ("wrench", "touch"):
        ratios[f"gap closed by {name}"] = sums[name] - sums["blind"], sums["oracle - blind"]
    print(f"Simulated: {len(table)} episodes of {len(sums)} unseen objects")
    for name, pair in ratios.items():
        low, high = bootstrap(pair, lambda a, b: a.sum() / b.sum(), paired=True, rng=0).confidence_interval
        print(f"{name:<22}{np.sum(pair[0]) / np.sum(pair[1]):6.3f} [{low:.3f}, {high:.3f}]")


@click.command()
@click.option("--presses", default=10_000, help="Images from which to learn friction and the patch.")
@click.option("--walks", default=4000, help="Grasps from which to learn the outcomes.")
@click.option("--episodes", default=1000, help="Test episodes.")
def main(presses, walks, episodes):
    torch.manual_seed(0)
    pressed = stacked(in_parallel(partial(press, TRAINING_OBJECTS), FIRST_PRESS_SEED, presses))
    feeler = trained(Feeler(pressed), pressed, epochs=20)
    walked = stacked(
        [state for each in in_parallel(partial(walk, TRAINING_OBJECTS, feeler), 0, walks) for state in each]
    )
    torch.manual_seed(0)
    models = {
        name: trained(OutcomeModel(inputs, walked), walked, epochs=14) for name, inputs in INPUTS.items()
    }
    report(
        pd.DataFrame(in_parallel(partial(returns, TEST_OBJECTS, feeler, models), FIRST_TEST_SEED, episodes))
    )


if __name__ == "__main__":
    main()
