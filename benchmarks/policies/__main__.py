"""What touch is worth in PoseIt-Hold-v0: five policies on the same episodes of unseen objects.

python -m benchmarks.policies [--walks 8000] [--episodes 1000]
"""

from functools import partial

import click
import numpy as np
import pandas as pd
from loky import cpu_count
from scipy.stats import bootstrap
from tqdm import tqdm

from benchmarks.policies.episodes import returns, walk
from benchmarks.policies.outcomes import stacked, train
from poseit_sim.corpus.workers import map_in_order

TRAINING_OBJECTS, TEST_OBJECTS = "procedural,ycb", "poseit"
INPUTS = {"blind": ("blind",), "wrench": ("blind", "wrench"), "touch": ("blind", "wrench", "gel")}
FIRST_TEST_SEED = 10**6


def in_parallel(job, seeds):
    return list(tqdm(map_in_order(job, seeds, cpu_count(), None), total=len(seeds)))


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
@click.option("--walks", default=8000, help="Training grasps.")
@click.option("--episodes", default=1000, help="Test episodes.")
def main(walks, episodes):
    gathered = in_parallel(partial(walk, TRAINING_OBJECTS), range(walks))
    examples = stacked([example for each in gathered for example in each])
    models = {name: train(inputs, examples) for name, inputs in INPUTS.items()}
    seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + episodes)
    report(pd.DataFrame(in_parallel(partial(returns, TEST_OBJECTS, models), seeds)))


if __name__ == "__main__":
    main()
