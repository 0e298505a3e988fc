"""How loads on the skin change the fluid over each electrode."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from poseit_sim.sensors.biotac.geometry import (
    ACROSS,
    ALONG,
    ELECTRODE_COUNT,
    ELECTRODE_NORMALS,
    NODES,
    OVER_ELECTRODES,
)

FULL_SCALE = 4095
# A typical press, in counts of pressure. Gains are changes in the logarithm of impedance under it.
TYPICAL_LOAD = 340.0
# With the skin on the core, the counts have fallen by about 2,000, as they do under a real 2 mm probe.
_BOTTOMED_OUT = 2.2
_NODE_TERMS = np.vstack([NODES.T, (NODES**2).sum(axis=1)])

EACH_ELECTRODE = Field(min_length=ELECTRODE_COUNT, max_length=ELECTRODE_COUNT)
Positive = Annotated[float, Field(gt=0, le=1e6)]
_Length = Annotated[float, Field(ge=1e-6, le=1)]
_Signed = Annotated[float, Field(ge=-1e6, le=1e6)]


@dataclass(frozen=True)
class Skin:
    """The fitted constants. Lengths are in metres, and a tuple has one value for each electrode.

    Attributes:
        softness: A contact's load falls by e where the object stands this much further from the skin.
        dent_gain: Of the square of the load close to an electrode, which squeezes out the fluid over it.
        dent_width: Deviation of the Gaussian that weighs that load.
        shift_along: From the skin over an electrode to that Gaussian's centre, towards the tip.
        shift_across: The same, around the finger.
        sag_gain: Of the load further away, which narrows the current's path.
        sag_width: Deviation of the Gaussian that weighs that load.
        bulge_gain: Of the fluid that all contacts together displace, which lifts the skin.
        bulge_exponent: The power of the pressure with which the skin lifts.
        shear_gain: Of friction, which pulls the skin onto the core on one side and off it on the other.
    """

    softness: _Length
    dent_gain: Annotated[tuple[Positive, ...], EACH_ELECTRODE]
    dent_width: Annotated[tuple[_Length, ...], EACH_ELECTRODE]
    shift_along: Annotated[tuple[_Signed, ...], EACH_ELECTRODE]
    shift_across: Annotated[tuple[_Signed, ...], EACH_ELECTRODE]
    sag_gain: Annotated[tuple[_Signed, ...], EACH_ELECTRODE]
    sag_width: _Length
    bulge_gain: Annotated[tuple[_Signed, ...], EACH_ELECTRODE]
    bulge_exponent: Annotated[float, Field(gt=0, le=10)]
    shear_gain: _Signed

    def thinning(self, felt: np.ndarray, pressure: np.ndarray, shear: np.ndarray) -> np.ndarray:
        """The (..., 19) rise in the logarithm of each electrode's impedance.

        Args:
            felt: (..., 38) the sum over the contacts of their counts of pressure times `weigh(patches)`.
            pressure: (...) counts.
            shear: (..., 3) the sum of the friction, at the same counts per newton.
        """
        dent, sag = felt[..., :ELECTRODE_COUNT] / TYPICAL_LOAD, felt[..., ELECTRODE_COUNT:] / TYPICAL_LOAD
        bulge = (pressure[..., None] / TYPICAL_LOAD) ** self.bulge_exponent
        dragged = shear @ ELECTRODE_NORMALS.T * (self.shear_gain / TYPICAL_LOAD)
        free = dent**2 * self.dent_gain + sag * self.sag_gain - bulge * self.bulge_gain - dragged
        return _BOTTOMED_OUT * np.tanh(free / _BOTTOMED_OUT)

    def weigh(self, patches: np.ndarray) -> np.ndarray:
        """(C, 38) how much of each patch lies close to each electrode, then in its wider area."""
        return patches @ self._weights

    @cached_property
    def _weights(self) -> np.ndarray:
        centres = OVER_ELECTRODES + (ALONG.T * self.shift_along + ACROSS.T * self.shift_across).T
        halved = cdist(NODES, centres, "sqeuclidean") / 2
        return np.exp(-np.hstack([halved / np.square(self.dent_width), halved / self.sag_width**2]))


def patches(places: np.ndarray, normals: np.ndarray, curvature: np.ndarray, softness: float) -> np.ndarray:
    """(C, nodes) the share of each contact's load that each node of the skin bears.

    Near the contact the object is taken as a ball, or a plane if its curvature is 0. `normals` point out of
    the skin and into the object.
    """
    terms = np.column_stack([normals + curvature[:, None] * places, -curvature / 2]) / softness
    closeness = terms @ _NODE_TERMS
    closeness -= closeness.max(axis=1, keepdims=True)
    shares = np.exp(closeness, out=closeness)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def counts(rest: np.ndarray, thinning: np.ndarray) -> np.ndarray:
    """Each electrode is one arm of a voltage divider, so a higher impedance gives fewer counts."""
    return FULL_SCALE / (1 + (FULL_SCALE / rest - 1) * np.exp(thinning))


def split_forces(forces: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (C,) parts of forces that press on the skin, and the (C, 3) parts that drag it."""
    outward = (forces * normals).sum(axis=1)
    return np.maximum(-outward, 0), forces - outward[:, None] * normals


@dataclass(frozen=True)
class Fluid:
    """The pressure under a force. The defaults are assumed, since the shipped recording has no force.

    Attributes:
        counts_per_newton: Under a light touch.
        most_counts: What the pressure tends to as the core takes the load.
    """

    counts_per_newton: Positive = 100.0
    most_counts: Positive = 1000.0

    def slope(self, newtons: np.ndarray) -> np.ndarray:
        """The counts of pressure over the force, when contacts press with so many newtons in all."""
        linear = np.maximum(newtons * self.counts_per_newton / self.most_counts, 1e-9)
        return self.counts_per_newton * np.tanh(linear) / linear
