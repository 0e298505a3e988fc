"""The orientations in which an object comes to rest."""

import numpy as np
from scipy.spatial import ConvexHull

_MOST_RESTS = 12
_SAME_REST = np.cos(np.radians(10))
_UPRIGHT_GAIN = 10
_MOST_UPRIGHT_BONUS = 0.5


def resting_directions(hull_points: np.ndarray, centre_of_mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest (K, 3) directions of gravity in the object's frame, and their (K,) probabilities.

    The object is set down at a random orientation and topples slowly from face to face of its hull. People
    also set things upright, so standing on the mesh's own underside is favoured where it is stable.
    """
    hull = ConvexHull(hull_points - centre_of_mass)
    corners, normals = hull.points[hull.simplices], hull.equations[:, :3]
    following, preceding = np.roll(corners, -1, axis=1), np.roll(corners, 1, axis=1)

    # The centre of mass's foot on each face, in barycentric coordinates: it topples over a negative one.
    areas = np.einsum("fkj,fj->fk", np.cross(following, preceding), normals)
    foot = areas * np.sign(areas.sum(axis=1, keepdims=True))
    faces = np.arange(len(corners))
    ends_on = np.where(foot.min(axis=1) >= 0, faces, hull.neighbors[faces, foot.argmin(axis=1)])
    for _ in range(len(faces).bit_length()):
        ends_on = ends_on[ends_on]

    rays = corners / np.linalg.norm(corners, axis=2, keepdims=True)
    cosines = np.sum(rays * np.roll(rays, 1, axis=1), axis=(1, 2))
    solid_angles = 2 * np.arctan2(np.abs(np.linalg.det(rays)), 1 + cosines)
    chances = np.bincount(ends_on, solid_angles / solid_angles.sum(), len(faces))

    downs: list[np.ndarray] = []
    weights = []
    while chances.any() and len(downs) < _MOST_RESTS:
        down = normals[chances.argmax()]
        alike = normals @ down > _SAME_REST
        downs.append(down)
        chance = chances[alike].sum()
        bonus = min(_UPRIGHT_GAIN * chance, _MOST_UPRIGHT_BONUS) if -down[2] > _SAME_REST else 0
        weights.append(chance + bonus)
        chances[alike] = 0
    return np.array(downs), np.divide(weights, sum(weights))


def spread_directions(count: int) -> np.ndarray:
    """(count, 3) unit vectors that cover the sphere evenly."""
    height = np.linspace(-1, 1, 2 * count + 1)[1::2]
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), height], axis=1)
