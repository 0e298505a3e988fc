"""Episodes of the Shadow hand turning an object."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus, Episode, Stream
from poseit_sim.corpus.fitted import Fitted
from poseit_sim.corpus.in_hand import JOINT_NAMES, object_points
from poseit_sim.errors import PoseItError, require_within
from poseit_sim.frames import to_xyz_xyzw
from poseit_sim.generation.building import build_simulated
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.handling import hand_over, handle, turns
from poseit_sim.rigs.hand.operator import Operator
from poseit_sim.rigs.hand.rig import RATE, HandRig, HandState
from poseit_sim.rigs.hand.scene import HandCamera
from poseit_sim.rigs.hand.settings import HandSettings
from poseit_sim.rigs.hand.start import Start, field_of
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.rigs.hand.touch import Touch
from poseit_sim.rigs.hand.wandering import Wandering

_SHORTEST_SECONDS = 1
_MAX_ATTEMPTS = 5


@dataclass(frozen=True)
class InHandSettings(HandSettings):
    """The hand's settings, and those of a corpus.

    Attributes:
        seconds: The length of an episode that keeps hold.
        lossless: Whether to store colour images as PNG instead of JPEG.
        fitted: What `real2sim fit` read, if it wrote these settings.
    """

    seconds: float = 10.0
    lossless: bool = False
    fitted: Fitted | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("seconds", self.seconds, _SHORTEST_SECONDS, 120)


class InHandEpisodes:
    """A function from an index to an episode, which depends only on the settings, the seed and that index.

    Objects come in turn, and each object meets the scenarios in turn.
    """

    def __init__(self, settings: InHandSettings, seed: int) -> None:
        require_within("The seed", seed, 0, 2**63 - 1)
        self.settings = settings
        self.seed = seed
        self.frames = round(settings.seconds * RATE)
        self._station = HandStation(settings)

    @property
    def identity(self) -> dict[str, Any]:
        """The settings with files named by their content, for a corpus's manifest."""
        settings = asdict(self.settings)
        for key in ("objects", "mesh_unit", "ycb_textures"):
            del settings[key]
        settings["biotac"]["preset"] = hashlib.sha256(self._station.biotac.to_bytes()).hexdigest()[:16]
        return {"rig": "in-hand"} | settings | self._station.objects.identity

    def turn_of(self, index: int) -> tuple[str, str]:
        """The object and the scenario whose turn it is."""
        names, scenarios = self._station.objects.names, self.settings.scenarios
        lap, place = divmod(index, len(names))
        return names[place], scenarios[(lap + place) % len(scenarios)]

    def attempt(self, index: int, number: int = 0) -> tuple[Start, list[HandState]]:
        """One try at an episode, with no sensors. It has `frames` states if the hand keeps hold."""
        rng = np.random.default_rng([self.seed, index, number])
        name, scenario = self.turn_of(index)
        start = self._station.draw(name, scenario, rng)
        if start is None:
            raise PoseItError(f"No fingertip grasp carries {name} in the scenario {scenario!r}.")
        rig, operator = HandRig(start, self._station.world), Operator(start, rng)
        if not hand_over(rig, operator):
            return start, []
        return start, handle(rig, operator, Wandering(rig.state, self.settings.posture, rng), self.frames)

    def __call__(self, index: int) -> Episode:
        for number in range(_MAX_ATTEMPTS):
            start, states = self.attempt(index, number)
            if len(states) >= _SHORTEST_SECONDS * RATE:
                break
        else:
            raise PoseItError(f"The hand lost {start.object.name} within a second, {_MAX_ATTEMPTS} times.")
        outcome = {
            "kept_hold": len(states) == self.frames,
            "attempts": number + 1,
            "turn": turns(states).max(),
        }
        return Episode(
            name=f"in-hand-{self.seed}-{index}",
            meta={"object": start.object.name, "scenario": start.scenario},
            labels={},
            phases={},
            streams=self._streams(start, states, np.random.default_rng([self.seed, index, _MAX_ATTEMPTS])),
            truth=start.truth | outcome,
        )

    def _streams(self, start: Start, states: list[HandState], rng: np.random.Generator) -> dict[str, Stream]:
        times = np.arange(len(states)) / RATE
        camera_noise, touch_noise = rng.spawn(2)
        camera = HandCamera(start, states, self.settings.camera, camera_noise)
        frames, occlusion = zip(*map(camera.see, states), strict=True)
        touch = Touch(start, self._station, touch_noise).read(states, times)
        numbers = {
            "electrodes": touch.electrodes,
            "pressure": touch.pressure,
            "joints": [state.joints for state in states],
            "fingertips": to_xyz_xyzw(np.array([state.links[shadow.TIPS] for state in states])),
            "camera_T_hand": np.tile(to_xyz_xyzw(camera.camera_T_hand), (len(states), 1)),
            "hand_T_object": to_xyz_xyzw(np.array([state.hand_T_object for state in states])),
            "occlusion": occlusion,
            "truth/fingertip_force": [state.pressing.sum(axis=1) for state in states],
        }
        images = zip(("rgb", "depth", "mask"), zip(*frames, strict=True), strict=True)
        return (
            {name: Stream(times, each, camera.camera.intrinsics) for name, each in images}
            | {name: Stream(times, np.asarray(each, np.float32)) for name, each in numbers.items()}
            | {"touching": Stream(times, touch.touching)}
            | {"object_points": object_points(field_of(start.object).surface)}
        )


def generate_in_hand(
    out: str | Path,
    episodes: int,
    settings: InHandSettings | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    shard: str | None = None,
) -> Corpus:
    """Write a corpus, or resume or extend one that has the same settings and seed."""
    source = InHandEpisodes(settings or InHandSettings(), seed)
    return build_simulated(
        out,
        episodes,
        source,
        workers=workers,
        progress=progress,
        shard=shard,
        lossless=source.settings.lossless,
        joint_names=JOINT_NAMES,
    )
