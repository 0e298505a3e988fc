"""From a folder to a preset file and a picture of how well it fits."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from poseit_sim.corpus.files import require_new_file, write_atomically
from poseit_sim.errors import InputError, require_within
from poseit_sim.render.gel_shading import TERMS
from poseit_sim.sensors.elastic_layer import ElasticLayer
from poseit_sim.sensors.gelsight import GelSight, Preset
from poseit_sim.sensors.gelsight.preset import SHADOW_SIDES, load_preset
from real2sim.calibration.gelsight.background import adopted, filled, find_dots
from real2sim.calibration.gelsight.fit import LightFit
from real2sim.calibration.gelsight.folder import PICTURE_ENDING, Folder
from real2sim.calibration.gelsight.presses import Ball, read_presses, require_untouched
from real2sim.calibration.gelsight.score import (
    FOLDS,
    Trial,
    cross_validate,
    mean_errors,
    picture,
    side_by_side,
)

_MM = 0.001
_LARGEST_CONTACT_SOUGHT = 1 / 6
_UNLIT = Preset(
    credit="",
    size=(480, 640),
    layer=ElasticLayer(),
    background=np.zeros((3, 1, 1), np.float32),
    shading=np.zeros((3, TERMS, 1, 1), np.float32),
    shadows=np.zeros((3, SHADOW_SIDES**2, 1, 1), np.float32),
    markers=np.zeros((0, 4), np.float32),
    drape_width=_MM,
    shadow_length=_MM,
    tallest_shadow=1.0,
    marker_blur=0,
    noise=0,
)


@dataclass(frozen=True, eq=False)
class Calibration:
    preset: Preset
    picture: np.ndarray
    findings: dict[str, Any]


def calibrate_gelsight(
    source: str | Path,
    out: str | Path,
    ball_radius_mm: float | None = None,
    mm_per_pixel: float | None = None,
    background: str | Path | None = None,
    like: str | Path = "poseit",
) -> dict[str, Any]:
    """Write the preset `out`, and a picture beside it. Returns what `real2sim calibrate gelsight` reports."""
    out = Path(out)
    require_new_file(out)
    picture_file = out.with_name(out.stem + PICTURE_ENDING)
    require_new_file(picture_file)
    if mm_per_pixel is not None:
        require_within("--mm-per-pixel", mm_per_pixel, 0.001, 2)
    folder = Folder(Path(source), Path(background) if background else None)
    if ball_radius_mm is None and not folder.presses:
        calibration = adopt(folder, load_preset(like), mm_per_pixel)
    elif ball_radius_mm is None or mm_per_pixel is None:
        raise InputError(
            "A fit to ball presses needs both --ball-radius-mm and --mm-per-pixel. With no ball, give only "
            f"{folder.background_file} and leave out --ball-radius-mm."
        )
    else:
        require_within("--ball-radius-mm", ball_radius_mm, 0.2, 15)
        calibration = fit_to_presses(folder, ball_radius_mm, mm_per_pixel)
    write_atomically(out, replace(calibration.preset, size=folder.size).to_bytes())
    write_atomically(picture_file, cv2.imencode(".png", calibration.picture[..., ::-1])[1].tobytes())
    files = {"preset": str(out), "picture": str(picture_file)}
    return files | {"size": folder.size, "markers": len(calibration.preset.markers)} | calibration.findings


def fit_to_presses(folder: Folder, ball_radius_mm: float, mm_per_pixel: float) -> Calibration:
    ball = Ball(ball_radius_mm * _MM, mm_per_pixel * _MM / folder.reduction)
    dots = find_dots(folder.background)
    presses, skipped = read_presses(folder, dots, ball)
    fit = LightFit(adopted(_UNLIT, folder.background, dots, ball.pixel), presses, ball)
    trials = cross_validate(fit, presses, ball)
    findings = {
        "presses": len(presses),
        "not_read": len(folder.presses) - len(presses) - len(skipped),
        "no_contact": skipped,
        "held_out": mean_errors(trials),
        "background_only": mean_errors([Trial(press, folder.background) for press in presses]),
    }
    return Calibration(fit.preset(range(len(presses))), picture(trials), findings)


def adopt(folder: Folder, like: Preset, mm_per_pixel: float | None) -> Calibration:
    frame = folder.background
    pixel = like.view[1] / frame.shape[1] if mm_per_pixel is None else mm_per_pixel * _MM / folder.reduction
    dots = find_dots(frame)
    require_untouched(folder, filled(frame, dots.covered(frame)), frame.shape[1] * _LARGEST_CONTACT_SOUGHT)
    preset = adopted(like, frame, dots, pixel)
    rendered = GelSight(preset).render(np.zeros(preset.size))
    error = float(cv2.absdiff(rendered, frame).mean())
    shown = side_by_side(frame, rendered, frame, (folder.background_file.name, "rendered", f"{error:.2f}"))
    return Calibration(preset, shown, {"presses": 0, "background_l1": error})


def describe(result: dict[str, Any]) -> str:
    lines = [f"Wrote {result['preset']} and {result['picture']}. Found {result['markers']} markers."]
    if not result["presses"]:
        lines.append(f"The untouched gel is within {result['background_l1']:.2f} levels of 255 of the frame.")
        return "\n".join([*lines, "With no presses to fit, the lights are those of the preset --like."])
    lines.append(
        f"Mean error in levels of 255 on {result['presses']} presses, by {FOLDS}-fold cross-validation:"
    )
    lines.append(f"{'':<16}{'contact':>8}{'ring':>8}{'frame':>8}")
    for name in "held_out", "background_only":
        scores = "{contact_l1:8.2f}{ring_l1:8.2f}{frame_l1:8.2f}".format(**result[name])
        lines.append(f"{name.replace('_', ' '):<16}{scores}")
    if result["no_contact"]:
        lines.append(f"Left out, with no contact found: {', '.join(result['no_contact'])}")
    if result["not_read"]:
        lines.append(f"Not read: {result['not_read']} frames. An even spread of the others was enough.")
    return "\n".join(lines)
