"""How an episode begins: the object, the scenario, the hand's attitude and the first grasp."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.errors import InputError
from poseit_sim.objects import GraspObject, ObjectSet
from poseit_sim.objects.distance_field import DistanceField
from poseit_sim.objects.object_set import PROCEDURAL, draw_procedural
from poseit_sim.physics.inertia import GRAVITY
from poseit_sim.render.clusters import per_object
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.grasps import WIDEST, draw_grasp
from poseit_sim.rigs.hand.settings import SCENARIOS, HandSettings

_MAX_DRAWS = 30
# The room has +z up, and +y away from the camera. Here the fingers point left and the thumb is on top.
_PALM_TO_CAMERA = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])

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


def hand_objects(settings: HandSettings) -> ObjectSet:
    """The settings' objects. One that does not fit is refused now, before anything is run or written."""
    objects = ObjectSet(settings.objects, mesh_unit=settings.mesh_unit, ycb_textures=settings.ycb_textures)
    return objects


def draw_start(
    objects: ObjectSet,
    name: str,
    scenario: str,
    settings: HandSettings,
    rng: np.random.Generator,
    mass: float | None = None,
    friction: float | None = None,
) -> Start:
    """A grasp that statics says will carry the named object, or any of the `procedural` family that fits."""
    posture = settings.posture
    ranges = (posture.yaw, posture.pitch, posture.roll, posture.wrist_flexion, posture.wrist_deviation)
    for _ in range(_MAX_DRAWS):
        held = draw_procedural(rng) if name == PROCEDURAL else objects.get(name)
        kilograms = float(mass or held.mass * rng.uniform(*settings.mass_scale))
        grip = float(friction or held.friction * rng.uniform(*settings.friction_scale))
        yaw, pitch, roll, *wrist = rng.uniform(*np.transpose(ranges))
        rolled = Rotation.from_euler("z", roll + SCENARIOS[scenario].roll, degrees=True).as_matrix()
        room_R_hand = Rotation.from_euler("ZY", (-yaw, pitch), True).as_matrix() @ _PALM_TO_CAMERA @ rolled
        joints = shadow.LOW.copy()
        joints[shadow.WRIST] = np.radians(wrist)
        hand_T_palm = shadow.link_poses(joints[None])["rh_palm"][0]
        weight = kilograms * GRAVITY @ room_R_hand @ hand_T_palm[:3, :3]
        if grasp := draw_grasp(held, field_of(held), weight, grip, posture, rng):
            joints = np.where(shadow.DIGIT_OF < 0, joints, grasp.joints)
            hand_T_object = hand_T_palm @ grasp.palm_T_object
            return Start(held, scenario, kilograms, grip, room_R_hand, joints, grasp.touching, hand_T_object)
    size = " x ".join(f"{100 * side:.1f}" for side in np.ptp(held.hull @ held.upright.T, axis=0))
    raise InputError(
        f"{name} does not fit the hand: no fingertip grasp carries it in the scenario {scenario!r}. It "
        f"measures {size} cm and weighs {kilograms:.2g} kg, at a friction of {grip:.2g}. The hand needs "
        f"opposite faces at most {100 * WIDEST:.0f} cm apart, with room for three fingers."
    )
