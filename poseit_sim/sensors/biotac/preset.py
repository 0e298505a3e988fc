"""Everything that tells one BioTac from another, and the JSON file that stores it."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from poseit_sim.errors import InputError
from poseit_sim.paths import ASSETS
from poseit_sim.sensors.biotac.skin import EACH_ELECTRODE, FULL_SCALE, Fluid, Skin

FORMAT_VERSION = 1
SHIPPED = "biotac"
_LARGEST_BYTES = 1_000_000
_Level = Annotated[float, Field(gt=0, lt=FULL_SCALE)]


@dataclass(frozen=True)
class Preset:
    """One sensor.

    Attributes:
        credit: Whose recording it was fitted to.
        rest: The counts of each untouched electrode.
        rest_pressure: The counts of the untouched fluid.
        noise: Deviation of a sample in counts, rounding included.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    credit: str
    rest: Annotated[tuple[_Level, ...], EACH_ELECTRODE]
    rest_pressure: _Level
    noise: Annotated[float, Field(ge=0, lt=FULL_SCALE)]
    skin: Skin
    fluid: Fluid

    def to_bytes(self) -> bytes:
        return (json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1) + "\n").encode()


def load_preset(name: str | Path = SHIPPED) -> Preset:
    """The shipped preset by its name, or a preset file."""
    if name == SHIPPED:
        return _shipped()
    if not isinstance(name, str | Path) or not Path(name).expanduser().is_file():
        raise InputError(
            f"Unknown BioTac preset {str(name)!r}. Choose {SHIPPED!r}, "
            "or give the path of a file from `real2sim calibrate biotac`."
        )
    return _read(Path(name).expanduser())


@cache
def _shipped() -> Preset:
    return _read(ASSETS / "presets" / f"{SHIPPED}.json")


def _read(path: Path) -> Preset:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise InputError("it is over 1 MB")
        values = json.loads(path.read_bytes())
        if not isinstance(values, dict) or not isinstance(version := values.pop("format_version", None), int):
            raise InputError("it has no format_version")
        if version > FORMAT_VERSION:
            raise InputError(f"it has format {version}. Upgrade poseit-sim, which reads {FORMAT_VERSION}")
        return TypeAdapter(Preset).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except InputError as error:
        cause = str(error)
    except (ValueError, RecursionError) as error:
        cause = f"it is not JSON ({error})"
    raise InputError(f"{path} cannot be read as a BioTac preset: {cause}.")
