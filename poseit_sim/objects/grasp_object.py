"""An object as the physics and the sensors need it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from trimesh import Trimesh

from poseit_sim.frames import inverse, transform, transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.objects.convex import PART_POINTS, decompose, reduced_hull
from poseit_sim.objects.inertia import Solid, capped_triangles, enclosed_solid
from poseit_sim.objects.materials import MATERIALS
from poseit_sim.objects.relief import make_relief

DEFAULT_DENSITY = 500.0
DEFAULT_MASS_RANGE = (0.02, 1.0)
_NEARLY_CONVEX_FILL = 0.85
_LYING_RATIO = 1.3
_LEAST_SOLID_FILL = 0.002


@dataclass(frozen=True, eq=False)
class GraspObject:
    """A rigid object. Everything is in SI units, in the frame of its mesh.

    Attributes:
        centre_of_mass: (3,).
        unit_inertia: (3, 3) about the centre of mass, per kilogram.
        friction: Nominal coefficient of the gel against `material`.
        hull: (N, 3) vertices of the convex hull, reduced to at most 100.
        convex_pieces: Sets of points whose hulls make up the object, where those are known in advance.
    """

    name: str
    mesh: Mesh = field(repr=False)
    mass: float
    centre_of_mass: np.ndarray = field(repr=False)
    unit_inertia: np.ndarray = field(repr=False)
    material: str
    friction: float
    hull: np.ndarray = field(repr=False)
    convex_pieces: tuple[np.ndarray, ...] = field(default=(), repr=False)

    @cached_property
    def convex_parts(self) -> tuple[np.ndarray, ...]:
        """A few coarse (N, 3) hulls of at most 64 points each, for collisions."""
        if self.convex_pieces:
            return tuple(reduced_hull(piece, PART_POINTS) for piece in self.convex_pieces)
        return decompose(self.mesh)

    @cached_property
    def principal(self) -> tuple[np.ndarray, np.ndarray]:
        """The (3,) principal moments per kilogram, and `object_T_body` of the frame that they are about."""
        moments, axes = np.linalg.eigh(self.unit_inertia)
        return moments, transform(self.centre_of_mass, axes * np.linalg.det(axes).round())

    @cached_property
    def upright(self) -> np.ndarray:
        """(3, 3) rows: the directions of the object's length, width and thickness.

        Its length is along the mesh's z, on which scans stand, unless it is much longer another way.
        """
        moments, length = self.principal[0], self.principal[1][:3, 0]
        length = length * np.sign(length[np.abs(length).argmax()])
        elongation = min(moments[1] / moments[0], np.ptp(self.hull @ length) / np.ptp(self.hull[:, 2]))
        if elongation < _LYING_RATIO:
            length = np.array([0.0, 0.0, 1.0])
        any_width = np.cross(length, np.eye(3)[np.abs(length).argmin()])
        turns = Rotation.from_rotvec(np.outer(np.arange(180), length), degrees=True)
        across = turns.apply(any_width / np.linalg.norm(any_width))
        thickness = across[np.ptp(self.hull @ across.T, axis=0).argmin()]
        return np.array([length, np.cross(thickness, length), thickness])

    @cached_property
    def principal_parts(self) -> list[np.ndarray]:
        """`convex_parts` in the principal frame."""
        return [transform_points(inverse(self.principal[1]), part) for part in self.convex_parts]


def uniform_object(name: str, mesh: Mesh, material: str, mass: float | None = None) -> GraspObject:
    """An object of one material and even density. Without a mass it takes the default density."""
    hull = reduced_hull(mesh.vertices)
    hull_volume = ConvexHull(hull).volume
    solid = enclosed_solid(capped_triangles(mesh.vertices, mesh.faces))
    if not _is_plausible(solid, hull_volume):
        solid = enclosed_solid(Trimesh(hull).convex_hull.triangles)._replace(volume=0.0)
    if mass is None:
        mass = float(np.clip(DEFAULT_DENSITY * solid.volume, *DEFAULT_MASS_RANGE))
    friction, relief = MATERIALS[material]
    return GraspObject(
        name=name,
        mesh=replace(mesh, reliefs=(make_relief(*relief),), face_relief=np.zeros(len(mesh.faces), np.int32)),
        mass=mass,
        centre_of_mass=solid.centre,
        unit_inertia=solid.unit_inertia,
        material=material,
        friction=friction,
        hull=hull,
        convex_pieces=(hull,) if solid.volume > _NEARLY_CONVEX_FILL * hull_volume else (),
    )


def _is_plausible(solid: Solid, hull_volume: float) -> bool:
    """Loose sheets enclose no volume, or volumes that cancel."""
    return solid.volume > _LEAST_SOLID_FILL * hull_volume and np.linalg.eigvalsh(solid.covariance)[0] > 0
