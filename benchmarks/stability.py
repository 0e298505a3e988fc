"""Every stability model under strict-objects, and our model's errors paired with those of LSTM+DRS.

    python benchmarks/stability.py CORPUS OUT [RUN ...]

Runs that OUT already has are skipped. Name runs to share them out between processes.
"""

import json
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from scipy.stats import ttest_rel

from poseit_sim.harness import bench, paper
from poseit_sim.models import hardware
from poseit_sim.models.lstm import Lstm

recipe_for, best_hardware = paper.recipe_for, hardware.best_hardware


def longer(*arguments):
    recipe = recipe_for(*arguments)
    return replace(recipe, iterations=4 * recipe.iterations, anneal_at=4 * recipe.anneal_at)


RUNS = {"features": {"model": "features"}} | {
    f"{model}-{inputs}": {"model": model, "inputs": inputs}
    for model in ("lstm-drs", "lstm", "lstm-p", "lstm-wc", "linear")
    for inputs in ("vision", "tactile", "both")
}
# LSTM+DRS again: whether it had converged, and whether its faster arithmetic costs accuracy.
CHECKS = {
    "checks/longer": patch.object(paper, "recipe_for", longer),
    "checks/float32": patch.object(
        hardware, "best_hardware", lambda: replace(best_hardware(), dtype=torch.float32)
    ),
    "checks/stepwise": patch.object(Lstm, "forward", Lstm._stepwise),
}


def errors_by_fold(folder):
    folds = json.loads((folder / "result.json").read_text())["breakdowns"]["fold"].values()
    return np.array([(1 - fold["mean"]) * fold["examples"] for fold in folds]).round()


def main(corpus, out, *chosen):
    for name in chosen or [*RUNS, *CHECKS]:
        if not Path(out, name, "result.json").exists():
            with CHECKS.get(name, nullcontext()):
                bench("stability", corpus, **RUNS.get(name, RUNS["lstm-drs-both"]), out=Path(out, name))
    if chosen:
        return
    ours = errors_by_fold(Path(out, "features"))
    print(f"{'features':18}{ours.sum():5.0f} errors {ours}")
    for name in [*list(RUNS)[1:], *CHECKS]:
        theirs = errors_by_fold(Path(out, name))
        low, high = np.array(ttest_rel(theirs, ours).confidence_interval()) / theirs.mean()
        fewer = f"{1 - ours.sum() / theirs.sum():.0%} [{low:.0%}, {high:.0%}]"
        print(f"{name:18}{theirs.sum():5.0f} errors {theirs}; features makes {fewer} fewer")


if __name__ == "__main__":
    main(*sys.argv[1:])
