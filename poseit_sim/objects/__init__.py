"""What the gripper picks up, and where it takes hold."""

from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.grasps import grasp_at, sample_grasp
from poseit_sim.objects.jaws import Grasp, Jaws
from poseit_sim.objects.object_set import ObjectSet

__all__ = ["Grasp", "GraspObject", "Jaws", "ObjectSet", "grasp_at", "sample_grasp"]
