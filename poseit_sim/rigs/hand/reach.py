"""Where each digit can put its BioTac on an object, looked up among a fixed spread of its postures."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from poseit_sim.frames import inverse, transform_points
from poseit_sim.objects.distance_field import DistanceField
from poseit_sim.physics.world import HULL_MARGIN
from poseit_sim.rigs.hand import shadow

TOUCH_DISTANCE = shadow.SKIN_RADIUS + HULL_MARGIN
_POSTURES_LOG2 = (12, 10, 10, 10, 11)
_SHELL = 0.002
_LEAST_FLATNESS = 0.6
# Degrees, from the joint nearest the tip to the one at the palm.
_EASY_DIGITS = ((5, 0, 55, 15), (40, 35, -4), (40, 35, 0), (40, 35, -3), (35, 30, -8, 12))
EASY_POSTURE = shadow.LOW.copy()
EASY_POSTURE[np.concatenate(shadow.DIGITS)] = np.radians(np.concatenate(_EASY_DIGITS))
# The skin has electrodes under the pad and the tip. This is the middle of them, in the BioTac's frame.
PAD = np.array([0.5, 0, -0.866])
_LEAST_PAD_COSINE = 0.35


class Placement(NamedTuple):
    """A digit's joints, and the object's point and outward normal under its BioTac, in the palm's frame."""

    joints: np.ndarray
    point: np.ndarray
    normal: np.ndarray
    awkwardness: float


@dataclass(frozen=True, eq=False)
class Reach:
    """N postures of one digit, in the palm's frame.

    Attributes:
        joints: (N, joints) radians.
        tips: (N, 3) centres of the BioTac's round end.
        pads: (N, 3) directions in which the BioTac faces.
        spheres: (N, S, 3) centres of spheres of `radii` that stand for the rest of the digit.
        strain: (N,) how far the posture is from an easy one, and how near a joint's limit.
    """

    joints: np.ndarray
    tips: np.ndarray
    pads: np.ndarray
    spheres: np.ndarray
    radii: np.ndarray
    strain: np.ndarray

    def place(
        self,
        field: DistanceField,
        palm_T_object: np.ndarray,
        facing: np.ndarray,
        taken: np.ndarray,
        gap: float = 0.0,
        near: np.ndarray | None = None,
    ) -> Placement | None:
        """The easiest posture with the BioTac `gap` metres off the object and the rest of the digit clear.

        Args:
            facing: (3,) the outward normal that would best oppose the other digits.
            taken: (M, 3) the centres of other BioTacs, to keep clear of.
            near: (3,) a point that the BioTac should be close to.
        """
        object_T_palm = inverse(palm_T_object)
        tips = transform_points(object_T_palm, self.tips)
        rows = np.flatnonzero(np.abs(field.rough_distance(tips) - TOUCH_DISTANCE - gap) < _SHELL)
        distances, normals, flatness = field.probe(tips[rows])
        normals = normals @ object_T_palm[:3, :3]
        on_pad = -(normals * self.pads[rows]).sum(axis=1)
        room = field.rough_distance(transform_points(object_T_palm, self.spheres[rows])) - self.radii
        apart = np.linalg.norm(self.tips[rows, None] - taken, axis=2).min(axis=1, initial=1)
        usable = (flatness > _LEAST_FLATNESS) & (on_pad > _LEAST_PAD_COSINE) & (room.min(axis=1) > 0)
        usable &= (apart > 2.5 * shadow.SKIN_RADIUS) & (normals @ facing > 0)
        if not usable.any():
            return None
        cost = self.strain[rows] + 2 * (1 - normals @ facing) + (1 - on_pad) + 3 * (1 - flatness)
        cost += (1 - room[:, 1:].min(axis=1) / 0.008).clip(0)
        if near is not None:
            cost += np.square((self.tips[rows] - near) / 0.02).sum(axis=1)
        best = np.where(usable, cost, np.inf).argmin()
        point = self.tips[rows[best]] - distances[best] * normals[best]
        return Placement(self.joints[rows[best]], point, normals[best], float(cost[best]))

    def out_of_the_way(self, field: DistanceField, palm_T_object: np.ndarray) -> np.ndarray | None:
        """The joints of the easiest posture that is well clear of the object."""
        object_T_palm = inverse(palm_T_object)
        room = field.rough_distance(transform_points(object_T_palm, self.spheres)) - self.radii
        tip_room = field.rough_distance(transform_points(object_T_palm, self.tips)) - TOUCH_DISTANCE
        clear = np.minimum(room.min(axis=1), tip_room - 0.005) > 0.003
        return self.joints[np.where(clear, self.strain, np.inf).argmin()] if clear.any() else None


@cache
def reach_of(digit: int) -> Reach:
    moved, tip = shadow.DIGITS[digit], shadow.TIPS[digit]
    shares = qmc.Sobol(len(moved), scramble=False).random_base2(_POSTURES_LOG2[digit])
    span = (shadow.HIGH - shadow.LOW)[moved]
    joints = np.tile(shadow.LOW, (len(shares), 1))
    joints[:, moved] += (0.05 + 0.9 * shares) * span
    links = shadow.link_poses(joints)
    palm_T_hand = inverse(links["rh_palm"][0])
    last, middle, first = (palm_T_hand @ links[shadow.LINKS[tip + step]] for step in (0, 1, 2))
    if digit == shadow.THUMB:
        first = palm_T_hand @ links["rh_thproximal"]
    biotac = last @ shadow.TIP_T_BIOTAC[digit]
    tips, knuckle, bend = biotac[:, :3, 3], first[:, :3, 3], middle[:, :3, 3]
    spheres = [tips - 0.016 * biotac[:, :3, 0], last[:, :3, 3], bend, *np.linspace(knuckle, bend, 4)[1:3]]
    radii = [0.006, 0.01, *[0.013 if digit == shadow.THUMB else 0.01] * 3]
    unusual = np.square((joints[:, moved] - EASY_POSTURE[moved]) / span).sum(axis=1)
    strain = 2 * unusual + 0.5 * ((2 * shares - 1) ** 4).sum(axis=1)
    return Reach(
        joints[:, moved], tips, biotac[:, :3, :3] @ PAD, np.stack(spheres, 1), np.array(radii), strain
    )
