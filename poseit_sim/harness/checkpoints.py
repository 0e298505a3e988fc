"""Checkpoints: a model's arrays in safetensors, with a record of what it was trained on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from poseit_sim.corpus.files import require_known_format, write_atomically
from poseit_sim.errors import InputError
from poseit_sim.harness.splits import name_hash
from poseit_sim.harness.tasks import Example
from poseit_sim.paths import ASSETS

_RECORD = "poseit-sim"
_STATE = "model/"
_SHIPPED = "sim"


@dataclass(frozen=True)
class Checkpoint:
    """``episodes`` and ``objects`` are hashes, kept so that a model is never scored on what it trained on."""

    record: dict[str, Any]
    state: dict[str, np.ndarray]
    episodes: np.ndarray
    objects: np.ndarray

    def require_features(self, count: int) -> None:
        if self.record["features"] != count:
            raise InputError(
                f"The checkpoint was trained on {self.record['features']} features, and the model now gives "
                f"{count}. Pretrain again."
            )

    def save(self, path: Path) -> None:
        arrays = {_STATE + name: np.array(array, order="C") for name, array in self.state.items()}
        arrays |= {"episodes": self.episodes, "objects": self.objects}
        write_atomically(path, safetensors.numpy.save(arrays, {_RECORD: json.dumps(self.record)}))


def episode_hashes(examples: Sequence[Example]) -> np.ndarray:
    """The same for an episode in any corpus, whichever sensors and frames were stored."""
    keys = (f"{each.episode.name}/{each.object}/{each.episode.meta.get('grip_force')}" for each in examples)
    return np.array([name_hash(key) for key in keys], np.uint64)


def object_hashes(examples: Sequence[Example]) -> np.ndarray:
    return np.unique(np.array([name_hash(example.object) for example in examples], np.uint64))


def load_checkpoint(path: Path, task: str) -> Checkpoint:
    """The name ``sim`` stands for the checkpoint that ships with the package."""
    if str(path) == _SHIPPED:
        path = ASSETS / "checkpoints" / f"{task}.safetensors"
        if not path.is_file():
            raise InputError(f"No checkpoint ships for the {task} task. `poseit-sim pretrain` writes one.")
    if not path.is_file():
        raise InputError(f"There is no checkpoint {path}. `poseit-sim pretrain` writes one.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            record = json.loads((file.metadata() or {})[_RECORD])
            require_known_format(path, record["format_version"])
            names = file.keys()
            state = {
                name.removeprefix(_STATE): file.get_tensor(name) for name in names if name.startswith(_STATE)
            }
            checkpoint = Checkpoint(record, state, file.get_tensor("episodes"), file.get_tensor("objects"))
    except (safetensors.SafetensorError, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not a checkpoint from `poseit-sim pretrain`.") from error
    if record["task"] != task:
        raise InputError(f"{path} was trained for the {record['task']} task, not {task}.")
    return checkpoint
