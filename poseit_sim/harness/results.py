"""A result: scores beside their baselines, with what is needed to repeat them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from natsort import natsorted

from poseit_sim.corpus import Corpus
from poseit_sim.corpus.files import FORMAT_VERSION, installed_versions
from poseit_sim.corpus.fitted import fitted_record
from poseit_sim.harness.in_hand.running import Estimates
from poseit_sim.harness.in_hand.scores import Scorer
from poseit_sim.harness.metrics import Terms, correct, paired_gain, reliability, with_interval
from poseit_sim.harness.reported import BACKBONE
from poseit_sim.harness.splits import AUTHORS_TRAIN, LEAKING, Split, episodes_in, split
from poseit_sim.harness.tasks import IN_HAND, Example, Task
from poseit_sim.harness.training import extract_features, predict_folds, targets_of
from poseit_sim.models.baselines import ClipLength, FirstFrame, GripForce
from poseit_sim.models.flow import FlowAndShading

RESULT = "result.json"
_TABULATED = 2
_MOST_FORCES = 12
_FORCE_BAND = 10
# Clips whose durations differ by less than this share have no length to leak.
_SAME_LENGTH = 0.02
# Errors, for which lower is better: the factor and the unit that they are shown in. Other metrics are shares.
ERROR_UNITS = {
    "position_error": (100, "cm"),
    "angular_error": (1, "rad"),
    "add": (100, "cm"),
    "add_s": (100, "cm"),
}
LEAK_WARNING = "LEAKS: neighbouring frames are on both sides of the split, and crops are centred on the truth"
_TITLES = {"auc": "AUC", "add": "ADD", "add_s": "ADD-S"}


def provenance(task: Task, corpus: Corpus, examples: Sequence[Example]) -> dict[str, Any]:
    """What checkpoints and results both record."""
    return {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "origin": corpus.origin,
        "corpus": {
            "name": corpus.path.name,
            "digest": corpus.digest,
            "episodes": len(corpus),
            "skipped": len(corpus.failures),
            "frames_kept": corpus.manifest.settings.get("frames"),
        },
        "fitted": fitted_record(corpus.manifest.settings),
        "examples": episodes_in(examples),
        "frames": len(examples) if task.name == IN_HAND else None,
        "objects": len({example.object for example in examples}),
        "stable_share": None if task.name == IN_HAND else float(targets_of(examples).mean()),
        "window": round(examples[0].stop - examples[0].start, 4) if task.name == "slip" else None,
        "versions": installed_versions() | {"torch": version("torch")},
    }


def evaluate(
    task: Task, examples: Sequence[Example], used: Split, predictions: np.ndarray | Estimates
) -> dict[str, Any]:
    test = {
        "protocol": used.protocol,
        "budget": used.budget,
        "split": {
            "digest": used.digest(examples),
            "folds": [{role: len(side) for role, side in fold.sides.items()} for fold in used.folds],
        },
    }
    if isinstance(predictions, Estimates):
        leaks = used.protocol == LEAKING
        # The other layouts have the tracker's poses, before the authors refined them.
        authors = leaks and all(
            AUTHORS_TRAIN in each.episode and each.episode.meta.get("layout") == "finetune"
            for each in examples
        )
        return (
            test | {"leaks": leaks, "authors_split": authors} | Scorer(examples, used).evaluate(predictions)
        )
    targets = targets_of(examples)[used.scored]
    own, objects = _terms(task, examples, used, predictions)
    baselines = {}
    for name, (about, scored_on, predicted) in _baselines(task, examples, used).items():
        theirs, their_objects = _terms(task, examples, scored_on, predicted)
        baselines[name] = {"about": about, "metrics": _metrics(theirs, their_objects)}
        if task.name == "slip" and name != "majority":
            baselines[name]["gain"] = paired_gain(
                own["balanced_accuracy"], theirs["balanced_accuracy"], objects
            )
    return test | {
        "metrics": _metrics(own, objects),
        "breakdowns": _breakdowns(task, examples, used, predictions),
        "reliability": reliability(targets, predictions, used.weights) if targets.ndim == 1 else [],
        "baselines": baselines,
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
    if result["budget"] != "full":
        cut = "short training" if result["task"] == IN_HAND else "one fold, and short training"
        lines.append(f"{result['budget'].upper()} budget: {cut}. Not comparable with a full run")
    if result.get("leaks"):
        lines.append(LEAK_WARNING)
    if is_ceiling(result):
        lines.append("A ceiling: this model reads the shake that it is asked about")
    if pretrained := result.get("pretrained"):
        lines += describe_pretraining(pretrained)
    if result.get("train_episodes"):
        lines.append(f"Trained on {result['train_episodes']} episodes in each fold")
    names = list(result["metrics"])
    rows = [["", *(f"{metric_title(name)} [95%]" for name in names[:_TABULATED]), ""]]
    for name, entry in [(model_title(result), result), *result["baselines"].items()]:
        scores = (with_brackets(entry["metrics"][metric], metric) for metric in names[:_TABULATED])
        rows.append([name, *scores, entry.get("about", "")])
    lines += ["", *aligned(rows)]
    if rest := [
        [metric_title(name), with_brackets(result["metrics"][name], name)] for name in names[_TABULATED:]
    ]:
        lines += ["", f"Also for {model_title(result)}:", *aligned(rest)]
    if gains := [
        [name, gain_text(each["gain"])] for name, each in result["baselines"].items() if "gain" in each
    ]:
        lines += [
            "",
            "Its lead in points of balanced accuracy, paired on the same clips [95%]:",
            *aligned(gains),
        ]
    if len(by_object := result.get("by_object", {})) > 1:
        rows = [
            [name, *(with_brackets(each[metric], metric) for metric in names)]
            for name, each in by_object.items()
        ]
        lines += ["", *aligned([["", *map(metric_title, names)], *rows])]
    if corruption := result.get("corruption"):
        rows = [
            [metric_title(name), *(shown(corruption[name][metric], metric) for metric in names[:_TABULATED])]
            for name in ("clean", "white_block", "no_contact")
        ]
        lines += ["", *aligned([["Over all frames", *map(metric_title, names[:_TABULATED])], *rows])]
    return "\n".join(lines)


def describe_pretraining(pretrained: Mapping[str, Any]) -> list[str]:
    lines = [
        f"Pretrained on {pretrained['examples']} {pretrained['origin']} episodes, which had "
        f"{pretrained['shared_objects']} of these objects"
    ]
    if fitted := pretrained["fitted"]:
        lines.append(f"Their settings were fitted to {fitted['corpus']}, reading {fitted['read']}")
    return lines


def is_ceiling(result: Mapping[str, Any]) -> bool:
    return "shake" in result["settings"].get("reads", "")


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def shown(value: float, metric: str) -> str:
    if metric not in ERROR_UNITS:
        return f"{value:.1%}"
    factor, unit = ERROR_UNITS[metric]
    return f"{value * factor:.{3 if unit == 'rad' else 2}f}"


def with_brackets(score: Mapping[str, Any], metric: str = "accuracy") -> str:
    return "{} [{}, {}]".format(*(shown(value, metric) for value in (score["mean"], *score["ci95"])))


def gain_text(gain: Mapping[str, Any], metric: str = "accuracy") -> str:
    return f"{_signed(gain['mean'], metric)} {signed_brackets(gain['ci95'], metric)}"


def signed_brackets(interval: Sequence[float] | None, metric: str) -> str:
    return f"[{', '.join(_signed(end, metric) for end in interval)}]" if interval else "[no interval]"


def _signed(value: float, metric: str) -> str:
    return "+" * (value >= 0) + shown(value, metric).removesuffix("%")


def metric_title(name: str) -> str:
    title = _TITLES.get(name, name.replace("_", " "))
    return f"{title} ({ERROR_UNITS[name][1]})" if name in ERROR_UNITS else title


def model_title(result: Mapping[str, Any]) -> str:
    """The model's name, with what sets this run of it apart."""
    settings, pretrained = result["settings"], result["pretrained"]
    notes = [
        settings.get("inputs"),
        settings.get("backbone") != BACKBONE and settings.get("backbone"),
        pretrained and f"pretrained on {pretrained['examples']} {pretrained['origin']} episodes",
        (fitted := pretrained and pretrained["fitted"]) and f"fitted to {fitted['corpus']}: {fitted['read']}",
    ]
    return result["model"] + (f" ({', '.join(filter(None, notes))})" if any(notes) else "")


