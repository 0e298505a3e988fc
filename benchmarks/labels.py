"""The simulator's labels against the PoseIt release's, and against finer stepping.

python benchmarks/labels.py [--episodes 1888] [--compared 250] [--seed 0] [--config FILE.toml]
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from poseit_sim.corpus import LABELS
from poseit_sim.generation import PoseItSettings, Recording, generate_poseit, read_settings
from poseit_sim.rigs.cycle import PHASES
from real2sim.importers.poseit.release import LABEL_COUNTS

# Counts over the release's 1,888 episodes (Kanitkar, Jiang and Yuan 2022).
RELEASE = pd.DataFrame.from_dict(LABEL_COUNTS, orient="index", columns=LABELS)
RELEASE_POSE_AFTER_GRASP = pd.DataFrame([[991, 70, 25], [335, 276, 166]], LABELS[:2], LABELS[:3])


def simulate(settings, episodes, seed):
    """A row for each episode that did not diverge: its labels and when the shake starts."""
    blind = replace(settings, recording=Recording(tactile=False, cameras=()))
    with tempfile.TemporaryDirectory() as folder:
        corpus = generate_poseit(folder, episodes, blind, seed)
        rows = {
            each.name: each.labels
            | {"grasp and pose": each.phases["shake"], "whole": each["wrench"].times[-1]}
            for each in corpus
        }
    print(f"{episodes - len(rows)} of {episodes} episodes diverged")
    return pd.DataFrame.from_dict(rows, orient="index")


def print_shares(title, counts, release):
    ours, real = (
        100 * table.div(table.sum(axis=1), axis=0)
        for table in (counts.reindex_like(release).fillna(0), release)
    )
    print(f"\n{title}, in %: simulated (release). Largest gap {(ours - real).abs().max(axis=None):.1f}")
    print(ours.round(1).astype(str) + " (" + real.round(1).astype(str) + ")")


@click.command()
@click.option("--episodes", default=1888)
@click.option("--compared", default=250, help="Episodes to run again with other stepping.")
@click.option("--seed", default=0)
@click.option("--config", type=click.Path(path_type=Path))
def main(episodes, compared, seed, config):
    settings = read_settings(config) if config else PoseItSettings()
    table = simulate(settings, episodes, seed)
    labels = table[list(PHASES)]
    print_shares("Labels", labels.apply(pd.Series.value_counts).T, RELEASE)
    print_shares("Pose after grasp", pd.crosstab(labels["grasp"], labels["pose"]), RELEASE_POSE_AFTER_GRASP)
    for span in ("grasp and pose", "whole"):
        print(f"Seconds of {span}: least, median, most", np.percentile(table[span], [0, 50, 100]).round(1))
    stepping = settings.cycle.stepping
    others = {
        "half the step": replace(stepping, rate=2 * stepping.rate),
        "no skipping": replace(stepping, skip_rigid=False),
    }
    for name, other in others.items() if compared else ():
        again = simulate(replace(settings, cycle=replace(settings.cycle, stepping=other)), compared, seed)
        shared = again.index.intersection(labels.index)
        changed = again.loc[shared, list(PHASES)] != labels.loc[shared]
        print(
            f"With {name}, {changed.mean(axis=None):.2%} of {changed.size} labels change",
            changed.sum().to_dict(),
        )


if __name__ == "__main__":
    main()
