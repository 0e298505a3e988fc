"""Protocols: which examples train, validate and are scored. They depend on names alone, never on a seed."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.harness.tasks import IN_HAND, POSES, Example

FOLDS = 5
LEAKING = "frames"
AUTHORS_TRAIN = "authors_train"
_SEEDS = 5
_POSE_GROUPS = (range(2, 7), range(7, 12), range(12, 17))


@dataclass(frozen=True)
class Fold:
    """Positions in the list of examples. A model that validates never trains on ``validation``."""

    train: np.ndarray
    test: np.ndarray
    validation: np.ndarray = field(default_factory=lambda: np.arange(0))

    @property
    def sides(self) -> dict[str, np.ndarray]:
        validation = {"validation": self.validation} if len(self.validation) else {}
        return {"train": self.train, **validation, "test": self.test}


@dataclass(frozen=True)
class Split:
    """A protocol's folds on some examples. Predictions have a row for each test example of each fold.

    Attributes:
        repeated: The folds are separate draws, so an example may be scored in several or in none.
    """

    protocol: str
    budget: str
    folds: list[Fold]
    repeated: bool

    @cached_property
    def scored(self) -> np.ndarray:
        """Each row's example."""
        return np.concatenate([fold.test for fold in self.folds])

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each row's fold."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])

    @cached_property
    def weights(self) -> np.ndarray:
        """Each row's weight. Repeated draws count equally, as in the paper; other folds are pooled."""
        return 1 / np.bincount(self.numbers)[self.numbers] if self.repeated else np.ones(len(self.numbers))

    def digest(self, examples: Sequence[Example]) -> str:
        ids = [
            [sorted(examples[at].id for at in side) for side in fold.sides.values()] for fold in self.folds
        ]
        return hashlib.sha256(json.dumps(ids).encode()).hexdigest()


