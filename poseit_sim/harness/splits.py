"""Protocols: which examples train and which are scored. They depend on names alone, never on a seed."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.harness.tasks import Example

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """Positions in the list of examples."""

    train: np.ndarray
    test: np.ndarray


def name_hash(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big")


def _cross_validation(groups: Sequence[str], kind: str) -> list[Fold]:
    """Deals the groups into folds in the order of their hashes, so that every example is scored once."""
    ordered = sorted(set(groups), key=name_hash)
    if len(ordered) < 2:
        raise InputError(f"This protocol holds {kind} out, so it needs two or more. The examples have one.")
    fold_of = {group: position % FOLDS for position, group in enumerate(ordered)}
    folds = np.array([fold_of[group] for group in groups])
    return [Fold(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


PROTOCOLS: dict[str, Callable[[Sequence[Example]], list[Fold]]] = {
    "unseen-objects": lambda examples: _cross_validation([each.object for each in examples], "objects"),
    "random": lambda examples: _cross_validation([each.grasp for each in examples], "grasps"),
    "zero-shot": lambda examples: [Fold(np.arange(0), np.arange(len(examples)))],
}


def split(examples: Sequence[Example], protocol: str) -> list[Fold]:
    """No protocol parts the branches of one grasp: they share their grasp id and their object."""
    if protocol not in PROTOCOLS:
        raise unknown_choice("protocol", protocol, PROTOCOLS)
    return PROTOCOLS[protocol](examples)


def with_fewer_episodes(examples: Sequence[Example], fold: Fold, episodes: int, seed: int) -> Fold:
    """A draw from the training side. For one seed, a smaller draw is part of every larger one."""
    ordered = sorted(fold.train, key=lambda position: name_hash(f"{seed}/{examples[position].id}"))
    return Fold(np.sort(ordered[:episodes]), fold.test)
