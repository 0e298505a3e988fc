"""Small simulated corpora whose settings are far from the defaults."""

import pytest

from poseit_sim.corpus import build_corpus
from poseit_sim.generation import InHandSettings, PoseItSettings, generate_in_hand, generate_poseit
from poseit_sim.rigs import arm
from poseit_sim.validation import settings_from


@pytest.fixture(scope="session")
def hidden_cycles(tmp_path_factory):
    offsets = list(arm.WRIST_OFFSETS)
    offsets[3], offsets[7], offsets[13] = (65, 0, 10), (30, 0, -110), (0, -125, 20)
    values = {
        "objects": "rubikCube,flashlight,woodHouse1",
        "poses": [4, 8, 14],
        "grip_forces": [5, 80, 80],
        "gel_variation": 2,
        "wrench_noise": [0.07, 0.02, 0.08, 0.004, 0.001, 0.002],
        "sampling": {"grasp_candidates": 1},
        "pacing": {"pace": 1.4, "pace_scatter": 0.05, "pause": 2.5, "pause_scatter": 0.1},
        "cycle": {
            "grip_time": 2.8,
            "gripper_mass": 1.8,
            "wrist_offsets": offsets,
            "shake": {"roll": 28, "acceleration": 5.5},
        },
        "recording": {"frames": 10, "cameras": [], "tactile_size": [120, 160]},
    }
    settings, out = settings_from(PoseItSettings, values), tmp_path_factory.mktemp("hidden") / "cycles"
    return settings, generate_poseit(out, 16, settings, workers=1, progress=False)


@pytest.fixture(scope="session")
def hidden_hand(tmp_path_factory):
    values = {
        "seconds": 1,
        "objects": "004_sugar_box",
        "scenarios": ["front", "under"],
        "posture": {"roll": [22, 26], "pitch": [30, 34], "yaw": [-30, -26], "start_tilt": 25},
        "camera": {
            "distance": [0.85, 0.87],
            "pitch": [14, 14],
            "roll": [0, 0],
            "right": [0.07, 0.08],
            "down": [-0.07, -0.06],
            "backdrop": [0.9, 0.92],
            "depth_noise": [0.008, 0.008],
        },
        "biotac": {"gain": [0.35, 0.35], "dead": ["ring"], "variation": 0},
    }
    settings, out = settings_from(InHandSettings, values), tmp_path_factory.mktemp("hidden") / "hand"
    return settings, generate_in_hand(out, 5, settings, workers=1, progress=False)


@pytest.fixture
def store(tmp_path):
    def write(name, episodes, origin="recorded"):
        options = {"origin": origin, "settings": {}, "seed": None, "lossless": True, "progress": False}
        return build_corpus(
            tmp_path / name, episodes=len(episodes), make_episode=episodes.__getitem__, workers=1, **options
        )

    return write
