"""One builder for household shapes: a round or rounded-rectangular section swept along z.

Lengths in this module are millimetres, and angles degrees.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

_SAG = 0.025
_MOST_ARC_STEPS = 28
_STEP = 3.0

Rows = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Part:
    """A closed solid of one colour and density.

    Attributes:
        profile: Sections from the bottom up, as (z, radius), (z, half x, half y) or (z, half x, half y, x).
        colour: Any that Pillow knows. Several, separated by spaces, go to the copies in turn.
        corner: Corner radius of a rectangular section. Without it the section is an ellipse.
        fillet: Length over which the profile's corners are rounded. A long one gives a smooth curve.
        wall: Makes a vessel, open at the top, with walls this thick.
        bore: Makes a ring with a hole of this radius.
        bend: (z, radius): above z the part curves towards +x.
        turn: Angles about the fixed x, y and z axes, applied before the move to `at`.
        repeat: Rows of (count, step x, step y, step z) that lay out copies.
        density: Relative to the object's other parts. Labels and buttons have none.
        relief: Arguments of `make_relief`, in place of the material's.
        sag: How far facets may lie from the true curve. The default is below the depth of most relief.
    """

    profile: Rows
    colour: str
    corner: float | None = None
    fillet: float = 1.0
    wall: float = 0.0
    bore: float = 0.0
    bend: Sequence[float] = ()
    turn: Sequence[float] = (0, 0, 0)
    at: Sequence[float] = (0, 0, 0)
    repeat: Rows = ()
    density: float = 1.0
    relief: Sequence = ()
    sag: float = _SAG


def box(x: float, y: float, z: float) -> Rows:
    """The profile of a block or cylinder of this size that stands on z = 0."""
    return [(0, x / 2, y / 2), (z, x / 2, y / 2)]


def ball(x: float, y: float, z: float, sag: float = _SAG) -> Rows:
    """The profile of an ellipsoid of this size that stands on z = 0."""
    angles = np.linspace(0, np.pi, 2 * _arc_steps(max(x, y, z) / 2, sag) + 1).tolist()
    return [(z / 2 * (1 - math.cos(a)), x / 2 * math.sin(a), y / 2 * math.sin(a)) for a in angles]


def sweep(part: Part) -> np.ndarray:
    """The surface of the part's first copy: (sections, points around, 3)."""
    outline = _subdivide(_round_corners(_closed_outline(part), part.fillet, part.sag), part)
    x, y = _sections(outline[:, 1:2], outline[:, 2:3], part.corner, part.sag)
    x, z = x + outline[:, 3:], np.broadcast_to(outline[:, :1], x.shape)
    if part.bend:
        start, radius = part.bend
        angle = np.maximum(z - start, 0) / radius
        x, z = radius - (radius - x) * np.cos(angle), np.minimum(z, start) + (radius - x) * np.sin(angle)
    rotation = Rotation.from_euler("xyz", part.turn, degrees=True).as_matrix()
    return np.stack([x, y, z], axis=2) @ rotation.T + part.at


def copy_offsets(part: Part) -> list[np.ndarray]:
    steps = [[index * np.array(step) for index in range(int(count))] for count, *step in part.repeat]
    return [sum(moves, np.zeros(3)) for moves in product(*steps)]


def triangulate(surface: np.ndarray) -> np.ndarray:
    """(F, 3) indices into the flattened points of `sweep`, without the faces that have no area."""
    index = np.arange(surface[..., 0].size, dtype=np.int32).reshape(surface.shape[:2])
    onward = np.roll(index, -1, axis=1)
    faces = np.stack([index[:-1], onward[:-1], onward[1:], index[:-1], onward[1:], index[1:]], axis=2)
    faces = faces.reshape(-1, 3)
    first, second, third = surface.reshape(-1, 3)[faces.T]
    normals = np.cross(second - first, third - first)
    return faces[np.einsum("ij,ij->i", normals, normals) > 1e-12]


def _arc_steps(radius: float, sag: float, angle: float = np.pi / 2) -> int:
    return min(max(math.ceil(angle * math.sqrt(radius / (8 * sag))), 1), _MOST_ARC_STEPS)


