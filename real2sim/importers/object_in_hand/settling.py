"""Decide, from all of one object's recordings, how their poses become ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus.files import write_atomically
from poseit_sim.corpus.in_hand import PAPER_OBJECTS, object_points
from poseit_sim.errors import InputError
from poseit_sim.mesh import Mesh
from poseit_sim.objects.surface_points import spread_points
from real2sim.importers.object_in_hand import fitting
from real2sim.importers.object_in_hand.candidates import candidate_frames, merge_equal
from real2sim.importers.object_in_hand.episodes import Settled
from real2sim.importers.object_in_hand.recording import Recording
from real2sim.importers.object_in_hand.release import Repository
from real2sim.importers.object_in_hand.sources import ObjectFolder


def settle_object(
    folder: ObjectFolder,
    recordings: Sequence[Recording],
    repository: Repository,
    ours: Mesh,
    overlay: Path,
    forced: str | None,
) -> tuple[list[Settled], dict[str, Any]]:
    """The recordings, ready to be stored, and what was decided. Writes ``overlay`` even if it then stops."""
    frames, registration = candidate_frames(folder, repository, ours)
    frames = merge_equal(frames, ours)
    views, faults = fitting.sample_views(recordings)
    if not views:
        raise InputError(f"The images in {folder.path} cannot be read: {faults[0]}.")
    fits = {name: fitting.fit_candidate(views, ours, frame) for name, frame in frames.items()}
    best = [name for name in fits if forced in name.split(" = ")] if forced else fitting.best_candidates(fits)
    chosen = best[0] if len(best) == 1 else None
    write_atomically(overlay, fitting.overlay(views, fits, chosen))
    if chosen is None:
        raise InputError(_why_unsettled(folder, fits, best, overlay, forced))

    authors_train = None
    if folder.frames and len(trained := repository.training_frames(folder.name)) == max(folder.frames) + 1:
        authors_train = trained
    points = object_points(spread_points(ours).points.T)
    meta: dict[str, Any] = {"object": PAPER_OBJECTS[folder.name], "scenario": "unknown", "pose_frame": chosen}
    meta["pose_origin"] = np.linalg.inv(frames[chosen])[:3, 3].round(5).tolist()
    settled = [Settled(recording, frames[chosen], points, authors_train, meta) for recording in recordings]
    return settled, {
        "pose_frame": chosen,
        "chosen_by": "user" if forced else "fit",
        "residual": fits[chosen].residual,
        "candidates": {name: {"residual": fit.residual, "seen": fit.seen} for name, fit in fits.items()},
        "posed_T_object": np.round(frames[chosen], 5).tolist(),
        "registration": {"residual": registration.residual, "settled_by": registration.settled_by},
        "overlay": str(overlay),
    }


def _why_unsettled(
    folder: ObjectFolder, fits: dict[str, fitting.Fit], best: list[str], overlay: Path, forced: str | None
) -> str:
    config = f"copy the raw download's config folder to {folder.config}"
    if forced:
        return f"For the {forced} frame of the {folder.name}, {config}."
    if best:
        cause = f"{' and '.join(best)} fit the depth and masks alike"
    else:
        cause = (
            f"no candidate has a residual of at most {fitting.LARGEST_RESIDUAL * 1000:g} mm with "
            f"{fitting.LEAST_SEEN:.0%} of the mesh seen"
        )
    scores = "; ".join(fitting.describe_fit(name, fit) for name, fit in fits.items())
    hint = "" if best or folder.config.is_dir() else f" To try the tracker's frame too, {config}."
    return (
        f"Cannot tell which frame the {folder.name}'s poses are in: {cause} ({scores}). Look at {overlay}, "
        f"and if one row is right, name it with --frame {folder.name}=CANDIDATE.{hint}"
    )
