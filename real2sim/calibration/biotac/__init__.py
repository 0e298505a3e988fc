"""Fitting a BioTac preset to presses of a plate or a probe."""

from real2sim.calibration.biotac.command import calibrate_biotac, describe

__all__ = ["calibrate_biotac", "describe"]
