"""How often the hand keeps hold of each object, and how far it turns it.

python benchmarks/in_hand.py [--episodes 70] [--seed 0] [--config FILE.toml] [--workers W]

Every episode is the first attempt at its index. One that fails counts as a drop with no turn.
"""

from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.stats import binomtest

from poseit_sim import InputError, PoseItError
from poseit_sim.corpus.workers import map_in_order, worker_count
from poseit_sim.frames import angle_between
from poseit_sim.generation import InHandEpisodes, InHandSettings
from poseit_sim.rigs.hand.handling import turns
from poseit_sim.validation import settings_from_file


def measure(source, index):
    name, scenario = source.turn_of(index)
    row = {"object": name, "scenario": scenario, "kept": False, "furthest": 0.0, "last": 0.0, "late": 0.0}
    try:
        start, states = source.attempt(index)
    except InputError:
        raise
    except PoseItError:
        return row
    row["object"] = start.object.name
    if len(states) < source.frames:
        return row
    degrees = np.degrees(turns(states))
    row["late"] = np.degrees(turns(states[len(states) // 2 :]).max())
    touching = np.array([state.pressing.any(axis=1).sum() for state in states])
    changes = np.count_nonzero(np.diff(touching))
    return (
        row
        | {"kept": True, "furthest": degrees.max(), "last": degrees[-1], "changes": changes}
        | {
            "touching": np.bincount(touching, minlength=6),
            "first": states[0].palm_T_object,
        }
    )


def summarise(rows):
    kept = rows[rows["kept"]]
    interval = binomtest(len(kept), len(rows)).proportion_ci(method="wilson")
    firsts = np.reshape(kept["first"].tolist(), (-1, 4, 4))
    apart = angle_between(firsts[:, None], firsts)[np.triu_indices(len(firsts), 1)]
    return pd.Series(
        {
            "kept hold": f"{len(kept)}/{len(rows)} [{interval.low:.0%}, {interval.high:.0%}]",
            "furthest turn": rows["furthest"].median().round(),
            "turn at the end": rows["last"].median().round(),
            "in the second half": rows["late"].median().round(),
            "changes of touch": kept["changes"].median(),
            "starts apart": round(pd.Series(np.degrees(apart)).median(), 0),
        }
    )


@click.command()
@click.option("--episodes", default=70, help="For each object.")
@click.option("--seed", default=0)
@click.option("--config", type=click.Path(path_type=Path))
@click.option("--workers", type=int)
def main(episodes, seed, config, workers):
    source = InHandEpisodes(settings_from_file(InHandSettings, config) if config else InHandSettings(), seed)
    indices = range(episodes * len(source.identity["objects"]))
    table = pd.DataFrame(map_in_order(partial(measure, source), indices, worker_count(workers), None))
    print("Medians in degrees, with 95% intervals on the share kept")
    print(table.groupby("object").apply(summarise, include_groups=False).to_string())
    print("Share kept:", table.groupby("scenario")["kept"].mean().round(2).to_dict())
    frames = table["touching"].dropna().sum()
    print("Share of frames with 0 to 5 BioTacs touching:", (frames / frames.sum()).round(3))


if __name__ == "__main__":
    main()
