"""The numbers by which episodes are compared. None depends on an image's size or a stream's rate."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import trim_mean

from poseit_sim.corpus import Episode, Stream
from poseit_sim.models import gel
from real2sim.fit.biotacs import resting_noise, touch_level
from real2sim.fit.reading import is_cycle
from real2sim.fit.wrench import idle_noise, read_turn, smoothed

Values = dict[str, float]

_TRACKED_FRAMES = 8
_LOOK_SIZE = (160, 120)
# A change of colour from the untouched gel. Shadows and the drape around a contact stay below it.
_PRESSED = 0.1


class Group(NamedTuple):
    """Measures that are taken where both corpora have the streams `needs`."""

    needs: tuple[str, ...]
    measure: Callable[[Episode], Values]


def measure(episode: Episode, shared: Collection[str]) -> dict[str, Values]:
    """By group, using only the `shared` streams, so that both corpora are measured in one way."""
    streams = {name: episode[name] for name in shared if name in episode}
    seen = Episode(episode.name, episode.meta, {}, episode.phases, streams)
    return {
        title: group.measure(seen) for title, group in GROUPS.items() if all(map(streams.get, group.needs))
    }


def _spread(stream: Stream, count: int) -> np.ndarray:
    return stream[np.unique(np.linspace(0, len(stream) - 1, count).round().astype(int))]


def _look(image: np.ndarray) -> Values:
    small = cv2.resize(image, _LOOK_SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    colours = dict(zip(("red", "green", "blue"), small.mean(axis=(0, 1)), strict=True))
    return {f"mean {name} (of 255)": level for name, level in colours.items()} | {
        "contrast (of 255)": small.std(axis=(0, 1)).mean(),
        "fine grain (of 255)": trim_mean(np.abs(small - cv2.blur(small, (3, 3))), 0.25, axis=None),
    }


def _gel_look(episode: Episode) -> Values:
    image = episode["tactile_reference" if "tactile_reference" in episode else "tactile"][0]
    frame = gel.take_apart(image)
    places, _ = gel.track_markers([frame])
    markers = {"markers": len(places) * places.any(), "darkness of markers (%)": frame.darkness.mean() / 2.55}
    return _look(image) | markers


def _touch(episode: Episode) -> Values:
    frames = [gel.take_apart(image) for image in _spread(episode["tactile"], _TRACKED_FRAMES)]
    imprints, least = np.array([frame.relief for frame in frames]), gel.CONTACT_CONTRAST
    if "tactile_reference" in episode:
        frames.insert(0, gel.take_apart(episode["tactile_reference"][0]))
        imprints, least = np.array([frame.shading - frames[0].shading for frame in frames[1:]]), _PRESSED
    contact = np.linalg.norm(imprints, axis=-1) > least
    moves = 100 * gel.track_markers(frames)[1]
    if len(frames) < 2:
        moves *= np.nan
    lengths = np.linalg.norm(moves, axis=-1)
    return {
        "largest contact area (% of the image)": 100 * contact.mean(axis=(1, 2)).max(),
        "last contact area (% of the image)": 100 * contact[-1].mean(),
        "contrast of the imprint (%)": 100 * np.sqrt(np.square(imprints).mean(axis=(1, 2, 3)).max()),
        "mean marker motion (% of the width)": lengths.mean(axis=1).max(),
        "largest marker motion (% of the width)": np.quantile(lengths, 0.95, axis=1).max(),
        "shear of the markers (% of the width)": np.linalg.norm(moves.mean(axis=1), axis=-1).max(),
    }


def _wrench(episode: Episode) -> Values:
    wrench = episode["wrench"]
    noise = idle_noise(wrench)
    values = {"noise of Fx and Fy (N)": noise[:2].mean(), "noise of Fz (N)": noise[2]}
    if not is_cycle(episode):
        force, torque = np.linalg.norm(wrench[:].reshape(-1, 2, 3), axis=2).max(axis=0)
        return values | {"largest force (N)": force, "largest torque (N m)": torque}
    before = {"wrench": wrench.between(0, episode.phases["shake"])}
    if turn := read_turn(Episode(episode.name, episode.meta, {}, {}, before)):
        values["Fz after the lift (N)"] = turn.lifted[2]
        values["torque after the lift (N m)"] = np.linalg.norm(turn.lifted[3:])
        for name, value in zip(("Fx", "Fy", "Fz", "Tx", "Ty", "Tz"), turn.posed, strict=True):
            values[f"{name} in the pose ({'N' if name[0] == 'F' else 'N m'})"] = value
    if len(shake := wrench.between(*episode.span("shake"))):
        values["RMS force of the shake (N)"] = np.sqrt(smoothed(shake[:][:, :3]).var(axis=0).sum())
    return values


def _cycle(episode: Episode) -> Values:
    if not is_cycle(episode):
        return {}
    # The release's stamps are whole seconds, and a classifier would notice the fractions.
    values = {"whole seconds to the shake": np.floor(episode.phases["shake"])}
    if "grip_time" in episode.meta:
        values["seconds to the grip"] = episode.meta["grip_time"]
        if "gripper_width" in episode:
            width = episode["gripper_width"]
            values["width of the grasp (mm)"] = 1000 * width[width.position_at(episode.meta["grip_time"])]
    return values | {"grip force (N)": episode.meta.get("grip_force", np.nan)}


def _depth(episode: Episode) -> Values:
    depth = episode["depth"][0]
    near, far = np.quantile(depth[depth > 0], [0.05, 0.95]) if depth.any() else (np.nan, np.nan)
    return {"nearest depth (m)": near, "furthest depth (m)": far, "holes (%)": 100 * np.mean(depth == 0)}


def _biotacs(episode: Episode) -> Values:
    values = {"live fingers": episode["electrodes"][:].any(axis=(0, 2)).sum()}
    if "touching" in episode:
        values["touching fingers"] = episode["touching"][:].sum(axis=1).mean()
    for name in filter(episode.__contains__, ("electrodes", "pressure")):
        values[f"level of the {name} (counts)"] = touch_level(episode[name][:])
        values[f"noise of the {name} (counts)"] = resting_noise(episode, name)
    return values


def _hand(episode: Episode) -> Values:
    tips, camera_T_hand = episode["fingertips"][:][..., :3], episode["camera_T_hand"][0]
    turn = Rotation.from_quat(camera_T_hand[3:])
    place = turn.apply(tips.mean(axis=(0, 1))) + camera_T_hand[:3]
    return {
        "camera to fingertips (m)": np.linalg.norm(place),
        "palm to the optical axis (degrees)": np.degrees(np.arccos(turn.as_matrix()[2, 1].clip(-1, 1))),
        "thumb to fingers (cm)": 100 * np.linalg.norm(tips[:, 0] - tips[:, 1:].mean(axis=1), axis=1).mean(),
        "speed of the fingertips (cm/s)": 100 * _speed(episode["fingertips"], _travel),
    }


def _object_pose(episode: Episode) -> Values:
    poses = episode["hand_T_object"]
    turns = Rotation.from_quat(poses[:][:, 3:])
    centre = turns.apply(episode["object_points"][0].mean(axis=0)) + poses[:][:, :3]
    values = {f"{axis} in the hand (cm)": 100 * at for axis, at in zip("xyz", centre.mean(0), strict=True)}
    values["speed of turning (degrees/s)"] = np.degrees(_speed(poses, _turning))
    return values | ({"hidden (%)": 100 * episode["occlusion"][:].mean()} if "occlusion" in episode else {})


def _speed(stream: Stream, distance: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> float:
    """Over steps of a second, in which a tracker's jitter counts for little."""
    starts = np.flatnonzero(stream.times + 1 <= stream.times[-1])
    ends = stream.position_at(stream.times[starts] + 1)
    return distance(stream[starts], stream[ends]).mean() if len(starts) else np.nan


def _travel(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.linalg.norm((after - before)[..., :3], axis=-1)


def _turning(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return (Rotation.from_quat(after[:, 3:]) * Rotation.from_quat(before[:, 3:]).inv()).magnitude()


GROUPS = {
    "Contact and markers": Group(("tactile",), _touch),
    "The gel's look": Group(("tactile",), _gel_look),
    "Wrench": Group(("wrench",), _wrench),
    "Timing and grip": Group(("wrench",), _cycle),
    "Camera": Group(("rgb",), lambda episode: _look(episode["rgb"][0])),
    "Depth": Group(("depth",), _depth),
    "BioTacs": Group(("electrodes",), _biotacs),
    "Hand": Group(("fingertips", "camera_T_hand"), _hand),
    "The object's pose": Group(("hand_T_object", "object_points"), _object_pose),
}
