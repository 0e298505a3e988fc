"""Toy episodes in which the label follows from what the sensors show, so that a model can learn it."""

import cv2
import numpy as np
import pytest

from poseit_sim.corpus import Episode, Stream, build_corpus


def gel_image(centre, size, tint, spacing):
    rows, columns = np.mgrid[: size[0], : size[1]] / size[1]
    across, down = (columns - centre) / 0.1, (rows - 0.37) / 0.1
    bump = np.exp(-(across**2) - down**2)[..., None]
    image = (np.array(tint) * (1 + 0.5 * bump * np.dstack([across, down, -across]))).astype(np.uint8)
    for x in range(spacing // 2, size[1], spacing):
        for y in range(spacing // 2, size[0], spacing):
            cv2.circle(image, (x, y), spacing // 6, (20, 20, 20), -1)
    return image


def grasp(index, seed=0):
    """Heavy loads slip: the imprint moves in the lift, and the shake fails. Pairs share a grasp."""
    rng = np.random.default_rng([seed, index // 2])
    heavy, centre = bool(rng.integers(2)), rng.uniform(0.3, 0.5)
    label = "slip" if heavy else "pass"
    path = centre + heavy * rng.uniform(0.1, 0.3) * np.array([0, 0.5, 1, 1, 1])
    frames = [gel_image(place, (60, 80), (120, 140, 150), 10) for place in path]
    wrench = rng.normal(0, 0.05, (60, 6)) + np.array([0, 0, 3 if heavy else 1, 0, 0, 0])
    return Episode(
        name=f"{seed}-{index}",
        meta={
            "object": f"object {index // 2 % 6}",
            "grip_force": 10.0,
            "pose": 2,
            "grasp": f"{seed}-{index // 2}",
        },
        labels={"grasp": label, "pose": "pass", "shake": label},
        phases={"grasp": 0.0, "pose": 2.5, "shake": 4.0},
        streams={
            "tactile": Stream(np.arange(5), frames),
            "wrench": Stream(np.arange(60) / 10, wrench),
            "truth/slip": Stream([0], [float(heavy)]),
        },
        truth={"heavy": heavy},
        branches={
            pose: {"pose": "pass", "shake": "pass" if pose == (3 if heavy else 9) else "drop"}
            for pose in range(1, 17)
        },
    )


def clip(index):
    """Another sensor, at another rate. Stable clips are the longer ones."""
    slips = index % 2
    times = np.arange(6 if slips else 9) / 25
    frames = [
        gel_image(0.35 + 0.004 * index + slips * time, (120, 160), (60, 130, 110), 26) for time in times
    ]
    labels, meta = {"clip": "slip" if slips else "pass"}, {"object": f"thing {index // 4}"}
    return Episode(f"clip {index}", meta, labels, {"clip": 0.0}, {"tactile": Stream(times, frames)})


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    def run(change=lambda episode: episode, episodes=48, seed=0):
        folder = tmp_path_factory.mktemp("corpus")
        options = {"origin": "simulated", "settings": {}, "seed": seed, "episodes": episodes, "workers": 1}
        return build_corpus(folder, make_episode=lambda index: change(grasp(index, seed)), **options)

    return run


@pytest.fixture(scope="session")
def corpus(build):
    return build()


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return build_corpus(
        folder, origin="recorded", settings={}, seed=None, episodes=16, make_episode=clip, workers=1
    )
