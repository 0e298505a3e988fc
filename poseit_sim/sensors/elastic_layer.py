"""The gel as an elastic layer: the one contact patch behind both the friction limits and the image.

The pad frame has its origin at the apex of the resting gel, x along the image's columns, y along its rows
and z out of the gel, towards the object.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from poseit_sim.mesh import Mesh
from poseit_sim.render.gel_contact import SUMS, press_springs, spring_pressure
from poseit_sim.render.surface import surface_distance

PATCH_GRID = (30, 40)


@dataclass(frozen=True, eq=False)
class Patch:
    """Where a pad carries its force, in the pad frame.

    Attributes:
        advance: Metres that the pad moves along +z, from where it was given, to carry the force.
        centre: (2,) centre of pressure in metres.
        radius: Pressure-weighted mean distance from the centre in metres. The pad resists a twist of up to
            friction x force x radius.
        spread: (2,) pressure-weighted mean distance from the centre along x and along y, in metres.
        area: Square metres in contact.
        push: (3,) force along x and y, and torque about the pad's z, that the pressure alone applies to the
            object. It is zero on a level face, and squeezes a wedge out towards its thick end.
    """

    advance: float
    centre: np.ndarray
    radius: float
    spread: np.ndarray
    area: float
    push: np.ndarray


@dataclass(frozen=True)
class ElasticLayer:
    """A domed bed of independent springs that stiffen as they near the rigid backing.

    Attributes:
        extent: (height, width) of the pad in metres, all of which the camera sees.
        dome_radius: Radius of curvature of the resting surface in metres.
        stiffness: Pressure per unit of a small depth, in Pa/m.
        stiffening_depth: Depth in metres at which the pressure is twice the linear one.
    """

    extent: tuple[float, float] = (0.018, 0.024)
    dome_radius: float = 0.2
    stiffness: float = 6e7
    stiffening_depth: float = 0.001

    def pressure(self, depth: np.ndarray) -> np.ndarray:
        """Pascals, for metres that the object reaches into the resting gel."""
        return spring_pressure(depth.clip(0, None), self.stiffness, self.stiffening_depth)

    def press(
        self, mesh: Mesh, pad_T_mesh: np.ndarray, force: float, near: float, far: float = np.inf
    ) -> Patch | None:
        """Move the pad along its z until its pressure sums to `force` newtons.

        Surfaces at z below `near` are behind the finger, and those beyond `far` may be missed.
        Returns None if nothing faces the pad.
        """
        distances = surface_distance(mesh, pad_T_mesh, PATCH_GRID, self.extent, near, far).ravel()
        cell_area, sums = self.extent[0] * self.extent[1] / distances.size, np.zeros(SUMS)
        # A cell has a size of its own, so even a patch of one cell resists a twist.
        least, springs = cell_area**0.5 / 4, (self.stiffness, self.stiffening_depth)
        press_springs(
            distances, _cells(self.extent, self.dome_radius), *springs, force / cell_area, least, sums
        )
        advance, x, y, radius, _, _, touching, push_x, push_y, twist = sums.tolist()
        if not touching:
            return None
        slope = force / self.dome_radius
        push = np.array([push_x + slope * x, push_y + slope * y, twist])
        return Patch(advance, sums[1:3], radius, sums[4:6], touching * cell_area, push)


@lru_cache(8)
def _cells(extent: tuple[float, float], dome_radius: float) -> np.ndarray:
    """(cells, 6): x, y, the dome's sag, and the rim's three columns."""
    along = [
        ((np.arange(count) + 0.5) / count - 0.5) * side
        for count, side in zip(PATCH_GRID, extent, strict=True)
    ]
    y, x = (grid.ravel() for grid in np.meshgrid(*along, indexing="ij"))
    return np.column_stack([x, y, (x**2 + y**2) / (2 * dome_radius), _rim(extent, x, y)])


def _rim(extent: tuple[float, float], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(cells, 3): each cell's share of the pad's outline times its outward normal, and the moment of that.

    An object that moves sideways changes the stored energy only where its imprint crosses the outline, and by
    the dome's slope. That gives the sideways force with no derivative of a surface that has edges.
    """
    normals = np.zeros((2, *PATCH_GRID))
    normals[0][:, [0, -1]] = np.array([-1, 1]) * extent[0] / PATCH_GRID[0]
    normals[1][[0, -1]] = np.array([[-1], [1]]) * extent[1] / PATCH_GRID[1]
    along_x, along_y = normals.reshape(2, -1)
    return np.column_stack([along_x, along_y, x * along_y - y * along_x])
