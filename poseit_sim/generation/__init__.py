"""Synthetic corpora: the rigs joined to the corpus store."""

from poseit_sim.generation.in_hand import InHandEpisodes, InHandSettings, generate_in_hand
from poseit_sim.generation.lifts import LiftSettings, generate_lifts
from poseit_sim.generation.poseit import PoseItEpisodes, generate_poseit
from poseit_sim.generation.settings import PoseItSettings, Recording, read_settings

__all__ = [
    "InHandEpisodes",
    "InHandSettings",
    "LiftSettings",
    "PoseItEpisodes",
    "PoseItSettings",
    "Recording",
    "generate_in_hand",
    "generate_lifts",
    "generate_poseit",
    "read_settings",
]
