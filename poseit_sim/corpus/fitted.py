"""What `real2sim fit` read. The record goes from the settings to the manifest, checkpoints and results."""

from dataclasses import dataclass
from typing import Literal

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
