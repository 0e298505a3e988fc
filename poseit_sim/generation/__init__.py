"""Synthetic corpora: the rigs joined to the corpus store."""

from poseit_sim.generation.poseit import PoseItEpisodes, generate_poseit
from poseit_sim.generation.settings import PoseItSettings, Recording, read_settings

__all__ = ["PoseItEpisodes", "PoseItSettings", "Recording", "generate_poseit", "read_settings"]
