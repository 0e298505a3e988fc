"""Write simulated stand-ins for both downloads into ./downloads, to try docs/recipes.md on.

Their settings are far from the defaults, and the files do not carry them, so `real2sim fit` has work to do.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.generation import InHandSettings, PoseItSettings, generate_in_hand, generate_poseit
from poseit_sim.validation import settings_from
from real2sim.importers.object_in_hand.stand_in import write_folders, write_repository
from real2sim.importers.poseit.stand_in import write_release

DOWNLOADS = Path("downloads")
GRIPPER = {
    "gel": "gelsight-cmu",
    "wrench_noise": [0.07, 0.02, 0.08, 0.004, 0.001, 0.002],
    "sampling": {"friction_scale": 0.25},
    "pacing": {"pace": 1.3, "pause": 1.0},
    "cycle": {"grip_time": 2.8, "gripper_mass": 1.7, "shake": {"roll": 28, "acceleration": 5.5}},
    "recording": {"rate": 3, "cameras": []},
}
HAND = {
    "posture": {"pitch": [20, 35], "yaw": [-30, -10]},
    "camera": {"distance": [0.75, 0.85], "backdrop": [0.8, 0.9], "depth_noise": [0.005, 0.006]},
    "biotac": {"gain": [0.4, 0.5], "dead": ["ring"]},
}


def write_poseit(episodes=200, **changes):
    with TemporaryDirectory() as folder:
        cycles = generate_poseit(folder, episodes, settings_from(PoseItSettings, GRIPPER | changes), seed=1)
        write_release(DOWNLOADS / "poseit", cycles, np.random.default_rng(0))


def write_object_in_hand(episodes=8, objects=("mustard",), seconds=2, **changes):
    values = HAND | {"objects": [PAPER_OBJECTS[name] for name in objects], "seconds": seconds} | changes
    with TemporaryDirectory() as folder:
        sequences = generate_in_hand(folder, episodes, settings_from(InHandSettings, values), seed=1)
        frames = Counter(each.meta["object"] for each in sequences for _ in each["rgb"].times)
        counts = {name: frames[PAPER_OBJECTS[name]] for name in objects}
        repository = write_repository(DOWNLOADS / "ObjectInHand-Dataset", counts)
        write_folders(DOWNLOADS / "finetune", sequences, repository)


if __name__ == "__main__":
    write_poseit()
    write_object_in_hand()
