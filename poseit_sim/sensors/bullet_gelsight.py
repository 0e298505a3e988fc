"""A GelSight on a link of any PyBullet scene."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.frames import transform, transform_points
from poseit_sim.mesh import Mesh
from poseit_sim.physics.bullet import BASE, pybullet
from poseit_sim.sensors.bullet_visuals import link_meshes, link_poses
from poseit_sim.sensors.gelsight import GelLoad, GelReading, GelSight

# Collision shapes are coarser than visual ones, so a surface this many metres from the gel may be touching.
_REACH = 0.003
_DEEPEST = 0.005
_NEAR = -2 * (_REACH + _DEEPEST)
_LEAST_COSINE = 0.5
_SEGMENTS = 256
_MOST_SAMPLES = 20_000


class _Contact(NamedTuple):
    """On the sensor's link, in the world's frame. `other` is a body and its link."""

    other: tuple[int, int]
    place: np.ndarray
    normal: np.ndarray
    push: float
    force: np.ndarray


class AttachedGelSight:
    """Shows what presses on one link. It reads the simulation and changes nothing in it.

    PyBullet's contacts are rigid, so the touching bodies' visual shapes are sunk into the gel until its
    pressure sums to the contact force. PyBullet's friction forces drag the markers.

    Args:
        gel: On the device "cpu".
        body: PyBullet's id.
        link: Its index or name. The base is -1.
        link_T_pad: (4, 4) pose of the pad in the link's URDF frame: on the link's collision surface, with z
            pointing out of it.
        client: PyBullet's id of the connection.
        meshes: Finer surfaces to show in place of some bodies' bases, by body id, in the base's URDF frame.
    """

    def __init__(
        self,
        gel: GelSight,
        body: int,
        link: int | str = BASE,
        link_T_pad: np.ndarray | None = None,
        client: int = 0,
        meshes: Mapping[int, Mesh] | None = None,
    ) -> None:
        if gel.device != "cpu":
            raise InputError("An attached GelSight reads one frame at a time, and needs device='cpu'.")
        if not pybullet.isConnected(client):
            raise InputError(f"PyBullet has no connection {client}. Call pybullet.connect first.")
        self.gel, self._body, self._client = gel, body, client
        self._link = _link_index(client, body, link)
        self._link_T_pad = np.eye(4) if link_T_pad is None else np.array(link_T_pad, float)
        if self._link_T_pad.shape != (4, 4):
            raise InputError("link_T_pad must be a 4x4 matrix. poseit_sim.frames.transform makes one.")
        self._given = {(other, BASE): mesh for other, mesh in (meshes or {}).items()}
        self._seen: dict[tuple[int, int], tuple[Any, Mesh | None]] = {}

    def read(self, rng: np.random.Generator | None = None) -> GelReading:
        """As of the last `stepSimulation`. The generator adds the camera's noise."""
        pad_T_world = np.linalg.inv(self._pose(self._body, self._link) @ self._link_T_pad)
        contacts = [each for each in self._contacts() if -pad_T_world[2, :3] @ each.normal > _LEAST_COSINE]
        sunk_T_world = transform((0, 0, -_REACH - _DEEPEST)) @ pad_T_world
        bodies = {}
        for other in dict.fromkeys(contact.other for contact in contacts):
            if mesh := self._mesh(*other):
                pose = sunk_T_world @ self._pose(*other)
                if (depth := self.gel.depth(mesh, pose, _NEAR)).max() > _DEEPEST:
                    bodies[other] = mesh, pose, depth
        if not bodies:
            return self.gel.read(np.zeros(self.gel.size), None, rng)
        force, load = self._load([contact for contact in contacts if contact.other in bodies], pad_T_world)
        back = transform(
            (0, 0, self._retreat(np.maximum.reduce([each[2] for each in bodies.values()]), force))
        )
        # The bodies ride with the sheared gel, which moves them over its dome and changes the force again.
        deep = np.maximum.reduce(
            [
                self.gel.depth(
                    mesh, np.linalg.inv(back) @ self.gel.dragged(mesh, back @ pose, load, _NEAR), _NEAR
                )
                for mesh, pose, _ in bodies.values()
            ]
        )
        return self.gel.read(deep - self._retreat(deep, force), load, rng)

    def _contacts(self) -> Iterator[_Contact]:
        # Asked for one body's contacts, PyBullet may turn the normal round and not the friction.
        for point in pybullet.getContactPoints(physicsClientId=self._client):
            pair, push = (point[1:4:2], point[2:5:2]), point[9]
            if push > 0 and (self._body, self._link) in pair:
                side = pair.index((self._body, self._link))
                directions = np.array([point[7], point[11], point[13]]) * (-1 if side else 1)
                force = np.array([push, point[10], point[12]]) @ directions
                yield _Contact(pair[1 - side], np.array(point[5 + side]), directions[0], push, force)

    def _load(self, contacts: list[_Contact], pad_T_world: np.ndarray) -> tuple[float, GelLoad]:
        places = transform_points(pad_T_world, np.array([contact.place for contact in contacts]))[:, :2]
        forces = np.array([contact.force for contact in contacts]) @ pad_T_world[:3, :3].T
        pushes = [contact.push for contact in contacts]
        arms = places - np.average(places, axis=0, weights=pushes)
        twist = (arms[:, 0] * forces[:, 1] - arms[:, 1] * forces[:, 0]).sum()
        frictions = [self._friction(*contact.other) for contact in contacts]
        friction = self._friction(self._body, self._link) * np.average(frictions, weights=pushes)
        x, y, z = forces.sum(axis=0).clip(-GelLoad.LARGEST, GelLoad.LARGEST)
        normal = max(-z, 0.0)
        return normal, GelLoad((x, y), twist, min(friction, 10.0), normal)

    def _retreat(self, deep: np.ndarray, force: float) -> float:
        """By how much every depth must shrink for the pressure to sum to `force`."""
        touched, most = deep[deep > 0], float(deep.max())
        if most <= _DEEPEST / 2:
            return most
        samples = touched[:: len(touched) // _MOST_SAMPLES | 1]
        area = self.gel.pixel_area * len(touched) / len(samples)

        def excess(retreat: float) -> float:
            return self.gel.layer.pressure(samples - retreat).sum() * area - force

        least = max(most - _DEEPEST, 0)
        return least if excess(least) < 0 else brentq(excess, least, most, xtol=1e-9)

    def _mesh(self, body: int, link: int) -> Mesh | None:
        if (body, link) in self._given:
            return self._given[body, link]
        # A removed body's id goes to the next body, so the shapes tell whether the mesh is still right.
        shapes = pybullet.getVisualShapeData(body, physicsClientId=self._client)
        if not shapes or shapes != self._seen.get((body, link), (None,))[0]:
            self._seen[body, link] = shapes, link_meshes(self._client, body, _SEGMENTS, [link]).get(link)
        return self._seen[body, link][1]

    def _pose(self, body: int, link: int) -> np.ndarray:
        return link_poses(self._client, body, [link])[0]

    def _friction(self, body: int, link: int) -> float:
        return pybullet.getDynamicsInfo(body, link, physicsClientId=self._client)[1]


def _link_index(client: int, body: int, link: int | str) -> int:
    count = pybullet.getNumBodies(physicsClientId=client)
    bodies = [pybullet.getBodyUniqueId(index, physicsClientId=client) for index in range(count)]
    if body not in bodies:
        raise unknown_choice("body", body, bodies)
    joints = range(pybullet.getNumJoints(body, physicsClientId=client))
    names = {pybullet.getBodyInfo(body, physicsClientId=client)[0].decode(): BASE}
    names |= {
        pybullet.getJointInfo(body, joint, physicsClientId=client)[12].decode(): joint for joint in joints
    }
    if link not in names and link not in (BASE, *joints):
        raise unknown_choice("link", link, [f"{index} ({name})" for name, index in names.items()])
    return names[link] if isinstance(link, str) else link
