"""The hand's contacts as its BioTacs feel them."""

import numpy as np

from poseit_sim.corpus.in_hand import FINGERS
from poseit_sim.frames import inverse, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.rig import HandState
from poseit_sim.rigs.hand.settings import HandSettings
from poseit_sim.rigs.hand.start import Start, field_of
from poseit_sim.sensors.biotac import BioTacs, SkinContacts


def draw_biotacs(settings: HandSettings, rng: np.random.Generator) -> BioTacs:
    return BioTacs(rng, dead=[FINGERS.index(name) for name in settings.dead_fingers])


def skin_contacts(start: Start, states: list[HandState]) -> SkinContacts:
    """Every contact with a BioTac, with its state's place in the list as its frame."""
    columns = []
    for frame, state in enumerate(states):
        fingers, rows = np.nonzero(state.touched == shadow.TIPS[:, None])
        points = state.points[rows]
        biotacs = state.links[shadow.TIPS[fingers]] @ shadow.TIP_T_BIOTAC[fingers]
        on_object = transform_points(inverse(state.hand_T_object), points)
        columns.append((fingers, biotacs, points, state.forces[rows], on_object, np.full(len(rows), frame)))
    fingers, biotacs, points, forces, on_object, frames = map(np.concatenate, zip(*columns, strict=True))
    positions, forces = (
        np.stack([points - biotacs[:, :3, 3], forces], axis=1) @ biotacs[:, :3, :3]
    ).swapaxes(0, 1)
    return SkinContacts(fingers, positions, forces, field_of(start.object).curvature(on_object), frames)
