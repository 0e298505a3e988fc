import cloudpickle
import pytest

from poseit_sim.harness import bench, training
from poseit_sim.harness.in_hand import running


class Elsewhere:
    """Like a cluster, it runs a copy of the job."""

    def map_in_order(self, job, indices, initializer, gpus):
        return map(cloudpickle.loads(cloudpickle.dumps(job)), indices)


def test_objects_trained_from_a_copy_of_the_run_score_the_same(build_in_hand, tmp_path, monkeypatch):
    def score(cache):
        monkeypatch.setattr("poseit_sim.harness.cache.cache_folder", lambda: tmp_path / cache)
        result = bench("in-hand-pose", corpus, model="tactile", budget="quick", workers=1, progress=False)
        return result["metrics"]["add"]["mean"]

    monkeypatch.setitem(running._SCHEDULES, "quick", (2, 4, 1))
    corpus = build_in_hand(episodes=3, frames=2, objects=["wedge"])
    here = score("here")
    monkeypatch.setattr(training, "current_cluster", Elsewhere)
    assert score("elsewhere") == pytest.approx(here)
