"""Times finer than the release's stamps, which are whole seconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from real2sim.importers.poseit.release import RATES

# Every stream of the release has empty seconds. A longer silence before the shake means a cut file.
LONGEST_SILENCE = 3.0
_LONGEST_STEP_BACK = 1.0


@dataclass(frozen=True)
class Clock:
    """An episode's time: seconds from its `grasping` stamp, ``zero``. The shake starts at ``shake``."""

    zero: float
    shake: float

    def times(self, entry: str, stamps: ArrayLike) -> np.ndarray:
        """Spread each second's samples evenly over that second, in the order given.

        No sample comes earlier than its stamp, and no time before the shake depends on a later sample.
        Stamps that run backwards in or after the shake end the times there.
        """
        stamped = np.floor(np.asarray(stamps, np.float64)) - self.zero
        seconds = np.maximum.accumulate(stamped)
        if (backwards := np.flatnonzero(seconds - stamped > _LONGEST_STEP_BACK)).size:
            seconds = seconds[: backwards[0]]
            if not seconds[0] < self.shake <= seconds[-1]:
                raise ValueError(f"{entry} is not in the order of its stamps.")
        if not ((seconds >= max(self.shake - LONGEST_SILENCE, 0)) & (seconds < self.shake)).any():
            span = f"runs from {seconds[0]:.0f} to {seconds[-1]:.0f} s" if len(seconds) else "is empty"
            raise ValueError(
                f"{entry} has no sample in the {LONGEST_SILENCE:g} s before the shake, "
                f"which starts at {self.shake:g} s. It {span}."
            )
        firsts = np.searchsorted(seconds, seconds, side="left")
        counts = np.searchsorted(seconds, seconds, side="right") - firsts
        places = np.arange(len(seconds)) - firsts
        # Recording starts and stops inside a second, so those two keep the sensor's own rate.
        opening, closing = firsts == 0, (seconds == seconds[-1]) & (seconds >= self.shake)
        slots = np.where(opening | closing, np.maximum(counts, RATES[entry]), counts)
        return seconds + (places + opening * (slots - counts)) / slots
