"""Joining parts into an object."""

from collections.abc import Sequence
from itertools import cycle, pairwise

import numpy as np
from PIL import ImageColor

from poseit_sim.mesh import Mesh
from poseit_sim.objects.convex import reduced_hull
from poseit_sim.objects.grasp_object import GraspObject
from poseit_sim.objects.inertia import combine, enclosed_solid
from poseit_sim.objects.materials import MATERIALS
from poseit_sim.objects.relief import make_relief
from poseit_sim.objects.shapes import Part, copy_offsets, sweep, triangulate

_METRES = 1e-3
_HOLLOW_PIECES = 6
_BENT_PIECES = 3


def assemble(name: str, parts: Sequence[Part], material: str, mass: float) -> GraspObject:
    """The parts share `mass` in proportion to their volume times their density."""
    friction, material_relief = MATERIALS[material]
    reliefs = list(dict.fromkeys(tuple(part.relief) or material_relief for part in parts))
    vertices: list[np.ndarray] = []
    faces, colors, face_relief, solids, weights, pieces = [], [], [], [], [], []
    for part in parts:
        surface = sweep(part)
        triangles = triangulate(surface)
        copies = np.array([surface + offset for offset in copy_offsets(part)]) * _METRES
        for points, colour in zip(copies.reshape(len(copies), -1, 3), cycle(part.colour.split())):
            faces.append(triangles + sum(map(len, vertices)))
            vertices.append(points)
            colors.append(np.full(points.shape, ImageColor.getrgb(colour), np.uint8))
            face_relief.append(np.full(len(triangles), reliefs.index(tuple(part.relief) or material_relief)))
            if part.density:
                solids.append(enclosed_solid(points[triangles]))
                weights.append(solids[-1].volume * part.density)
        if part.density:
            pieces += _convex_pieces(part, copies)

    mesh = Mesh(
        np.concatenate(vertices, dtype=np.float32),
        np.concatenate(faces, dtype=np.int32),
        np.concatenate(colors),
        reliefs=tuple(make_relief(*relief) for relief in reliefs),
        face_relief=np.concatenate(face_relief, dtype=np.int32),
    )
    body, hull = combine(solids, weights), reduced_hull(mesh.vertices)
    return GraspObject(
        name, mesh, mass, body.centre, body.unit_inertia, material, friction, hull, tuple(pieces)
    )


def _convex_pieces(part: Part, copies: np.ndarray) -> list[np.ndarray]:
    """Hollow parts are cut into sectors and bent ones into lengths, so that hulls leave the gaps open."""
    axis, count = (2, _HOLLOW_PIECES) if part.wall or part.bore else (1, _BENT_PIECES if part.bend else 1)
    if axis == 2:
        copies = np.concatenate([copies, copies[:, :, :1]], axis)
    cuts = np.linspace(0, copies.shape[axis] - 1, count + 1).astype(int)
    return [copies.take(range(start, end + 1), axis).reshape(-1, 3) for start, end in pairwise(cuts)]
