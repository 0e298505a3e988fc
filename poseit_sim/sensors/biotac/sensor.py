"""The BioTacs of one hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from poseit_sim.sensors.biotac.geometry import ELECTRODE_COUNT, ELECTRODES, onto_skin


@dataclass(frozen=True, eq=False)
class SkinContacts:
    """Any number C of contacts, each in the `*_biotac_link` frame of its finger."""

    finger: np.ndarray
    position: np.ndarray
    force: np.ndarray
    curvature: np.ndarray | float = 0.0
    frame: np.ndarray | int = 0


@dataclass(frozen=True, eq=False)
class BioTacReading:
    electrodes: np.ndarray
    pressure: np.ndarray
    touching: np.ndarray
    raw_electrodes: np.ndarray
    raw_pressure: np.ndarray


class BioTacs:
    def __init__(self, rng: np.random.Generator, fingers: int = 5, dead: Sequence[int] = ()) -> None:
        self._rng = rng
        self._alive = ~np.isin(np.arange(fingers), dead)

    def read(self, contacts: SkinContacts, times: np.ndarray | float) -> BioTacReading:
        places, normals = onto_skin(np.reshape(contacts.position, (-1, 3)))
        loads = 100 * np.maximum(-(np.reshape(contacts.force, (-1, 3)) * normals).sum(axis=1), 0)
        near = np.exp(-((onto_skin(ELECTRODES)[0] - places[:, None]) ** 2).sum(axis=2) / 0.004**2)
        change = np.zeros((np.size(times), len(self._alive), ELECTRODE_COUNT + 1))
        np.add.at(
            change,
            (contacts.frame, np.asarray(contacts.finger, int)),
            loads[:, None] * np.c_[0.2 - 1.2 * near, np.ones(len(loads))],
        )
        change += self._rng.normal(0, 0.5, change.shape)
        rest = 3000 * self._alive[:, None]
        raw = (np.clip(np.rint(rest + change), 0, 4095) * self._alive[:, None]).astype(np.int16)
        raw = raw.reshape(*np.shape(times), *raw.shape[1:])
        tared = (raw - rest).astype(np.float32)
        return BioTacReading(
            tared[..., :-1], tared[..., -1], tared[..., -1] > 10, raw[..., :-1], raw[..., -1]
        )
