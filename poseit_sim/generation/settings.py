"""The configuration of `generate poseit`, and its TOML file."""

from dataclasses import dataclass, field
from pathlib import Path

from poseit_sim.corpus.fitted import Fitted
from poseit_sim.errors import InputError, require_within, unknown_choice
from poseit_sim.rigs import arm
from poseit_sim.rigs.cameras import VIEWS
from poseit_sim.rigs.cycle import PHASES
from poseit_sim.rigs.motions import Pacing
from poseit_sim.rigs.sampling import require_grip_force
from poseit_sim.rigs.station import RigSettings
from poseit_sim.sensors.image_size import checked_size
from poseit_sim.sensors.wrench import WrenchSensor
from poseit_sim.validation import settings_from_file

_LONGEST_CYCLE_SECONDS = 50
_MAX_EPISODE_PIXELS = 10**9


@dataclass(frozen=True)
class Recording:
    """Which images an episode stores. The numeric streams always cover the whole cycle.

    Attributes:
        frames: How many frames are spread evenly from the start of the grasp to the end of `until`.
        rate: Frames a second. It replaces `frames`.
        until: The last phase with images.
        tactile: Whether to store the GelSight's images.
        cameras: Any of "front", "side" and "top".
        depth: Whether to store the front camera's depth and mask as well.
        lossless: Whether to store colour images as PNG instead of JPEG.
    """

    frames: int = 20
    rate: float | None = None
    until: str = "pose"
    tactile: bool = True
    tactile_size: tuple[int, int] = (240, 320)
    cameras: tuple[str, ...] = ("front",)
    camera_size: tuple[int, int] = (224, 224)
    depth: bool = False
    lossless: bool = False

    def __post_init__(self) -> None:
        require_within("recording.frames", self.frames, 2, 3000)
        if self.rate is not None:
            require_within("recording.rate", self.rate, 0.5, 60, "Hz")
        if self.until not in PHASES:
            raise unknown_choice("phase", self.until, PHASES)
        for view in self.cameras:
            if view not in VIEWS:
                raise unknown_choice("camera", view, VIEWS)
        if self.depth and "front" not in self.cameras:
            raise InputError('recording.depth needs "front" among recording.cameras.')
        (gel_rows, gel_columns), (rows, columns) = map(checked_size, (self.tactile_size, self.camera_size))
        frames = self.frames if self.rate is None else self.rate * _LONGEST_CYCLE_SECONDS
        pixels = frames * (self.tactile * gel_rows * gel_columns + len(self.cameras) * rows * columns)
        if pixels > _MAX_EPISODE_PIXELS:
            raise InputError(
                f"An episode could hold {pixels / 1e9:.1f} billion pixels, and the limit is 1 billion. "
                "Ask for fewer or smaller frames."
            )


@dataclass(frozen=True)
class PoseItSettings(RigSettings):
    """The rig's settings, and those of a corpus.

    Attributes:
        grip_forces: Newtons, drawn evenly. With none, forces follow the paper's rule.
        poses: The holding poses, drawn evenly.
        branch: Whether to take each grasp to all 16 poses as well, and store the outcomes.
        wrench_noise: The standard deviation of a sample of Fx Fy Fz in N, and of Tx Ty Tz in N m.
        fitted: What `real2sim fit` read, if it wrote these settings.
    """

    grip_forces: tuple[float, ...] = ()
    poses: tuple[int, ...] = tuple(arm.HOLDING_POSES)
    branch: bool = False
    wrench_noise: tuple[float, float, float, float, float, float] = WrenchSensor.noise
    pacing: Pacing = field(default_factory=Pacing)
    recording: Recording = field(default_factory=Recording)
    fitted: Fitted | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for force in self.grip_forces:
            require_grip_force(force)
        for noise in self.wrench_noise:
            require_within("wrench_noise", noise, 0, 10)
        if not self.poses:
            raise InputError("poses must name at least one pose, from 1 to 16.")
        for pose in self.poses:
            require_within("A pose", pose, 1, len(arm.HOLDING_POSES))


def read_settings(file: Path) -> PoseItSettings:
    """Settings from TOML. Paths in it are taken from the working folder, as on the command line."""
    return settings_from_file(PoseItSettings, file)
