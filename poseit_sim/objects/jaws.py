"""Whether the gripper can take hold of a surface at one place.

The tool frame has its origin midway between the pad centres, x along the closing axis, and z along the tool,
which points straight down at the grasp.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from poseit_sim.frames import transform
from poseit_sim.objects.surface_points import SurfacePoints

_MARGIN = 0.0015
_WANTED_CLEARANCE = 0.01
# The gel stands proud of its finger and gives way, so the object may overhang a pad's face by this much.
_OVERHANG = 0.0015
_CONTACT_DEPTH = 0.001
_ALIGNING_DEPTH = 0.0025
_ALIGNED = math.cos(math.radians(0.7))
_SQUARE = math.cos(math.radians(12))
_HOPELESS = math.cos(math.radians(30))
_TRIAL_TURN = math.radians(10)
_LEAST_ROUNDNESS = 0.3
_CONTACT_MISMATCH = 0.003
_CENTRAL_SHARE = 0.7
_LEAST_CONTACT_POINTS = 4
_ANCHOR_SLACK = 0.003


@dataclass(frozen=True)
class Jaws:
    """The gripper's outline in the tool frame, in metres.

    Attributes:
        pad: Size along y and z.
        finger_width: Size along y.
        finger_thickness: Size along x, outwards from the pad's face.
        tip: z of the fingertips.
        body_underside: z at which the fingers meet the body.
        body_half_extent: Reach of the body along x and y.
        reach: No part of a held object is further than this from the origin.
    """

    max_opening: float = 0.110
    pad: tuple[float, float] = (0.024, 0.018)
    finger_width: float = 0.030
    finger_thickness: float = 0.022
    tip: float = 0.012
    body_underside: float = -0.075
    body_half_extent: tuple[float, float] = (0.073, 0.025)
    reach: float = 0.30


@dataclass(frozen=True, eq=False)
class Grasp:
    """A hold on an object, which is centred between the jaws.

    Attributes:
        width: Metres between the pads at first touch.
        opening: Width during the approach from above, at which neither finger nor body meets the object.
        point: (3,) the tool origin in the object's frame.
    """

    tool_T_object: np.ndarray
    width: float
    opening: float
    point: np.ndarray


class _Contact(NamedTuple):
    """One pad's touch: the pad's x, the (y, z) centre and spread of the touch, and the object's normals.

    `normal` is the unit mean over the touch, and `aligning` the sum over its surroundings. Both point to +x.
    """

    x: float
    centre: np.ndarray
    spread: np.ndarray
    normal: np.ndarray
    aligning: np.ndarray
    firm: bool


def fit_jaws(
    surface: SurfacePoints,
    jaws: Jaws,
    anchor: np.ndarray,
    closing: np.ndarray,
    down: np.ndarray,
    choice: float,
    realignments: int = 2,
) -> Grasp | None:
    """The grasp whose closing axis passes through `anchor`, or None if there is no sound one.

    The closing axis starts along `closing` and is turned square to the surfaces that the pads meet. Where the
    fingers could go down in several gaps, as inside or around a cup, `choice` (0 to 1) picks among them.
    """
    rotation = _tool_axes(closing, down)
    axes, origin = rotation.astype(np.float32), (rotation @ anchor).astype(np.float32)
    nearby = np.flatnonzero(np.abs(axes[1] @ surface.points - origin[1]) < jaws.body_half_extent[1] + _MARGIN)
    local = axes @ surface.points.take(nearby, axis=1) - origin[:, None]
    x, sideways, z = local[0], np.abs(local[1]), local[2]

    in_path = (sideways < jaws.finger_width / 2 + _MARGIN) & (z < jaws.tip + _MARGIN)
    span = _span_between_gaps(x[in_path], jaws, choice)
    if span is None:
        return None
    low, high, gap = span
    under_body = np.abs(x - (low + high) / 2) < jaws.body_half_extent[0] + _MARGIN
    if (under_body & (z < jaws.body_underside + _MARGIN)).any():
        return None

    between = (x >= low) & (x <= high)
    facing = np.flatnonzero(between & (sideways < jaws.pad[0] / 2) & (np.abs(z) < jaws.pad[1] / 2))
    if not len(facing):
        return None
    points, normals = local.take(facing, axis=1), axes @ surface.normals.take(nearby[facing], axis=1)
    normals *= np.sign(normals[0])
    left, right = _touch(points, normals, -1), _touch(points, normals, 1)

    if min(left.normal[0], right.normal[0]) < _HOPELESS:
        return None
    square_axis = _unit(left.aligning + right.aligning)
    if realignments and square_axis[0] < _ALIGNED:
        return fit_jaws(surface, jaws, anchor, square_axis @ rotation, down, choice, realignments - 1)

    width = right.x - left.x
    beside = x[between & (sideways < jaws.finger_width / 2) & (z < jaws.tip)]
    protrusion = max(left.x - low, high - right.x)
    room = min(_WANTED_CLEARANCE, (jaws.max_opening - width) / 2, gap - jaws.finger_thickness - _MARGIN)
    clear = room > protrusion + _MARGIN and max(left.x - beside.min(), beside.max() - right.x) < _OVERHANG
    if not (clear and _are_opposed(left, right, jaws)) or _is_on_edges(points, width):
        return None
    point = anchor + rotation[0] * (left.x + right.x) / 2
    return Grasp(
        transform(-rotation @ point, rotation), width, min(width + 2 * room, jaws.max_opening), point
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (math.hypot(*vector.tolist()) or 1.0)


def _tool_axes(closing: np.ndarray, down: np.ndarray) -> np.ndarray:
    x = _unit(closing.astype(float))
    z = _unit(down - x * (down @ x))
    # Spelled out because np.cross takes as long as the rest of a rejected fit.
    return np.array([x, (z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0]), z])


def _span_between_gaps(x: np.ndarray, jaws: Jaws, choice: float) -> tuple[float, float, float] | None:
    """The ends of a stretch around x = 0 that has a finger's room on both sides, and the lesser room."""
    edges = np.concatenate([[-np.inf], np.sort(x), [np.inf]])
    gaps = np.flatnonzero(edges[1:] - edges[:-1] > jaws.finger_thickness + 2 * _MARGIN)
    free = list(zip(edges[gaps].tolist(), edges[gaps + 1].tolist(), strict=True))
    spans = [
        (low, high, min(low - before, after - high))
        for index, (before, low) in enumerate(free)
        for high, after in free[index + 1 :]
        if low < _ANCHOR_SLACK and high > -_ANCHOR_SLACK and high - low < jaws.max_opening
    ]
    return spans[int(choice * len(spans))] if spans else None


