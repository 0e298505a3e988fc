"""What pretraining is worth: the same model with and without it, over training sizes and draws."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from tqdm import tqdm

from poseit_sim.corpus import Corpus
from poseit_sim.corpus.files import write_atomically
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness import results, runs
from poseit_sim.harness.checkpoints import load_checkpoint
from poseit_sim.harness.in_hand.running import PoseRun
from poseit_sim.harness.in_hand.scores import at_origins, origins_of
from poseit_sim.harness.metrics import Terms, around, error_with_interval, paired_gain, with_interval
from poseit_sim.harness.splits import Fold, Split, episodes_in, split, with_fewer_episodes
from poseit_sim.harness.tasks import IN_HAND, Example, Task
from poseit_sim.harness.training import extract_features, limited_to, predict_folds, targets_of

ALL = "all"
_RECORD, _PLOT = "curve.json", "curve.png"
_METRICS = ("balanced_accuracy", "first_choice_holds", "position_error", "angular_error")
_COLUMNS = ("episodes", "from scratch [95%]", "pretrained [95%]", "gain [95%]", "[draws alone]", "with half")
_EPISODES, _SEQUENCES = (10, 25, 50), (1, 2, 4)
_DRAWS, _POSE_DRAWS, _MOST_DRAWS = 20, 3, 1000
# Size -> arm -> for each draw, each metric's terms.
_Measured = dict[int | None, dict[str, list[dict[str, Terms]]]]


def curve(
    task: str,
    corpus: Corpus | str | Path,
    *,
    pretrained: str | Path = "sim",
    sizes: str | Sequence[int | str] | None = None,
    draws: int | None = None,
    model: str | None = None,
    protocol: str | None = None,
    budget: str = "full",
    objects: runs.Objects = None,
    window: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Fine-tune a checkpoint, and train its model from scratch, on the same draws of each size.

    Draw k is that of ``bench(train_episodes=size, seed=seed + k)``, and the other arguments are ``bench``'s.

    Args:
        sizes: Training episodes in each fold, or ``all``: a list, or text with commas between. By default
            those of 10, 25 and 50 that the corpus has, and all; for ``in-hand-pose`` 1, 2 and 4, and all.
        draws: How many training sets of each size: by default 20, or 3 for the slower ``in-hand-pose``.
        out: A folder for ``curve.json`` and ``curve.png``.
    """
    runs.require_free(out, _RECORD, _PLOT)
    runs.require_seed(seed)
    draws = (_POSE_DRAWS if task == IN_HAND else _DRAWS) if draws is None else draws
    require_within("The number of draws", draws, 2, _MOST_DRAWS)
    if protocol == "zero-shot":
        raise InputError("A curve needs a protocol that trains. Its first point is the zero-shot score.")
    question, corpus, examples = runs.open_examples(task, corpus, window, objects)
    used = split(task, examples, protocol, budget)
    available = [episodes_in(examples[at] for at in fold.train) for fold in used.folds]
    counts = _checked_sizes(sizes, _SEQUENCES if task == IN_HAND else _EPISODES, min(available))
    checkpoint = load_checkpoint(Path(pretrained), task)
    about_checkpoint = runs.overlap(checkpoint, examples, used)
    model, make_pretrained = runs.starting_point(model, task, checkpoint)
    makers = {"pretrained": make_pretrained, "scratch": runs.starting_point(model, task, None)[1]}

    scorer = _Scorer(question, examples, used)
    with limited_to(workers):
        predict: Callable[..., np.ndarray] = partial(_predict_poses, examples=examples)
        if task != IN_HAND:
            features = extract_features(make_pretrained(), question, examples, workers, progress)
            checkpoint.require_features(features[0].size)
            predict = partial(predict_folds, features=features, examples=examples)
        untrained = replace(used, folds=[Fold(np.arange(0), fold.test) for fold in used.folds])
        zero_shot = scorer.terms(predict(make_pretrained, split=untrained, seed=seed))
        measured: _Measured = {count: {arm: [] for arm in makers} for count in counts}
        rounds = list(product(counts, range(seed, seed + draws)))
        for count, draw in tqdm(rounds, "draws", unit="draw", disable=not progress):
            folds = [
                with_fewer_episodes(examples, fold, count, draw) if count else fold for fold in used.folds
            ]
            for arm, make in makers.items():
                predictions = predict(make, split=replace(used, folds=folds), seed=draw)
                measured[count][arm].append(scorer.terms(predictions))
    record = results.provenance(question, corpus, examples) | {
        "model": model,
        "pretrained": about_checkpoint,
        "protocol": used.protocol,
        "budget": budget,
        "split": {"digest": used.digest(examples)},
        "seed": seed,
        "draws": draws,
        "zero_shot": {name: scorer.interval(name, terms) for name, terms in zero_shot.items()},
        "points": [
            {"size": count or ALL, "episodes": count or float(np.mean(available))}
            | {"metrics": {name: scorer.compare(name, measured, count) for name in zero_shot}}
            for count in counts
        ],
    }
    if out is not None:
        from poseit_sim.harness.curve_plot import curve_png

        write_atomically(Path(out, _RECORD), json.dumps(record, indent=2).encode())
        write_atomically(Path(out, _PLOT), curve_png(record))
    return record