def name_hash(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big")


def _shuffled(groups: Iterable[Any], salt: str = "") -> list[Any]:
    return sorted(set(groups), key=lambda group: name_hash(f"{salt}{group}"))


def _among(groups: Sequence[Any], chosen: Iterable[Any]) -> np.ndarray:
    wanted = set(chosen)
    return np.array([group in wanted for group in groups], bool)


def _cross_validation(groups: Sequence[str], kind: str) -> list[Fold]:
    """Deals the groups into folds in the order of their hashes, so that every example is scored once."""
    ordered = _shuffled(groups)
    if len(ordered) < 2:
        raise InputError(f"This protocol holds {kind} out, so it needs two or more. The examples have one.")
    tested = (_among(groups, ordered[number::FOLDS]) for number in range(min(FOLDS, len(ordered))))
    return [Fold(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def _strict_objects(examples: Sequence[Example]) -> list[Fold]:
    objects = [example.object for example in examples]
    folds, ordered = _cross_validation(objects, "objects"), _shuffled(objects)
    halves = (ordered[(number + 1) % len(folds) :: 2 * FOLDS] for number in range(len(folds)))
    return [
        replace(fold, validation=np.flatnonzero(_among(objects, half)))
        for fold, half in zip(folds, halves, strict=True)
    ]


def _halved(examples: Sequence[Example], held_out: np.ndarray, salt: str) -> Fold:
    """The paper's rule: half of what is held out validates, and the other half is scored."""
    grasps = [example.grasp for example in examples]
    apart = _shuffled((grasps[at] for at in np.flatnonzero(held_out)), f"halves/{salt}")
    test = held_out & _among(grasps, apart[::2])
    return Fold(
        np.flatnonzero(~_among(grasps, apart)), np.flatnonzero(test), np.flatnonzero(held_out & ~test)
    )


def _draws(
    examples: Sequence[Example], groups: Sequence[Any], pool: Iterable[Any], share: float, count: int
) -> list[Fold]:
    """``count`` folds, each of which holds out a share of the groups in ``pool``."""
    salts, pool = [f"{number}/" for number in range(count)], set(pool)
    size = max(round(share * len(pool)), 1)
    return [_halved(examples, _among(groups, _shuffled(pool, salt)[:size]), salt) for salt in salts]


def _poses(examples: Sequence[Example]) -> list[int]:
    if lacking := [example.id for example in examples if example.episode.meta.get("pose") not in POSES]:
        raise InputError(
            f"This protocol holds poses out, and episode {lacking[0]!r} has no pose from 1 to 16."
        )
    return [example.episode.meta["pose"] for example in examples]


def _random(examples: Sequence[Example]) -> list[Fold]:
    grasps = [example.grasp for example in examples]
    return _draws(examples, grasps, grasps, 5 / 16, 15)


def _unseen_poses(examples: Sequence[Example]) -> list[Fold]:
    return _draws(examples, _poses(examples), POSES, 5 / 16, 15)


def _pose_group(examples: Sequence[Example]) -> list[Fold]:
    poses = _poses(examples)
    return [_halved(examples, _among(poses, group), f"{group[0]}/") for group in _POSE_GROUPS] * _SEEDS


def _unseen_objects(examples: Sequence[Example]) -> list[Fold]:
    objects = [example.object for example in examples]
    return _draws(examples, objects, objects, 4 / 26, 20) * _SEEDS


def _by_object(divide: Callable[[list[Example]], Fold]) -> Callable[[Sequence[Example]], list[Fold]]:
    """A fold for each object, which ``divide`` makes from that object's examples alone."""

    def protocol(examples: Sequence[Example]) -> list[Fold]:
        objects, folds = np.array([example.object for example in examples]), []
        for own in (np.flatnonzero(objects == name) for name in np.unique(objects)):
            fold = divide([examples[at] for at in own.tolist()])
            folds.append(Fold(own[fold.train], own[fold.test], own[fold.validation]))
        return folds

    return protocol


def _sequences(frames: list[Example]) -> Fold:
    names = [frame.episode.name for frame in frames]
    if len(ordered := _shuffled(names)) < 2:
        raise InputError(
            f"This protocol holds sequences out, and {frames[0].object} has only one. Record or generate "
            "more, or choose other --objects."
        )
    tested = math.ceil(0.25 * len(ordered))
    validated = max(round(0.15 * len(ordered)), len(ordered) > 2)
    test, validation = _among(names, ordered[:tested]), _among(names, ordered[tested:][:validated])
    return Fold(np.flatnonzero(~test), np.flatnonzero(test), np.flatnonzero(validation))


def _frames(frames: list[Example]) -> Fold:
    ids = [frame.id for frame in frames]
    if all(AUTHORS_TRAIN in frame.episode for frame in frames):
        train = np.array([frame.episode[AUTHORS_TRAIN][frame.frame] for frame in frames], bool)
    else:
        train = _among(ids, _shuffled(ids)[: int(0.6 * len(ids))])
    if train.all() or not train.any():
        raise InputError(f"The frames of {frames[0].object} all fall on one side of the split. Import more.")
    validation = _among(ids, _shuffled((ids[at] for at in np.flatnonzero(train)), "validation/")[::10])
    return Fold(np.flatnonzero(train), np.flatnonzero(~train), np.flatnonzero(validation))


def _untrained(examples: Sequence[Example]) -> Fold:
    return Fold(np.arange(0), np.arange(len(examples)))


_Protocols = dict[str, Callable[[Sequence[Example]], list[Fold]]]
_PAPER: _Protocols = {
    "random": _random,
    "unseen-poses": _unseen_poses,
    "pose-group": _pose_group,
    "unseen-objects": _unseen_objects,
}
_POOLED: _Protocols = {
    "unseen-objects": lambda examples: _cross_validation([each.object for each in examples], "objects"),
    "random": lambda examples: _cross_validation([each.grasp for each in examples], "grasps"),
    "strict-objects": _strict_objects,
    "zero-shot": lambda examples: [_untrained(examples)],
}
_IN_HAND: _Protocols = {
    "sequences": _by_object(_sequences),
    LEAKING: _by_object(_frames),
    "zero-shot": _by_object(_untrained),
}


def split(task: str, examples: Sequence[Example], protocol: str | None = None, budget: str = "full") -> Split:
    """No protocol parts the branches of one grasp. ``quick`` keeps the first fold, or each object's."""
    protocols = {"stability": _POOLED | _PAPER, IN_HAND: _IN_HAND}.get(task, _POOLED)
    if protocol is None:
        protocol = {"stability": "strict-objects", IN_HAND: "sequences"}.get(task, "unseen-objects")
    if protocol not in protocols:
        raise unknown_choice(f"{task} protocol", protocol, protocols)
    if budget not in (budgets := ("full", "medium", "quick") if task == IN_HAND else ("full", "quick")):
        raise unknown_choice("budget", budget, budgets)
    folds = protocols[protocol](examples)[: 1 if budget == "quick" and task != IN_HAND else None]
    repeated = protocols[protocol] in _PAPER.values()
    for number, fold in enumerate(folds):
        if repeated and not (len(fold.train) and len(fold.validation) and len(fold.test)):
            raise InputError(
                f"These {len(examples)} examples are too few or too alike for {protocol}. Fold {number} has "
                f"{len(fold.train)} to train, {len(fold.validation)} to validate, {len(fold.test)} to test."
            )
    return Split(protocol, budget, folds, repeated)


def with_fewer_episodes(examples: Sequence[Example], fold: Fold, episodes: int, seed: int) -> Fold:
    """A draw from the training side. For one seed, a smaller draw is part of every larger one.

    If the draw leaves nothing to validate or nothing else, its last episode validates.
    """
    names = [examples[at].episode.name for at in fold.train]
    drawn = _shuffled(names, f"{seed}/")[:episodes]
    kept = fold.train[_among(names, drawn)]
    validation = np.intersect1d(fold.validation, kept)
    if len(fold.validation) and len(drawn) > 1 and len(validation) in (0, len(kept)):
        validation = fold.train[_among(names, drawn[-1:])]
    return Fold(kept, fold.test, validation)


def episodes_in(examples: Iterable[Example]) -> int:
    return len({example.episode.name for example in examples})
