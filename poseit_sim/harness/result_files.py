"""Read results back. They may come from anyone, so each is checked against what ``bench`` writes."""

import json
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from poseit_sim.corpus.files import require_known_format
from poseit_sim.errors import InputError
from poseit_sim.harness.in_hand.scores import FINGER_COUNTS, OCCLUSIONS
from poseit_sim.harness.results import RESULT
from poseit_sim.harness.tasks import IN_HAND

_MAX_BYTES = 64 * 2**20
_Share = Annotated[float, Field(ge=0, le=1)]
_Error = Annotated[float, Field(ge=0, le=1e6)]
_Value = TypeVar("_Value")


class _Score(BaseModel, Generic[_Value]):
    mean: _Value
    ci95: tuple[_Value, _Value]


class _Scored(BaseModel, Generic[_Value]):
    metrics: Annotated[dict[str, _Score[_Value]], Field(min_length=1)]
    by_object: dict[str, dict[str, _Score[_Value]]] = {}


class _Part(BaseModel, Generic[_Value]):
    mean: _Value
    examples: int


class _Bin(BaseModel):
    predicted: _Share
    observed: _Share
    share: _Share


class _Corpus(BaseModel):
    name: str
    digest: str
    episodes: int
    skipped: int = 0
    frames_kept: int | None = None


class _Split(BaseModel):
    digest: str
    folds: list[dict[str, int]]


class _Fitted(BaseModel):
    corpus: str
    read: str


class _Pretrained(BaseModel):
    origin: str
    examples: int
    fitted: _Fitted | None = None


class _Result(_Scored[_Value], Generic[_Value]):
    task: str
    origin: Literal["simulated", "recorded"]
    corpus: _Corpus
    examples: int
    objects: int
    window: float | None
    model: str
    settings: dict[str, str]
    seed: int | None
    pretrained: _Pretrained | None
    train_episodes: int | None
    protocol: str
    budget: str
    split: _Split
    breakdowns: dict[str, dict[str, _Part[_Value]]]
    reliability: list[_Bin]
    baselines: dict[str, _Scored[_Value]]


class _GraspResult(_Result[_Share]):
    stable_share: _Share


class _Errors(BaseModel):
    position_error: _Error
    angular_error: _Error


class _Stage(_Errors):
    side: _Error


class _Corruption(BaseModel):
    clean: _Errors
    no_contact: _Errors
    white_block: _Errors
    white_block_stages: list[_Stage]


_GridRow = Annotated[
    list[_Errors | None], Field(min_length=len(FINGER_COUNTS), max_length=len(FINGER_COUNTS))
]


class _PoseResult(_Result[_Error]):
    frames: PositiveInt
    leaks: bool
    authors_split: bool
    grids: dict[str, Annotated[list[_GridRow], Field(min_length=len(OCCLUSIONS), max_length=len(OCCLUSIONS))]]
    corruption: _Corruption | None


def load_result(path: Path) -> dict[str, Any]:
    """The parts of a result that tables show."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than a result's limit of {_MAX_BYTES // 2**20} MB.")
    try:
        content = json.loads(path.read_bytes())
        require_known_format(path, content["format_version"])
        kind = _PoseResult if content.get("task") == IN_HAND else _GraspResult
        return kind.model_validate(content).model_dump()
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        reason = f"it is not JSON: {error}"
    except (KeyError, TypeError):
        reason = "it has no format_version"
    raise InputError(f"{path} is not a result of `poseit-sim bench` or `score` ({reason}).")


def load_results(folder: Path) -> list[dict[str, Any]]:
    if not (paths := [folder] if folder.is_file() else sorted(folder.rglob(RESULT))):
        raise InputError(f"There is no {RESULT} under {folder}. `poseit-sim bench --out` writes one.")
    return [load_result(path) for path in paths]
