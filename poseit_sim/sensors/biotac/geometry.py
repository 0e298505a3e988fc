"""The BioTac's shape, in metres in `*_biotac_link`: +x runs to the tip and the pad faces -z.

The electrodes' places are those of Lin, Fishel and Loeb, "Estimating point of contact, force and torque in a
biomimetic tactile sensor with deformable skin" (2013).
"""

import numpy as np

SKIN_RADIUS = 0.007
ELECTRODE_COUNT = 19
# How far the skin that covers fluid reaches behind the centre of the tip: 3 mm past the last electrode.
SKIN_LENGTH = 0.0165
_NODE_COUNT = 400

# Electrodes 1 to 6 lie on the -y side, and 11 to 16 mirror them.
_SIDE_MM = np.array(
    [
        (0.993, -4.855, -1.116),
        (-2.7, -3.513, -3.67),
        (-6.2, -3.513, -3.67),
        (-8.0, -4.956, -1.116),
        (-10.5, -3.513, -3.67),
        (-13.4, -4.956, -1.116),
    ]
)
_TIP_MM = [(4.763, 0, -2.33), (3.031, -1.95, -3.33), (3.031, 1.95, -3.33), (1.299, 0, -4.33)]
_MIDLINE_MM = [(-2.8, 0, -5.08), (-9.8, 0, -5.08), (-13.6, 0, -5.08)]
ELECTRODES = np.vstack([_SIDE_MM, _TIP_MM, _SIDE_MM * (1, -1, 1), _MIDLINE_MM]) / 1000
MIRRORED = np.r_[10:16, 6, 8, 7, 9, 0:6, 16:19]


def onto_skin(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest places on the skin to (N, 3) points, and its outward normals there."""
    on_axis = np.minimum(points, 0) * (1, 0, 0)
    outward = points - on_axis
    lengths = np.linalg.norm(outward, axis=1, keepdims=True)
    normals = np.where(lengths > 0, outward / np.maximum(lengths, 1e-300), (0, 0, -1))
    return on_axis + SKIN_RADIUS * normals, normals


def _spiral() -> np.ndarray:
    """A capsule has the same area in each slice along its axis, so these points share it equally."""
    steps = np.arange(_NODE_COUNT) + 0.5
    x = SKIN_RADIUS - (SKIN_RADIUS + SKIN_LENGTH) * steps / _NODE_COUNT
    radius = np.sqrt(SKIN_RADIUS**2 - np.maximum(x, 0) ** 2)
    angle = steps * np.pi * (3 - np.sqrt(5))
    return np.column_stack([x, radius * np.cos(angle), radius * np.sin(angle)])


NODES = _spiral()
OVER_ELECTRODES, ELECTRODE_NORMALS = onto_skin(ELECTRODES)
ACROSS = np.cross(ELECTRODE_NORMALS, (1, 0, 0))
ACROSS /= np.linalg.norm(ACROSS, axis=1, keepdims=True)
ALONG = np.cross(ACROSS, ELECTRODE_NORMALS)
