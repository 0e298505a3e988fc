from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from poseit_sim.corpus import Stream
from poseit_sim.errors import InputError
from poseit_sim.harness import bench
from poseit_sim.harness.in_hand import running
from poseit_sim.harness.in_hand.readings import with_crops
from poseit_sim.harness.suite import bench_suite, describe_suite
from poseit_sim.models.in_hand import networks, posefusion, tracker
from poseit_sim.models.in_hand.crops import Frames
from poseit_sim.models.in_hand.poses import moved

pytest.importorskip("torch_geometric")
TASK = "in-hand-pose"


@pytest.fixture
def small(monkeypatch):
    def thumbnail():
        return torch.nn.Sequential(torch.nn.AvgPool2d(32), torch.nn.Flatten(), torch.nn.Linear(64, 128))

    monkeypatch.setitem(running._SCHEDULES, "quick", (4, 4, 2))
    monkeypatch.setattr(networks, "resnet18", thumbnail)
    monkeypatch.setattr(tracker, "_STEPS", 1)


def test_the_loss_is_the_papers_sum_over_points():
    rng = np.random.default_rng(0)
    points = rng.normal(0.02, 0.05, (50, 3))
    poses, truth = (np.c_[rng.normal(0, 0.05, (4, 3)), Rotation.random(4, rng).as_quat()] for _ in range(2))
    first, second, cloud = (torch.tensor(each, dtype=torch.float32) for each in (poses, truth, points))
    loss = networks.point_matching(first, second, networks.second_moments(cloud))
    assert loss.numpy() == pytest.approx(
        np.square(moved(poses, points) - moved(truth, points)).sum((1, 2)) / 100, 1e-4
    )


def test_the_resnet_has_the_standard_body():
    with torch.device("meta"):
        network = networks.resnet18()
        assert network(torch.empty(2, 4, 128, 128)).shape == (2, 128)
    # ResNet-18 without its classifier, and a fourth channel in its stem.
    assert sum(each.numel() for each in network[:-5].parameters()) == 11_176_512 + 64 * 49


def test_graphs_in_a_batch_do_not_mix():
    graph, nodes, electrodes = networks.TactileGraph(), torch.randn(3, 6, 7), torch.randn(3, 5, 19)
    assert torch.allclose(graph(nodes, electrodes)[2:], graph(nodes[2:], electrodes[2:]), atol=1e-5)
    assert not torch.allclose(graph(nodes, electrodes), graph(nodes, electrodes.flip(1)), atol=1e-5)


@pytest.mark.parametrize(("jitter", "least", "most"), [(0, 0, 3), (0.04, 7, 14)])
def test_crops_are_centred_on_the_object_unless_jittered(sequences, jitter, least, most):
    frames = Frames([with_crops(sequences[at], jitter) for at in range(4)], "cpu", with_images=True)
    crops = frames.crops(torch.arange(len(frames)), frames.centres)
    middles = np.array([np.argwhere(crop[0].numpy() > 0.5).mean(axis=0) for crop in crops])
    assert least <= np.abs(middles - 63.5).mean() < most


def test_the_tactile_network_learns_a_pose_that_the_fingertips_show(build_in_hand, monkeypatch):
    monkeypatch.setitem(running._SCHEDULES, "quick", (15, 16, 3))
    corpus = build_in_hand(episodes=4, frames=10, objects=["wedge"])
    result = bench(TASK, corpus, model="tactile", protocol="frames", budget="quick", progress=False)
    assert result["metrics"]["add"]["mean"] < result["baselines"]["mean-pose"]["metrics"]["add"]["mean"] / 2
    assert [step for step, _, _ in result["validation_curves"]["wedge"]["tactile"]] == [20, 40, 60]


@pytest.mark.usefixtures("small")
def test_the_suite_trains_each_network_once_and_joins_objects_run_apart(build_in_hand, tmp_path, monkeypatch):
    corpus, trained, train = build_in_hand(episodes=6, frames=2), [], posefusion._train
    monkeypatch.setattr(posefusion, "_train", lambda *arguments: trained.append(1) or train(*arguments))
    options = {"protocol": "sequences", "budget": "quick", "progress": False}
    apart = bench(TASK, corpus, model="select-lstm", objects="wedge", **options)
    suite = bench_suite(TASK, corpus, out=tmp_path / "suite", **options)
    joined = suite["results"]["sequences/select-lstm"]
    assert (len(trained), joined["by_object"]["wedge"]) == (8, apart["by_object"]["wedge"])
    assert suite["estimate"]["training"] > 0
    (header,) = [line for line in describe_suite(suite).splitlines() if line.startswith("ADD-S")]
    assert header.split()[2:] == [
        "mean-pose",
        "tactile",
        "vision",
        "fusion",
        "select-lstm",
        "best-of-three",
        "tracker",
    ]
    with pytest.raises(InputError, match="another set of objects"):
        bench_suite(TASK, corpus, out=tmp_path / "suite", objects="wedge", **options)


@pytest.mark.usefixtures("small")
def test_of_the_scored_truth_only_the_crops_centre_reaches_the_networks(build_in_hand, tmp_path):
    def run(name, scrambled):
        def change(each):
            rng, streams = np.random.default_rng(0), dict(each.streams)
            # With its points centred exactly, turning the object leaves its middle where it was.
            streams["object_points"] = Stream([0], [np.r_[np.eye(3), -np.eye(3)] / 16])
            if each.name in scrambled:
                poses = np.c_[each["hand_T_object"][:][:, :3], Rotation.random(2, rng).as_quat()]
                truths = {"hand_T_object": poses, "mask": each["mask"][::-1] * 0, "occlusion": rng.random(2)}
                streams |= {key: Stream(each[key].times, values) for key, values in truths.items()}
            return replace(each, streams=streams)

        corpus = build_in_hand(change, episodes=3, frames=2, objects=["wedge"])
        result = bench(TASK, corpus, model="select-lstm", budget="quick", out=tmp_path / name, progress=False)
        return (tmp_path / name / "predictions.csv").read_text(), result["metrics"]["angular_error"]

    predictions, error = run("true", [])
    again, other = run("scrambled", [predictions.splitlines()[1].split("/")[0]])
    assert (again, other != error) == (predictions, True)
