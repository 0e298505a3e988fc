"""The hand with its objects: the source of every episode."""

import numpy as np

from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.errors import InputError
from poseit_sim.objects import GraspObject, ObjectSet
from poseit_sim.objects.object_set import PROCEDURAL, draw_procedural
from poseit_sim.rigs.hand.grasps import WIDEST
from poseit_sim.rigs.hand.rig import make_world
from poseit_sim.rigs.hand.settings import HandSettings
from poseit_sim.rigs.hand.start import Start, draw_start
from poseit_sim.sensors.biotac.preset import load_preset

_FITTING_DRAWS = 14
_MAX_DRAWS = 30


class HandStation:
    """An object named by itself must fit the hand. Members of a set that do not fit are passed over."""

    def __init__(self, settings: HandSettings) -> None:
        self.settings = settings
        self.objects = ObjectSet(
            settings.objects,
            mesh_unit=settings.mesh_unit,
            ycb_textures=settings.ycb_textures,
            for_jaws=False,
            aliases=PAPER_OBJECTS,
        )
        self.biotac = load_preset(settings.biotac.preset)
        self.world = make_world()
        self._fitting = dict.fromkeys([*PAPER_OBJECTS.values(), PROCEDURAL], True)
        for name in self.objects.singles:
            self.require_fit(name)

    def require_fit(self, name: str) -> None:
        held = self.objects.get(name)
        if not self._fits(name):
            size = " x ".join(f"{100 * side:.1f}" for side in np.ptp(held.hull @ held.upright.T, axis=0))
            raise InputError(
                f"{name} does not fit the hand: no fingertip grasp carries it. It measures {size} cm and "
                f"weighs {held.mass:.2g} kg. The hand needs opposite faces at most {100 * WIDEST:.0f} cm "
                "apart, with room for two fingers. If it is too heavy, lower mass_scale."
            )

    def draw(
        self,
        name: str,
        scenario: str,
        rng: np.random.Generator,
        mass: float | None = None,
        friction: float | None = None,
    ) -> Start | None:
        """A start that statics says will carry the object, or another member if that one does not fit."""
        if not self._fits(name):
            name = next(filter(self._fits, rng.permutation(self.objects.names).tolist()), "")
        if not name:
            raise InputError("None of the objects fits the hand. Choose others, or lower mass_scale.")
        starts = (
            draw_start(self._get(name, rng), scenario, self.settings, rng, mass, friction)
            for _ in range(_MAX_DRAWS)
        )
        return next(filter(None, starts), None)

    def _get(self, name: str, rng: np.random.Generator) -> GraspObject:
        return draw_procedural(rng) if name == PROCEDURAL else self.objects.get(name)

    def _fits(self, name: str) -> bool:
        """Decided with a generator of its own, so that every worker agrees."""
        if name not in self._fitting:
            held, rng = self.objects.get(name), np.random.default_rng(0)
            scenarios = np.resize(self.settings.scenarios, _FITTING_DRAWS)
            self._fitting[name] = any(draw_start(held, each, self.settings, rng) for each in scenarios)
        return self._fitting[name]
