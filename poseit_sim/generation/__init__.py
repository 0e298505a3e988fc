"""Synthetic corpora: the rigs joined to the corpus store."""

from poseit_sim.generation.in_hand import InHandEpisodes, InHandSettings, generate_in_hand
from poseit_sim.generation.poseit import PoseItEpisodes, generate_poseit
from poseit_sim.generation.settings import PoseItSettings, Recording, read_settings

__all__ = [
    "InHandEpisodes",
    "InHandSettings",
    "PoseItEpisodes",
    "PoseItSettings",
    "Recording",
    "generate_in_hand",
    "generate_poseit",
    "read_settings",
]
