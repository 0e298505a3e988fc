"""The GelSight: depth maps or posed meshes in, tactile images out."""

from poseit_sim.sensors.gelsight.markers import GelLoad
from poseit_sim.sensors.gelsight.preset import Preset
from poseit_sim.sensors.gelsight.sensor import GelReading, GelSight

__all__ = ["GelLoad", "GelReading", "GelSight", "Preset"]
