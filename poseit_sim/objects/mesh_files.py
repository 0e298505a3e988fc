"""Reading OBJ, STL, PLY and GLB files."""

import hashlib
import re
from codecs import BOM_UTF8
from io import BytesIO
from pathlib import Path

import numpy as np
import trimesh
from trimesh.resolvers import FilePathResolver

from poseit_sim.errors import InputError
from poseit_sim.image_limits import MAX_TEXTURE_PIXELS, require_pixels_within
from poseit_sim.mesh import Mesh
from poseit_sim.objects.inertia import capped_triangles, enclosed_solid
from poseit_sim.objects.looks import joined_looks, texture_of

SUFFIXES = (".obj", ".stl", ".ply", ".glb")
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
MAX_FACES = 300_000
MAX_FILE_BYTES = 100_000_000
SIZE_RANGE = (0.005, 0.6)
_LEAST_THICKNESS = 1e-4
_OBJ_WHITESPACE = bytes.maketrans(b"\t", b" ")
_HEADER_BYTES = 2**16
_FACE_MARKS = {".obj": b"\nf ", ".stl": b"endfacet"}


def read_mesh(path: Path, unit: str | None) -> Mesh:
    """The file's parts as one mesh in metres, facing outwards. Without a unit, the file must be in metres."""
    parts = _read_parts(path)
    for part in parts:
        part.apply_scale(METRES_PER_UNIT[unit or "m"])
    _check_size(path, np.concatenate([part.vertices for part in parts]), unit)
    return _join(parts)


def mesh_digest(mesh: Mesh) -> str:
    """SHA-256 of the shape and the looks, whichever files they came from."""
    arrays = (mesh.vertices, mesh.faces, mesh.colors, mesh.uv, mesh.texture)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays if array is not None)).hexdigest()


def _read_parts(path: Path) -> list[trimesh.Trimesh]:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a mesh that can be read. Use one of: {', '.join(SUFFIXES)}.")
    if not path.is_file():
        raise InputError(f"The mesh file {path} does not exist.")
    if path.stat().st_size == 0:
        raise InputError(f"The mesh file {path} is empty.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. Simplify the mesh."
        )
    content = path.read_bytes()
    if suffix == ".obj":
        content = content.removeprefix(BOM_UTF8).translate(_OBJ_WHITESPACE)
    # Text formats parse slowly, so their faces are counted first.
    if suffix in _FACE_MARKS:
        _check_face_count(path, content.count(_FACE_MARKS[suffix]))
    elif suffix == ".ply" and (
        stated := re.search(rb"\nelement\s+face\s+(\d{1,18})", content[:_HEADER_BYTES])
    ):
        _check_face_count(path, int(stated[1]))
    try:
        scene = trimesh.load_scene(BytesIO(content), suffix[1:], FilePathResolver(str(path)), process=False)
    except Exception as error:  # trimesh's parsers raise whatever a damaged file leads them to.
        raise InputError(f"{path} cannot be read as {suffix[1:].upper()}: {error}") from error

    placed = [scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry]
    count = sum(len(part.faces) for part in placed if isinstance(part, trimesh.Trimesh))
    if count == 0:
        raise InputError(f"The mesh {path} is empty: it has no triangles.")
    _check_face_count(path, count)
    for image in filter(None, (texture_of(part) for part in placed if isinstance(part, trimesh.Trimesh))):
        require_pixels_within(f"A texture of {path}", image.size, MAX_TEXTURE_PIXELS)
    parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    for part in parts:
        if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
            raise InputError(f"The mesh {path} is damaged: its faces name vertices that it lacks.")
        part.remove_unreferenced_vertices()
    return parts


def _check_face_count(path: Path, count: int) -> None:
    if count > MAX_FACES:
        raise InputError(f"{path} has {count:,} faces, and the limit is {MAX_FACES:,}. Simplify the mesh.")


def _check_size(path: Path, vertices: np.ndarray, unit: str | None) -> None:
    if not np.isfinite(vertices).all():
        raise InputError(f"The mesh {path} is damaged: some of its coordinates are not numbers.")
    size = np.ptp(vertices, axis=0).max()
    if size > SIZE_RANGE[1] and unit is None:
        raise InputError(
            f"{path} is {size:.4g} units long, too large to be in metres. If it is in millimetres, "
            f"set mesh_unit (--mesh-unit) to 'mm'. The units are: {', '.join(METRES_PER_UNIT)}."
        )
    if not SIZE_RANGE[0] <= size <= SIZE_RANGE[1]:
        raise InputError(
            f"{path} is {size:.4g} m long when read in {unit or 'm'}, and objects must be {SIZE_RANGE[0]} to "
            f"{SIZE_RANGE[1]} m long. Check mesh_unit, which is one of: {', '.join(METRES_PER_UNIT)}."
        )
    thinnest = np.linalg.eigh(np.cov(vertices.T))[1][:, 0]
    if np.ptp(vertices @ thinnest) < _LEAST_THICKNESS:
        raise InputError(f"The mesh {path} is flat. Give it a thickness of at least 0.1 mm.")


def _outward_faces(part: trimesh.Trimesh) -> np.ndarray:
    welded = trimesh.Trimesh(part.vertices, part.faces)
    as_read = np.array(welded.faces)
    if not welded.is_winding_consistent:
        welded.fix_normals(multibody=True)
    flipped = (welded.faces != as_read).any(axis=1)
    if enclosed_solid(capped_triangles(welded.vertices, welded.faces)).volume < 0:
        flipped = ~flipped
    return np.where(flipped[:, None], part.faces[:, ::-1], part.faces)


def _join(parts: list[trimesh.Trimesh]) -> Mesh:
    for part in parts:
        part.merge_vertices(merge_norm=True)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    faces = [_outward_faces(part) + start for part, start in zip(parts, starts, strict=True)]
    vertices = np.concatenate([part.vertices for part in parts])
    return Mesh(vertices.astype(np.float32), np.concatenate(faces).astype(np.int32), *joined_looks(parts))
