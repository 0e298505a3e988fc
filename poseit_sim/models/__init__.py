"""Models: from an example's readings to the probability that the grasp holds. No files and no splits."""

from poseit_sim.models.interface import Labelled, Model, Readings

__all__ = ["Labelled", "Model", "Readings"]
