"""The skin's constants that best explain a recording, held near likely values where it says little."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.optimize import least_squares
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from scipy.spatial.transform import Rotation

from poseit_sim.sensors.biotac.geometry import ELECTRODE_COUNT, MIRRORED
from poseit_sim.sensors.biotac.skin import Fluid, Skin, counts, patches, split_forces
from real2sim.calibration.biotac.recording import Touches


class _Prior(NamedTuple):
    """A likely value and its deviation, which for a `positive` constant are those of its logarithm.

    `spread` is the deviation between electrodes, and `mirror` the sign that the electrode's twin has.
    """

    likely: float
    deviation: float
    positive: bool = False
    spread: float = 0.0
    mirror: int = 1


_SHARED = {
    "softness": _Prior(0.001, 0.7, positive=True),
    "sag_width": _Prior(0.008, 0.7, positive=True),
    "bulge_exponent": _Prior(1.0, 0.3, positive=True),
    # A plate's recording has no friction in it, so this one keeps its assumed value there.
    "shear_gain": _Prior(0.1, 0.2),
}
_OWN = {
    "dent_gain": _Prior(5.0, 1.0, positive=True, spread=0.4),
    "dent_width": _Prior(0.002, 0.5, positive=True, spread=0.2),
    "shift_along": _Prior(0.0, 0.0, spread=0.0007),
    "shift_across": _Prior(0.0, 0.0, spread=0.0007, mirror=-1),
    "sag_gain": _Prior(0.2, 0.5, spread=0.08),
    "bulge_gain": _Prior(0.2, 0.5, spread=0.05),
}
_TRACKER_RADIANS = 0.1
_ASYMMETRY = 0.3
# The values are the tracker's rotation vector, the shared constants, then 19 of each of the others.
_SHARED_COUNT = 3 + len(_SHARED)
# Rows of one press share their errors, so evidence is counted by the press, per count of absolute error.
_EVIDENCE_OF_A_PRESS = 0.5
_ROUNDED_WITHIN_COUNTS = 5.0
_ROWS_A_PRESS, _MOST_ROWS = 30, 1500
_ROWS_AT_ONCE = 4096
_STEP = 1e-8


@dataclass(frozen=True, eq=False)
class Fit:
    """`fluid` is None for a plate, whose pressure is given. `tracker` turns recorded axes into the skin's."""

    skin: Skin
    fluid: Fluid | None
    rest: np.ndarray
    tracker: Rotation

    def predict(self, touches: Touches) -> np.ndarray:
        """(N, 19) tared counts."""
        parts = [touches[start : start + _ROWS_AT_ONCE] for start in range(0, len(touches), _ROWS_AT_ONCE)]
        return np.vstack(
            [self.change(each, _patches(each, self.tracker, self.skin.softness)) for each in parts]
        )

    def change(self, touches: Touches, shares: np.ndarray) -> np.ndarray:
        pressure, shear = _loads(touches, self.fluid)
        felt = self.skin.weigh(shares) * pressure[:, None]
        return counts(self.rest, self.skin.thinning(felt, pressure, self.tracker.apply(shear))) - self.rest


