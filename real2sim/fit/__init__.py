"""Estimate the simulator's settings from a corpus."""

from real2sim.fit.command import describe, fit_settings

__all__ = ["describe", "fit_settings"]
