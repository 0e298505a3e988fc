"""What `real2sim fit` read. The record goes from the settings to the manifest, checkpoints and results."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from poseit_sim.corpus.files import FORMAT_VERSION
from poseit_sim.corpus.manifest import Origin
from poseit_sim.errors import InputError


@dataclass(frozen=True)
class Fitted:
    """The corpus that some settings were estimated from.

    Attributes:
        episodes: How many were read.
        protocol: Whose training side they are, if they were read with their outcomes.
        training: Their hashes, so that no result is scored on them.
    """

    format_version: int
    corpus: str
    digest: str
    origin: Origin
    read: Literal["no labels", "training episodes only"]
    episodes: int
    protocol: str | None = None
    training: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise InputError(
                f"These settings have format {self.format_version}, and this release reads up to format "
                f"{FORMAT_VERSION}. Upgrade poseit-sim."
            )


def fitted_record(holder: Mapping[str, Any]) -> dict[str, Any] | None:
    """The record in a manifest's settings or in a checkpoint's, less the hashes."""
    record = holder.get("fitted")
    return {key: value for key, value in record.items() if key != "training"} if record else None
