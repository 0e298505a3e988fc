"""Convex stand-ins for a mesh, for collisions."""

import hashlib
import json
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import vhacdx
from scipy.spatial import ConvexHull

from poseit_sim.mesh import Mesh
from poseit_sim.paths import cache_folder

HULL_POINTS = 100
PART_POINTS = 64
_HULL_TOLERANCE = 3e-4
_VHACD = {
    "maxConvexHulls": 8,
    "resolution": 20_000,
    "maxRecursionDepth": 4,
    "minimumVolumePercentErrorAllowed": 5.0,
    "shrinkWrap": True,
    "asyncACD": False,
}


def reduced_hull(points: np.ndarray, limit: int = HULL_POINTS) -> np.ndarray:
    """At most `limit` of the points, taken furthest first, whose hull is close to that of them all."""
    options = f"Qt Q9 Q12 W{_HULL_TOLERANCE} TA{limit - 4}"
    return points[ConvexHull(points, qhull_options=options).vertices].astype(float)


def decompose(mesh: Mesh) -> tuple[np.ndarray, ...]:
    """V-HACD's convex parts of the mesh, kept on disk under a hash of all that they depend on."""
    recipe = repr((_VHACD, PART_POINTS, version("vhacdx"))).encode()
    # Loose triangles give the same parts however a texture's seams have split the vertices.
    corners = mesh.vertices[mesh.faces.ravel()]
    key = hashlib.sha256(recipe + corners.tobytes()).hexdigest()
    file = cache_folder() / "convex-parts" / f"{key}.json"
    with suppress(OSError, ValueError):
        return tuple(np.array(part) for part in json.loads(file.read_text()))

    faces = np.arange(len(corners)).reshape(-1, 3)
    hulls = vhacdx.compute_vhacd(corners, faces, maxNumVerticesPerCH=PART_POINTS, **_VHACD)
    parts = tuple(np.array(vertices) for vertices, _ in hulls)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch) / file.name
            draft.write_text(json.dumps([part.tolist() for part in parts]))
            draft.replace(file)
    return parts
