"""The visual shapes of PyBullet bodies, as meshes that the cameras and the gel can draw."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pybullet_data
import trimesh

from poseit_sim.errors import InputError
from poseit_sim.frames import from_xyz_xyzw
from poseit_sim.mesh import Mesh
from poseit_sim.objects.looks import joined_looks
from poseit_sim.physics.bullet import BASE, pose_matrix, pybullet

_MAXIMAL_COORDINATES = 1
_PLANE_SIDE = 200.0


def link_meshes(
    client: int, body: int, segments: int = 32, links: Iterable[int] | None = None
) -> dict[int, Mesh]:
    """The mesh of each link that has visual shapes, in the link's URDF frame. The base is link -1.

    PyBullet does not hand back a shape that was made from vertices. The convex hull of the link's collision
    shape stands in for it.

    Args:
        segments: Into how many straight pieces the circles of spheres, cylinders and capsules are cut.
        links: Which links to read, if not all.
    """
    wanted = None if links is None else set(links)
    parts = defaultdict(list)
    for shape in pybullet.getVisualShapeData(body, physicsClientId=client):
        _, link, kind, dimensions, file, position, quaternion, rgba = shape[:8]
        if wanted is not None and link not in wanted:
            continue
        link_T_shape = from_xyz_xyzw(position, quaternion)
        if kind != pybullet.GEOM_MESH:
            pieces = [_primitive(kind, dimensions, segments)]
        elif file:
            pieces = [piece.apply_scale(dimensions) for piece in _read(Path(file.decode()))]
        else:
            pieces, link_T_shape = [_collision_hull(client, body, link)], _link_T_inertial(client, body, link)
        for piece in pieces:
            if getattr(getattr(piece.visual, "material", None), "image", None) is None:
                piece.visual = trimesh.visual.ColorVisuals(piece, vertex_colors=np.clip(rgba, 0.0, 1.0))
            parts[link].append(piece.apply_transform(link_T_shape))
    return {link: _joined(pieces) for link, pieces in parts.items()}


@cache
def urdf_meshes(urdf: Path, segments: int) -> dict[str, Mesh]:
    """`link_meshes` of a URDF file, by link name."""
    client = pybullet.connect(pybullet.DIRECT)
    robot = pybullet.loadURDF(str(urdf), useFixedBase=True, physicsClientId=client)
    root = pybullet.getBodyInfo(robot, client)[0]
    meshes = {
        (pybullet.getJointInfo(robot, link, client)[12] if link >= 0 else root).decode(): mesh
        for link, mesh in link_meshes(client, robot, segments).items()
    }
    pybullet.disconnect(client)
    return meshes


def link_poses(client: int, body: int, links: Iterable[int]) -> list[np.ndarray]:
    """world_T_link of each link's URDF frame, as the body stands now."""
    return [_link_pose(client, body, link) for link in links]


def _link_pose(client: int, body: int, link: int) -> np.ndarray:
    if link == BASE:
        world_T_inertial = pose_matrix(*pybullet.getBasePositionAndOrientation(body, physicsClientId=client))
        return world_T_inertial @ np.linalg.inv(_link_T_inertial(client, body, BASE))
    state = pybullet.getLinkState(body, link, computeForwardKinematics=True, physicsClientId=client)
    return pose_matrix(*state[4:6])


def _link_T_inertial(client: int, body: int, link: int) -> np.ndarray:
    dynamics = pybullet.getDynamicsInfo(body, link, physicsClientId=client)
    # For a body in maximal coordinates, PyBullet leaves this pose unset.
    return np.eye(4) if dynamics[10] == _MAXIMAL_COORDINATES else pose_matrix(*dynamics[3:5])


def _primitive(kind: int, dimensions: tuple[float, float, float], segments: int) -> trimesh.Trimesh:
    if kind == pybullet.GEOM_BOX:
        return trimesh.creation.box(dimensions)
    if kind == pybullet.GEOM_PLANE:
        return trimesh.creation.box((_PLANE_SIDE, _PLANE_SIDE, 1)).apply_translation((0, 0, -0.5))
    length, radius = (0, dimensions[0]) if kind == pybullet.GEOM_SPHERE else dimensions[:2]
    # Made at unit radius, since trimesh drops faces that are small in absolute terms.
    if kind == pybullet.GEOM_CYLINDER:
        return trimesh.creation.cylinder(1, length / radius, segments).apply_scale(radius)
    angles = np.linspace(0, np.pi / 2, segments // 4 + 1)
    cap = np.column_stack([np.cos(angles), np.sin(angles) + length / radius / 2])
    outline = np.vstack([cap[::-1] * (1, -1), cap if length else cap[1:]])
    return trimesh.creation.revolve(outline, sections=segments).apply_scale(radius)


def _read(file: Path) -> list[trimesh.Trimesh]:
    path = file if file.is_file() else Path(pybullet_data.getDataPath()) / file
    try:
        parts = trimesh.load_scene(path, process=False).dump()
    except Exception as error:  # trimesh's parsers raise whatever a damaged file leads them to.
        raise InputError(f"The visual mesh {file} cannot be read: {error}") from error
    return [part for part in parts if isinstance(part, trimesh.Trimesh)]


def _collision_hull(client: int, body: int, link: int) -> trimesh.Trimesh:
    count, vertices = pybullet.getMeshData(body, link, physicsClientId=client)
    if count < 4:
        raise InputError(
            f"PyBullet does not hand back the triangles of link {link} of body {body}, which was made from "
            "vertices. Load it from a file, or supply its Mesh."
        )
    return trimesh.convex.convex_hull(np.array(vertices))


def _joined(parts: list[trimesh.Trimesh]) -> Mesh:
    for part in parts:
        part.merge_vertices(merge_norm=True)
    vertices, faces = trimesh.util.append_faces([p.vertices for p in parts], [p.faces for p in parts])
    return Mesh(vertices.astype(np.float32), faces.astype(np.int32), *joined_looks(parts))
