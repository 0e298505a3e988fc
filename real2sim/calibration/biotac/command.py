"""From a recording to a preset file and its error on presses that the fit has not seen."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from poseit_sim.corpus.files import require_new_file, write_atomically
from poseit_sim.errors import InputError
from poseit_sim.sensors.biotac.preset import Preset
from poseit_sim.sensors.biotac.skin import Fluid
from real2sim.calibration.biotac.fit import Fit, fit
from real2sim.calibration.biotac.recording import PLATE, Touches, read_recording

FOLDS = 5
NEIGHBOURS = 25
_SPLITS = {
    "presses": f"by {FOLDS}-fold cross-validation over whole presses",
    "test": "of the test file",
    "none": "of the test file, which repeats the fitted one, so nothing is held out",
}


def calibrate_biotac(
    source: str | Path, out: str | Path, test: str | Path | None = None, credit: str | None = None
) -> dict[str, Any]:
    """Write the preset `out`, fitted to all of `source`. Returns what `real2sim calibrate biotac` reports."""
    source, out = Path(source), Path(out)
    require_new_file(out)
    recording = read_recording(source)
    touches, rest = recording.touches, recording.rest
    if touches.presses < FOLDS:
        raise InputError(
            f"A fit needs {FOLDS} presses or more, and {source} has {touches.presses}. Lift off between them."
        )
    other = None if test is None else read_recording(Path(test))
    if other and other.kind != recording.kind:
        raise InputError(
            f"{source} has presses of a {recording.kind}, and {test} of a {other.kind}. Give two of a kind."
        )
    # The matrices are small, and threads would only wait for each other.
    with threadpool_limits(1):
        model = fit(touches, rest[1:])
        if other:
            split = "none" if np.array_equal(other.touches.inputs, touches.inputs) else "test"
            errors = _errors(model, touches, other.touches)
        else:
            split, errors = "presses", _cross_validate(touches, rest[1:])
    preset = Preset(
        credit=credit or f"Fitted to {touches.presses} presses of a {recording.kind} in {source.name}.",
        rest=tuple(rest[1:].tolist()),
        rest_pressure=float(rest[0]),
        noise=recording.noise,
        skin=model.skin,
        fluid=model.fluid or Fluid(),
    )
    write_atomically(out, preset.to_bytes())
    ours, no_change, mean, nearest = errors.mean(axis=0).tolist()
    return {
        "preset": str(out),
        "kind": recording.kind,
        "presses": touches.presses,
        "split": split,
        "scored_rows": len(errors),
        "electrode_mae": ours,
        "baselines": {"no_change": no_change, "mean": mean, "nearest_neighbours": nearest},
        "counts_per_newton": model.fluid and model.fluid.counts_per_newton,
        "tracker_degrees": model.tracker.as_rotvec(degrees=True).tolist(),
    }


def _cross_validate(touches: Touches, rest: np.ndarray) -> np.ndarray:
    errors = []
    for fold in range(FOLDS):
        held_out = touches.press % FOLDS == fold
        seen = touches[~held_out]
        errors.append(_errors(fit(seen, rest), seen, touches[held_out]))
    return np.vstack(errors)


def _errors(model: Fit, seen: Touches, unseen: Touches) -> np.ndarray:
    """(rows, 4) mean absolute errors: of the model, no change, the mean and the nearest neighbours."""
    nearest = make_pipeline(StandardScaler(), KNeighborsRegressor(min(NEIGHBOURS, len(seen))))
    guesses = [
        model.predict(unseen),
        0,
        seen.electrodes.mean(axis=0),
        nearest.fit(seen.inputs, seen.electrodes).predict(unseen.inputs),
    ]
    return np.column_stack([np.abs(guess - unseen.electrodes).mean(axis=1) for guess in guesses])


def describe(result: dict[str, Any]) -> str:
    rows = f"{result['scored_rows']} rows {_SPLITS[result['split']]}"
    lines = [
        f"Wrote {result['preset']}, fitted to {result['presses']} presses of a {result['kind']}.",
        f"Mean error of the electrodes in counts, on {rows}:",
    ]
    for name, error in ({"this_model": result["electrode_mae"]} | result["baselines"]).items():
        lines.append(f"  {name.replace('_', ' '):<20}{error:7.1f}")
    if result["kind"] == PLATE:
        lines.append("The recording has no force, so counts per newton and shear keep their assumed values.")
    else:
        lines.append(
            f"A light touch raises the pressure by {result['counts_per_newton']:.0f} counts a newton."
        )
    return "\n".join(lines)
