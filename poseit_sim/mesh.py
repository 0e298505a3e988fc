"""The triangle mesh that objects supply and the rasteriser draws."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Relief:
    """Surface detail too fine for triangles, which only a gel sees.

    The tile is projected along the mesh axis nearest to each face's normal. Its columns run along the
    first of the two other axes, in x, y, z order, and its rows along the second.

    Attributes:
        heights: (n, n) float32, metres along the outward normal. Opposite edges join.
        tile_size: Side of the tile in metres.
    """

    heights: np.ndarray
    tile_size: float


@dataclass(frozen=True, eq=False)
class Mesh:
    """An immutable mesh, hashed by identity so that work derived from it can be cached.

    Attributes:
        vertices: (V, 3) float32, metres.
        faces: (F, 3) int32, counter-clockwise seen from outside. The surface may be open.
        colors: (V, 3) uint8 RGB, shown where there is no texture.
        uv: (V, 2) float32 in 0 to 1, with v upwards as in OBJ files.
        texture: (H, W, 3) uint8 RGB.
        reliefs: The kinds of fine detail on the surface.
        face_relief: (F,) int32 index into `reliefs`, or -1 for a smooth face.
    """

    vertices: np.ndarray
    faces: np.ndarray
    colors: np.ndarray
    uv: np.ndarray | None = None
    texture: np.ndarray | None = None
    reliefs: tuple[Relief, ...] = ()
    face_relief: np.ndarray | None = None
