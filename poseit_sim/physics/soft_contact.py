"""Friction of two soft pads that pinch a body: one ellipsoidal limit surface, with maximum dissipation.

PyBullet limits sliding and spinning friction separately and puts its contact points on convex hulls, so its
grasps hold the wrong loads and creep. This law gives the pads' wrench instead, and PyBullet integrates it
together with every other contact. Vectors are in the tool frame, whose x is the closing axis.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dsyev

from poseit_sim.physics.inertia import Inertia, twist_shift

# Geared jaws carry any load along the closing axis; the ellipsoid is merely very long that way.
_CLOSING_AXIS_LIMIT = 100
_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class LimitSurface:
    """The wrenches that a pinch can apply without slipping.

    Attributes:
        centre: (3,) metres, midway between the pads' centres of pressure.
        force: Grip force in newtons, the sum of both pads'.
        friction: Coefficient of a pad against the body.
        width: Metres between the two contacts.
        radius: Pressure-weighted mean distance of the contact from the closing axis through `centre`.
        reach: (2,) metres along y and z by which a tilt can shift a pad's centre of pressure.
        push: (6,) wrench about the tool's origin that the pads' pressure applies without any friction.
    """

    centre: np.ndarray
    force: float
    friction: float
    width: float
    radius: float
    reach: np.ndarray
    push: np.ndarray

    @cached_property
    def limits(self) -> np.ndarray:
        """(6,) the largest pure force or torque about `centre`, along each axis."""
        sliding = self.friction * self.force
        # A tilt is resisted by opposite friction forces on the two faces, and by pressure at the pads' rims.
        tilt_z, tilt_y = sliding * self.width / 2 + self.force * self.reach
        return np.array(
            [_CLOSING_AXIS_LIMIT * sliding, sliding, sliding, sliding * self.radius, tilt_y, tilt_z]
        )

    @cached_property
    def twist_to_centre(self) -> np.ndarray:
        return twist_shift(self.centre)

    @cached_property
    def _wrench_to_unit(self) -> np.ndarray:
        return twist_shift(-self.centre) / self.limits

    @cached_property
    def _push_usage(self) -> np.ndarray:
        # A wedge too steep for friction is lost either way. Unbounded, it would be shot out in one step.
        usage = self.push @ self._wrench_to_unit
        return usage / max(math.hypot(*usage.tolist()), 1)

    def usage(self, wrench: np.ndarray) -> np.ndarray:
        """(..., 6) shares of the limits that a wrench about the tool's origin takes. A norm over 1 slips."""
        return wrench @ self._wrench_to_unit - self._push_usage

    def propping(self, wrenches: np.ndarray, prop: np.ndarray) -> np.ndarray:
        """How hard another contact pushes, so that the pads can hold the rest of (N, 6) wrenches.

        It is the (N,) multiples of that contact's wrench `prop` that are nearest to 1. A contact cannot pull,
        so they are never negative. Where none will do, the rest lies outside the surface.
        """
        usage, along = self.usage(wrenches), prop @ self._wrench_to_unit
        best = usage @ along / (along @ along)
        room = (1 - _TOLERANCE - np.square(usage).sum(axis=1)) / (along @ along) + best**2
        spread = np.sqrt(np.maximum(room, 0))
        return np.maximum(np.clip(1, best - spread, best + spread), 0)

    def first_pad_load(self, wrench: np.ndarray) -> np.ndarray:
        """(..., 3) shear along y and z, and twist about x, that friction applies to the -x pad."""
        return self.usage(wrench) @ self._usage_to_first_pad

    @cached_property
    def _usage_to_first_pad(self) -> np.ndarray:
        shares = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, self.radius), (0, 1, 0), (-1, 0, 0)]
        return np.array(shares) * (-self.friction * self.force / 2)

    def resist(
        self, inertia: Inertia, tool_T_body: np.ndarray, free_twist: np.ndarray, time_step: float
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The wrench within the surface that leaves the least kinetic energy after one step.

        Args:
            inertia: The body's.
            tool_T_body: Pose of its principal frame.
            free_twist: (6,) the body's twist at `centre`, relative to the tool, after a free step.
            time_step: Seconds.

        Returns:
            The wrench about `centre`, and the twist at which the body then slips, or None if it sticks.
        """
        mobility = twist_shift(self.centre - tool_T_body[:3, 3])
        mobility[:, :3] /= math.sqrt(inertia.mass)
        mobility[:, 3:] = mobility[:, 3:] @ (tool_T_body[:3, :3] / np.sqrt(inertia.moments))
        mobility *= self.limits[:, None]
        response = mobility @ mobility.T * time_step
        gains, modes, _ = dsyev(response)
        speeds = (self.limits * free_twist + response @ self._push_usage) @ modes
        multiplier = _multiplier(gains.tolist(), speeds.tolist())
        usage = modes @ (speeds / (-multiplier - gains))
        return (usage + self._push_usage) * self.limits, (
            usage * -multiplier / self.limits if multiplier else None
        )


def _multiplier(gains: list[float], speeds: list[float]) -> float:
    """The least m >= 0 for which speeds / (gains + m) has a norm of at most 1, by Newton's method."""
    multiplier = 0.0
    while True:
        squared = slope = 0.0
        for gain, speed in zip(gains, speeds, strict=True):
            share = (speed / (gain + multiplier)) ** 2
            squared += share
            slope += share / (gain + multiplier)
        if not squared > 1 + _TOLERANCE:
            return multiplier
        multiplier += (math.sqrt(squared) - 1) * squared / slope
