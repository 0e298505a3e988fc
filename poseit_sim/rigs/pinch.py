"""Closing both pads on an object: from their two patches to one limit surface."""

import math
from dataclasses import dataclass

import numpy as np

from poseit_sim.frames import transform
from poseit_sim.mesh import Mesh
from poseit_sim.physics.soft_contact import LimitSurface
from poseit_sim.sensors.elastic_layer import ElasticLayer, Patch

# The gel's pad is on the tool's -x side. Both pads' rows run along the tool's z.
_PAD_AXES = (np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]]))
# A surface further behind a pad's face than this lies beyond the finger, as the far wall of a cup does.
NEAR = -0.008
# A jaw that finds nothing within this distance has lost the object.
_MAX_ADVANCE = 0.008


def pad_T_tool(width: float, pad: int = 0) -> np.ndarray:
    return transform((0, 0, width / 2), _PAD_AXES[pad])


@dataclass(frozen=True, eq=False)
class Pinch:
    """Both jaws at rest on the object.

    Attributes:
        width: Metres between the pads' resting faces. It is below zero where a thin object sinks into them.
        shift: Metres along the closing axis by which the geared jaws centre the object.
        surface: What the pads' friction holds.
        gel_patch: The contact on the GelSight's pad.
    """

    width: float
    shift: float
    surface: LimitSurface
    gel_patch: Patch


def close_jaws(
    layer: ElasticLayer, mesh: Mesh, tool_T_object: np.ndarray, width: float, force: float, friction: float
) -> Pinch | None:
    """Move the jaws from `width` until each presses with half of `force`. None if they find nothing."""
    gel, plain = (
        layer.press(mesh, pad_T_tool(width, pad) @ tool_T_object, force / 2, NEAR, _MAX_ADVANCE)
        for pad in (0, 1)
    )
    if gel is None or plain is None or max(gel.advance, plain.advance) > _MAX_ADVANCE:
        return None
    width -= gel.advance + plain.advance
    plain_centre = plain.centre * (-1, 1)
    offset = math.hypot(*(gel.centre - plain_centre).tolist()) / 2
    along_y, along_z, twist = gel.push + plain.push * (-1, 1, -1)
    surface = LimitSurface(
        centre=np.array([0, *(gel.centre + plain_centre) / 2]),
        force=force,
        friction=friction,
        width=max(width, 0),
        radius=(math.hypot(gel.radius, offset) + math.hypot(plain.radius, offset)) / 2,
        # An even patch's rim lies at twice its mean distance, so this is the two pads' mean half-extent.
        reach=gel.spread + plain.spread,
        push=np.array([0, along_y, along_z, twist, 0, 0]),
    )
    return Pinch(width, (plain.advance - gel.advance) / 2, surface, gel)
