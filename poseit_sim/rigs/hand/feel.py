"""What the operator knows of a grasp at one instant."""

from dataclasses import dataclass

import numpy as np

from poseit_sim.frames import inverse, transform_points
from poseit_sim.rigs.hand import shadow
from poseit_sim.rigs.hand.balance import Load
from poseit_sim.rigs.hand.reach import PAD, TOUCH_DISTANCE
from poseit_sim.rigs.hand.rig import HandState
from poseit_sim.rigs.hand.start import Start, field_of

_LEAST_PAD_COSINE, _LEAST_FLATNESS = 0.1, 0.3


@dataclass(frozen=True, eq=False)
class Feel:
    """In the palm's frame. Arrays of 5 run from the thumb to the little finger.

    Attributes:
        links: (24, 4, 4) the pose of each joint's child.
        tips: (5, 3) the centres of the BioTacs' round ends.
        points: (5, 3) each BioTac's contact, or else its point nearest to the object.
        normals: (5, 3) the object's outward normals there.
        forces: (5,) newtons along them.
        gaps: (5,) metres to the object.
        comfort: (5,) negative where a contact is on the nail's side or on an edge of the object.
        room: (5,) radians from each digit's nearest joint limit.
    """

    palm_T_hand: np.ndarray
    palm_T_object: np.ndarray
    links: np.ndarray
    tips: np.ndarray
    points: np.ndarray
    normals: np.ndarray
    forces: np.ndarray
    gaps: np.ndarray
    comfort: np.ndarray
    room: np.ndarray
    load: Load

    def share(self, holding: np.ndarray) -> tuple[np.ndarray, float]:
        """`Load.share` among the (5,) digits that hold."""
        return self.load.share(np.flatnonzero(holding), self.points[holding], self.normals[holding])


def feel(start: Start, state: HandState) -> Feel:
    palm_T_hand = inverse(state.links[shadow.PALM])
    links, palm_T_object = palm_T_hand @ state.links, palm_T_hand @ state.hand_T_object
    biotacs = links[shadow.TIPS] @ shadow.TIP_T_BIOTAC
    tips = biotacs[:, :3, 3]
    distances, normals, flatness = field_of(start.object).probe(
        transform_points(inverse(palm_T_object), tips)
    )
    normals = normals @ palm_T_object[:3, :3].T
    points = tips - shadow.SKIN_RADIUS * normals
    forces = state.pressing.sum(axis=1)
    touching = forces > 0
    shares = state.pressing[touching] / forces[touching, None]
    points[touching] = transform_points(palm_T_hand, shares @ state.points)
    normals[touching] = shares @ state.normals @ palm_T_hand[:3, :3].T
    gaps = np.maximum(distances - TOUCH_DISTANCE, 0) * ~touching
    on_pad = -(normals * (biotacs[:, :3, :3] @ PAD)).sum(axis=1)
    comfort = np.minimum(on_pad - _LEAST_PAD_COSINE, flatness - _LEAST_FLATNESS)
    margins = np.minimum(state.joints - shadow.LOW, shadow.HIGH - state.joints)
    room = np.where(shadow.MOVES[shadow.TIPS], margins, np.inf).min(axis=1)
    centre = transform_points(palm_T_object, start.object.centre_of_mass)
    load = Load(start.mass * palm_T_hand[:3, :3] @ start.gravity, centre, start.friction)
    return Feel(palm_T_hand, palm_T_object, links, tips, points, normals, forces, gaps, comfort, room, load)
