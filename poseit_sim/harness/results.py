"""A result: scores beside their baselines, with what is needed to repeat them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus
from poseit_sim.corpus.files import FORMAT_VERSION, installed_versions
from poseit_sim.harness.metrics import with_interval
from poseit_sim.harness.splits import Split, split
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


def evaluate(task: Task, examples: Sequence[Example], used: Split, predictions: np.ndarray) -> dict[str, Any]:
    return {
        "protocol": used.protocol,
        "budget": used.budget,
        "split": {
            "digest": used.digest(examples),
            "folds": [{role: len(side) for role, side in fold.sides.items()} for fold in used.folds],
        },
        "metrics": _metrics(task, examples, used, predictions),
        "baselines": {
            name: {"about": about, "metrics": _metrics(task, examples, scored_on, predicted)}
            for name, (about, scored_on, predicted) in _baselines(task, examples, used).items()
        },
    }


def best_constant(examples: Sequence[Example], used: Split) -> np.ndarray:
    """Taken from the scored labels. Learned fold by fold from a few objects, it falls below chance."""
    targets = targets_of(examples)[used.scored]
    return np.broadcast_to(np.average(targets, axis=0, weights=used.weights), targets.shape)


def describe(result: Mapping[str, Any]) -> str:
    """A result of ``bench`` or ``score`` as a table."""
    lines = [
        f"{result['origin'].upper()} data: {result['task']}, {result['protocol']}",
        describe_examples(result),
    ]
    if result["budget"] == "quick":
        lines.append("QUICK budget: one fold, and short training. Not comparable with a full run")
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


def _metrics(task: Task, examples: Sequence[Example], used: Split, predictions: np.ndarray) -> dict[str, Any]:
    # An example that several folds score is still one observation.
    distinct, groups = np.unique(used.scored, return_inverse=True)
    objects = [examples[at].object for at in distinct]
    measured = task.measure(targets_of(examples)[used.scored], predictions)
    return {
        name: with_interval(terms.summed(groups, used.weights), objects) for name, terms in measured.items()
    }


def _baselines(
    task: Task, examples: Sequence[Example], used: Split
) -> dict[str, tuple[str, Split, np.ndarray]]:
    constant = best_constant(examples, used)
    if task.name == "pose-selection":
        best = constant[0].argmax() + 1
        return {
            "best-fixed-pose": (f"always pose {best}, which held most often", used, constant),
            "random": ("any pose", used, np.ones_like(constant)),
            "oracle": ("a pose that holds, if one does", used, targets_of(examples)[used.scored]),
        }
    baselines = {"majority": ("always the commonest label", used, constant)}
    name, shortcut = ("first-frame", FirstFrame) if task.name == "slip" else ("grip-force", GripForce)
    about = "sees only that; trained on the same folds"
    if used.protocol == "zero-shot":
        if len({example.object for example in examples}) < 2:
            return baselines
        about, used = "sees only that; trained on this corpus's other objects", split(task.name, examples)
    features = extract_features(shortcut(), task, examples)
    return baselines | {name: (about, used, predict_folds(shortcut, features, examples, used, seed=0))}
