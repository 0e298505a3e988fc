"""A world in which a hand holds the free body by contact alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from poseit_sim.physics.bullet import BASE, pybullet
from poseit_sim.physics.world import World

_ITERATIONS_AT_A_KILOGRAM, _ITERATION_RANGE = 20, (30, 150)
_CONTACT_DAMPING = 30.0
# The body is in PyBullet's default group, which is the lowest bit. The next is that of fixed bodies.
_BODY_GROUP, _FIRST_OWN_GROUP = 1, 4


class HandWorld(World):
    """The world's frame is the hand's root, so gravity is what turns when the hand is held another way."""

    _URDF_FLAGS = World._URDF_FLAGS | pybullet.URDF_USE_SELF_COLLISION

    def drive(self, links: Sequence[str], motor_inertias: Sequence[float]) -> None:
        """List the joints in the order of these child links, and give each link its motor's kg m2."""
        order = [self._motors.index(self.link_index[link]) for link in links]
        self._motors, self._efforts = [self._motors[k] for k in order], [self._efforts[k] for k in order]
        self._place_of = {index: place for place, index in enumerate(self._motors)}
        for index, inertia in zip(self._motors, motor_inertias, strict=True):
            self._call("changeDynamics", self.robot_id, index, localInertiaDiagonal=[inertia] * 3)
        # What the solver leaves of a squeeze unbalanced makes the body creep, and a light one the most.
        mass = self._call("getDynamicsInfo", self.body_id, BASE)[0]
        iterations = int(np.clip(_ITERATIONS_AT_A_KILOGRAM / np.sqrt(mass), *_ITERATION_RANGE))
        self._call("setPhysicsEngineParameter", numSolverIterations=iterations)

    def cover(self, links: Iterable[str], friction: float, patch_radius: float, stiffness: float) -> None:
        """Give links a skin of `stiffness` N/m that resists twist as a patch of that radius does."""
        for link in links:
            self._call(
                "changeDynamics",
                self.robot_id,
                self.link_index[link],
                lateralFriction=friction,
                spinningFriction=friction * patch_radius,
                contactStiffness=stiffness,
                contactDamping=_CONTACT_DAMPING,
            )

    def keep_apart(self, digits: Sequence[Sequence[str]]) -> None:
        """Let the links of each digit collide with those of the others. All links collide with the body."""
        groups = [_FIRST_OWN_GROUP << place for place in range(len(digits) + 1)]
        filters = {
            self.link_index[link]: (group, sum(groups[:-1]) - group + _BODY_GROUP)
            for links, group in zip(digits, groups, strict=False)
            for link in links
        }
        for index in (BASE, *self._motors):
            group, mask = filters.get(index, (groups[-1], _BODY_GROUP))
            self._call("setCollisionFilterGroupMask", self.robot_id, index, group, mask)

    def set_gravity(self, gravity: np.ndarray) -> None:
        self._call("setGravity", *gravity)

    def joints(self) -> np.ndarray:
        return np.array([state[0] for state in self._call("getJointStates", self.robot_id, self._motors)])

    def link_poses(self) -> np.ndarray:
        """(joints, 4, 4) `world_T_link` of each joint's child."""
        states = self._call("getLinkStates", self.robot_id, self._motors, computeForwardKinematics=True)
        poses = np.zeros((len(states), 4, 4))
        poses[:, :3, :3] = np.reshape(
            [pybullet.getMatrixFromQuaternion(each[5]) for each in states], (-1, 3, 3)
        )
        poses[:, :, 3] = [(*each[4], 1.0) for each in states]
        return poses

    def touches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Where the moving links pressed on the body in the last step.

        Returns:
            Each point's (N,) link as a place among the joints, (N, 3) position, (N, 3) outward normal of the
            body, and (N, 3) force on the link.
        """
        points = self._call("getContactPoints", self.robot_id, self.body_id)
        table = np.reshape(
            [
                (self._place_of[p[3]], *p[6], p[9], p[10], p[12], *p[7], *p[11], *p[13])
                for p in points
                if p[9] > 0 and p[3] in self._place_of
            ],
            (-1, 16),
        )
        forces = (table[:, None, 4:7] @ table[:, 7:].reshape(-1, 3, 3))[:, 0]
        return table[:, 0].astype(int), table[:, 1:4], table[:, 7:10], forces