def describe_curve(record: Mapping[str, Any]) -> str:
    """A result of ``curve`` as a table for each metric."""
    lines = [
        f"{record['origin'].upper()} data: {record['task']}, {record['protocol']}, {record['budget']} budget",
        results.describe_examples(record),
        *results.describe_pretraining(record["pretrained"]),
        f"{record['model']}, means of {record['draws']} draws",
    ]
    if record["protocol"] == results.LEAKING:
        lines.append(results.LEAK_WARNING)
    for name, zero_shot in record["zero_shot"].items():
        rows = [list(_COLUMNS), ["0", "", results.with_brackets(zero_shot, name), "", "", ""]]
        for point in record["points"]:
            scores = point["metrics"][name]
            arms = (results.with_brackets(scores[arm], name) for arm in ("scratch", "pretrained"))
            over_draws = results.signed_brackets(scores["gain"]["ci95_draws"], name)
            gain, with_half = (
                results.gain_text(scores[key], name) if scores[key] else ""
                for key in ("gain", "gain_with_half")
            )
            rows.append([str(point["size"]), *arms, gain, over_draws, with_half])
        lines += ["", results.metric_title(name), *results.aligned(rows)]
    return "\n".join(lines)


def _checked_sizes(
    sizes: str | Sequence[int | str] | None, usual: Sequence[int], most: int
) -> list[int | None]:
    """In rising order, with None for all."""
    if sizes is None:
        return [*(size for size in usual if size < most), None]
    words = {str(size).strip().casefold() for size in (sizes.split(",") if isinstance(sizes, str) else sizes)}
    if not words or not all(word == ALL or word.isdecimal() for word in words):
        raise InputError(f"The sizes must be whole numbers or {ALL}, such as 10,25,{ALL}, not {sizes!r}.")
    counts = sorted({int(word) for word in words - {ALL}})
    for count in counts:
        require_within("A size, which every fold must fill,", count, 1, most, "episodes")
    return [*counts, None] if ALL in words else [*counts]


def _predict_poses(
    make_model: Callable[[], Any], examples: Sequence[Example], split: Split, seed: int
) -> np.ndarray:
    return PoseRun(make_model, examples, split, seed, None, corruptions={}).predict(progress=False).poses


class _Scorer:
    """Scores as ``bench`` does. Its units of sampling are objects, or for poses sequences."""

    def __init__(self, task: Task, examples: Sequence[Example], used: Split) -> None:
        self._task, self._weights = task, used.weights
        self._targets = targets_of(examples)[used.scored]
        self._placed: Callable[[np.ndarray], np.ndarray] = np.asarray
        distinct, self._groups = np.unique(used.scored, return_inverse=True)
        self._units = np.array([examples[at].object for at in distinct])
        self._strata = np.ones((len(distinct), 1))
        if task.name == IN_HAND:
            self._placed = partial(at_origins, origins=origins_of([examples[at] for at in used.scored]))
            # Objects count equally, however many frames each has.
            self._strata = 1.0 * (self._units[:, None] == np.unique(self._units))
            self._units = np.array([examples[at].episode.name for at in distinct])

    def terms(self, predictions: np.ndarray) -> dict[str, Terms]:
        measured = self._task.measure(self._placed(self._targets), self._placed(predictions), self._weights)
        summed = {
            name: measured[name].summed(self._groups, self._weights) for name in _METRICS if name in measured
        }
        return {
            name: Terms(each.hits * self._strata, each.counts * self._strata) for name, each in summed.items()
        }

    def interval(self, name: str, terms: Terms) -> dict[str, Any]:
        if name in results.ERROR_UNITS:
            return error_with_interval(terms, self._units, np.pi if name == "angular_error" else 1.0)
        return with_interval(terms, self._units.tolist())

    def compare(self, name: str, measured: _Measured, count: int | None) -> dict[str, Any]:
        """``gain_with_half`` gives the pretrained model half of the episodes, if that size was measured."""
        arms = {arm: [draw[name] for draw in draws] for arm, draws in measured[count].items()}
        scores: dict[str, Any] = {
            arm: self.interval(name, _averaged(draws)) | {"draws": [terms.mean for terms in draws]}
            for arm, draws in arms.items()
        }
        scores |= {"gain": self._gain(name, **arms), "gain_with_half": None}
        if count and count % 2 == 0 and count // 2 in measured:
            halved = [draw[name] for draw in measured[count // 2]["pretrained"]]
            scores["gain_with_half"] = self._gain(name, halved, arms["scratch"])
        return scores

    def _gain(self, name: str, pretrained: list[Terms], scratch: list[Terms]) -> dict[str, Any]:
        """Above zero favours pretraining, for an error too."""
        higher, lower = (scratch, pretrained) if name in results.ERROR_UNITS else (pretrained, scratch)
        gains = [first.mean - second.mean for first, second in zip(higher, lower, strict=True)]
        within = float(stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains))
        gain = paired_gain(_averaged(higher), _averaged(lower), self._units, within)
        return gain | {"ci95_draws": around(gain["mean"], within)}


def _averaged(draws: Sequence[Terms]) -> Terms:
    return Terms(np.mean([terms.hits for terms in draws], axis=0), draws[0].counts)
