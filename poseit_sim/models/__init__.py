"""Models: from an example's readings to the probability that the grasp holds. No files and no splits."""

from poseit_sim.models.interface import Model, Readings

__all__ = ["Model", "Readings"]