def describe_examples(record: Mapping[str, Any]) -> str:
    kind = f"{record['frames']} frames" if record.get("frames") else f"{record['stable_share']:.0%} stable"
    window = f", a window of {record['window']:.2f} s" if record["window"] else ""
    return (
        f"{record['examples']} of {record['corpus']['episodes']} {record['origin']} episodes, "
        f"{record['objects']} objects, {kind}{window}"
    )


def _metrics(measured: Mapping[str, Terms], objects: Sequence[str]) -> dict[str, Any]:
    return {name: with_interval(terms, objects) for name, terms in measured.items()}


def _terms(
    task: Task, examples: Sequence[Example], used: Split, predictions: np.ndarray
) -> tuple[dict[str, Terms], list[str]]:
    """Each metric's terms, with a row for each scored example, and those examples' objects."""
    # An example that several folds score is still one observation.
    distinct, groups = np.unique(used.scored, return_inverse=True)
    objects = [examples[at].object for at in distinct]
    targets = targets_of(examples)[used.scored]
    measured = task.measure(targets, predictions, used.weights)
    if task.name == "stability":
        changed = np.array([[each.pose_target == 1 - np.mean(each.target)] for each in examples])[used.scored]
        if changed.any():
            right = correct(targets, predictions)[:, None]
            measured["changed_label_accuracy"] = Terms(right * changed, changed * 1.0)
    return {name: terms.summed(groups, used.weights) for name, terms in measured.items()}, objects


