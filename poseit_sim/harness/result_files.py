"""Read results back. They may come from anyone, so each is checked against what ``bench`` writes."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from poseit_sim.corpus.files import require_known_format
from poseit_sim.errors import InputError
from poseit_sim.harness.results import RESULT

_MAX_BYTES = 64 * 2**20
_Share = Annotated[float, Field(ge=0, le=1)]


class _Score(BaseModel):
    mean: _Share
    ci95: tuple[_Share, _Share]


class _Scored(BaseModel):
    metrics: Annotated[dict[str, _Score], Field(min_length=1)]


class _Part(BaseModel):
    mean: _Share
    examples: int


class _Bin(BaseModel):
    predicted: _Share
    observed: _Share
    share: _Share


class _Corpus(BaseModel):
    name: str
    digest: str
    episodes: int


class _Split(BaseModel):
    digest: str
    folds: list[dict[str, int]]


class _Pretrained(BaseModel):
    origin: str
    examples: int


class _Result(_Scored):
    task: str
    origin: Literal["simulated", "recorded"]
    corpus: _Corpus
    examples: int
    objects: int
    stable_share: _Share
    window: float | None
    model: str
    settings: dict[str, str]
    seed: int | None
    pretrained: _Pretrained | None
    train_episodes: int | None
    protocol: str
    budget: str
    split: _Split
    breakdowns: dict[str, dict[str, _Part]]
    reliability: list[_Bin]
    baselines: dict[str, _Scored]


def load_result(path: Path) -> dict[str, Any]:
    """The parts of a result that tables show."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than a result's limit of {_MAX_BYTES // 2**20} MB.")
    try:
        content = json.loads(path.read_bytes())
        require_known_format(path, content["format_version"])
        return _Result.model_validate(content).model_dump()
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
    if not (paths := sorted(folder.rglob(RESULT))):
        raise InputError(f"There is no {RESULT} under {folder}. `poseit-sim bench --out` writes one.")
    return [load_result(path) for path in paths]
