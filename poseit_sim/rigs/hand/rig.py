"""The hand and an object in PyBullet. Only joint targets go in, and only contact moves the object."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from poseit_sim.errors import DivergedError
from poseit_sim.frames import inverse
from poseit_sim.physics.hand_world import HandWorld
from poseit_sim.physics.inertia import Inertia
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.balance import PATCH_RADIUS
from poseit_sim.rigs.hand.start import Start

RATE = 30
SKIN_STIFFNESS = 6000.0
TOP_SPEED = 2.0
_SUBSTEPS = 4
_SHELL_FRICTION = 0.3
# Geared motors outweigh the links that they turn. Without them, Bullet's solver lets heavy objects sag.
_MOTOR_INERTIAS = np.where(shadow.DIGIT_OF < 0, 0.5, 0.002)


@dataclass(frozen=True, eq=False)
class HandState:
    """One instant, in the hand's frame.

    Attributes:
        joints: (24,) radians.
        links: (24, 4, 4) the pose of each joint's child.
        touched: (N,) the link of each contact with the object.
        points: (N, 3) metres.
        normals: (N, 3) out of the object.
        forces: (N, 3) newtons on the hand.
    """

    joints: np.ndarray
    links: np.ndarray
    hand_T_object: np.ndarray
    touched: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    forces: np.ndarray

    @property
    def palm_T_object(self) -> np.ndarray:
        return inverse(self.links[shadow.PALM]) @ self.hand_T_object

    @property
    def biotacs(self) -> np.ndarray:
        """(5, 4, 4) `hand_T_biotac`."""
        return self.links[shadow.TIPS] @ shadow.TIP_T_BIOTAC

    @cached_property
    def pressing(self) -> np.ndarray:
        """(5, N) newtons along the normal that each contact puts on each BioTac."""
        return (self.touched == shadow.TIPS[:, None]) * (self.forces * self.normals).sum(axis=1)


def make_world() -> HandWorld:
    return HandWorld(shadow.ROBOT, 1 / (RATE * _SUBSTEPS))


class HandRig:
    """One episode. If its world is lost, as in pickling, it is built again and the steps are repeated."""

    def __init__(self, start: Start, world: HandWorld) -> None:
        self.start = start
        self._world = world
        self._history: list[tuple[np.ndarray, bool]] = []
        self._build()

    def step(self, targets: np.ndarray, steadied: bool = False) -> HandState:
        """Move towards (24,) radians for one control step, within the joints' limits and speed.

        Args:
            steadied: Whether the object is kept at its first pose, as by a person who hands it over.
        """
        if self._world.occupant is not self:
            self._build()
            for earlier in self._history:
                self._advance(*earlier)
        self._history.append((targets.copy(), steadied))
        self._advance(targets, steadied)
        return self.state

    def _build(self) -> None:
        world, start = self._world, self.start
        moments, self._object_T_body = start.object.principal
        self._body_T_object = inverse(self._object_T_body)
        world.build((), Inertia(start.mass, start.mass * moments), start.object.principal_parts)
        world.drive(shadow.LINKS, _MOTOR_INERTIAS.tolist())
        world.cover(shadow.LINKS, _SHELL_FRICTION, 0, SKIN_STIFFNESS)
        world.cover([shadow.LINKS[tip] for tip in shadow.TIPS], start.friction, PATCH_RADIUS, SKIN_STIFFNESS)
        world.keep_apart([shadow.LINKS[tip : tip + 2] for tip in shadow.TIPS])
        world.place_robot(start.joints.tolist())
        world.occupant = self
        self.targets = start.joints
        self._advance(start.joints, True)

    def _advance(self, targets: np.ndarray, steadied: bool) -> None:
        world = self._world
        change = (targets.clip(shadow.LOW, shadow.HIGH) - self.targets).clip(
            -TOP_SPEED / RATE, TOP_SPEED / RATE
        )
        world.set_gravity(self.start.gravity * (not steadied))
        if steadied:
            world.place_body(self.start.hand_T_object @ self._object_T_body, np.zeros((2, 3)))
        for substep in range(1, _SUBSTEPS + 1):
            hand_T_body, _ = world.step((self.targets + change * (substep / _SUBSTEPS)).tolist())
        self.targets = self.targets + change
        if not np.isfinite(hand_T_body).all():
            raise DivergedError("The object's pose is no longer finite.")
        self.state = HandState(
            world.joints(), world.link_poses(), hand_T_body @ self._body_T_object, *world.touches()
        )
