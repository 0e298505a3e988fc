"""Fingertip grasps: the thumb on one side of the object and the fingers on the other."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.frames import cross, transform, transform_points
from poseit_sim.objects import GraspObject
from poseit_sim.objects.distance_field import DistanceField
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.balance import Load
from poseit_sim.rigs.hand.reach import TOUCH_DISTANCE, Placement, reach_of
from poseit_sim.rigs.hand.settings import Posture

WIDEST = 0.1
_PINCHES = 1500
_TURNS_A_PINCH = 12
_MOST_POSES = 200
_COMPARED = 3
_MOST_STRAIN = 0.8
# The share of the friction that a start may count on, by the weight in newtons. Heavy objects need it all.
_WEIGHTS, _FRICTION_SHARES = (1, 4), (0.72, 1.0)
_LEAST_DIGITS = 3
_STEP = 0.003
_OPPOSED_COSINE = 0.85
# Degrees about the palm's x and y, from its z, of the line from the thumb to the fingers.
_PINCH_TILTS = ((-30, -25), (25, 10))
_PALM_ROOM = 0.012
_PALM_POINTS = np.array(
    [
        *product((-0.035, 0, 0.035), [-0.012], (-0.03, 0, 0.03, 0.06, 0.095)),
        *product((-0.04, 0, 0.04), [-0.055], (-0.06, -0.1, -0.15)),
        (0.034, -0.022, 0.029),
    ]
)


@dataclass(frozen=True, eq=False)
class HandGrasp:
    """An object's pose in the palm's frame, the (24,) joints that reach it, and which (5,) digits touch."""

    palm_T_object: np.ndarray
    joints: np.ndarray
    touching: np.ndarray


def draw_grasp(
    held: GraspObject,
    field: DistanceField,
    weight: np.ndarray,
    friction: float,
    posture: Posture,
    rng: np.random.Generator,
) -> HandGrasp | None:
    """The easiest of a few random grasps that carry the object, if any is found.

    Args:
        weight: (3,) newtons in the palm's frame.
    """
    friction *= float(np.interp(np.linalg.norm(weight), _WEIGHTS, _FRICTION_SHARES))
    found = []
    for palm_T_object, thumb_point, axis in zip(*_pinches(field, held.upright, posture, rng), strict=True):
        load = Load(weight, transform_points(palm_T_object, held.centre_of_mass), friction)
        placed = _place_digits(field, palm_T_object, thumb_point, axis)
        if len(placed) < _LEAST_DIGITS:
            continue
        points, normals, awkwardness = map(
            np.array, zip(*(each[1:] for each in placed.values()), strict=True)
        )
        _, strain = load.share(np.array(list(placed)), points, normals)
        if strain < _MOST_STRAIN and (grasp := _completed(field, palm_T_object, placed)):
            found.append((2 * strain + awkwardness[0] + awkwardness[1:].mean() - 0.5 * len(placed), grasp))
            if len(found) == _COMPARED:
                break
    return min(found, key=lambda each: each[0])[1] if found else None


def _pinches(
    field: DistanceField, upright: np.ndarray, posture: Posture, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Poses that put two opposed points of the object between thumb and fingers, and leave the palm clear.

    Returns `palm_T_object`, the thumb's point, and the direction from it to the other, in the palm's frame.
    """
    starts = rng.choice(field.surface, _PINCHES)
    inwards = -field.probe(starts)[1]
    # The far side is the last one within the hand's span, so that a cup is held across both walls.
    depths = np.arange(0, WIDEST + 4 * _STEP, _STEP)
    inside = field.rough_distance(starts[:, None] + depths[:, None] * inwards[:, None]) < _STEP / 2
    widths = (inside * depths).max(axis=1)
    far_normals = field.probe(starts + (widths[:, None] + _STEP) * inwards)[1]
    opposed = (widths <= WIDEST) & ((far_normals * inwards).sum(axis=1) > _OPPOSED_COSINE)
    starts, inwards, widths = (
        each[opposed].repeat(_TURNS_A_PINCH, axis=0) for each in (starts, inwards, widths)
    )

    count = len(starts)
    sideways = cross(inwards, rng.normal(size=(count, 3)))
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
    pinch_R_object = np.stack([sideways, cross(inwards, sideways), inwards], axis=1)
    palm_R_pinch = Rotation.from_euler("xy", rng.uniform(*_PINCH_TILTS, (count + 1, 2)), True).as_matrix()[1:]
    turns, axes = palm_R_pinch @ pinch_R_object, palm_R_pinch[:, :, 2]
    centres = np.transpose([posture.pinch_x, posture.pinch_y, posture.pinch_z])
    thumb_points = rng.uniform(centres[0], centres[1], (count, 3)) - widths[:, None] / 2 * axes
    shifts = thumb_points - (turns @ starts[:, :, None])[..., 0]
    kept = np.flatnonzero(_is_allowed(turns @ upright.T, posture))
    room = field.rough_distance((_PALM_POINTS - shifts[kept, None]) @ turns[kept]).min(axis=1)
    # Poses near one that is drawn blindly come first. Otherwise those that are easy to hold would prevail.
    nearness = (turns[kept] * turns[rng.permutation(kept)[:1]]).sum(axis=(1, 2))
    kept = kept[room > _PALM_ROOM][np.argsort(-nearness[room > _PALM_ROOM])][:_MOST_POSES]
    return np.array([transform(shifts[k], turns[k]) for k in kept]), thumb_points[kept], axes[kept]


def tilt_and_spin(turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Radians by which (N, 3, 3) turns swing the x axis, and twist about it."""
    tilt = np.arccos(turns[:, 0, 0].clip(-1, 1))
    spin = np.abs(np.arctan2(turns[:, 2, 1] - turns[:, 1, 2], turns[:, 1, 1] + turns[:, 2, 2]))
    return tilt, spin


def _is_allowed(turns: np.ndarray, posture: Posture) -> np.ndarray:
    tilt, spin = tilt_and_spin(turns)
    return (tilt <= np.radians(posture.start_tilt)) & (spin <= np.radians(posture.start_spin))


def _place_digits(
    field: DistanceField, palm_T_object: np.ndarray, thumb_point: np.ndarray, axis: np.ndarray
) -> dict[int, Placement]:
    tips = np.zeros((0, 3))
    thumb = reach_of(shadow.THUMB).place(
        field, palm_T_object, -axis, tips, near=thumb_point - TOUCH_DISTANCE * axis
    )
    if thumb is None:
        return {}
    placed = {shadow.THUMB: thumb}
    for digit in (2, 1, 3, 4):
        if finger := reach_of(digit).place(field, palm_T_object, -thumb.normal, tips):
            placed[digit] = finger
            tips = np.vstack([tips, finger.point + TOUCH_DISTANCE * finger.normal])
        elif digit == 2:
            break
    return placed


def _completed(
    field: DistanceField, palm_T_object: np.ndarray, placed: dict[int, Placement]
) -> HandGrasp | None:
    joints = shadow.LOW.copy()
    for digit, moved in enumerate(shadow.DIGITS):
        idle = None if digit in placed else reach_of(digit).out_of_the_way(field, palm_T_object)
        if digit not in placed and idle is None:
            return None
        joints[moved] = placed[digit].joints if digit in placed else idle
    return HandGrasp(palm_T_object, joints, np.isin(np.arange(len(shadow.DIGITS)), list(placed)))
