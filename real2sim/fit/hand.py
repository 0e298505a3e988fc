"""Where the camera is, and how the hand and the object in it are posed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Episode
from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.frames import from_xyz_xyzw, inverse, transform_points
from poseit_sim.objects import ObjectSet
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.grasps import tilt_and_spin
from poseit_sim.rigs.hand.scene import LEVEL_CAMERA
from poseit_sim.rigs.hand.settings import LIMITS, SCENARIOS, HandSettings, Posture, Viewpoint
from poseit_sim.rigs.hand.start import PALM_TO_CAMERA
from poseit_sim.rigs.hand.station import HandStation
from real2sim.fit.findings import Finding, measured

# A recording does not say which way is down, so the hand's angles take up all of the camera's.
_CAMERA = {"pitch": float(np.mean(Viewpoint.pitch)), "roll": float(np.mean(Viewpoint.roll))}
_ROLLED = ("front", "upper", "under", "back")
_GRASP = ("posture.pinch", "posture.start")
_TAIL = 0.05
# Metres behind the grasp from which a pixel is the backdrop's.
_BEHIND = 0.2
_OUTLIER = 6
_NEEDS = {
    "backdrop": "depth",
    "depth_noise": "depth",
    "wrist": "the joints",
    "pinch": "the joints",
    "start": "the true poses of YCB objects, which only --training reads, and the joints",
    "turn": "the true poses, which only --training reads, and the joints",
}
_Sample = tuple[str, float]


def fit_poses(episodes: Sequence[Episode]) -> list[Finding]:
    """Each range is that of an even spread with the same 5th and 95th percentiles as the sequences'."""
    samples = defaultdict(list)
    for episode in episodes:
        for key, value in (*_view(episode), *_posture(episode)):
            if np.isfinite(value):
                samples[key].append(value)
    basis = f"{len(episodes)} sequences"
    findings = [Finding("scenarios", scenarios_of(episodes), basis)]
    for name, angle in _CAMERA.items():
        findings.append(
            Finding(f"camera.{name}", [angle] * 2, "the default's middle: no stream shows gravity")
        )
    for key, limits in LIMITS.items():
        if values := samples[key]:
            low, high = np.quantile(values, [_TAIL, 1 - _TAIL], method="weibull")
            ends = np.array([low, high]) + np.array([-1, 1]) * (high - low) * _TAIL / (1 - 2 * _TAIL)
            findings.append(measured(key, ends[1] if ".start_" in key else ends, limits, basis))
        elif need := next((need for part, need in _NEEDS.items() if part in key), None):
            findings.append(Finding(key, None, f"it needs {need}"))
    if not _can_grasp(findings):
        reason = "the simulated hand finds no grasp of some object within the measured range"
        findings = [
            Finding(each.key, None, reason) if each.key.startswith(_GRASP) else each for each in findings
        ]
    return findings


def scenarios_of(episodes: Sequence[Episode]) -> list[str]:
    """The light is not measured, so an unnamed sequence from the front may be a dim one."""
    found = set(map(_scenario, episodes))
    if "front" in found and any(episode.meta.get("scenario") not in SCENARIOS for episode in episodes):
        found.add("dim")
    return [name for name in SCENARIOS if name in found]


def _can_grasp(findings: Sequence[Finding]) -> bool:
    """Whether `generate in-hand` can start each of its default objects with the fitted posture."""
    found = {key: value for key, value, _ in findings if value is not None}
    posture = {key.removeprefix("posture."): value for key, value in found.items() if "posture." in key}
    station, rng = HandStation(HandSettings(posture=Posture(**posture))), np.random.default_rng(0)
    starts = zip(station.objects.names, cycle(found["scenarios"]))
    return all(station.draw(name, scenario, rng) for name, scenario in starts)


def _attitude(episode: Episode) -> np.ndarray:
    """Degrees of yaw, pitch and roll, as `draw_start` composes them."""
    room_R_camera = LEVEL_CAMERA * Rotation.from_euler(
        "XZ", (-_CAMERA["pitch"], _CAMERA["roll"]), degrees=True
    )
    room_R_hand = room_R_camera * Rotation.from_quat(episode["camera_T_hand"][0][3:])
    # The forearm lies along the room's -x, so its roll is a turn about that.
    angles = (room_R_hand * Rotation.from_matrix(PALM_TO_CAMERA).inv()).as_euler("ZYX", degrees=True)
    return angles * (-1, 1, -1)


def _scenario(episode: Episode) -> str:
    """The one that the episode names, or else the one whose roll is nearest."""
    if (named := episode.meta.get("scenario")) in SCENARIOS:
        return named
    return min(_ROLLED, key=lambda name: abs(_wrapped(_attitude(episode)[2] - SCENARIOS[name].roll)))


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def _view(episode: Episode) -> Iterator[_Sample]:
    scenario, (yaw, pitch, roll) = SCENARIOS[_scenario(episode)], _attitude(episode)
    yield from {"posture.yaw": yaw, "posture.pitch": pitch}.items()
    yield "posture.roll", _wrapped(roll - scenario.roll)
    camera_T_hand = from_xyz_xyzw(*np.split(episode["camera_T_hand"][0], [3]))
    right, down, distance = transform_points(camera_T_hand, episode["fingertips"][0][:, :3].mean(axis=0))
    yield from {"camera.right": right, "camera.down": down - scenario.down}.items()
    yield "camera.distance", distance / scenario.distance
    if "depth" in episode and len(episode["depth"]) > 1:
        first, second = episode["depth"][:2]
        if (behind := np.minimum(first, second) > distance + _BEHIND).any():
            yield "camera.backdrop", np.median(first[behind]) - distance
            # Whole millimetres would spoil a median, and flickering edges a plain mean.
            steps = np.abs(second - first)[behind] / np.square(first[behind])
            steps = steps[steps <= _OUTLIER * np.quantile(steps, 0.75)]
            yield "camera.depth_noise", np.sqrt(np.square(steps).mean() / 2)


def _posture(episode: Episode) -> Iterator[_Sample]:
    if "joints" not in episode:
        return
    joints = episode["joints"][:]
    yield from zip(
        ("posture.wrist_flexion", "posture.wrist_deviation"), np.degrees(joints[0, shadow.WRIST]), strict=True
    )
    links = shadow.link_poses(joints)
    palm_T_hand = inverse(links["rh_palm"])
    tips = np.array([links[shadow.LINKS[tip]][0] for tip in shadow.TIPS]) @ shadow.TIP_T_BIOTAC
    thumb, *fingers = transform_points(palm_T_hand[0], tips[:, :3, 3])
    # The first grasp is placed by the thumb and the middle finger.
    yield from zip((f"posture.pinch_{axis}" for axis in "xyz"), (thumb + fingers[1]) / 2, strict=True)
    if "hand_T_object" in episode:
        turns = Rotation.from_matrix(palm_T_hand[:, :3, :3]) * Rotation.from_quat(
            episode["hand_T_object"][:][:, 3:]
        )
        yield "posture.turn", np.degrees((turns * turns[0].inv()).magnitude().max())
        if (name := episode.meta.get("object", "")) in PAPER_OBJECTS.values():
            upright = ObjectSet(name, for_jaws=False).get(name).upright
            angles = np.degrees(tilt_and_spin(turns[:1].as_matrix() @ upright.T))[:, 0]
            yield from zip(("posture.start_tilt", "posture.start_spin"), angles, strict=True)
