"""The harness's commands as functions. Each takes a task's name and a corpus or its folder."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from poseit_sim.corpus import Corpus
from poseit_sim.corpus.files import require_new_file, write_atomically
from poseit_sim.corpus.fitted import fitted_record
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness.checkpoints import Checkpoint, episode_hashes, load_checkpoint, object_hashes
from poseit_sim.harness.in_hand.running import Estimates, PoseFusionRun, PoseRun
from poseit_sim.harness.predictions import predictions_bytes, read_predictions, splits_bytes
from poseit_sim.harness.reported import BACKBONE
from poseit_sim.harness.results import RESULT, best_constant, evaluate, provenance
from poseit_sim.harness.splits import Fold, Split, episodes_in, split, with_fewer_episodes
from poseit_sim.harness.tasks import Example, Task, task_named
from poseit_sim.harness.training import (
    extract_features,
    limited_to,
    predict_folds,
    require_sides_to_validate,
    targets_of,
)
from poseit_sim.models.registry import IN_HAND, built_in, default_model, model_maker, paper_models

if TYPE_CHECKING:
    from poseit_sim.harness.paper import Estimate, PaperRun

_MAX_SEED = 2**32 - 1
_PREDICTIONS = "predictions.csv"
Objects = str | Sequence[str] | None


def pretrain(
    task: str,
    corpus: Corpus | str | Path,
    *,
    out: str | Path,
    model: str | None = None,
    objects: Objects = None,
    window: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Train on every example of the corpus, write the checkpoint ``out``, and return its record."""
    require_new_file(Path(out))
    require_seed(seed)
    question, corpus, examples = open_examples(task, corpus, window, objects)
    model, make_model = starting_point(model, task, None)
    if not hasattr(learner := make_model(), "state_dict"):
        raise InputError(
            f"The model {model} has no state_dict method, so it cannot be saved. {default_model(task)} can."
        )
    record = provenance(question, corpus, examples) | {"model": model, "seed": seed}
    if task == IN_HAND:
        everything = Fold(np.arange(len(examples)), np.arange(0))
        run = PoseRun(make_model, examples, Split("", "full", [everything], False), seed, None)
        with limited_to(workers):
            run.fit(learner, everything, np.random.default_rng(seed))
    else:
        targets = targets_of(examples)
        if not np.ptp(targets):
            label = "stable" if targets.all() else "unstable"
            raise InputError(f"Every example of {corpus.path} is {label}. Training needs both labels.")
        features = extract_features(learner, question, examples, workers, progress)
        learner.fit(features, targets, np.random.default_rng(seed))
        record["features"] = features[0].size
    stored = record | {"fitted": corpus.manifest.settings.get("fitted")}
    Checkpoint(stored, learner.state_dict(), episode_hashes(examples), object_hashes(examples)).save(
        Path(out)
    )
    return record


