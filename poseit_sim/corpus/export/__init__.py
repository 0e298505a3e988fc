"""Corpora in the formats of other libraries."""

from poseit_sim.corpus.export.lerobot import export_lerobot
from poseit_sim.corpus.export.minari import export_minari

__all__ = ["export_lerobot", "export_minari"]
