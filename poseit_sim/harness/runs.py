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
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness.checkpoints import Checkpoint, episode_hashes, load_checkpoint, object_hashes
from poseit_sim.harness.predictions import predictions_bytes, read_predictions, splits_bytes
from poseit_sim.harness.reported import BACKBONE
from poseit_sim.harness.results import RESULT, best_constant, evaluate, provenance
from poseit_sim.harness.splits import Split, split, with_fewer_episodes
from poseit_sim.harness.tasks import Example, Task, task_named
from poseit_sim.harness.training import (
    extract_features,
    limited_to,
    predict_folds,
    require_sides_to_validate,
    targets_of,
)
from poseit_sim.models import Model
from poseit_sim.models.registry import BUILT_IN, DEFAULT, PAPER_MODELS, model_maker

if TYPE_CHECKING:
    from poseit_sim.harness.paper import PaperRun

_MAX_SEED = 2**32 - 1
_PREDICTIONS = "predictions.csv"


def pretrain(
    task: str,
    corpus: Corpus | str | Path,
    *,
    out: str | Path,
    model: str = DEFAULT,
    window: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Train on every example of the corpus, write the checkpoint ``out``, and return its record."""
    require_new_file(Path(out))
    require_seed(seed)
    question, corpus, examples = open_examples(task, corpus, window)
    learner: Any = model_maker(model, task)()
    if not hasattr(learner, "state_dict"):
        raise InputError(f"The model {model} has no state_dict method, so it cannot be saved. {DEFAULT} can.")
    targets = targets_of(examples)
    if not np.ptp(targets):
        label = "stable" if targets.all() else "unstable"
        raise InputError(f"Every example of {corpus.path} is {label}. Training needs both labels.")
    features = extract_features(learner, question, examples, workers, progress)
    learner.fit(features, targets, np.random.default_rng(seed))
    record = provenance(question, corpus, examples) | {
        "model": model,
        "seed": seed,
        "features": features[0].size,
    }
    Checkpoint(record, learner.state_dict(), episode_hashes(examples), object_hashes(examples)).save(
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
    window: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    estimate_only: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Train and score a model under a protocol, beside the task's baselines.

    Args:
        task: ``stability``, ``slip`` or ``pose-selection``.
        corpus: A corpus or its folder.
        model: A built-in name or ``package.module:factory``; by default the checkpoint's, or ``features``.
        inputs: For the paper's models: ``vision``, ``tactile``, or by default ``both``.
        backbone: For the paper's models: an image model's hub name or folder; by default ResNet-50.
        protocol: By default ``strict-objects`` for ``stability``, and otherwise ``unseen-objects``.
        budget: ``full``, or ``quick`` for the first fold alone, and a tenth of the paper's iterations.
        pretrained: A checkpoint that each fold fine-tunes, or that ``zero-shot`` scores as it is.
        train_episodes: Train each fold on only this many episodes.
        window: For ``slip``, the seconds read from each clip; by default as long as the shortest.
        seed: For training and for the draw of ``train_episodes``. The folds do not depend on it.
        out: A folder for ``result.json`` and ``predictions.csv``.
        workers: Threads; all cores by default.
        estimate_only: For the paper's models: run nothing, and return ``estimate`` in seconds.
        progress: Show the estimate and progress bars on standard error.
    """
    require_free(out, RESULT, _PREDICTIONS)
    require_seed(seed)
    question, corpus, examples = open_examples(task, corpus, window)
    used = split(task, examples, protocol, budget)
    checkpoint = None if pretrained is None else load_checkpoint(Path(pretrained), task)
    if protocol == "zero-shot" and (train_episodes is not None or not (checkpoint or model == "majority")):
        raise InputError("zero-shot trains nothing: it needs --pretrained, and takes no --train-episodes.")
    if train_episodes is not None:
        require_within("--train-episodes", train_episodes, 1, min(len(fold.train) for fold in used.folds))
        fewer = [with_fewer_episodes(examples, fold, train_episodes, seed) for fold in used.folds]
        used = replace(used, folds=fewer)
    make_model: Callable[[], Any]
    if model in PAPER_MODELS and not checkpoint:
        paper = _paper_run(task, model, inputs, backbone, examples, used)
        if progress or estimate_only:
            with limited_to(workers):
                estimate = paper.estimate()
            if progress:
                print(estimate, file=sys.stderr)
            if estimate_only:
                return {"estimate": vars(estimate)}
        make_model, settings, readable = paper.make_model, paper.settings, paper.examples
    elif inputs or backbone or estimate_only:
        raise InputError(f"--inputs, --backbone and --estimate are for the models {', '.join(PAPER_MODELS)}.")
    else:
        (model, make_model), settings, readable = _starting_point(model, task, checkpoint), {}, examples
    about_checkpoint = checkpoint and _overlap(checkpoint, examples)

    if model == "majority" and (task != "stability" or protocol == "zero-shot"):
        predictions = best_constant(examples, used)
    else:
        with limited_to(workers):
            features = extract_features(make_model(), question, readable, workers, progress)
            if checkpoint and checkpoint.record["features"] != features[0].size:
                raise InputError(
                    f"{pretrained} was trained on {checkpoint.record['features']} features, and the model "
                    f"now gives {features[0].size}. Pretrain again."
                )
            predictions = predict_folds(make_model, features, examples, used, seed, progress, not checkpoint)
    run: dict[str, Any] = {"model": model, "settings": settings, "seed": seed}
    run |= {"pretrained": about_checkpoint, "train_episodes": train_episodes}
    result = provenance(question, corpus, examples) | run | evaluate(question, examples, used, predictions)
    if out is not None:
        write_atomically(Path(out, _PREDICTIONS), predictions_bytes(question, examples, used, predictions))
    return _saved(result, out)


def score(
    task: str,
    corpus: Corpus | str | Path,
    predictions: str | Path,
    *,
    name: str | None = None,
    protocol: str | None = None,
    budget: str = "full",
    window: float | None = None,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Score a predictions file, made under ``protocol``, beside the task's baselines.

    The result calls the model ``name``, by default the file's.
    """
    require_free(out, RESULT)
    question, corpus, examples = open_examples(task, corpus, window)
    used = split(task, examples, protocol, budget)
    predicted = read_predictions(Path(predictions), question, examples, used)
    run: dict[str, Any] = {
        "model": name or Path(predictions).name,
        "settings": {},
        "seed": None,
        "pretrained": None,
        "train_episodes": None,
    }
    result = provenance(question, corpus, examples) | run | evaluate(question, examples, used, predicted)
    return _saved(result, out)


def export_splits(
    task: str,
    corpus: Corpus | str | Path,
    *,
    out: str | Path,
    protocol: str | None = None,
    budget: str = "full",
    window: float | None = None,
) -> int:
    """Write each example's id, its part in the folds, and the seconds it may read. Returns how many."""
    require_new_file(Path(out))
    _, _, examples = open_examples(task, corpus, window)
    write_atomically(Path(out), splits_bytes(examples, split(task, examples, protocol, budget)))
    return len(examples)


def require_seed(seed: int) -> None:
    require_within("The seed", seed, 0, _MAX_SEED)


def open_examples(
    task: str, corpus: Corpus | str | Path, window: float | None
) -> tuple[Task, Corpus, list[Example]]:
    question = task_named(task)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    return question, corpus, question.examples(corpus, window)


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


def _starting_point(
    model: str | None, task: str, checkpoint: Checkpoint | None
) -> tuple[str, Callable[[], Model]]:
    if checkpoint is None:
        return model or DEFAULT, model_maker(model or DEFAULT, task)
    trained = checkpoint.record["model"]
    # Importing a module runs it, so a file alone never chooses one.
    if model != trained and (model or trained not in BUILT_IN):
        raise InputError(f"The checkpoint is of the model {trained!r}. Give that as --model to use it.")
    make_untrained = model_maker(trained, task)

    def make() -> Model:
        learner: Any = make_untrained()
        learner.load_state_dict({name: array.copy() for name, array in checkpoint.state.items()})
        return learner

    return trained, make


def _overlap(checkpoint: Checkpoint, examples: Sequence[Example]) -> dict[str, Any]:
    if (seen := np.flatnonzero(np.isin(episode_hashes(examples), checkpoint.episodes))).size:
        raise InputError(
            f"The checkpoint was trained on {seen.size} of the episodes to be scored, such as "
            f"{examples[seen[0]].id!r}. Pretrain on another corpus, such as one with another --seed."
        )
    return checkpoint.record | {
        "shared_objects": int(np.isin(object_hashes(examples), checkpoint.objects).sum())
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
