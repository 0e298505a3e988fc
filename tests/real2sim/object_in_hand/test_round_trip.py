"""The simulator's own episodes, written in the release's layout, are imported as what they were."""

import numpy as np
import pytest

from poseit_sim.corpus.in_hand import OBJECT
from poseit_sim.generation import InHandSettings, generate_in_hand
from real2sim.importers.object_in_hand.stand_in import write_folders


def test_a_simulated_episode_comes_back_with_the_hand_in_front_of_the_object(release, tmp_path):
    settings = InHandSettings(objects=("004_sugar_box",), scenarios=("back",), seconds=1.0)
    (truth,) = generate_in_hand(tmp_path / "simulated", 1, settings, workers=1, progress=False)
    assert truth["occlusion"][:].min() > 0.1
    write_folders(tmp_path / "download", [truth], release.repository)
    (episode,), _ = release.run(tmp_path / "download", tmp_path / "imported")

    assert set(truth.streams) - set(episode.streams) == {"pressure", "truth/fingertip_force"}
    for name in set(truth.streams) & set(episode.streams):
        assert (episode[name][:].shape, episode[name][:].dtype) == (
            truth[name][:].shape,
            truth[name][:].dtype,
        )
        assert episode[name].times == pytest.approx(truth[name].times)
    for name in ("hand_T_object", "camera_T_hand", "fingertips", "occlusion", "object_points"):
        assert episode[name][:] == pytest.approx(truth[name][:], abs=1e-4)
    assert episode["rgb"].intrinsics == pytest.approx(truth["rgb"].intrinsics, abs=1e-3)
    assert np.mean(episode["depth"][:] == truth["depth"][:]) > 0.99
    assert np.mean((episode["mask"][:] == OBJECT) == (truth["mask"][:] == OBJECT)) > 0.999
    assert abs(episode["rgb"][:].astype(int) - truth["rgb"][:]).mean() < 2
