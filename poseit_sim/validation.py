"""Settings dataclasses from plain values, as they come from a TOML file or from keywords."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import tomli
from pydantic import TypeAdapter, ValidationError

from poseit_sim.errors import InputError, unknown_choice

Settings = TypeVar("Settings")

_MAX_FILE_BYTES = 2**20
_PLAINER = {"tuple_type": "Input should be a list in brackets", "missing": "Input should have more values"}


def settings_from(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Nested settings may be given as mappings. Every field of `kind` has a default."""
    _require_known_keys(values, kind(), "")
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        problem = _PLAINER.get(first["type"], first["msg"])
        cause = first.get("ctx", {}).get("error") or f"{key}: {problem}, not {first['input']!r}."
        raise InputError(str(cause)) from error


def settings_from_file(kind: type[Settings], file: Path) -> Settings:
    """Settings from TOML. Paths in it are taken from the working folder, as on the command line."""
    if file.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(f"{file} is over 1 MB, which no configuration needs.")
    try:
        return settings_from(kind, tomli.loads(file.read_text(encoding="utf-8-sig")))
    except (tomli.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is not TOML in UTF-8: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from error


def _require_known_keys(values: Mapping[str, Any], defaults: Any, table: str) -> None:
    names = [each.name for each in fields(defaults)]
    for key, value in values.items():
        if key not in names:
            raise unknown_choice("setting", table + key, (table + name for name in names))
        if isinstance(value, Mapping) and is_dataclass(getattr(defaults, key)):
            _require_known_keys(value, getattr(defaults, key), f"{table}{key}.")
