"""What a simulated and a recorded in-hand episode share.

An episode is one sequence. Its meta has ``object`` (a catalogue name) and ``scenario``; it has no labels or
phases. ``object_points`` has one sample, and every other stream has one for each frame:

- ``rgb``, ``depth`` (float32 metres, 0 for a hole), ``mask`` (uint8, ``OBJECT`` where the object shows):
  the region that ``region_intrinsics`` gives.
- ``electrodes`` (5, 19) and ``pressure`` (5,) in tared counts, and ``touching`` (5,), in ``FINGERS``' order.
- ``joints`` (24,) in ``JOINT_NAMES``' order.
- ``fingertips`` (5, 7), ``camera_T_hand`` and ``hand_T_object``, as xyz + xyzw. The hand frame is
  ``rh_forearm``, the fingertips are the J1 frames in it, and the object frame is that of our mesh.
- ``occlusion``: the share of the object's outline that is hidden, from 0 to 1.
"""

import numpy as np

from poseit_sim.corpus.episode import Stream
from poseit_sim.frames import transform_points

FINGERS = ("thumb", "first", "middle", "ring", "little")
JOINT_NAMES = tuple(
    f"rh_{digit}J{joint}"
    for digit, joints in (("FF", 4), ("LF", 5), ("MF", 4), ("RF", 4), ("TH", 5), ("WR", 2))
    for joint in range(1, joints + 1)
)
# The names of the ObjectInHand release's folders, and the YCB objects that they hold.
PAPER_OBJECTS = {
    "cleanser": "021_bleach_cleanser",
    "cracker": "003_cracker_box",
    "cup": "065-f_cups",
    "mustard": "006_mustard_bottle",
    "pear": "016_pear",
    "spatula": "033_spatula",
    "sugar": "004_sugar_box",
}
OBJECT = 3
REGION_SIZE = (224, 224)
# Room for the paper's crop of 0.285 m, wherever the object lies in the hand.
REGION_METRES = 0.5
_POINTS = 3000


def region_intrinsics(intrinsics: np.ndarray, camera_T_hand: np.ndarray, tips: np.ndarray) -> np.ndarray:
    """The 3x3 matrix of the square that is stored of a camera's image.

    It is centred on the mean of ``tips``, (..., 3) in the hand frame, and never on the object, whose place
    it would give away. ``intrinsics`` gives only the pixels' aspect.
    """
    centre = transform_points(camera_T_hand, tips.reshape(-1, 3).mean(axis=0))
    focal = REGION_SIZE[1] * centre[2] / REGION_METRES * np.array([1, intrinsics[1, 1] / intrinsics[0, 0]])
    principal = (np.array(REGION_SIZE[::-1]) - 1) / 2 - focal * centre[:2] / centre[2]
    return np.array([[focal[0], 0, principal[0]], [0, focal[1], principal[1]], [0, 0, 1]])


def object_points(surface: np.ndarray) -> Stream:
    """The points that losses and metrics match, picked from (N, 3) that are spread evenly on the mesh."""
    picks = np.linspace(0, len(surface) - 1, _POINTS).round().astype(int)
    return Stream([0.0], [surface[np.random.default_rng(0).permutation(picks)].astype(np.float32)])
