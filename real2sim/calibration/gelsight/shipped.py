"""How the shipped presets are fitted: `python -m real2sim.calibration.gelsight.shipped DATA OUT`.

DATA holds gelsight/balls_cmu and gelsight/balls_mini, in the layout of `real2sim calibrate gelsight`,
gelsight/balls_cmu_small likewise, and poseit/frames. The backgrounds keep only their smooth light.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2

from poseit_sim.sensors.elastic_layer import ElasticLayer
from poseit_sim.sensors.gelsight import Preset
from poseit_sim.sensors.gelsight.preset import Flow
from real2sim.calibration.gelsight.background import adopted, find_dots
from real2sim.calibration.gelsight.command import fit_to_presses
from real2sim.calibration.gelsight.folder import Folder

_SIZE = (480, 640)
_BACKGROUND_ORDERS = (18, 24)
# PoseIt's edges are bolder and narrower than that sensor's, and its markers spread further under a hard
# grip. These figures are judged from its frames, not fitted.
_POSEIT_CONTRAST, _POSEIT_DRAPE_WIDTH = 1.5, 0.00035
_POSEIT_FLOW = Flow(squeeze=(0.0005, 0.012))
_TAXIM = "Taxim (Si and Yuan 2022, MIT licence)"


def fit_cmu(data: Path) -> Preset:
    preset = fit_to_presses(Folder(data / "gelsight/balls_cmu", None), 2.0, 0.0295).preset
    return replace(preset, credit=f"Fitted to 48 ball presses published with {_TAXIM}.")


def fit_mini(data: Path) -> Preset:
    """The tip's size and the scale are not published. The imprints suit a tip of about 0.6 mm."""
    preset = _fit_to_found_contacts(data / "gelsight/balls_mini", 0.6, 0.0295)
    return replace(preset, credit=f"Fitted to 24 presses on a GelSight Mini in the PyPI package of {_TAXIM}.")


def fit_poseit(data: Path) -> Preset:
    """PoseIt has no ball presses, so the lights are those of a sensor with the same colours."""
    lights = _fit_to_found_contacts(data / "gelsight/balls_cmu_small", 2.0, 0.1245)
    squashed = Folder(data / "poseit/frames/flashlight_1612558475_F80_pose8_frame0.png", None).background
    frame, layer = cv2.resize(squashed, _SIZE[::-1], interpolation=cv2.INTER_CUBIC), ElasticLayer()
    preset = adopted(lights, frame, find_dots(frame), layer.extent[1] / _SIZE[1])
    credit = (
        "Background and markers fitted to a frame of PoseIt (Kanitkar, Jiang and Yuan 2022). "
        f"Lights fitted to 49 ball presses published with {_TAXIM}."
    )
    by_eye: dict[str, Any] = {
        "shading": preset.shading * _POSEIT_CONTRAST,
        "drape_width": _POSEIT_DRAPE_WIDTH,
    }
    return replace(preset, layer=layer, flow=_POSEIT_FLOW, noise=lights.noise, credit=credit, **by_eye)


def _fit_to_found_contacts(path: Path, ball_radius_mm: float, mm_per_pixel: float) -> Preset:
    """For sets whose annotations lie visibly off the contacts."""
    folder = Folder(path, None)
    folder.presses = dict.fromkeys(folder.presses)
    return fit_to_presses(folder, ball_radius_mm, mm_per_pixel).preset


def main(data: Path, out: Path) -> None:
    for name, fit in {"gelsight-cmu": fit_cmu, "gelsight-mini": fit_mini, "poseit": fit_poseit}.items():
        preset = fit(data)
        smooth = preset.background[:, : _BACKGROUND_ORDERS[0], : _BACKGROUND_ORDERS[1]]
        (out / f"{name}.npz").write_bytes(replace(preset, background=smooth).to_bytes())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
