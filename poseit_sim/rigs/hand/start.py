"""How an episode begins: the object, the scenario, the hand's attitude and the first grasp."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.objects import GraspObject
from poseit_sim.objects.distance_field import DistanceField
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.render.clusters import per_object
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.grasps import draw_grasp
from poseit_sim.rigs.hand.settings import SCENARIOS, HandSettings

# The room has +z up, and +y away from the camera. Here the fingers point left and the thumb is on top.
PALM_TO_CAMERA = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])

field_of = per_object(DistanceField)


@dataclass(frozen=True, eq=False)
class Start:
    """An object of `mass` kg, with `friction` against the skin, about to be handed over.

    Attributes:
        room_R_hand: (3, 3) the attitude of the forearm, which stays still.
        joints: (24,) radians.
        touching: (5,) which digits take hold.
    """

    object: GraspObject
    scenario: str
    mass: float
    friction: float
    room_R_hand: np.ndarray
    joints: np.ndarray
    touching: np.ndarray
    hand_T_object: np.ndarray

    @property
    def gravity(self) -> np.ndarray:
        """(3,) in the hand's frame."""
        return GRAVITY @ self.room_R_hand

    @property
    def truth(self) -> dict[str, Any]:
        """What only the simulator knows, as JSON values."""
        known = {"mass": self.mass, "friction": self.friction, "material": self.object.material}
        return known | {"gravity": self.gravity.tolist()}


def draw_start(
    held: GraspObject,
    scenario: str,
    settings: HandSettings,
    rng: np.random.Generator,
    mass: float | None = None,
    friction: float | None = None,
) -> Start | None:
    """One attitude of the hand, and a grasp that statics says will carry the object, if one is found."""
    posture = settings.posture
    mass = float(mass or held.mass * rng.uniform(*settings.mass_scale))
    friction = float(friction or held.friction * rng.uniform(*settings.friction_scale))
    ranges = (posture.yaw, posture.pitch, posture.roll, posture.wrist_flexion, posture.wrist_deviation)
    yaw, pitch, roll, *wrist = rng.uniform(*np.transpose(ranges))
    rolled = Rotation.from_euler("z", roll + SCENARIOS[scenario].roll, degrees=True).as_matrix()
    room_R_hand = Rotation.from_euler("ZY", (-yaw, pitch), degrees=True).as_matrix() @ PALM_TO_CAMERA @ rolled
    joints = shadow.LOW.copy()
    joints[shadow.WRIST] = np.radians(wrist)
    hand_T_palm = shadow.link_poses(joints[None])["rh_palm"][0]
    weight = mass * GRAVITY @ room_R_hand @ hand_T_palm[:3, :3]
    grasp = draw_grasp(held, field_of(held), weight, friction, posture, rng)
    if grasp is None:
        return None
    joints = np.where(shadow.DIGIT_OF < 0, joints, grasp.joints)
    hand_T_object = hand_T_palm @ grasp.palm_T_object
    return Start(held, scenario, mass, friction, room_R_hand, joints, grasp.touching, hand_T_object)
