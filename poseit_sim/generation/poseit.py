"""Episodes of PoseIt's cycle."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus, Episode, Stream
from poseit_sim.errors import require_within
from poseit_sim.generation.building import build_simulated
from poseit_sim.generation.settings import PoseItSettings
from poseit_sim.generation.streams import image_streams, numeric_streams
from poseit_sim.rigs import arm
from poseit_sim.rigs.cycle import PHASES, Cycle
from poseit_sim.rigs.sampling import FIRM_FORCE, LIGHT_FORCES, Fixed, with_force
from poseit_sim.rigs.station import Station
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.wrench import WrenchSensor


class PoseItEpisodes:
    """A function from an index to an episode, which depends only on the settings, the seed and that index."""

    def __init__(self, settings: PoseItSettings, seed: int) -> None:
        require_within("The seed", seed, 0, 2**63 - 1)
        self.settings = settings
        self.seed = seed
        self._station = Station(settings)

    @property
    def identity(self) -> dict[str, Any]:
        return {"rig": "poseit"} | self._station.identity

    def __call__(self, index: int) -> Episode:
        settings, recording = self.settings, self.settings.recording
        rng, numeric_noise, image_noise = np.random.default_rng([self.seed, index]).spawn(3)
        preset, trials = self._station.draw(Fixed(), rng)
        pose, timing = int(rng.choice(settings.poses)), settings.pacing.draw(rng)
        cycle, grasp = self._station.lift(self._attempts(trials, rng), timing, bool(recording.cameras))
        branches = (
            {other: _outcome(cycle.branch(), other) for other in arm.HOLDING_POSES} if settings.branch else {}
        )
        traces = [grasp]
        for run in (partial(cycle.move_to, pose), cycle.shake, cycle.retract):
            cycle.hold.watch_fall = bool(recording.cameras) and len(traces) <= PHASES.index(recording.until)
            traces.append(run())
        bounds = np.cumsum([0, *map(len, traces)])
        trace, trial, time_step = Trace.join(traces), cycle.trial, cycle.time_step
        filmed = int(bounds[PHASES.index(recording.until) + 1])
        sensor = WrenchSensor(noise=settings.wrench_noise)
        streams: dict[str, Stream] = numeric_streams(trace, time_step, sensor, numeric_noise)
        streams |= image_streams(recording, preset, trial, trace, filmed, time_step, image_noise)
        name = f"{self.seed}-{index}"
        meta = {"object": trial.object.name, "grip_force": trial.grip_force, "pose": pose}
        return Episode(
            name=f"poseit-{name}",
            meta=meta | {"grasp": name, "grip_time": settings.cycle.grip_time},
            labels=cycle.labels,
            phases=dict(zip(PHASES, (bounds[:-1] * time_step).tolist(), strict=True)),
            streams=streams,
            truth=trial.truth,
            branches=branches,
        )

    def _attempts(self, trials: list[Trial], rng: np.random.Generator) -> Iterator[Trial]:
        """The paper's rule: half of the cycles at 80 N, half at the least of 5, 15 and 40 N that lifts."""
        lightest = trials[0].grip_force
        if self.settings.grip_forces:
            forces = [float(rng.choice(self.settings.grip_forces))]
        elif rng.random() < 0.5 and lightest in LIGHT_FORCES:
            forces = [force for force in LIGHT_FORCES if force >= lightest]
        else:
            forces = [FIRM_FORCE]
        return (with_force(trial, force) for force in forces for trial in trials)


def _outcome(cycle: Cycle, pose: int) -> dict[str, str]:
    cycle.hold.watch_fall = False
    cycle.move_to(pose)
    cycle.shake()
    return {phase: cycle.labels[phase] for phase in ("pose", "shake")}


def generate_poseit(
    out: str | Path,
    episodes: int,
    settings: PoseItSettings | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    shard: str | None = None,
) -> Corpus:
    """Write a corpus, or resume or extend one that has the same settings and seed."""
    source = PoseItEpisodes(settings or PoseItSettings(), seed)
    return build_simulated(
        out,
        episodes,
        source,
        workers=workers,
        progress=progress,
        shard=shard,
        lossless=source.settings.recording.lossless,
        joint_names=arm.JOINT_NAMES,
    )