def bench(
    task: str,
    corpus: Corpus | str | Path,
    *,
    model: str | None = None,
    inputs: str | None = None,
    backbone: str | None = None,
    protocol: str | None = None,
    budget: str = "full",
    pretrained: str | Path | None = None,
    train_episodes: int | None = None,
    objects: Objects = None,
    window: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    estimate_only: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Train and score a model under a protocol, beside the task's baselines.

    Args:
        task: ``stability``, ``slip``, ``pose-selection`` or ``in-hand-pose``.
        corpus: A corpus or its folder.
        model: A built-in name or ``package.module:factory``; by default the checkpoint's, or the task's.
        inputs: For the PoseIt paper's models: ``vision``, ``tactile``, or by default ``both``.
        backbone: For those models: an image model's hub name or folder; by default ResNet-50.
        protocol: By default ``strict-objects`` for ``stability``, ``sequences`` for ``in-hand-pose``, and
            otherwise ``unseen-objects``.
        budget: ``full``, or ``quick`` for the first fold alone, and a tenth of the paper's iterations.
        pretrained: A checkpoint that each fold fine-tunes, or that ``zero-shot`` scores as it is.
            ``sim`` is the one that ships with the package.
        train_episodes: Train each fold on only this many episodes.
        objects: Use only the episodes of these objects: a list, or names with commas between.
        window: For ``slip``, the seconds read from each clip; by default as long as the shortest.
        seed: For training and for the draw of ``train_episodes``. The folds do not depend on it.
        out: A folder for ``result.json`` and ``predictions.csv``.
        workers: Threads; all cores by default.
        estimate_only: For the papers' models and the tracker: only return ``estimate`` in seconds.
        progress: Show the estimate and progress bars on standard error.
    """
    require_free(out, RESULT, _PREDICTIONS)
    require_seed(seed)
    question, corpus, examples = open_examples(task, corpus, window, objects)
    used = split(task, examples, protocol, budget)
    checkpoint = None if pretrained is None else load_checkpoint(Path(pretrained), task)
    if protocol == "zero-shot" and (train_episodes is not None or not (checkpoint or model == "majority")):
        raise InputError("zero-shot trains nothing: it needs --pretrained, and takes no --train-episodes.")
    if train_episodes is not None:
        most = min(episodes_in(examples[at] for at in fold.train) for fold in used.folds)
        require_within("--train-episodes", train_episodes, 1, most)
        fewer = [with_fewer_episodes(examples, fold, train_episodes, seed) for fold in used.folds]
        used = replace(used, folds=fewer)
    about_checkpoint = checkpoint and overlap(checkpoint, examples, used)
    planned: PaperRun | PoseRun | None = None
    make_model: Callable[[], Any]
    if task != IN_HAND and model in paper_models(task) and not checkpoint:
        planned = _paper_run(task, model, inputs, backbone, examples, used)
        make_model, readable = planned.make_model, planned.examples
    elif inputs or backbone:
        raise InputError(
            f"--inputs and --backbone are for the models {', '.join(paper_models('stability'))}."
        )
    elif task == IN_HAND:
        model, planned = pose_run(model, corpus, examples, used, seed, checkpoint)
    else:
        (model, make_model), readable = starting_point(model, task, checkpoint), examples
    with limited_to(workers):
        estimate: Estimate | None = planned.estimate() if planned and (progress or estimate_only) else None
    if estimate and progress:
        print(estimate, file=sys.stderr)
    if estimate_only:
        if not estimate:
            raise InputError(f"--estimate is for the papers' models and the tracker, not {model}.")
        return {"estimate": vars(estimate)}

    predictions: np.ndarray | Estimates
    if isinstance(planned, PoseRun):
        with limited_to(workers):
            predictions = planned.predict(progress)
    elif model == "majority" and (task != "stability" or protocol == "zero-shot"):
        predictions = best_constant(examples, used)
    else:
        with limited_to(workers):
            features = extract_features(make_model(), question, readable, workers, progress)
            if checkpoint:
                checkpoint.require_features(features[0].size)
            predictions = predict_folds(make_model, features, examples, used, seed, progress, not checkpoint)
    run: dict[str, Any] = {"model": model, "settings": planned.settings if planned else {}, "seed": seed}
    run |= {"pretrained": about_checkpoint, "train_episodes": train_episodes}
    result = provenance(question, corpus, examples) | run | evaluate(question, examples, used, predictions)
    if out is not None:
        rows = predictions.poses if isinstance(predictions, Estimates) else predictions
        write_atomically(Path(out, _PREDICTIONS), predictions_bytes(question, examples, used, rows))
    return _saved(result, out)


def score(
    task: str,
    corpus: Corpus | str | Path,
    predictions: str | Path,
    *,
    name: str | None = None,
    protocol: str | None = None,
    budget: str = "full",
    objects: Objects = None,
    window: float | None = None,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Score a predictions file, made under ``protocol``, beside the task's baselines.

    The result calls the model ``name``, by default the file's.
    """
    require_free(out, RESULT)
    question, corpus, examples = open_examples(task, corpus, window, objects)
    used = split(task, examples, protocol, budget)
    predicted = read_predictions(Path(predictions), question, examples, used)
    run: dict[str, Any] = {
        "model": name or Path(predictions).name,
        "settings": {},
        "seed": None,
        "pretrained": None,
        "train_episodes": None,
    }
    scores = evaluate(question, examples, used, Estimates(predicted) if task == IN_HAND else predicted)
    return _saved(provenance(question, corpus, examples) | run | scores, out)


def export_splits(
    task: str,
    corpus: Corpus | str | Path,
    *,
    out: str | Path,
    protocol: str | None = None,
    budget: str = "full",
    objects: Objects = None,
    window: float | None = None,
) -> int:
    """Write each example's id, its part in the folds, and the seconds it may read. Returns how many."""
    require_new_file(Path(out))
    _, _, examples = open_examples(task, corpus, window, objects)
    write_atomically(Path(out), splits_bytes(examples, split(task, examples, protocol, budget)))
    return len(examples)


def require_seed(seed: int) -> None:
    require_within("The seed", seed, 0, _MAX_SEED)


def open_examples(
    task: str, corpus: Corpus | str | Path, window: float | None, objects: Objects = None
) -> tuple[Task, Corpus, list[Example]]:
    question = task_named(task)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    return question, corpus, question.examples(corpus, window, objects)


def _paper_run(
    task: str, model: str, inputs: str | None, backbone: str | None, examples: list[Example], used: Split
) -> "PaperRun":
    from poseit_sim.harness.paper import PaperRun
    from poseit_sim.models.backbone import Backbone
    from poseit_sim.models.hardware import best_hardware

    if task != "stability":
        raise InputError(f"The model {model} is for the stability task, not {task}.")
    require_sides_to_validate(used.folds)
    return PaperRun(model, inputs or "both", Backbone(backbone or BACKBONE, best_hardware()), examples, used)


def pose_run(
    model: str | None,
    corpus: Corpus,
    examples: list[Example],
    used: Split,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> tuple[str, PoseRun]:
    if model in paper_models(IN_HAND) and not checkpoint:
        return model, PoseFusionRun(model, examples, used, seed, corpus.digest)
    model, make_model = starting_point(model, IN_HAND, checkpoint)
    return model, PoseRun(make_model, examples, used, seed, None if checkpoint else corpus.digest)


def starting_point(
    model: str | None, task: str, checkpoint: Checkpoint | None
) -> tuple[str, Callable[[], Any]]:
    if checkpoint is None:
        model = model or default_model(task)
        return model, model_maker(model, task)
    trained = checkpoint.record["model"]
    # Importing a module runs it, so a file alone never chooses one.
    if model != trained and (model or trained not in built_in(task)):
        raise InputError(f"The checkpoint is of the model {trained!r}. Give that as --model to use it.")
    make_untrained = model_maker(trained, task)

    def make() -> Any:
        learner: Any = make_untrained()
        learner.load_state_dict({name: array.copy() for name, array in checkpoint.state.items()})
        return learner

    return trained, make


def overlap(checkpoint: Checkpoint, examples: Sequence[Example], used: Split) -> dict[str, Any]:
    hashes = episode_hashes(examples)
    if (seen := np.flatnonzero(np.isin(hashes, checkpoint.episodes))).size:
        raise InputError(
            f"The checkpoint was trained on {episodes_in(examples[at] for at in seen.tolist())} of the "
            f"episodes to be scored, such as {examples[seen[0]].episode.name!r}. Pretrain on another corpus, "
            "such as one with another --seed."
        )
    if fitted := checkpoint.record.get("fitted"):
        read = np.array([int(each, 16) for each in fitted["training"]], np.uint64)
        if (seen := used.scored[np.isin(hashes[used.scored], read)]).size:
            raise InputError(
                "The checkpoint's simulator was fitted to the outcomes of "
                f"{episodes_in(examples[at] for at in seen.tolist())} of the episodes to be scored. Score "
                f"only the first fold ({fitted['protocol']}, --budget quick), or fit without --training."
            )
    return checkpoint.record | {
        "fitted": fitted_record(checkpoint.record),
        "shared_objects": int(np.isin(object_hashes(examples), checkpoint.objects).sum()),
    }


def require_free(out: str | Path | None, *names: str) -> None:
    if out is not None:
        if Path(out).is_file():
            raise InputError(f"{out} is a file. Results go in a folder.")
        for name in names:
            require_new_file(Path(out, name))


def _saved(result: dict[str, Any], out: str | Path | None) -> dict[str, Any]:
    if out is not None:
        write_atomically(Path(out, RESULT), json.dumps(result, indent=2).encode())
    return result
