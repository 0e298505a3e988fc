"""The predictions file: a CSV with one row for each example."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from poseit_sim.corpus.tables import read_table, table_bytes
from poseit_sim.errors import InputError
from poseit_sim.harness.tasks import Example, Task

_IDS_SHOWN = 5


def predictions_bytes(task: Task, examples: Sequence[Example], predictions: np.ndarray) -> bytes:
    values = predictions.reshape(len(examples), -1).tolist()
    return table_bytes(
        ["id", *task.columns], ([each.id, *row] for each, row in zip(examples, values, strict=True))
    )


def read_predictions(path: Path, task: Task, examples: Sequence[Example]) -> np.ndarray:
    """Probabilities in the order of ``examples``, shaped like their targets."""
    rows = read_table(path, ["id", *task.columns])
    given, wanted = Counter(row.text("id") for row in rows), {example.id for example in examples}
    faults = {
        "unknown": [name for name in given if name not in wanted],
        "repeated": [name for name, count in given.items() if count > 1],
        "missing": [example.id for example in examples if example.id not in given],
    }
    if listed := [f"{len(ids)} {fault} ({_some(ids)})" for fault, ids in faults.items() if ids]:
        raise InputError(
            f"The ids in {path} do not match: {'; '.join(listed)}. `poseit-sim splits` lists them."
        )
    by_id = {}
    for row in rows:
        by_id[row.text("id")] = values = [row.number(column) for column in task.columns]
        for column, value in zip(task.columns, values, strict=True):
            if not 0 <= value <= 1:
                raise InputError(
                    f"{row.where}: {column} is {row.text(column)}, not a probability from 0 to 1."
                )
    return np.array([by_id[example.id] for example in examples]).reshape(-1, *np.shape(examples[0].target))


def _some(ids: list[str]) -> str:
    return ", ".join(map(repr, ids[:_IDS_SHOWN])) + (", ..." if len(ids) > _IDS_SHOWN else "")
