"""ObjectInHand (Tu et al. 2023): its extracted and finetune folders, and its raw ROS bags."""

from real2sim.importers.object_in_hand.importing import import_object_in_hand
from real2sim.importers.object_in_hand.summary import describe_objects

__all__ = ["describe_objects", "import_object_in_hand"]
