"""Short tactile clips of lifts, like those of recorded slip datasets. Nothing after the lift is simulated."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus, Episode, Stream
from poseit_sim.corpus.fitted import Fitted
from poseit_sim.errors import require_within
from poseit_sim.generation.building import build_simulated
from poseit_sim.rigs import arm, unsteady
from poseit_sim.rigs.motions import PACING_LIMITS, Timing
from poseit_sim.rigs.sampling import Fixed, Sampling, with_force
from poseit_sim.rigs.station import RigSettings, Station
from poseit_sim.rigs.touch import gel_frames
from poseit_sim.sensors.gelsight import GelSight, makes
from poseit_sim.sensors.image_size import checked_size

_CLIP_SECONDS = 1.0
# From the closing of the jaws. The lift starts at 0.2 s.
_LATEST_START = 0.6
_MOST_FRAMES = 60


@dataclass(frozen=True)
class LiftSampling(Sampling):
    """The friction of bare gel, and grasps as they come."""

    friction_scale: float = 1.0
    friction_scatter: float = 0.2
    grasp_candidates: int = 1


@dataclass(frozen=True)
class Shares:
    """The share of the clips that have each of these.

    Attributes:
        printed: A grid of markers in place of the preset's. Above 0, every preset without markers gets one.
        faint: Imprints of lower contrast.
        rocking: Small tilts and shifts of the object.
        compressed: Colour noise and JPEG's blocks.
    """

    printed: float = 0.5
    faint: float = 0.25
    rocking: float = 0.6
    compressed: float = 0.9

    def __post_init__(self) -> None:
        for each in fields(self):
            require_within(f"shares.{each.name}", getattr(self, each.name), 0, 1)


@dataclass(frozen=True)
class LiftSettings(RigSettings):
    """The rig's settings, and those of a clip.

    Attributes:
        grip_force: The least and the most newtons, drawn evenly in the logarithm. They may be below what the
            WSG50 can command, as with jaws that close to a set width.
        give: The same for the factor on how far a shear moves the markers, which no preset has measured.
        frames: How many are spread over the clip's second.
        fitted: What `real2sim fit` read, if it wrote these settings.
    """

    objects: str | Path | tuple[str | Path, ...] = "poseit,ycb"
    gel: str | Path | tuple[str | Path, ...] = ("poseit", "gelsight-mini", "gelsight-cmu")
    sampling: LiftSampling = field(default_factory=LiftSampling)
    grip_force: tuple[float, float] = (0.4, 50.0)
    give: tuple[float, float] = (1.0, 5.0)
    frames: int = 8
    tactile_size: tuple[int, int] = (120, 160)
    shares: Shares = field(default_factory=Shares)
    fitted: Fitted | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, limits in {"grip_force": (0.05, arm.GRIP_FORCE_RANGE[1]), "give": (0.1, 20)}.items():
            low, high = getattr(self, name)
            require_within(f"The least {name}", low, *limits)
            require_within(f"The most {name}", high, low, limits[1])
        require_within("frames", self.frames, 2, _MOST_FRAMES)
        checked_size(self.tactile_size)


class LiftEpisodes:
    """A function from an index to a clip. Another share leaves the rest of that clip as it was."""

    def __init__(self, settings: LiftSettings, seed: int) -> None:
        require_within("The seed", seed, 0, 2**63 - 1)
        self.settings = settings
        self.seed = seed
        self._station = Station(settings)

    @property
    def identity(self) -> dict[str, Any]:
        return {"rig": "lifts"} | self._station.identity

    def __call__(self, index: int) -> Episode:
        settings, names = self.settings, [each.name for each in fields(Shares)]
        rng, *others = np.random.default_rng([self.seed, index]).spawn(1 + len(names))
        own = dict(zip(names, others, strict=True))
        has = {name: own[name].random() < getattr(settings.shares, name) for name in names}

        preset, trials = self._station.draw(Fixed(), rng)
        force, give = (makes.log_uniform(rng, *limits) for limits in (settings.grip_force, settings.give))
        timing = Timing(pace=makes.log_uniform(rng, *PACING_LIMITS["pace"]))
        attempts = (with_force(trial, force) for trial in trials)
        cycle, trace = self._station.lift(attempts, timing, watch_fall=False)
        trial, times = cycle.trial, np.linspace(0, _CLIP_SECONDS, settings.frames)
        start = settings.cycle.grip_time + rng.uniform(0, _LATEST_START)
        steps = np.ceil((start + times) / cycle.time_step).astype(int)

        preset = makes.with_other_flow(preset, give, rng)
        has["printed"] |= settings.shares.printed > 0 and not len(preset.markers)
        for name, change in (("printed", makes.with_printed_markers), ("faint", makes.faint)):
            if has[name]:
                preset = change(preset, own[name])
        if has["rocking"]:
            unsteady.rock(trial, trace, steps, own["rocking"])
        frames = gel_frames(GelSight(preset, settings.tactile_size), trial, trace, steps, rng)
        if has["compressed"]:
            frames = makes.compressed(frames, own["compressed"])
        name = f"lift-{self.seed}-{index}"
        return Episode(
            name=name,
            meta={"object": trial.object.name, "grip_force": force, "grasp": name},
            labels={"clip": cycle.labels["grasp"]},
            phases={"clip": 0.0},
            streams={"tactile": Stream(times, frames)},
            truth=trial.truth | has | {"give": give},
        )


def generate_lifts(
    out: str | Path,
    episodes: int,
    settings: LiftSettings | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    shard: str | None = None,
) -> Corpus:
    """Write a corpus, or resume or extend one that has the same settings and seed."""
    source = LiftEpisodes(settings or LiftSettings(), seed)
    return build_simulated(out, episodes, source, workers=workers, progress=progress, shard=shard)
