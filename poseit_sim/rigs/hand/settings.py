"""What decides how the hand, the object and the camera are placed. Each pair is a range, drawn evenly."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from poseit_sim.corpus.in_hand import FINGERS, PAPER_OBJECTS
from poseit_sim.errors import InputError, chosen, require_within
from poseit_sim.sensors.biotac.preset import SHIPPED

Range = tuple[float, float]

LIMITS: dict[str, Range] = {
    "posture.start_tilt": (15, 180),
    "posture.start_spin": (15, 180),
    "posture.roll": (-180, 180),
    "posture.pitch": (-90, 90),
    "posture.yaw": (-180, 180),
    "posture.turn": (0, 90),
    "posture.wrist_flexion": (-40, 28),
    "posture.wrist_deviation": (-30, 10),
    "posture.pinch_x": (-0.04, 0.06),
    "posture.pinch_y": (-0.11, -0.03),
    "posture.pinch_z": (0.05, 0.15),
    "camera.distance": (0.3, 2),
    "camera.pitch": (-45, 45),
    "camera.roll": (-180, 180),
    "camera.depth_noise": (0, 0.05),
    "camera.right": (-0.5, 0.5),
    "camera.down": (-0.5, 0.5),
    "camera.backdrop": (0.2, 3),
    "biotac.gain": (0.01, 10),
    "mass_scale": (0.01, 10),
    "friction_scale": (0.1, 3),
}


class Scenario(NamedTuple):
    """How a scenario differs from `front`.

    Attributes:
        roll: Degrees about the forearm.
        down: Metres by which the hand is lower in the picture, to leave room for the object.
        distance: A factor on the camera's distance.
        light: A factor on the room's light.
    """

    roll: float = 0.0
    down: float = 0.0
    distance: float = 1.0
    light: float = 1.0


SCENARIOS = {
    "front": Scenario(),
    "upper": Scenario(roll=90, down=0.06),
    "under": Scenario(roll=-90, down=-0.06),
    "back": Scenario(roll=180),
    "close": Scenario(distance=0.75),
    "far": Scenario(distance=1.4),
    "dim": Scenario(light=0.5),
}


@dataclass(frozen=True)
class Posture:
    """Where the hand is, and the object in it. Angles are in degrees and lengths in metres.

    Attributes:
        roll: Of the forearm about its length, added to the scenario's.
        pitch: Of the forearm above the horizontal. It enters the picture from the right.
        yaw: Of the forearm, away from the camera.
        wrist_flexion: Of `rh_WRJ1`, which wanders within this range.
        wrist_deviation: Of `rh_WRJ2`, likewise.
        pinch_x: The middle of the first grasp, in the palm's frame: towards the thumb's side.
        pinch_y: Out of the back of the hand.
        pinch_z: Along the fingers.
        start_tilt: The most by which the object's length starts off the line of the knuckles.
        start_spin: The most by which it starts turned about that length, from thin side between thumb and
            fingers. With both at 180 it starts in any orientation that the hand can hold.
        turn: How far from its first orientation the fingers try to take the object.
    """

    roll: Range = (-30, 30)
    pitch: Range = (-10, 25)
    yaw: Range = (-20, 20)
    wrist_flexion: Range = (-25, 10)
    wrist_deviation: Range = (-15, 8)
    pinch_x: Range = (0, 0.03)
    pinch_y: Range = (-0.09, -0.06)
    pinch_z: Range = (0.09, 0.12)
    start_tilt: float = 80.0
    start_spin: float = 30.0
    turn: Range = (30, 50)

    def __post_init__(self) -> None:
        require_within("posture.start_tilt", self.start_tilt, *LIMITS["posture.start_tilt"], "degrees")
        require_within("posture.start_spin", self.start_spin, *LIMITS["posture.start_spin"], "degrees")
        _require_ranges(self, "posture")


@dataclass(frozen=True)
class Viewpoint:
    """Where the camera is. Angles are in degrees and lengths in metres.

    Attributes:
        distance: To the grasp along the optical axis, times the scenario's factor.
        pitch: Below the horizontal.
        roll: About the optical axis.
        right: Of the grasp from the optical axis.
        down: Likewise.
        backdrop: From the grasp to the cloth behind it.
        depth_noise: The standard deviation of depth at 1 m. It grows with the distance squared.
    """

    distance: Range = (0.55, 0.72)
    pitch: Range = (6, 22)
    roll: Range = (-8, 8)
    right: Range = (-0.06, 0.06)
    down: Range = (-0.04, 0.04)
    backdrop: Range = (0.35, 0.8)
    depth_noise: Range = (0.002, 0.005)

    def __post_init__(self) -> None:
        _require_ranges(self, "camera")


@dataclass(frozen=True)
class Fingertips:
    """The BioTacs.

    Attributes:
        preset: The shipped preset's name, or a file from `real2sim calibrate biotac`.
        variation: From 0, where every sensor is the preset's, to 1, where they differ as real ones do.
        gain: On the forces that the sensors feel. It sets the level of the counts.
        dead: The digits whose sensors give zeros, as the ring finger's does in ObjectInHand.
    """

    preset: str | Path = SHIPPED
    variation: float = 1.0
    gain: Range = (0.7, 1.0)
    dead: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_within("biotac.variation", self.variation, 0, 1)
        _require_ranges(self, "biotac")
        chosen("finger", self.dead, FINGERS)


@dataclass(frozen=True)
class HandSettings:
    """Everything that decides what happens to an object, and what the sensors make of it.

    Attributes:
        objects: Set names, catalogue names and mesh paths.
        mesh_unit: The unit of the user's own meshes: "m", "cm" or "mm".
        ycb_textures: A folder of textured YCB scans, or "fetched".
        scenarios: Each gets an equal share.
        mass_scale: On the object's mass. YCB lists that of full packages.
        friction_scale: On the material's coefficient.
    """

    objects: str | Path | Sequence[str | Path] = tuple(PAPER_OBJECTS.values())
    mesh_unit: str | None = None
    ycb_textures: str | Path | None = None
    scenarios: tuple[str, ...] = tuple(SCENARIOS)
    mass_scale: Range = (0.95, 1.05)
    friction_scale: Range = (0.9, 1.1)
    posture: Posture = field(default_factory=Posture)
    camera: Viewpoint = field(default_factory=Viewpoint)
    biotac: Fingertips = field(default_factory=Fingertips)

    def __post_init__(self) -> None:
        if not self.scenarios:
            raise InputError(f"scenarios must name at least one of: {', '.join(SCENARIOS)}.")
        chosen("scenario", self.scenarios, tuple(SCENARIOS))
        _require_ranges(self, "")


def _require_ranges(settings: Any, table: str) -> None:
    for name in (each.name for each in fields(settings) if each.type is Range):
        key = f"{table}.{name}".lstrip(".")
        (low, high), (least, most) = getattr(settings, name), LIMITS[key]
        require_within(f"The start of {key}", low, least, most)
        require_within(f"The end of {key}", high, low, most)
