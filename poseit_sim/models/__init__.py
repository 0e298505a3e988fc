"""Models: from readings to the chance that a grasp holds, or to a pose. No files and no splits."""

from poseit_sim.models.interface import Labelled, Model, Posed, PoseModel, Readings

__all__ = ["Labelled", "Model", "PoseModel", "Posed", "Readings"]
