"""Fitting a GelSight preset to a background and ball presses."""

from real2sim.calibration.gelsight.command import calibrate_gelsight, describe

__all__ = ["calibrate_gelsight", "describe"]
