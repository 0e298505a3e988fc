"""Record what a policy does in a Gymnasium environment."""

import json
import time
import weakref
from collections import defaultdict
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from poseit_sim.corpus.encoding import as_json, encode_episode
from poseit_sim.corpus.episode import LABELS, TRUTH_PREFIX, Episode, Stream
from poseit_sim.corpus.files import installed_versions
from poseit_sim.corpus.manifest import Manifest
from poseit_sim.corpus.spaces import describe, leaves
from poseit_sim.corpus.writing import CorpusWriter
from poseit_sim.errors import InputError, require_within

ACTION = "action"
OUTCOMES = ("reward", "terminated", "truncated")
# A policy's episodes cannot be made again, so a killed run should lose little.
_SHARD_SECONDS = 60.0


class RecordCorpus(gym.Wrapper):
    """Stores every episode of ``env`` in the corpus ``out``, and changes nothing that the policy sees.

    An episode of T steps has T + 1 samples of each observation, and T of ``action``, ``reward``,
    ``terminated`` and ``truncated``. One that ``reset`` or ``close`` cuts short is stored as truncated.

    Args:
        env: One environment. Give each environment of a vector its own wrapper and folder.
        out: A new or empty folder, or a recording of the same environment, which is extended.
        rate: Steps a second, which sets the times; by default the environment's ``render_fps``.
        lossless: Store colour images as PNG instead of JPEG.
    """

    def __init__(self, env: gym.Env, out: str | Path, rate: float | None = None, lossless: bool = False):
        if not isinstance(env, gym.Env):
            raise InputError("RecordCorpus wraps one environment. Give each of a vector its own folder.")
        super().__init__(env)
        self._rate = env.metadata.get("render_fps", 1) if rate is None else rate
        require_within("The rate", self._rate, 0.01, 100_000, "steps a second")
        observed = self._observed(deepcopy(env.observation_space).sample())
        acted = list(leaves(env.action_space, deepcopy(env.action_space).sample(), ACTION))
        names = [*(name for name, _, _ in observed + acted), *OUTCOMES, "truth"]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"The observation {repeated[0]!r} has the name of another stream. Rename it.")
        self._name = env.spec.id if env.spec else type(env.unwrapped).__name__
        policy = {
            "environment": self._name,
            "spec": _spec(env),
            "rate": self._rate,
            "observations": {name: describe(space) for name, space, _ in observed},
            "actions": {name: describe(space) for name, space, _ in acted},
        }
        manifest = Manifest(
            origin="simulated",
            settings={"policy": as_json(policy)},
            seed=None,
            lossless=lossless,
            joint_names=[],
            versions=installed_versions(),
        )
        self._writer = CorpusWriter(out, manifest)
        self._close_writer = weakref.finalize(self, self._writer.close)
        self._shard_due = time.monotonic() + _SHARD_SECONDS
        self._samples: dict[str, list[Any]] = defaultdict(list)
        self._infos: list[dict[str, Any]] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if not self._close_writer.alive:
            raise InputError("The recording is closed. Wrap the environment again to extend it.")
        self._store()
        observation, info = self.env.reset(seed=seed, options=options)
        self._reset = _as_far_as_json({"seed": seed, "options": options})
        self._note(self._observed(observation), info)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if not self._infos:
            raise gym.error.ResetNeeded("No episode is running. Call reset() first.")
        # An environment may change the array that it is given.
        given = deepcopy(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._note([*self._observed(observation), *leaves(self.action_space, given, ACTION)], info)
        for name, value in zip(OUTCOMES, (float(reward), bool(terminated), bool(truncated)), strict=True):
            self._samples[name].append(value)
        if terminated or truncated:
            self._store()
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        try:
            self._store()
        finally:
            self._close_writer()
            super().close()

    def _observed(self, observation: Any) -> list[tuple[str, gym.Space, Any]]:
        named = isinstance(self.observation_space, gym.spaces.Dict)
        return list(leaves(self.observation_space, observation, "" if named else "observation"))

    def _note(self, values: list[tuple[str, gym.Space, Any]], info: dict[str, Any]) -> None:
        for name, space, value in values:
            self._samples[name].append(np.array(value, space.dtype).reshape(space.shape))
        self._infos.append(_as_far_as_json(info))

    def _store(self) -> None:
        samples, infos = self._samples, self._infos
        self._samples, self._infos = defaultdict(list), []
        if steps := len(samples["truncated"]):
            samples["truncated"][-1] |= not samples["terminated"][-1]
            index = self._writer.next_index
            episode = self._episode(f"{self._name}-{index}", samples, infos[: steps + 1])
            self._writer.add(encode_episode(episode, index, self._writer.manifest.lossless))
            if time.monotonic() > self._shard_due:
                self._writer.finish_shard()
                self._shard_due = time.monotonic() + _SHARD_SECONDS

    def _episode(self, name: str, samples: dict[str, list[Any]], infos: list[dict[str, Any]]) -> Episode:
        times = np.arange(len(infos)) / self._rate
        streams = {
            key: Stream(times[: len(values)], values[: len(times)])
            for key, values in (samples | _numeric_series(infos)).items()
        }
        labelled = [_labels(info) for info in infos]
        # A phase that a step has labelled begins between that step's two observations.
        phases = {
            phase: max([phase in each for each in labelled].index(True) - 0.5, 0) / self._rate
            for phase in labelled[-1]
        }
        meta = self._reset | {key: infos[0][key] for key in ("object",) if key in infos[0]}
        return Episode(name, meta | {"grasp": name}, labelled[-1], phases, streams, truth=infos[-1])


def _spec(env: gym.Env) -> dict[str, Any] | None:
    """How to make the environment again, where JSON can say it."""
    with suppress(TypeError, ValueError):
        return json.loads(env.spec.to_json()) if env.spec else None
    return None


def _as_far_as_json(values: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        with suppress(AttributeError, TypeError, ValueError):
            kept[str(key)] = as_json(value)
    return kept


def _labels(info: dict[str, Any]) -> dict[str, str]:
    labels = info.get("labels")
    return labels if isinstance(labels, dict) and all(each in LABELS for each in labels.values()) else {}


def _numeric_series(infos: list[dict[str, Any]]) -> dict[str, Any]:
    series = {}
    for key in filter(str.isidentifier, infos[0]):
        with suppress(KeyError, ValueError):
            if (values := np.array([info[key] for info in infos])).dtype.kind in "biuf":
                series[TRUTH_PREFIX + key] = values
    return series
