"""One PyBullet world: a position-controlled robot, fixed boxes and one free body."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.physics.bullet import BASE, pose_matrix, pybullet
from poseit_sim.physics.inertia import GRAVITY, Inertia
from poseit_sim.physics.robot import Robot

# PyBullet pads every convex hull by this much.
HULL_MARGIN = 0.001
_HARD_SURFACE_FRICTION = 0.4


@dataclass(frozen=True)
class Box:
    """An axis-aligned box by two opposite corners, in metres."""

    low: tuple[float, float, float]
    high: tuple[float, float, float]

    @property
    def centre(self) -> np.ndarray:
        return np.add(self.low, self.high) / 2

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.high, self.low)


class World:
    """Connects on first use, and pickles as an empty world. `occupant` marks who last built it."""

    _URDF_FLAGS = pybullet.URDF_IGNORE_VISUAL_SHAPES | pybullet.URDF_USE_INERTIA_FROM_FILE

    def __init__(self, robot: Robot, time_step: float) -> None:
        self.robot = robot
        self.time_step = time_step
        self.occupant: object = None
        self._vertex_rows: defaultdict[int, list[float]] = defaultdict(list)
        self._disconnect: weakref.finalize | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.robot, self.time_step)

    @cached_property
    def spare(self) -> "World":
        """A second world, for looking ahead without disturbing this one."""
        return World(self.robot, self.time_step)

    def close(self) -> None:
        self.occupant = None
        self.__dict__.pop("spare", None)
        if self._disconnect:
            self._disconnect()
            self._disconnect = None

    def build(self, boxes: Iterable[Box], inertia: Inertia, convex_parts: Sequence[np.ndarray]) -> None:
        """Start afresh, with no cached contact. The parts are in the body's principal frame."""
        if not self._disconnect:
            self.client = pybullet.connect(pybullet.DIRECT)
            self._disconnect = weakref.finalize(self, pybullet.disconnect, self.client)
        self._call("resetSimulation")
        self._call("setGravity", *GRAVITY)
        self._call("setPhysicsEngineParameter", fixedTimeStep=self.time_step, deterministicOverlappingPairs=1)
        self.robot_id = self._call(
            "loadURDF", str(self.robot.urdf), useFixedBase=True, flags=self._URDF_FLAGS
        )
        count = self._call("getNumJoints", self.robot_id)
        joints = [self._call("getJointInfo", self.robot_id, index) for index in range(count)]
        self.link_index = {joint[12].decode(): joint[0] for joint in joints}
        self._link_names = {BASE: "base"} | {index: name for name, index in self.link_index.items()}
        self._motors = [joint[0] for joint in joints if joint[2] != pybullet.JOINT_FIXED]
        self._efforts = [joints[index][10] for index in self._motors]
        self._unit_gains = [1.0] * len(self._motors)
        for box in boxes:
            self._add_box(box)
        self._add_body(inertia, convex_parts)

    def place_robot(self, positions: Sequence[float]) -> None:
        """Put the moving joints, in the URDF's order, at these radians or metres."""
        self._call("resetJointStatesMultiDof", self.robot_id, self._motors, [[value] for value in positions])

    def place_body(self, world_T_body: np.ndarray, twist: np.ndarray) -> None:
        quaternion = Rotation.from_matrix(world_T_body[:3, :3]).as_quat()
        self._call("resetBasePositionAndOrientation", self.body_id, world_T_body[:3, 3], quaternion)
        self._call("resetBaseVelocity", self.body_id, *twist.tolist())

    def shift_body(self, offset: np.ndarray) -> None:
        """Move the body by `offset` metres, and keep its velocity."""
        position, quaternion = self._call("getBasePositionAndOrientation", self.body_id)
        twist = self._call("getBaseVelocity", self.body_id)
        self._call("resetBasePositionAndOrientation", self.body_id, (position + offset).tolist(), quaternion)
        self._call("resetBaseVelocity", self.body_id, *twist)

    def overlaps(self, link: str) -> bool:
        return bool(self._call("getClosestPoints", self.robot_id, self.body_id, 0.0, self.link_index[link]))

    def ignore(self, links: Iterable[str]) -> None:
        """Let the body pass through these links of the robot."""
        for link in links:
            self._call("setCollisionFilterGroupMask", self.robot_id, self.link_index[link], 0, 0)

    def push_body(self, force: list[float], torque: list[float], point: list[float]) -> None:
        """Apply a wrench, in world axes, during the next step."""
        client, frame = self.client, pybullet.WORLD_FRAME
        pybullet.applyExternalForce(self.body_id, BASE, force, point, frame, client)
        pybullet.applyExternalTorque(self.body_id, BASE, torque, frame, client)

    def step(self, targets: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """Drive the joints to `targets` in one step. Returns `world_T_body` and its (2, 3) world twist."""
        client = self.client
        pybullet.setJointMotorControlArray(
            self.robot_id,
            self._motors,
            pybullet.POSITION_CONTROL,
            targetPositions=targets,
            forces=self._efforts,
            positionGains=self._unit_gains,
            physicsClientId=client,
        )
        pybullet.stepSimulation(client)
        pose = pose_matrix(*pybullet.getBasePositionAndOrientation(self.body_id, client))
        return pose, np.array(pybullet.getBaseVelocity(self.body_id, client))

    def contacts(self) -> tuple[set[str], np.ndarray | None]:
        """The links that pushed the body in the last step, with "box" for any box, and the robot's share.

        That share, if any, is a (2, 3) force and torque on the body, about the world's origin.
        """
        touched, fx, fy, fz, tx, ty, tz = set(), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for point in pybullet.getContactPoints(self.body_id, physicsClientId=self.client):
            if point[9] > 0 and point[2] != self.robot_id:
                touched.add("box")
            elif point[9] > 0:
                touched.add(self._link_names[point[4]])
                axes = zip(point[7], point[11], point[13], strict=True)
                u, v, w = (point[9] * normal + point[10] * a + point[12] * b for normal, a, b in axes)
                x, y, z = point[5]
                fx, fy, fz = fx + u, fy + v, fz + w
                tx, ty, tz = tx + y * w - z * v, ty + z * u - x * w, tz + x * v - y * u
        return touched, np.array((fx, fy, fz, tx, ty, tz)).reshape(2, 3) if fx or fy or fz else None

    def _add_box(self, box: Box) -> None:
        shape = self._call("createCollisionShape", pybullet.GEOM_BOX, halfExtents=box.size / 2)
        box_id = self._call("createMultiBody", 0, shape, basePosition=box.centre, useMaximalCoordinates=True)
        self._call("changeDynamics", box_id, BASE, lateralFriction=_HARD_SURFACE_FRICTION)

    def _add_body(self, inertia: Inertia, convex_parts: Sequence[np.ndarray]) -> None:
        first, *others = map(self._convex_shape, convex_parts)
        count = len(others)
        origins, upright = [(0, 0, 0)] * count, [(0, 0, 0, 1)] * count
        self.body_id = self._call(
            "createMultiBody",
            inertia.mass,
            first,
            linkMasses=[0] * count,
            linkCollisionShapeIndices=others,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=origins,
            linkOrientations=upright,
            linkInertialFramePositions=origins,
            linkInertialFrameOrientations=upright,
            linkParentIndices=[0] * count,
            linkJointTypes=[pybullet.JOINT_FIXED] * count,
            linkJointAxis=[(0, 0, 1)] * count,
        )
        # Bullet multiplies the two bodies' coefficients, so the surface that is met decides.
        for link in range(BASE, count):
            self._call("changeDynamics", self.body_id, link, lateralFriction=1.0)
        self._call(
            "changeDynamics",
            self.body_id,
            BASE,
            mass=inertia.mass,
            localInertiaDiagonal=inertia.moments.tolist(),
            linearDamping=0,
            angularDamping=0,
        )

    def _convex_shape(self, part: np.ndarray) -> int:
        """PyBullet never releases the list of vertices or its rows. So it is emptied, and they are reused."""
        vertices = [self._vertex_rows[row] for row in range(len(part))]
        for row, values in zip(vertices, part.tolist(), strict=True):
            row[:] = values
        shape = self._call("createCollisionShape", pybullet.GEOM_MESH, vertices=vertices)
        vertices.clear()
        return shape

    def _call(self, function: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(pybullet, function)(*arguments, **keywords, physicsClientId=self.client)
