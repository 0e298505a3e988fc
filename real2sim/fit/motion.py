"""The pace of the arm and the strength of its shake.

Each is measured in one way on a recorded force and on a simulated one, and the ratio scales the setting.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import iqr

from poseit_sim.corpus import Episode
from poseit_sim.models.gripper import Gripper
from poseit_sim.rigs import arm, motions
from poseit_sim.rigs.cycle import GRIP_TIME_LIMITS, seconds_from_grip_to_shake
from poseit_sim.rigs.motions import PACING_LIMITS, SHAKE_LIMITS, Shake, Timing
from real2sim.fit.findings import Finding, measured
from real2sim.fit.reading import SHAKE_WRENCH
from real2sim.fit.wrench import TIME_STEP, Turn, Z, down_at, simulated_force, smoothed

# Degrees between gravity and the tool's axis, below which a turn or a roll barely changes the force.
_LEAST_TILT = 15.0
_TIMED_SHARES = (0.85, 0.15)
# Seconds after the shake's stamp, which may be up to a second early.
_ROLLING, _BURSTING = (1.0, 3.0), (4.0, 9.0)
_PEAK = 0.99
_OPEN_JAWS, _SHUT_JAWS = 0.003, 0.001
# Newtons. PoseIt's lightest object weighs twice this.
_NO_WEIGHT = 0.1


def fit_grip_time(episodes: Sequence[Episode]) -> Finding:
    metas = [episode.meta for episode in episodes if episode.meta.get("grip_time_measured", True)]
    if not (times := [meta["grip_time"] for meta in metas if "grip_time" in meta]):
        return Finding("cycle.grip_time", None, "no episode shows when the jaws closed")
    return measured("cycle.grip_time", np.median(times), GRIP_TIME_LIMITS, f"{len(times)} closings")


def fit_pacing(turns: Sequence[Turn], offsets: np.ndarray) -> list[Finding]:
    """The pace is that of the turn to the pose. The pause is the time to the shake that this leaves."""
    poses, downs = arm.holding_joints(offsets), down_at(offsets)
    turns = [turn for turn in turns if downs[turn.pose - 1, 2] < np.cos(np.radians(_LEAST_TILT))]
    if not turns:
        return [Finding("pacing", None, "no episode turns to a tilted pose")]
    nominal = {}
    for pose in {turn.pose for turn in turns}:
        times, force = simulated_force(motions.travel(poses[0], poses[pose - 1], 1, TIME_STEP))
        nominal[pose] = _turning_seconds(times, force, force[0], force[-1])
    # A stamp that was rounded down to the second is half a second early, on average.
    stamped = all(float(turn.episode.phases["shake"]).is_integer() for turn in turns)
    paces, pauses = [], []
    for turn in turns:
        pace = _turning_seconds(turn.times, turn.force, turn.lifted[:3], turn.posed[:3]) / nominal[turn.pose]
        lasted = turn.episode.phases["shake"] + stamped / 2 - turn.episode.meta["grip_time"]
        paces.append(pace)
        pauses.append(lasted - seconds_from_grip_to_shake(poses[turn.pose - 1], Timing(pace, 0)))
    found = {}
    for name, values, rounding in ("pace", paces, 0), ("pause", pauses, stamped / 12):
        least = PACING_LIMITS["pause"][0]
        found[name] = median = float(np.median(values))
        variance = iqr(np.log(np.maximum(values, least)), scale="normal") ** 2
        found[f"{name}_scatter"] = np.sqrt(max(variance - rounding / max(median, least) ** 2, 0))
    basis = f"{len(turns)} turns"
    return [measured(f"pacing.{name}", value, PACING_LIMITS[name], basis) for name, value in found.items()]


def fit_shake(turns: Sequence[Turn], gripper: Gripper, offsets: np.ndarray, training: bool) -> list[Finding]:
    """A shake with an object in the jaws shows its label, so those are read only of training episodes."""
    poses, downs, nominal = arm.holding_joints(offsets), down_at(offsets), Shake()
    turns = [turn for turn in turns if training or _is_empty_handed(turn, gripper)]
    expected = {
        pose: _shake_sizes(*simulated_force(motions.shake(poses[pose - 1], nominal, TIME_STEP)))
        for pose in {turn.pose for turn in turns}
    }
    ratios: dict[str, list[float]] = {"roll": [], "acceleration": []}
    for turn in turns:
        shake, pose = turn.episode[SHAKE_WRENCH], turn.pose
        roll, burst = _shake_sizes(shake.times, smoothed(shake[:][:, :3] + gripper.weight * Z))
        ratios["acceleration"].append(burst / expected[pose][1])
        if abs(downs[pose - 1, 2]) < np.cos(np.radians(_LEAST_TILT)):
            ratios["roll"].append(roll / expected[pose][0])
    kind = "training shakes" if training else "shakes with the object already lost"
    findings = []
    for name, values in ratios.items():
        key, usable = f"cycle.shake.{name}", [value for value in values if np.isfinite(value)]
        if usable:
            value = getattr(nominal, name) * np.median(usable)
            findings.append(measured(key, value, SHAKE_LIMITS[name], f"{len(usable)} {kind}"))
        else:
            hint = "" if training else ". --training reads the others"
            findings.append(Finding(key, None, f"no {kind} show it{hint}"))
    return findings


def _turning_seconds(times: np.ndarray, force: np.ndarray, start: np.ndarray, end: np.ndarray) -> float:
    to_go = np.linalg.norm(force - end, axis=1) / np.linalg.norm(start - end)
    begun, done = (times[to_go > share].max(initial=0) for share in _TIMED_SHARES)
    return done - begun


def _shake_sizes(times: np.ndarray, force: np.ndarray) -> tuple[float, float]:
    """The swing of the untared force about the tool's axis, and the bursts' peak as a share of the weight."""
    rolling, bursting = (force[(times >= start) & (times < stop)] for start, stop in (_ROLLING, _BURSTING))
    if not (len(rolling) and len(bursting)):
        return np.nan, np.nan
    rest = np.median(bursting, axis=0)
    swing = np.quantile(np.unwrap(np.arctan2(rolling[:, 1], rolling[:, 0])), [1 - _PEAK, _PEAK])
    return np.ptp(swing), np.quantile(np.linalg.norm(bursting - rest, axis=1), _PEAK) / np.linalg.norm(rest)


def _is_empty_handed(turn: Turn, gripper: Gripper) -> bool:
    """Whether, before the shake, the jaws have shut on nothing and the object's weight has gone."""
    episode = turn.episode
    if "gripper_width" not in episode or not len(width := episode["gripper_width"]):
        return False
    shut = width[width.position_at(episode.meta["grip_time"])] > _OPEN_JAWS and width[-1] < _SHUT_JAWS
    carried = np.linalg.norm(turn.posed[:3] + gripper.weight * Z) - gripper.weight
    return bool(shut and carried < max(turn.lifted[2] / 2, _NO_WEIGHT))
