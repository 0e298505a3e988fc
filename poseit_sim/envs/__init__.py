"""Gymnasium environments over the rigs."""