def _breakdowns(
    task: Task, examples: Sequence[Example], used: Split, predictions: np.ndarray
) -> dict[str, Any]:
    """The task's first metric within each object, pose, force and fold."""
    measured = task.measure(targets_of(examples)[used.scored], predictions, used.weights)
    hits = next(iter(measured.values())).hits[:, 0]
    metas = [examples[at].episode.meta for at in used.scored]
    labels = {
        "object": [meta["object"] for meta in metas],
        "pose": [meta.get("pose") if "pose" in task.meta else None for meta in metas],
        "force": _force_labels([meta.get("grip_force") for meta in metas]),
        "fold": used.numbers.tolist(),
    }
    breakdowns = {}
    for kind, values in labels.items():
        rows = defaultdict(list)
        for row, value in enumerate(values):
            if value is not None:
                rows[str(value)].append(row)
        if rows:
            breakdowns[kind] = {
                name: {
                    "mean": float(np.average(hits[rows[name]], weights=used.weights[rows[name]])),
                    "examples": len(set(used.scored[rows[name]])),
                }
                for name in natsorted(rows)
            }
    return breakdowns


def _force_labels(forces: Sequence[float | None]) -> list[str | None]:
    banded = len(set(forces)) > _MOST_FORCES

    def label(force: float) -> str:
        low = force // _FORCE_BAND * _FORCE_BAND
        return f"{low:g}-{low + _FORCE_BAND:g} N" if banded else f"{force:g} N"

    return [None if force is None else label(force) for force in forces]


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
    trained = "trained on the same folds"
    if used.protocol == "zero-shot":
        if len({example.object for example in examples}) < 2:
            return baselines
        trained, used = "trained on this corpus's other objects", split(task.name, examples)
    for name, (make, features) in _shortcuts(task, examples).items():
        predictions = predict_folds(make, features, examples, used, seed=0)
        baselines[name] = f"sees only that; {trained}", used, predictions
    return baselines


def _shortcuts(task: Task, examples: Sequence[Example]) -> dict[str, tuple[type, np.ndarray]]:
    """Each trained baseline's model and features."""
    models: dict[str, type] = {"grip-force": GripForce}
    if task.name == "slip":
        models = {"first-frame": FirstFrame, "flow-and-shading": FlowAndShading}
    shortcuts = {name: (make, extract_features(make(), task, examples)) for name, make in models.items()}
    if task.name == "slip":
        lengths = np.log([[np.ptp(example.episode["tactile"].times) + 1e-3] for example in examples])
        if np.ptp(lengths) > _SAME_LENGTH:
            shortcuts["clip-length"] = ClipLength, lengths
    return shortcuts
