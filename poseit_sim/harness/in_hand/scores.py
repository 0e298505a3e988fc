"""Errors of estimated poses, by object, and the PoseFusion paper's two analyses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from natsort import natsorted
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from poseit_sim.corpus.in_hand import REGION_METRES
from poseit_sim.harness.in_hand.readings import block_sides, frames_by_episode
from poseit_sim.harness.in_hand.running import Estimates
from poseit_sim.harness.metrics import Terms, error_with_interval, pose_errors
from poseit_sim.harness.splits import Split
from poseit_sim.harness.tasks import Example
from poseit_sim.harness.training import targets_of
from poseit_sim.models.in_hand.poses import mean_pose, moved, moved_back

OCCLUSIONS = ("0-25%", "25-50%", "50-75%", "75-100%")
FINGER_COUNTS = ("0", "1", "2", "3", "4-5")
BLOCK_STAGES = 5
_MATCHED_POINTS = 200

_Errors = dict[str, np.ndarray]


class Scorer:
    """Scores poses for the rows of a split. Objects count equally, as in the paper's means."""

    def __init__(self, examples: Sequence[Example], used: Split) -> None:
        self._examples, self._used = examples, used
        rows = [examples[at] for at in used.scored]
        self._truth, self._origins = targets_of(rows), origins_of(rows)
        self._frames = frames_by_episode(examples, used.scored)
        self._sequences = np.array([row.episode.name for row in rows])
        self._scenarios = np.array([str(row.episode.meta.get("scenario", "unknown")) for row in rows])
        objects = np.array([row.object for row in rows])
        self._rows = {name: objects == name for name in dict.fromkeys(row.object for row in rows)}
        self._points = {each.meta["object"]: each["object_points"][0] for each in self._frames}

    def evaluate(self, estimates: Estimates) -> dict[str, Any]:
        errors = self._errors(estimates.poses)
        about = "always the object's mean pose in " + ("training" if self._trained else "the scored frames")
        baselines = {"mean-pose": {"about": about} | self._summary(self._errors(self._mean_poses()))}
        if estimates.candidates is not None:
            about = "the best of SelectLSTM's three candidates, chosen with the truth"
            best = self._best_of(estimates.candidates)
            baselines["best-of-three"] = {"about": about} | self._summary(self._errors(best))
        return self._summary(errors) | {
            "breakdowns": self._breakdowns(errors["position_error"]),
            "reliability": [],
            "baselines": baselines,
            "grids": self._grids(errors),
            "corruption": self._corruption(errors, estimates.corrupted) if estimates.corrupted else None,
            "validation_curves": estimates.curves,
        }

    @property
    def _trained(self) -> bool:
        return len(self._used.folds[0].train) > 0

    def _mean_poses(self) -> np.ndarray:
        sides = (fold.train if self._trained else fold.test for fold in self._used.folds)
        means = np.array([mean_pose(targets_of([self._examples[at] for at in side])) for side in sides])
        return means[self._used.numbers]

    def _best_of(self, candidates: np.ndarray) -> np.ndarray:
        """By the loss that SelectLSTM's labels come from."""
        losses = np.empty(candidates.shape[:2])
        for name, rows in self._rows.items():
            points = self._points[name][:_MATCHED_POINTS]
            gaps = moved(candidates[:, rows], points) - moved(self._truth[rows], points)
            losses[:, rows] = np.square(gaps).sum(axis=(2, 3))
        return candidates[losses.argmin(axis=0), np.arange(len(self._truth))]

    def _errors(self, poses: np.ndarray) -> _Errors:
        add, add_s = np.empty((2, len(poses)))
        for name, rows in self._rows.items():
            matched = self._points[name][:_MATCHED_POINTS]
            places = moved_back(poses[rows], moved(self._truth[rows], matched))
            add[rows] = np.linalg.norm(places - matched, axis=2).mean(axis=1)
            add_s[rows] = KDTree(self._points[name], 64).query(places)[0].mean(axis=1)
        return self._paper_errors(poses) | {"add": add, "add_s": add_s}

    def _paper_errors(self, poses: np.ndarray) -> _Errors:
        truth, poses = (at_origins(each, self._origins) for each in (self._truth, poses))
        measured = pose_errors(truth, poses, self._used.weights)
        return {name: terms.hits[:, 0] for name, terms in measured.items()}

    def _summary(self, errors: _Errors) -> dict[str, Any]:
        return {
            "metrics": self._metrics(errors, list(self._rows)),
            "by_object": {name: self._metrics(errors, [name]) for name in self._rows},
        }

    def _metrics(self, errors: _Errors, objects: list[str]) -> dict[str, Any]:
        counts = np.stack([self._rows[name] for name in objects], axis=1)
        rows = counts.any(axis=1)
        return {
            name: error_with_interval(
                Terms((values[:, None] * counts)[rows], counts[rows] * 1.0),
                self._sequences[rows],
                np.pi if name == "angular_error" else 1.0,
            )
            for name, values in errors.items()
        }

    def _breakdowns(self, values: np.ndarray) -> dict[str, Any]:
        scenarios = {name: self._scenarios == name for name in natsorted(set(self._scenarios.tolist()))}
        return {
            kind: {
                name: {"mean": float(values[rows].mean()), "examples": len(set(self._sequences[rows]))}
                for name, rows in parts.items()
            }
            for kind, parts in (("object", self._rows), ("scenario", scenarios))
        }

    def _grids(self, errors: _Errors) -> dict[str, Any]:
        """For all frames and for each object, rows of ``OCCLUSIONS`` and columns of ``FINGER_COUNTS``."""
        if not all("occlusion" in episode and "touching" in episode for episode in self._frames):
            return {}
        occlusion, touching = (
            np.concatenate([episode[name][frames] for episode, frames in self._frames.items()])
            for name in ("occlusion", "touching")
        )
        levels = np.floor(occlusion.ravel() * len(OCCLUSIONS)).clip(0, len(OCCLUSIONS) - 1)
        fingers = np.count_nonzero(touching, axis=1).clip(0, len(FINGER_COUNTS) - 1)
        return {
            name: [
                [
                    _means(errors, rows & (levels == level) & (fingers == count))
                    for count in range(len(FINGER_COUNTS))
                ]
                for level in range(len(OCCLUSIONS))
            ]
            for name, rows in {"all": True, **self._rows}.items()
        }

    def _corruption(self, clean: _Errors, corrupted: dict[str, np.ndarray]) -> dict[str, Any]:
        """Errors over all frames, and for the white block over each fifth of its growth."""
        blocked, numb = (self._paper_errors(corrupted[name]) for name in ("white_block", "no_contact"))
        sides = np.concatenate(
            [block_sides(len(each["rgb"]))[frames] for each, frames in self._frames.items()]
        )
        stages = np.minimum(sides / REGION_METRES * BLOCK_STAGES, BLOCK_STAGES - 1).astype(int)
        everything = np.ones(len(sides), bool)
        return {
            "clean": _means(clean, everything),
            "no_contact": _means(numb, everything),
            "white_block": _means(blocked, everything),
            "white_block_stages": [
                {"side": float(sides[stages == stage].mean()), **_means(blocked, stages == stage)}  # type: ignore[dict-item]
                for stage in np.unique(stages)
            ],
        }


def origins_of(rows: Sequence[Example]) -> np.ndarray:
    """Where on our mesh positions are compared. For a recording it is the origin of its authors' poses."""
    return np.array([row.episode.meta.get("pose_origin", (0, 0, 0)) for row in rows], float)


def at_origins(poses: np.ndarray, origins: np.ndarray) -> np.ndarray:
    return np.c_[poses[:, :3] + Rotation.from_quat(poses[:, 3:]).apply(origins), poses[:, 3:]]


def _means(errors: _Errors, rows: np.ndarray) -> dict[str, float] | None:
    if not rows.any():
        return None
    means = {name: float(errors[name][rows].mean()) for name in ("position_error", "angular_error")}
    return means | {"frames": int(rows.sum())}
