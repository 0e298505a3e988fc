"""Lay another scan of an object onto ours, from any orientation."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from poseit_sim.frames import angle_between, transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.objects.surface_points import spread_points

_SPACING = 0.0016
# Points of their scan, points of ours, and iterations: for every start, and then for the promising ones.
_COARSE, _FINE = (150, 2500, 10), (1200, 30_000, 10)
_OUTLIER_OVER_MEDIAN = 4
_DAMPING = 1e-6
_ALIKE_RATIO, _ALIKE_METRES = 1.2, 0.00005
_PROMISING_METRES = 0.001
_DISTINCT_RADIANS = 0.3
_CLEAR_COLOUR_LEAD = 0.15


class Registration(NamedTuple):
    """``residual`` is the mean distance in metres from their points to our surface.

    ``settled_by`` is ``shape``, or what chose among turns that fit the shape alike: ``colour``, or
    ``least turn`` from the expected orientation.
    """

    theirs_T_ours: np.ndarray
    residual: float
    settled_by: str


def register_mesh(theirs: Mesh, ours: Mesh) -> Registration:
    """Scans that were left as they were made stand upright, so the least turn is expected."""
    fits = _alike_fits(spread_points(theirs).points.T, ours, np.eye(3))
    if len(fits) > 1 and theirs.texture is not None and ours.texture is not None:
        likeness = np.array([_colour_likeness(theirs, ours, fit.theirs_T_ours) for fit in fits])
        best, second = np.argsort(-likeness)[:2]
        if likeness[best] - likeness[second] > _CLEAR_COLOUR_LEAD:
            return fits[best]._replace(settled_by="colour")
    return fits[0]


def register_points(points: np.ndarray, ours: Mesh, guesses: np.ndarray) -> np.ndarray | None:
    """``theirs_T_ours`` for (N, 3) points, given (G, 4, 4) guesses of it.

    It is the best guess itself unless another fits clearly better: a fresh fit of a round object would only
    add an arbitrary spin. It is None if several turns fit alike, and none is near that guess.
    """
    residuals = _icp(*_shuffled(points, ours), np.linalg.inv(guesses), *_FINE[:2], 0)[1]
    expected = guesses[residuals.argmin()]
    best = _alike_fits(points, ours, expected[:3, :3])[0]
    if residuals.min() < best.residual + _PROMISING_METRES:
        return expected
    near = angle_between(best.theirs_T_ours, expected) < _DISTINCT_RADIANS
    return best.theirs_T_ours if near or best.settled_by == "shape" else None


def _alike_fits(points: np.ndarray, ours: Mesh, expected: np.ndarray) -> list[Registration]:
    """The best fit and those as good, from the least turn away from ``expected`` to the greatest."""
    points, target = _shuffled(points, ours)
    turns = (
        _principal_axes(target[:, :3]) @ Rotation.create_group("O").as_matrix() @ _principal_axes(points).T
    )
    ours_T_theirs = np.tile(np.eye(4), (len(turns) + 1, 1, 1))
    ours_T_theirs[:, :3, :3] = [expected.T, *turns]
    ours_T_theirs[:, :3, 3] = target[:, :3].mean(axis=0) - ours_T_theirs[:, :3, :3] @ points.mean(axis=0)
    ours_T_theirs, residuals = _icp(points, target, ours_T_theirs, *_COARSE)
    promising = ours_T_theirs[residuals < residuals.min() + _PROMISING_METRES]
    ours_T_theirs, residuals = _icp(points, target, _distinct(promising), *_FINE)

    alike = residuals <= residuals.min() * _ALIKE_RATIO + _ALIKE_METRES
    kept = _distinct(ours_T_theirs[alike])
    kept = kept[Rotation.from_matrix(expected @ kept[:, :3, :3]).magnitude().argsort()]
    settled_by = "shape" if len(kept) == 1 else "least turn"
    return [Registration(np.linalg.inv(each), float(residuals.min()), settled_by) for each in kept]


def _shuffled(points: np.ndarray, ours: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Their points, and ours with normals, so that any number of the first ones is a fair sample."""
    surface, order = spread_points(ours), np.random.default_rng(0).permutation
    target = np.vstack([surface.points, surface.normals]).T
    return points[order(len(points))].astype(float), target[order(len(target))].astype(float)


def _principal_axes(points: np.ndarray) -> np.ndarray:
    axes = np.linalg.eigh(np.cov(points.T))[1]
    return axes * np.linalg.det(axes)


def _icp(
    points: np.ndarray, target: np.ndarray, poses: np.ndarray, sources: int, targets: int, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """Point-to-plane ICP from all ``poses`` at once. ``target`` is (N, 6): points and their normals."""
    points, target, poses = points[:sources], target[:targets], poses.copy()
    tree, centre = KDTree(target[:, :3]), target[:, :3].mean(axis=0)
    spacing = np.percentile(tree.query(target[:sources, :3], k=2)[0][:, 1], 95)
    for remaining in range(iterations, -1, -1):
        moved = points @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
        distances, nearest = tree.query(moved)
        normals = target[nearest, 3:]
        heights = ((target[nearest, :3] - moved) * normals).sum(axis=2)
        # A plane reaches beyond the surface's edge, and the nearest point is up to a spacing to one side.
        gaps = np.maximum(abs(heights), distances - max(spacing, _SPACING))
        if not remaining:
            break
        inliers = distances <= _OUTLIER_OVER_MEDIAN * np.median(distances, axis=1, keepdims=True)
        slopes = np.concatenate([np.cross(moved - centre, normals), normals], axis=2) * inliers[..., None]
        normal_matrix = slopes.swapaxes(1, 2) @ slopes + _DAMPING * len(points) * np.eye(6)
        step = np.linalg.solve(normal_matrix, slopes.swapaxes(1, 2) @ heights[..., None])[..., 0]
        turn = Rotation.from_rotvec(step[:, :3]).as_matrix()
        poses[:, :3, :3] = turn @ poses[:, :3, :3]
        poses[:, :3, 3] = (turn @ (poses[:, :3, 3] - centre)[..., None])[..., 0] + centre + step[:, 3:]
    return poses, gaps.mean(axis=1)


def _distinct(poses: np.ndarray) -> np.ndarray:
    """The first of each group of poses with nearly one orientation."""
    traces = np.einsum("aij,bij->ab", poses[:, :3, :3], poses[:, :3, :3])
    return poses[~np.tril(traces > 1 + 2 * np.cos(_DISTINCT_RADIANS), -1).any(axis=1)]


def _colour_likeness(theirs: Mesh, ours: Mesh, theirs_T_ours: np.ndarray) -> float:
    """The correlation of the two textures over the surface, which ignores exposure."""
    nearest = KDTree(theirs.vertices).query(transform_points(theirs_T_ours, ours.vertices))[1]
    first, second = (each - each.mean(axis=0) for each in (_painted(theirs)[nearest], _painted(ours)))
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _painted(mesh: Mesh) -> np.ndarray:
    assert mesh.texture is not None
    assert mesh.uv is not None
    height, width = mesh.texture.shape[:2]
    columns, rows = (
        np.column_stack([mesh.uv[:, 0], 1 - mesh.uv[:, 1]]).clip(0, 1) * (width - 1, height - 1)
    ).T
    return mesh.texture[rows.round().astype(int), columns.round().astype(int)].astype(float)
