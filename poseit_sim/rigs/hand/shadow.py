"""The Shadow hand's kinematics. Joints are in `JOINT_NAMES`' order, and a link has its joint's place."""

import numpy as np

from poseit_sim.corpus.in_hand import JOINT_NAMES
from poseit_sim.paths import ASSETS
from poseit_sim.physics.robot import Robot

ROBOT = Robot(ASSETS / "robots" / "shadow_hand.urdf")
SKIN_RADIUS = 0.007
THUMB = 0

_CHILD_OF = {joint.name: link for link, joint in ROBOT.joint_above.items()}
_PREFIXES = ("TH", "FF", "MF", "RF", "LF")

LINKS = tuple(_CHILD_OF[name] for name in JOINT_NAMES)
AXES = np.array([ROBOT.joint_above[link].axis for link in LINKS])
LOW, HIGH = np.array([ROBOT.joint_above[link].limits for link in LINKS]).T
MOVING = np.flatnonzero(LOW < HIGH)
WRIST = np.array([JOINT_NAMES.index("rh_WRJ1"), JOINT_NAMES.index("rh_WRJ2")])
PALM = LINKS.index("rh_palm")
# From the thumb to the little finger: the links that carry the BioTacs, and the joints that move each.
TIPS = np.array([JOINT_NAMES.index(f"rh_{prefix}J1") for prefix in _PREFIXES])
DIGITS = tuple(np.array([k for k in MOVING if prefix in JOINT_NAMES[k]]) for prefix in _PREFIXES)
# Each link's digit, or -1.
DIGIT_OF = np.array([_PREFIXES.index(name[3:5]) if name[3:5] in _PREFIXES else -1 for name in JOINT_NAMES])
# (link, joint): whether the joint moves the link against the palm. Joints are numbered from the tip.
MOVES = (
    (DIGIT_OF[:, None] == DIGIT_OF)
    & (DIGIT_OF >= 0)
    & (LOW < HIGH)
    & np.triu(np.ones((len(LINKS),) * 2, bool))
)


def link_poses(joints: np.ndarray) -> dict[str, np.ndarray]:
    """`hand_T_link` as (N, 4, 4) by link name, fixed frames included, for (N, 24) radians."""
    return ROBOT.link_poses(dict(zip(JOINT_NAMES, joints.T, strict=True)))


def _tip_T_biotac(prefix: str) -> np.ndarray:
    biotac = ROBOT.joint_above[f"rh_{prefix.lower()}_biotac_link"]
    return ROBOT.joint_above[biotac.parent].parent_T_joint @ biotac.parent_T_joint


# (5, 4, 4). A BioTac's origin is the centre of its round end; +x runs to the tip and the pad faces -z.
TIP_T_BIOTAC = np.array([_tip_T_biotac(prefix) for prefix in _PREFIXES])
