"""Calibrations: real recordings in, sensor presets out."""
