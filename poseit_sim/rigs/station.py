"""The gripper's bench with its objects and its gel: the source of every cycle."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.errors import InputError, require_within
from poseit_sim.objects import ObjectSet
from poseit_sim.rigs.cycle import Cycle, CycleSettings
from poseit_sim.rigs.motions import Timing
from poseit_sim.rigs.sampling import Fixed, Sampling, draw_trials
from poseit_sim.rigs.trace import Trace
from poseit_sim.rigs.trial import Trial
from poseit_sim.sensors.gelsight import Preset
from poseit_sim.sensors.gelsight.preset import load_preset
from poseit_sim.sensors.gelsight.variation import varied


@dataclass(frozen=True)
class RigSettings:
    """Everything that decides what happens to an object.

    Attributes:
        objects: Set names, catalogue names and mesh paths.
        mesh_unit: The unit of the user's own meshes: "m", "cm" or "mm".
        ycb_textures: A folder of textured YCB scans, or "fetched".
        gel: A GelSight preset's name or file, or several, which are drawn evenly.
        gel_variation: How much the gel differs between episodes; 0 keeps it as the preset has it.
    """

    objects: str | Path | Sequence[str | Path] = "poseit"
    mesh_unit: str | None = None
    ycb_textures: str | Path | None = None
    gel: str | Path | Sequence[str | Path] = "poseit"
    gel_variation: float = 1.0
    sampling: Sampling = field(default_factory=Sampling)
    cycle: CycleSettings = field(default_factory=CycleSettings)

    def __post_init__(self) -> None:
        require_within("gel_variation", self.gel_variation, 0, 3)
        if not self.gel:
            raise InputError("gel must name at least one preset.")


class Station:
    def __init__(self, settings: RigSettings) -> None:
        self.settings = settings
        self.objects = ObjectSet(
            settings.objects, mesh_unit=settings.mesh_unit, ycb_textures=settings.ycb_textures
        )
        gels = [settings.gel] if isinstance(settings.gel, str | Path) else settings.gel
        self.presets = [load_preset(gel) for gel in gels]
        self.world = settings.cycle.make_world()

    @property
    def identity(self) -> dict[str, Any]:
        """The settings with files named by their content, for a corpus's manifest."""
        settings = asdict(self.settings)
        for key in ("objects", "mesh_unit", "ycb_textures"):
            del settings[key]
        gel = hashlib.sha256(b"".join(preset.to_bytes() for preset in self.presets)).hexdigest()[:16]
        return settings | self.objects.identity | {"gel": gel}

    def draw(self, fixed: Fixed, rng: np.random.Generator) -> tuple[Preset, list[Trial]]:
        """A gel, and grasps of one object with it, the least stable first."""
        preset = varied(self.presets[rng.integers(len(self.presets))], rng, self.settings.gel_variation)
        return preset, draw_trials(self.objects, self.settings.sampling, preset.layer, fixed, rng)

    def lift(self, trials: Iterable[Trial], timing: Timing, watch_fall: bool) -> tuple[Cycle, Trace]:
        """The grasp phase of the first trial that lifts its object, or of the last if none does.

        Args:
            watch_fall: Whether to follow an object that has left the jaws, which only a camera sees.
        """
        for trial in trials:
            cycle = Cycle(trial, self.world, self.settings.cycle, timing)
            cycle.hold.watch_fall = False
            trace = cycle.grasp()
            if cycle.holding:
                break
        if watch_fall and not cycle.holding:
            cycle = Cycle(trial, self.world, self.settings.cycle, timing)
            trace = cycle.grasp()
        cycle.hold.watch_fall = watch_fall
        return cycle, trace
