"""Sets up one of the paper's models for a run, and estimates what the run will cost."""

import inspect
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version

import numpy as np

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.harness.cache import content_key, remembered
from poseit_sim.harness.splits import Split
from poseit_sim.harness.tasks import TASKS, Example
from poseit_sim.models import Readings, lstm, paper
from poseit_sim.models.backbone import Backbone
from poseit_sim.models.paper import PaperModel, Recipe
from poseit_sim.models.sequences import INPUTS, Sequences

_MOST_WITHOUT_FRAMES = 0.05
_QUICKER = 10


@dataclass(frozen=True)
class Estimate:
    """Seconds for features that are not cached, for reading cached ones, and for training every fold."""

    features: float
    reading: float
    training: float

    def __str__(self) -> str:
        features = f"{_duration(self.features)} for features, unless they are cached, then "
        training = f"{_duration(self.reading + self.training)} to train, less any folds already done."
        return f"Estimate: {features if self.features else ''}{training}"


class PaperRun:
    """``examples`` are the task's, extended to the end of the episode for the ceiling, ``lstm-wc``."""

    def __init__(
        self, model: str, inputs: str, backbone: Backbone, examples: Sequence[Example], used: Split
    ) -> None:
        if inputs not in INPUTS:
            raise unknown_choice("inputs", inputs, INPUTS)
        self._backbone, self._used, self._recipe = backbone, used, recipe_for(model, inputs, used)
        self.whole_cycle = model == "lstm-wc"
        self.examples = [replace(each, stop=np.inf) if self.whole_cycle else each for each in examples]
        _require_labels_and_wrench(model, examples)
        self.settings = {
            "inputs": inputs,
            "backbone": backbone.name,
            "backbone_digest": backbone.identity,
            "reads": "grasp, pose, shake, retract" if self.whole_cycle else "grasp, pose",
            "recipe": repr(self._recipe),
            "device": backbone.hardware.device,
            "precision": str(backbone.hardware.dtype).removeprefix("torch."),
            "transformers": version("transformers"),
        } | {f"without_{stream}": str(self._count_without(stream)) for stream in INPUTS[inputs]}
        self._sequences = Sequences(INPUTS[inputs], self._cached_features, backbone.size, backbone.width)

    def make_model(self) -> PaperModel:
        model = PaperModel(self._sequences, self._recipe, self._backbone.hardware)
        # Folds that other code trained are not resumed.
        model.resume_key += content_key(version("torch"), *map(inspect.getsource, (paper, lstm)))
        return model

    def estimate(self) -> Estimate:
        everything = map(TASKS["stability"].readings, self.examples)
        readings = next(each for each in everything if all(name in each for name in self._sequences.streams))
        width, fold = self._sequences(readings).shape[1], self._used.folds[0]
        fresh, cached = (
            _seconds(each, readings)
            for each in (replace(self._sequences, embed=self._backbone), self._sequences)
        )
        train = [self.examples[at] for at in np.setdiff1d(fold.train, fold.validation)]
        labels = np.array([each.target for each in train]), np.array([each.pose_target for each in train])
        fitting = self.make_model().seconds_to_fit(width, *labels, len(fold.validation))
        count = len(self.examples)
        return Estimate(count * max(fresh - cached, 0), count * cached, len(self._used.folds) * fitting)

    def _cached_features(self, frames: np.ndarray) -> np.ndarray:
        return remembered(
            "features", content_key(self._backbone.identity, frames), partial(self._backbone, frames)
        )

    def _count_without(self, stream: str) -> int:
        def has_frames(example: Example) -> bool:
            start = example.episode.phases["shake"] if self.whole_cycle else example.start
            return stream in example.episode and len(example.episode[stream].between(start, example.stop)) > 0

        count = sum(not has_frames(example) for example in self.examples)
        if count > _MOST_WITHOUT_FRAMES * len(self.examples):
            when, advice = "before", "Choose other --inputs."
            if self.whole_cycle:
                when, advice = "from", 'To simulate them, set until = "retract" under [recording].'
            raise InputError(
                f"{count} of {len(self.examples)} episodes have no {stream} frames {when} the shake. {advice}"
            )
        return count


def recipe_for(model: str, inputs: str, used: Split) -> Recipe:
    iterations, anneal_at = (500, 30) if used.protocol == "unseen-objects" else (600, 300)
    if used.budget == "quick":
        iterations //= _QUICKER
        anneal_at = iterations // 2
    sigma = (0.5 if inputs == "tactile" else 1.0) if model == "lstm-drs" else None
    return Recipe(iterations, anneal_at, sigma, model == "lstm-p", None if model == "linear" else lstm.HIDDEN)


def _require_labels_and_wrench(model: str, examples: Sequence[Example]) -> None:
    for example in examples:
        if "wrench" not in TASKS["stability"].readings(example):
            raise InputError(f"The paper's models read the wrench, and episode {example.id!r} has none.")
        if model == "lstm-p" and np.isnan(example.pose_target):
            raise InputError(f"lstm-p learns the pose phase's label, and episode {example.id!r} has none.")


def _seconds(sequences: Sequences, readings: Readings) -> float:
    start = time.perf_counter()
    sequences(readings)
    return time.perf_counter() - start


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} seconds"