def _closed_outline(part: Part) -> np.ndarray:
    """Rows of (z, half x, half y, x) that go up the outside and close the solid."""
    rows = np.array([(*row, row[1], 0) if len(row) == 2 else (*row, 0)[:4] for row in part.profile], float)
    if part.bore:
        hole = np.array([(z, part.bore, part.bore, x) for z, _, _, x in rows[[-1, 0]]])
        seam = (hole[1] + rows[0]) / 2
        return np.vstack([seam, rows, hole, seam])
    if part.wall:
        inside = rows[::-1] - (0, part.wall, part.wall, 0)
        inside[:, 0] = np.maximum(inside[:, 0], rows[0, 0] + part.wall)
        rows = np.vstack([rows, inside])
    # A cap shrinks both half-widths alike, so that its edge is rounded evenly all the way round.
    bottom, top = (row - np.array([0, 1, 1, 0]) * row[1:3].min() for row in rows[[0, -1]])
    return np.vstack([bottom, rows, top])


def _round_corners(outline: np.ndarray, fillet: float, sag: float) -> np.ndarray:
    outline = outline[np.append(True, np.abs(np.diff(outline, axis=0)).max(axis=1) > 1e-6)]
    edges = np.diff(outline, axis=0) * (1, 0.5**0.5, 0.5**0.5, 1)
    lengths = np.linalg.norm(edges, axis=1)
    cosines = np.sum(edges[:-1] * edges[1:], axis=1) / (lengths[:-1] * lengths[1:])
    rows = [outline[:1]]
    for index, angle in enumerate(np.arccos(cosines.clip(-1, 1)).tolist()):
        before, corner, after = outline[index : index + 3]
        reach = min(fillet, lengths[index] / 2, lengths[index + 1] / 2)
        if reach * angle < 4 * sag:
            rows.append(corner[None])
            continue
        t = np.linspace(0, 1, _arc_steps(reach / math.tan(angle / 2), sag, angle) + 1)[:, None]
        back, ahead = (before - corner) / lengths[index], (after - corner) / lengths[index + 1]
        rows.append(corner + reach * ((1 - t) ** 2 * back + t**2 * ahead))
    return np.vstack([*rows, outline[-1:]])


def _subdivide(outline: np.ndarray, part: Part) -> np.ndarray:
    """Adds sections along a bend, and where an ellipse changes shape, which would crease long facets."""
    position = np.arange(len(outline))
    wanted = [position]
    if part.bend:
        heights = np.arange(part.bend[0], outline[:, 0].max(), _STEP)
        wanted.append(np.interp(heights, outline[:, 0], position))
    if part.corner is None:
        steps = np.ceil(np.abs(np.diff(outline[:, 1] - outline[:, 2])) / _STEP).astype(int)
        wanted += [edge + np.arange(1, steps[edge]) / steps[edge] for edge in np.flatnonzero(steps > 1)]
    positions = np.unique(np.concatenate(wanted))
    return np.stack([np.interp(positions, position, column) for column in outline.T], axis=1)


def _sections(
    half_x: np.ndarray, half_y: np.ndarray, corner: float | None, sag: float
) -> tuple[np.ndarray, np.ndarray]:
    if corner is None:
        angles = np.linspace(
            0, 2 * np.pi, 4 * _arc_steps(max(half_x.max(), half_y.max()), sag), endpoint=False
        )
        return half_x * np.cos(angles), half_y * np.sin(angles)
    quarter = np.linspace(0, np.pi / 2, _arc_steps(corner, sag) + 1)
    angles = (np.arange(4)[:, None] * np.pi / 2 + quarter).ravel()
    sign_x, sign_y = np.repeat([[1, -1, -1, 1], [1, 1, -1, -1]], len(quarter), axis=1)
    radius = np.minimum(corner, np.minimum(half_x, half_y))
    x = sign_x * (half_x - radius) + radius * np.cos(angles)
    return x, sign_y * (half_y - radius) + radius * np.sin(angles)
