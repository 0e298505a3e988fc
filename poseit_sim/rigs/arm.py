"""PoseIt's arm and bench: where things stand, and the joint angles of its holding poses.

The world frame is the UR5e's base frame on the table top: x towards the front camera, z up.
"""

import numpy as np
import tomli
from numpy.typing import ArrayLike

from poseit_sim.objects import Jaws
from poseit_sim.paths import ASSETS
from poseit_sim.physics.robot import Robot
from poseit_sim.physics.trajectory import Trajectory
from poseit_sim.physics.world import Box

ROBOT = Robot(ASSETS / "robots" / "poseit_rig.urdf")
JOINT_NAMES = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
JAW_NAMES = ("gel_jaw", "plain_jaw")
FINGERS = ("gel_finger", "plain_finger")
MAX_JOINT_SPEED = np.pi
MAX_OPENING = Jaws().max_opening
GRIP_FORCE_RANGE = (5.0, 80.0)
HOLDING_HEIGHT = 0.40

_WRIST_REACH = 0.47
_AT_ZERO = {link: poses[0] for link, poses in ROBOT.link_poses({"elbow": np.zeros(1)}).items()}
_SHOULDER_HEIGHT = _AT_ZERO["upper_arm"][2, 3]
_UPPER_ARM = -_AT_ZERO["forearm"][0, 3]
_FOREARM = -_AT_ZERO["wrist_1"][0, 3] - _UPPER_ARM
_TOOL_LENGTH = _AT_ZERO["wrist_2"][1, 3] - _AT_ZERO["tool"][1, 3]

tool_T_sensor = np.linalg.inv(_AT_ZERO["tool"]) @ _AT_ZERO["wrench_sensor"]


def _gripper_load_matrix() -> np.ndarray:
    tool_T_world = np.linalg.inv(_AT_ZERO["tool"])
    parts = {link: ROBOT.inertia(link) for link in ("gripper", *FINGERS)}
    return np.sum(
        [
            inertia.load_matrix(tool_T_world @ _AT_ZERO[link] @ link_T_body)
            for link, (inertia, link_T_body) in parts.items()
        ],
        axis=0,
    )


# All that hangs from the wrench sensor but the object. The jaws are symmetric, so they count as closed.
GRIPPER_LOAD_MATRIX = _gripper_load_matrix()
GRIPPER_MASS = round(float(GRIPPER_LOAD_MATRIX[0, 0]), 6)


def pointing_down(heights: np.ndarray) -> np.ndarray:
    """(N, 6) joint angles that hold the tool above the rack, at (N,) metres over the table."""
    rise = heights + _TOOL_LENGTH - _SHOULDER_HEIGHT
    bend = np.arccos((_WRIST_REACH**2 + rise**2 - _UPPER_ARM**2 - _FOREARM**2) / (2 * _UPPER_ARM * _FOREARM))
    elevation = np.arctan2(rise, _WRIST_REACH) + np.arctan2(
        _FOREARM * np.sin(bend), _UPPER_ARM + _FOREARM * np.cos(bend)
    )
    joints = np.zeros((len(heights), 6))
    joints[:, 1], joints[:, 2] = elevation - np.pi, -bend
    joints[:, 3] = -1.5 * np.pi - joints[:, 1] - joints[:, 2]
    joints[:, 4] = np.pi / 2
    return joints


def link_poses(joints: np.ndarray, widths: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """`world_T_link` as (N, 4, 4) by name, for (N, 6) joint angles and (N,) metres between the pads."""
    positions = dict(zip(JOINT_NAMES, joints.T, strict=True))
    return ROBOT.link_poses(positions if widths is None else positions | dict.fromkeys(JAW_NAMES, widths / 2))


def trajectory(joints: np.ndarray, time_step: float, initial_twist: np.ndarray | None = None) -> Trajectory:
    initial_twist = np.zeros((2, 3)) if initial_twist is None else initial_twist
    return Trajectory(time_step, joints, link_poses(joints)["tool"], initial_twist)


def holding_joints(wrist_offsets: ArrayLike) -> np.ndarray:
    """(N, 6) joint angles for (N, 3) degrees that the wrist's joints turn from the reference pose."""
    return pointing_down(np.array([HOLDING_HEIGHT])) + np.pad(np.radians(wrist_offsets), ((0, 0), (3, 0)))


WRIST_OFFSETS = tuple(
    map(tuple, tomli.loads((ASSETS / "robots" / "holding_poses.toml").read_text())["wrist_offsets"])
)
# The least and the most of each offset. They turn gravity any way, clear of the table and of the arm itself.
WRIST_OFFSET_LIMITS = ((0, -180, -180), (90, 0, 180))
# Joint angles by pose number, 1 to 16.
HOLDING_POSES = dict(enumerate(holding_joints(WRIST_OFFSETS), start=1))
REFERENCE_POSE = 1
# (16, 3): the world's z axis in the tool frame, pose by pose.
UP_IN_POSES = link_poses(np.array(list(HOLDING_POSES.values())))["tool"][:, 2, :3]

_X, _Y, _ = link_poses(HOLDING_POSES[REFERENCE_POSE][None])["tool"][0, :3, 3].tolist()
TABLE = Box((-0.5, -1.1, -0.05), (1.3, 0.9, 0.0))
# The object rests on a row of plates, between two of which the fingers pass. It collides as one block.
RACK = Box((_X - 0.16, _Y - 0.07, 0.0), (_X + 0.16, _Y + 0.07, 0.06))
