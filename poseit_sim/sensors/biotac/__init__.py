"""The BioTac: contacts in, 19 electrodes and the fluid's pressure out."""

from poseit_sim.sensors.biotac.sensor import BioTacReading, BioTacs, SkinContacts

__all__ = ["BioTacReading", "BioTacs", "SkinContacts"]
