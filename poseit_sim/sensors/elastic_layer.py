"""The gel as an elastic layer: the one contact patch behind both the friction limits and the image.

The pad frame has its origin at the apex of the resting gel, x along the image's columns, y along its rows
and z out of the gel, towards the object.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from poseit_sim.mesh import Mesh
from poseit_sim.render.surface import surface_distance

PATCH_GRID = (30, 40)
_FORCE_TOLERANCE = 1e-4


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
        depth = depth.clip(0, None)
        return self.stiffness * depth * (1 + (depth / self.stiffening_depth) ** 2)

    def press(
        self, mesh: Mesh, pad_T_mesh: np.ndarray, force: float, near: float, far: float = np.inf
    ) -> Patch | None:
        """Move the pad along its z until its pressure sums to `force` newtons.

        Surfaces at z below `near` are behind the finger, and those beyond `far` may be missed.
        Returns None if nothing faces the pad.
        """
        x, y, sag = _cells(self.extent, self.dome_radius)
        gap = surface_distance(mesh, pad_T_mesh, PATCH_GRID, self.extent, near, far).ravel() + sag
        facing = gap[gap < np.inf]
        if not len(facing):
            return None
        cell_area = self.extent[0] * self.extent[1] / gap.size
        advance = self._advance(facing, force / cell_area)
        depth = np.maximum(advance - gap, 0)
        weights = self.pressure(depth)
        weights /= weights.sum()
        centre = np.array([weights @ x, weights @ y])
        # A cell has a size of its own, so even a patch of one cell resists a twist.
        least = np.sqrt(cell_area) / 4
        dx, dy = np.maximum(abs(x - centre[0]), least), np.maximum(abs(y - centre[1]), least)
        return Patch(
            advance=advance,
            centre=centre,
            radius=float(weights @ np.hypot(dx, dy)),
            spread=np.array([weights @ dx, weights @ dy]),
            area=np.count_nonzero(weights) * cell_area,
            push=self._energy_density(depth) @ _rim(self.extent) + (*(force * centre / self.dome_radius), 0),
        )

    def _energy_density(self, depth: np.ndarray) -> np.ndarray:
        squared = depth * depth
        return self.stiffness * squared * (0.5 + squared * (0.25 / self.stiffening_depth**2))

    def _advance(self, gap: np.ndarray, summed_pressure: float) -> float:
        # The sum is convex and rising, so Newton's method converges from any start that touches.
        advance = float(gap.min()) + self.stiffening_depth
        while True:
            depth = advance - gap[gap < advance]
            excess = self.pressure(depth).sum() - summed_pressure
            if abs(excess) < _FORCE_TOLERANCE * summed_pressure:
                return advance
            advance -= excess / (
                self.stiffness * (depth.size + 3 * (depth @ depth) / self.stiffening_depth**2)
            )


@cache
def _cells(extent: tuple[float, float], dome_radius: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    along = [
        ((np.arange(count) + 0.5) / count - 0.5) * side
        for count, side in zip(PATCH_GRID, extent, strict=True)
    ]
    y, x = (grid.ravel() for grid in np.meshgrid(*along, indexing="ij"))
    return x, y, (x**2 + y**2) / (2 * dome_radius)


@cache
def _rim(extent: tuple[float, float]) -> np.ndarray:
    """(cells, 3): each cell's share of the pad's outline times its outward normal, and the moment of that.

    An object that moves sideways changes the stored energy only where its imprint crosses the outline, and by
    the dome's slope. That gives the sideways force with no derivative of a surface that has edges.
    """
    x, y, _ = _cells(extent, np.inf)
    normals = np.zeros((2, *PATCH_GRID))
    normals[0][:, [0, -1]] = np.array([-1, 1]) * extent[0] / PATCH_GRID[0]
    normals[1][[0, -1]] = np.array([[-1], [1]]) * extent[1] / PATCH_GRID[1]
    along_x, along_y = normals.reshape(2, -1)
    return np.column_stack([along_x, along_y, x * along_y - y * along_x])
