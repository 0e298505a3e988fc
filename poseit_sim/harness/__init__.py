"""Train and score models on corpora, simulated or recorded."""

from poseit_sim.harness.curves import curve, describe_curve
from poseit_sim.harness.results import describe
from poseit_sim.harness.runs import bench, export_splits, pretrain, score

__all__ = ["bench", "curve", "describe", "describe_curve", "export_splits", "pretrain", "score"]
