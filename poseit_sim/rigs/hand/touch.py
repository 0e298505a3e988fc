"""The hand's contacts as its BioTacs feel them."""

import numpy as np

from poseit_sim.corpus.in_hand import FINGERS
from poseit_sim.frames import inverse, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import HandState
from poseit_sim.rigs.hand.start import Start, field_of
from poseit_sim.rigs.hand.station import HandStation
from poseit_sim.sensors.biotac import BioTacReading, BioTacs, SkinContacts


class Touch:
    """One episode's five sensors."""

    def __init__(self, start: Start, station: HandStation, rng: np.random.Generator) -> None:
        settings, self._object = station.settings.biotac, start.object
        dead = [FINGERS.index(name) for name in settings.dead]
        self._gain = rng.uniform(*settings.gain)
        self._sensors = BioTacs(rng, dead=dead, preset=station.biotac, variation=settings.variation)

    def read(self, states: list[HandState], times: np.ndarray) -> BioTacReading:
        columns = []
        for frame, state in enumerate(states):
            fingers, rows = np.nonzero(state.touched == shadow.TIPS[:, None])
            points, biotacs = state.points[rows], state.biotacs[fingers]
            in_hand = np.stack([points - biotacs[:, :3, 3], state.forces[rows], -state.normals[rows]], axis=1)
            on_object = transform_points(inverse(state.hand_T_object), points)
            columns.append((fingers, np.full(len(rows), frame), on_object, in_hand @ biotacs[:, :3, :3]))
        fingers, frames, on_object, vectors = map(np.concatenate, zip(*columns, strict=True))
        positions, forces, normals = vectors.swapaxes(0, 1)
        curvatures = field_of(self._object).curvature(on_object)
        contacts = SkinContacts(fingers, positions, self._gain * forces, curvatures, frames, normals)
        return self._sensors.read(contacts, times)
