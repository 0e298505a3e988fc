"""What each part of the lifts and of the slip model's inputs is worth, zero-shot.

python benchmarks/slip_ablation.py LIFTS RECORDED...

LIFTS is from `poseit-sim generate lifts`. A kind of clip is left out of training, and the result is compared
with that of as many clips of every kind. Each figure is a mean over draws of four fifths of those clips.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from poseit_sim.harness.results import aligned
from poseit_sim.harness.runs import open_examples
from poseit_sim.harness.training import extract_features, targets_of
from poseit_sim.models.slip import SlipModel

DRAWS = 20
KINDS = {
    "grips under 5 N": lambda episode: episode.meta["grip_force"] < 5,
    "markers that give over twice as far": lambda episode: episode.truth["give"] > 2,
    **{
        name: lambda episode, name=name: episode.truth[name]
        for name in ("printed", "faint", "rocking", "compressed")
    },
}
INPUTS = {
    "proportions": range(13),
    "firmness": range(13, 19),
    "sliding": range(19, 27),
    "settling": range(27, 33),
}


def load(path):
    task, _, examples = open_examples("slip", path, None)
    return examples, extract_features(SlipModel(), task, examples), targets_of(examples)


def scores(features, targets, pool, size, tests, columns=slice(None)):
    """(tests, 2) balanced accuracy and AUC, in points."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(DRAWS):
        model, drawn = SlipModel(), rng.choice(pool, size * 4 // 5, replace=False)
        model.fit(features[drawn][:, columns], targets[drawn], rng)
        predicted = [(truth, model.predict(inputs[:, columns])) for inputs, truth in tests]
        rows.append([[balanced_accuracy_score(y, p >= 0.5), roc_auc_score(y, p)] for y, p in predicted])
    return 100 * np.mean(rows, axis=0)


def main(lifts, *recorded):
    examples, features, targets = load(lifts)
    objects = np.array([example.object for example in examples])
    held_out = np.isin(objects, np.unique(objects)[::4])
    tests = [(features[held_out], targets[held_out]), *(load(path)[1:] for path in recorded)]
    everything = np.flatnonzero(~held_out)
    full = scores(features, targets, everything, len(everything), tests)
    table = [["balanced accuracy / AUC", "held-out lifts", *(Path(path).name for path in recorded)]]
    table.append(["everything", *(f"{accuracy:.1f} / {auc:.1f}" for accuracy, auc in full)])
    changes = {}
    for name, has in KINDS.items():
        pool = np.array([at for at in everything if not has(examples[at].episode)])
        without, control = (scores(features, targets, each, len(pool), tests) for each in (pool, everything))
        changes[f"{name} ({len(pool)} clips left)"] = without - control
    for name, columns in INPUTS.items():
        kept = np.delete(np.arange(features.shape[1]), columns)
        changes[name] = scores(features, targets, everything, len(everything), tests, kept) - full
    for name, change in changes.items():
        table.append([f"without {name}", *(f"{accuracy:+.1f} / {auc:+.1f}" for accuracy, auc in change)])
    print("\n".join(aligned(table)))


if __name__ == "__main__":
    main(*sys.argv[1:])
