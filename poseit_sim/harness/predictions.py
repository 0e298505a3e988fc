"""The files for models that run elsewhere: the splits that go out, and the predictions that come back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from poseit_sim.corpus.tables import Row, read_table, table_bytes
from poseit_sim.errors import InputError
from poseit_sim.harness.splits import Split
from poseit_sim.harness.tasks import IN_HAND, Example, Task

_IDS_SHOWN = 5
_FARTHEST_METRES = 10
_QUATERNION_SLACK = 0.02

# An id, with its fold where the protocol may score it more than once.
_Key = tuple[str] | tuple[str, float]


def splits_bytes(examples: Sequence[Example], split: Split) -> bytes:
    if split.repeated:
        rows = (
            [examples[at].id, examples[at].object, number, examples[at].start, examples[at].stop, role]
            for number, fold in enumerate(split.folds)
            for role, side in fold.sides.items()
            for at in side
        )
        return table_bytes(["id", "object", "fold", "start", "stop", "role"], rows)
    fold_of = dict(zip(split.scored, split.numbers, strict=True))
    validates = {at: number for number, fold in enumerate(split.folds) for at in fold.validation}
    rows = (
        [each.id, each.object, fold_of.get(at, ""), each.start, each.stop, validates.get(at, "")]
        for at, each in enumerate(examples)
    )
    return table_bytes(["id", "object", "fold", "start", "stop", "validates"], rows)


def predictions_bytes(
    task: Task, examples: Sequence[Example], split: Split, predictions: np.ndarray
) -> bytes:
    keys, values = _keys(examples, split), predictions.reshape(len(predictions), -1).tolist()
    rows = ([*keys[row], *values[row]] for row in np.argsort(split.scored, kind="stable"))
    return table_bytes(_header(task, split), rows)


def read_predictions(path: Path, task: Task, examples: Sequence[Example], split: Split) -> np.ndarray:
    """Probabilities or poses in the order of the split's rows."""

    def key_of(row: Row) -> _Key:
        return (row.text("id"), row.number("fold")) if split.repeated else (row.text("id"),)

    rows, keys = read_table(path, _header(task, split)), _keys(examples, split)
    given, wanted = Counter(map(key_of, rows)), set(keys)
    faults = {
        "unknown": [key for key in given if key not in wanted],
        "repeated": [key for key, count in given.items() if count > 1],
        "missing": [key for key in keys if key not in given],
    }
    if listed := [f"{len(found)} {fault} ({_some(found)})" for fault, found in faults.items() if found]:
        raise InputError(
            f"The ids in {path} do not match those that {split.protocol} tests: {'; '.join(listed)}. "
            "`poseit-sim splits` lists them. Give `score` the same --protocol and --budget."
        )
    by_key = {}
    for row in rows:
        values = {column: row.number(column) for column in task.columns}
        by_key[key_of(row)] = list(values.values())
        (_require_pose if task.name == IN_HAND else _require_probabilities)(row, values)
    return np.array([by_key[key] for key in keys]).reshape(-1, *np.shape(examples[0].target))


def _require_probabilities(row: Row, values: dict[str, float]) -> None:
    for column, value in values.items():
        if not 0 <= value <= 1:
            raise InputError(f"{row.where}: {column} is {row.text(column)}, not a probability from 0 to 1.")


def _require_pose(row: Row, values: dict[str, float]) -> None:
    position, quaternion = np.split(list(values.values()), [3])
    if not np.linalg.norm(position) <= _FARTHEST_METRES:
        raise InputError(f"{row.where}: x, y and z must be in metres, within {_FARTHEST_METRES} of the hand.")
    if not abs(np.linalg.norm(quaternion) - 1) <= _QUATERNION_SLACK:
        raise InputError(f"{row.where}: qx, qy, qz and qw are not a unit quaternion.")


def _header(task: Task, split: Split) -> list[str]:
    return ["id", *["fold"] * split.repeated, *task.columns]


def _keys(examples: Sequence[Example], split: Split) -> list[_Key]:
    return [
        (examples[at].id, number) if split.repeated else (examples[at].id,)
        for at, number in zip(split.scored, split.numbers.tolist(), strict=True)
    ]


def _some(keys: list[_Key]) -> str:
    shown = (repr(key[0]) + (f" in fold {key[1]:g}" if len(key) == 2 else "") for key in keys[:_IDS_SHOWN])
    return ", ".join(shown) + (", ..." if len(keys) > _IDS_SHOWN else "")
