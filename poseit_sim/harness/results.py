"""A result: scores beside their baselines, with what is needed to repeat them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus
from poseit_sim.corpus.files import FORMAT_VERSION, installed_versions
from poseit_sim.harness.metrics import with_interval
from poseit_sim.harness.splits import Fold, split
from poseit_sim.harness.tasks import Example, Task
from poseit_sim.harness.training import extract_features, predict_folds, targets_of
from poseit_sim.models.baselines import FirstFrame, GripForce


def provenance(task: Task, corpus: Corpus, examples: Sequence[Example]) -> dict[str, Any]:
    """What checkpoints and results both record."""
    return {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "origin": corpus.origin,
        "corpus": {"name": corpus.path.name, "digest": corpus.digest, "episodes": len(corpus)},
        "examples": len(examples),
        "objects": len({example.object for example in examples}),
        "stable_share": float(targets_of(examples).mean()),
        "window": round(examples[0].stop - examples[0].start, 4) if task.name == "slip" else None,
        "versions": installed_versions(),
    }


def evaluate(
    task: Task, examples: Sequence[Example], protocol: str, folds: Sequence[Fold], predictions: np.ndarray
) -> dict[str, Any]:
    sides = [[sorted(examples[at].id for at in side) for side in (fold.train, fold.test)] for fold in folds]
    return {
        "protocol": protocol,
        "split": {
            "digest": hashlib.sha256(json.dumps(sides).encode()).hexdigest(),
            "folds": [{"train": len(fold.train), "test": len(fold.test)} for fold in folds],
        },
        "metrics": _metrics(task, examples, predictions),
        "baselines": {
            name: {"about": about, "metrics": _metrics(task, examples, predicted)}
            for name, (about, predicted) in _baselines(task, examples, protocol, folds).items()
        },
    }


def best_constant(targets: np.ndarray) -> np.ndarray:
    """Taken from the scored labels. Learned fold by fold from a few objects, it falls below chance."""
    return np.broadcast_to(targets.mean(axis=0), targets.shape)


def describe(result: Mapping[str, Any]) -> str:
    """A result of ``bench`` or ``score`` as a table."""
    lines = [
        f"{result['origin'].upper()} data: {result['task']}, {result['protocol']}",
        describe_examples(result),
    ]
    if pretrained := result.get("pretrained"):
        lines.append(
            f"Pretrained on {pretrained['examples']} {pretrained['origin']} episodes, which had "
            f"{pretrained['shared_objects']} of these objects"
        )
    if result.get("train_episodes"):
        lines.append(f"Trained on {result['train_episodes']} episodes in each fold")
    rows = [["", *(f"{name.replace('_', ' ')} [95%]" for name in result["metrics"]), ""]]
    for name, entry in [(result["model"], result), *result["baselines"].items()]:
        scores = (
            "{:.1%} [{:.1%}, {:.1%}]".format(each["mean"], *each["ci95"])
            for each in entry["metrics"].values()
        )
        rows.append([name, *scores, entry.get("about", "")])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([*lines, "", *("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)])


def describe_examples(record: Mapping[str, Any]) -> str:
    window = f", a window of {record['window']:.2f} s" if record["window"] else ""
    return (
        f"{record['examples']} of {record['corpus']['episodes']} {record['origin']} episodes, "
        f"{record['objects']} objects, {record['stable_share']:.0%} stable{window}"
    )


def _metrics(task: Task, examples: Sequence[Example], predictions: np.ndarray) -> dict[str, Any]:
    objects = [example.object for example in examples]
    measured = task.measure(targets_of(examples), predictions)
    return {name: with_interval(terms, objects) for name, terms in measured.items()}


def _baselines(
    task: Task, examples: Sequence[Example], protocol: str, folds: Sequence[Fold]
) -> dict[str, tuple[str, np.ndarray]]:
    targets = targets_of(examples)
    if task.name == "pose-selection":
        best = targets.mean(axis=0).argmax() + 1
        return {
            "best-fixed-pose": (f"always pose {best}, which held most often", best_constant(targets)),
            "random": ("any pose", np.ones_like(targets)),
            "oracle": ("a pose that holds, if one does", targets),
        }
    baselines = {"majority": ("always the commonest label", best_constant(targets))}
    name, shortcut = ("first-frame", FirstFrame) if task.name == "slip" else ("grip-force", GripForce)
    about = "sees only that; trained on the same folds"
    if protocol == "zero-shot":
        if len({example.object for example in examples}) < 2:
            return baselines
        about, folds = (
            "sees only that; trained on this corpus's other objects",
            split(examples, "unseen-objects"),
        )
    features = extract_features(shortcut(), task, examples)
    return baselines | {name: (about, predict_folds(shortcut, features, targets, folds, seed=0))}
