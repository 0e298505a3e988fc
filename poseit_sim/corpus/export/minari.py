"""Minari's HDF5 format."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from poseit_sim.corpus.episode import TRUTH_PREFIX
from poseit_sim.corpus.export.steps import Steps, Table, new_folder
from poseit_sim.corpus.reading import Corpus
from poseit_sim.corpus.recording import ACTION
from poseit_sim.corpus.spaces import widest_box
from poseit_sim.errors import InputError
from poseit_sim.extras import from_extra

_UNNAMED = {"observations": "observation", "actions": ACTION}


def export_minari(
    corpus: Corpus | str | Path,
    out: str | Path,
    streams: Sequence[str] = (),
    fps: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Write the dataset's folder, which ``minari.MinariDataset(out / "data")`` opens. Returns a summary.

    Args:
        corpus: A corpus or its folder.
        out: A new or empty folder.
        streams: Which streams to export; by default all that every episode has.
        fps: Resample to this rate. By default there is one observation for each stored frame.
        progress: Show a bar on standard error.
    """
    minari = from_extra("minari", "export")
    from minari.dataset.minari_storage import MinariStorage

    table = Table(corpus, streams, fps)
    groups = {"observations": {name: table.space(name) for name in table.observed}}
    groups["actions"] = _action_spaces(table)
    whole = {group: named.get(_UNNAMED[group]) or spaces.Dict(named) for group, named in groups.items()}
    spec = table.policy and not streams and table.policy["spec"]
    with new_folder(out) as folder:
        storage = MinariStorage.new(
            folder / "data", *whole.values(), EnvSpec.from_json(json.dumps(spec)) if spec else None
        )
        total = 0
        # Through Python's file, a full disk is an error. HDF5's own driver can crash on one.
        with (folder / "data" / "main_data.hdf5").open("w+b") as raw, h5py.File(raw, "w") as file:
            for number, steps in enumerate(table.steps(progress)):
                _write_episode(file.create_group(f"episode_{number}"), number, table, steps, groups)
                total += len(steps.rewards)
        name = re.sub(r"[^\w-]", "-", folder.name)
        storage.update_metadata(
            {
                "dataset_id": name if re.search(r"-v\d+$", name) else f"{name}-v0",
                "minari_version": minari.__version__,
                "total_episodes": len(table.corpus),
                "total_steps": total,
                "dataset_size": storage.get_size(),
                "description": f"{table.corpus.origin} episodes of poseit-sim's corpus {table.corpus.digest}",
                "origin": table.corpus.origin,
            }
        )
    return table.summary(out, total)


def _action_spaces(table: Table) -> dict[str, spaces.Space]:
    if table.policy:
        return {name: table.space(name) for name in table.policy["actions"]}
    first = next(table.steps(progress=False)).actions
    return {ACTION: widest_box(list(first[ACTION].shape[1:]), "float32") if first else spaces.Discrete(1)}


def _write_episode(
    group: h5py.Group, number: int, table: Table, steps: Steps, groups: dict[str, dict[str, spaces.Space]]
) -> None:
    """Minari's own writer would encode the images again, at a quality that blurs the gel's detail."""
    from minari.dataset.minari_storage import is_image_space

    episode, count = steps.episode, len(steps.rewards)
    if not count:
        raise InputError(f"Episode {episode.name} has one frame, and a step needs two.")
    group.attrs.update(id=number, total_steps=count, name=episode.name, origin=table.corpus.origin)
    for key in ("meta", "labels", "phases"):
        group.attrs[key] = json.dumps(getattr(episode, key))
    if isinstance(seed := episode.meta.get("seed"), int) and seed < 2**63:
        group.attrs["seed"] = seed
    actions = {name: values[:count] for name, values in steps.actions.items()} or {
        ACTION: np.zeros(count, int)
    }
    for kind, named in groups.items():
        for name, space in named.items():
            path = kind if name == _UNNAMED[kind] else f"{kind}/{name}"
            if is_image_space(space) and kind == "observations" and table.is_colour(name):
                _write_files(group, path, steps.files(name))
                continue
            values = actions[name] if kind == "actions" else steps.values(name)
            if is_image_space(space):
                images = values[..., ::-1] if values.ndim == 4 else values
                _write_files(group, path, [cv2.imencode(".png", image)[1].tobytes() for image in images])
            else:
                group.create_dataset(path, data=values, compression="gzip" if values.ndim > 2 else None)
    group.update(rewards=steps.rewards, terminations=steps.terminated, truncations=steps.truncated)
    group["infos/time"] = steps.times
    for name in table.layouts.keys() - table.observed:
        group[f"infos/truth/{name.removeprefix(TRUTH_PREFIX)}"] = steps.values(name)


def _write_files(group: h5py.Group, path: str, files: list[bytes]) -> None:
    """As rows of one length. Decoders ignore what follows an image's end."""
    rows = np.zeros((len(files), max(map(len, files))), np.uint8)
    for row, data in zip(rows, files, strict=True):
        row[: len(data)] = np.frombuffer(data, np.uint8)
    group[path] = rows
