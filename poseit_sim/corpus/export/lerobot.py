"""LeRobot's dataset format, version 3. LeRobot pins torch and OpenCV, so it is not used to write it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus.episode import TRUTH_PREFIX
from poseit_sim.corpus.export.moments import Moments
from poseit_sim.corpus.export.steps import Steps, Table, new_folder
from poseit_sim.corpus.reading import Corpus
from poseit_sim.extras import from_extra

_DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_FILES_PER_CHUNK = 1000
_FILE_MB = 100
_RIG_STATE = ("joints", "gripper_width", "wrench")

# A column is an array with a row for each frame, or the name of a colour stream.
_Columns = dict[str, np.ndarray | str]


def export_lerobot(
    corpus: Corpus | str | Path,
    out: str | Path,
    streams: Sequence[str] = (),
    fps: int | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Write the folder that ``LeRobotDataset(name, root=out)`` opens. Returns a summary.

    The arguments are those of ``export_minari``.
    """
    parquet = from_extra("pyarrow.parquet", "export")
    import pandas as pd

    table = Table(corpus, streams, fps)
    rate, total, files = table.fps, 0, 0
    tasks: dict[str, int] = {}
    episodes: list[dict[str, Any]] = []
    moments: dict[str, Moments] = defaultdict(Moments)
    with new_folder(out) as folder, ExitStack() as open_file:
        path = None
        for number, steps in enumerate(table.steps(progress)):
            columns = _columns(table, steps)
            frames = np.arange(len(columns["observation.time"]))
            task = _task(table, steps)
            columns |= {
                "timestamp": (frames / rate).astype(np.float32),
                "frame_index": frames,
                "episode_index": np.full(len(frames), number),
                "index": total + frames,
                "task_index": np.full(len(frames), tasks.setdefault(task, len(tasks))),
            }
            rows = _arrow_table(columns, steps, len(frames))
            if path is None or path.stat().st_size > _FILE_MB * 2**20:
                open_file.close()
                place = dict(zip(("chunk_index", "file_index"), divmod(files, _FILES_PER_CHUNK), strict=True))
                path, files = folder / _DATA_PATH.format(**place), files + 1
                path.parent.mkdir(parents=True, exist_ok=True)
                writer = open_file.enter_context(parquet.ParquetWriter(path, rows.schema, compression="zstd"))
            writer.write_table(rows)
            for key, column in columns.items():
                if isinstance(column, str):
                    moments[key].add_image(steps.episode[column], steps.positions[column], len(frames))
                else:
                    moments[key].add(column)
            episodes.append(_episode_row(steps, number, task, total, len(frames), place))
            total += len(frames)
        open_file.close()
        (folder / "meta/episodes/chunk-000").mkdir(parents=True)
        pd.DataFrame(episodes).to_parquet(folder / "meta/episodes/chunk-000/file-000.parquet", index=False)
        index = pd.Index(list(tasks), name="task")
        pd.DataFrame({"task_index": list(tasks.values())}, index).to_parquet(folder / "meta/tasks.parquet")
        info = {
            "codebase_version": "v3.0",
            "robot_type": f"poseit-sim {table.corpus.origin}",
            "total_episodes": len(episodes),
            "total_frames": total,
            "total_tasks": len(tasks),
            "chunks_size": _FILES_PER_CHUNK,
            "data_files_size_in_mb": _FILE_MB,
            "video_files_size_in_mb": 200,
            "fps": rate,
            "splits": {"train": f"0:{len(episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": None,
            "features": {key: _feature(table, column) for key, column in columns.items()},
        }
        stats = {key: each.stats for key, each in moments.items()}
        for name, content in (("info", info), ("stats", stats)):
            (folder / "meta" / f"{name}.json").write_text(json.dumps(content, indent=2))
    return table.summary(out, total)


def _columns(table: Table, steps: Steps) -> _Columns:
    """A frame is an observation and the action that follows it, so a policy's last observation has none."""
    count = len(steps.rewards) if table.policy else len(steps.times)
    columns: dict[str, Any] = {"observation.time": steps.times.astype(np.float32)}
    state = []
    for name in table.layouts:
        if name.startswith(TRUTH_PREFIX):
            columns[f"truth.{name.removeprefix(TRUTH_PREFIX)}"] = steps.values(name)
        elif table.is_colour(name):
            columns[f"observation.images.{name}"] = name
        else:
            columns[f"observation.{name}"] = steps.values(name)
    for name in table.observed if table.policy else _RIG_STATE:
        if name in table.layouts and len(table.layouts[name]["shape"]) < 2:
            state.append(columns[f"observation.{name}"])
    if state:
        columns.setdefault("observation.state", np.column_stack(state).astype(np.float32))
    columns |= steps.actions
    ends = {"next.reward": steps.rewards.astype(np.float32), "next.done": steps.terminated | steps.truncated}
    # A rig's last frame is kept, so the outcome moves there.
    columns |= {key: np.pad(values, (count - len(values), 0)) for key, values in ends.items()}
    return {
        key: column if isinstance(column, str) else _rows(column[:count]) for key, column in columns.items()
    }


def _rows(values: np.ndarray) -> np.ndarray:
    """LeRobot stores a shape of (1,) as a scalar."""
    return values[:, 0] if values.shape[1:] == (1,) else values


def _task(table: Table, steps: Steps) -> str:
    name = table.policy["environment"] if table.policy else table.corpus.manifest.settings.get("rig", "grasp")
    return f"{name}: {steps.episode.meta['object']}" if "object" in steps.episode.meta else str(name)


def _arrow_table(columns: _Columns, steps: Steps, count: int) -> Any:
    import pyarrow as pa

    arrays = {}
    for key, column in columns.items():
        if isinstance(column, str):
            files = pa.array(steps.files(column)[:count], pa.binary())
            arrays[key] = pa.StructArray.from_arrays([files, pa.nulls(count, pa.string())], ["bytes", "path"])
            continue
        nested = pa.array(column.ravel())
        for side in reversed(column.shape[1:]):
            nested = pa.ListArray.from_arrays(np.arange(0, len(nested) + 1, side, dtype=np.int32), nested)
        arrays[key] = nested
    return pa.table(arrays)


def _feature(table: Table, column: np.ndarray | str) -> dict[str, Any]:
    if isinstance(column, str):
        names = ["height", "width", "channels"]
        return {"dtype": "image", "shape": table.layouts[column]["shape"], "names": names}
    return {"dtype": column.dtype.name, "shape": column.shape[1:] or (1,), "names": None}


def _episode_row(
    steps: Steps, number: int, task: str, first: int, length: int, place: dict[str, int]
) -> dict[str, Any]:
    row = {"episode_index": number, "tasks": [task], "length": length}
    row |= {"dataset_from_index": first, "dataset_to_index": first + length}
    row |= {f"data/{key}": value for key, value in place.items()}
    row |= {f"meta/episodes/{key}": 0 for key in place}
    about = {key: json.dumps(getattr(steps.episode, key)) for key in ("meta", "labels", "phases")}
    return row | {f"poseit/{key}": value for key, value in ({"name": steps.episode.name} | about).items()}