def fit(touches: Touches, rest: np.ndarray) -> Fit:
    """Minimise the absolute error of the electrodes, whose untouched counts are `rest`."""
    fluid = _fit_fluid(touches) if touches.forces.any() else None
    count = min(len(touches), _ROWS_A_PRESS * touches.presses, _MOST_ROWS)
    sample = touches[np.linspace(0, len(touches) - 1, count).round().astype(int)]
    weight = _EVIDENCE_OF_A_PRESS * touches.presses / count
    likely, root = _prior()

    @lru_cache(maxsize=8)
    def shares(softness: float, *turn: float) -> np.ndarray:
        return _patches(sample, Rotation.from_rotvec(turn), softness)

    def candidate(values: np.ndarray) -> Fit:
        return Fit(_skin(values), fluid, rest, Rotation.from_rotvec(values[:3]))

    def misfit(values: np.ndarray) -> np.ndarray:
        """(rows, 19), whose squares grow as the absolute errors do."""
        model = candidate(values)
        errors = model.change(sample, shares(model.skin.softness, *values[:3])) - sample.electrodes
        rounded = np.hypot(errors, _ROUNDED_WITHIN_COUNTS) + _ROUNDED_WITHIN_COUNTS
        return errors * np.sqrt(2 * weight / rounded)

    def residuals(scores: np.ndarray) -> np.ndarray:
        """`scores` count the prior's deviations from the likely values."""
        return np.r_[misfit(likely + root @ scores).ravel(), scores]

    def jacobian(scores: np.ndarray) -> LinearOperator:
        """An electrode's own constants move no other electrode, so one step serves all 19."""
        values, columns = likely + root @ scores, _columns()
        here = misfit(values)
        steps = [_STEP * np.isin(np.arange(len(values)), each) for each in columns]
        slopes = np.stack([(misfit(values + step) - here) / _STEP for step in steps], axis=-1).ravel()
        places = np.arange(len(slopes)) // len(columns), np.tile(columns.T.ravel(), count)
        by_value = sparse.vstack(
            [sparse.coo_array((slopes, places)), sparse.coo_array(np.linalg.inv(root))], format="csr"
        )
        return aslinearoperator(by_value) @ aslinearoperator(root)

    best = least_squares(residuals, np.zeros(len(likely)), jacobian, ftol=1e-4, max_nfev=60)
    return candidate(likely + root @ best.x)


def _prior() -> tuple[np.ndarray, np.ndarray]:
    """The likely values, and the Cholesky factor of their covariance. Twin electrodes are alike."""
    likely = [0.0] * 3
    blocks = [np.eye(3) * _TRACKER_RADIANS**2]
    same = np.eye(ELECTRODE_COUNT)
    for name, prior in (_SHARED | _OWN).items():
        twin = prior.mirror * same[MIRRORED]
        between = prior.spread**2 * (same + twin + _ASYMMETRY**2 * (same - twin))
        blocks.append(prior.deviation**2 + (between if name in _OWN else np.zeros((1, 1))))
        likely += [np.log(prior.likely) if prior.positive else prior.likely] * len(blocks[-1])
    return np.array(likely), np.linalg.cholesky(block_diag(*blocks))


def _columns() -> np.ndarray:
    """(constants, 19) where in the values each electrode finds each constant."""
    own = _SHARED_COUNT + np.arange(len(_OWN) * ELECTRODE_COUNT).reshape(-1, ELECTRODE_COUNT)
    return np.vstack([np.indices((_SHARED_COUNT, ELECTRODE_COUNT))[0], own])


def _skin(values: np.ndarray) -> Skin:
    parts = [*values[3:_SHARED_COUNT], *values[_SHARED_COUNT:].reshape(len(_OWN), ELECTRODE_COUNT)]
    constants: dict[str, Any] = {}
    for (name, prior), part in zip((_SHARED | _OWN).items(), parts, strict=True):
        value = (np.exp(part) if prior.positive else part).tolist()
        constants[name] = tuple(value) if name in _OWN else value
    return Skin(**constants)


def _patches(touches: Touches, tracker: Rotation, softness: float) -> np.ndarray:
    return patches(tracker.apply(touches.places), tracker.apply(touches.normals), touches.curvature, softness)


def _loads(touches: Touches, fluid: Fluid | None) -> tuple[np.ndarray, np.ndarray]:
    """The pressure and the shear in counts."""
    newtons, drags = split_forces(touches.forces, touches.normals)
    if fluid is None:
        return touches.pressure, drags
    slope = fluid.slope(newtons)
    return newtons * slope, drags * slope[:, None]


def _fit_fluid(touches: Touches) -> Fluid:
    def errors(logs: np.ndarray) -> np.ndarray:
        return _loads(touches, Fluid(*np.exp(logs)))[0] - touches.pressure

    start = np.log([Fluid().counts_per_newton, Fluid().most_counts])
    best = least_squares(
        errors, start, bounds=(0, np.log(1e4)), loss="soft_l1", f_scale=_ROUNDED_WITHIN_COUNTS
    )
    return Fluid(*np.exp(best.x).tolist())