def _touch(points: np.ndarray, normals: np.ndarray, side: int) -> _Contact:
    outwards = side * points[0]
    first = float(outwards.max())
    pressure = np.maximum(outwards - (first - _CONTACT_DEPTH), 0)
    around = np.maximum(outwards - (first - _ALIGNING_DEPTH), 0) * normals[0] ** 2
    pressure /= pressure.sum()
    centre = points[1:] @ pressure
    return _Contact(
        x=side * first,
        centre=centre,
        spread=np.abs(points[1:] - centre[:, None]) @ pressure,
        normal=_unit(normals @ pressure),
        aligning=normals @ around,
        firm=bool(np.count_nonzero(pressure) >= _LEAST_CONTACT_POINTS),
    )


def _is_on_edges(points: np.ndarray, width: float) -> bool:
    """Whether the jaws hold two upright edges, off which the object would turn as they squeeze."""
    cos, sin = math.cos(_TRIAL_TURN), math.sin(_TRIAL_TURN)
    turned = np.array([[cos, sin], [cos, -sin]], np.float32) @ points[:2]
    return bool(np.ptp(turned, axis=1).min() < width * (cos + _LEAST_ROUNDNESS * (1 - cos)))


def _are_opposed(left: _Contact, right: _Contact, jaws: Jaws) -> bool:
    """Both touches are firm, square, away from the pad's edge, and the smaller one faces the larger."""
    allowed = _CONTACT_MISMATCH + np.abs(left.spread - right.spread)
    central = _CENTRAL_SHARE * np.array(jaws.pad) / 2
    return math.hypot(*(left.centre - right.centre) / allowed) < 1 and all(
        touch.firm and touch.normal[0] > _SQUARE and (np.abs(touch.centre) < central).all()
        for touch in (left, right)
    )
