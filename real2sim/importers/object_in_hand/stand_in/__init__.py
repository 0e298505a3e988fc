"""Write simulated in-hand episodes in the release's layout, quirks included, to try the importer on.

These writers state the format's names, orders and figures for themselves and take none from the importer,
so that a slip in either shows.
"""

from real2sim.importers.object_in_hand.stand_in.bags import write_bags
from real2sim.importers.object_in_hand.stand_in.folders import write_folders
from real2sim.importers.object_in_hand.stand_in.repository import write_repository

__all__ = ["write_bags", "write_folders", "write_repository"]
