"""Files of format 1, which every release must open. They are never made again."""

import json
from pathlib import Path

import numpy as np
import pytest

from poseit_sim import Corpus, GelSight
from poseit_sim.harness import bench
from poseit_sim.harness.leaderboard import write_leaderboard
from poseit_sim.harness.result_files import load_result
from poseit_sim.sensors.biotac.preset import load_preset

FILES = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FILES / "expected.json").read_text())


def test_the_corpus_keeps_its_content():
    corpus = Corpus(FILES / "corpus")
    assert (corpus.digest, corpus.labels, corpus.damaged_shards()) == (
        EXPECTED["digest"],
        EXPECTED["labels"],
        {},
    )
    assert [failure.index for failure in corpus.failures] == [8]
    means = {name: stream[:].mean() for name, stream in corpus[0].streams.items()}
    assert means == pytest.approx(EXPECTED["means"], rel=1e-3)


def test_the_checkpoint_predicts_as_it_did(tmp_path):
    checkpoint = FILES / "checkpoint.safetensors"
    bench("slip", FILES / "corpus", pretrained=checkpoint, protocol="zero-shot", out=tmp_path, progress=False)
    now, then = (
        np.genfromtxt(folder / "predictions.csv", delimiter=",", names=True)["p_stable"]
        for folder in (tmp_path, FILES / "result")
    )
    np.testing.assert_allclose(now, then, atol=0.01)


def test_the_presets_open():
    image = GelSight(FILES / "gelsight.npz", size=(48, 64)).render(np.pad(np.full((16, 32), 5e-4), 16))
    np.testing.assert_allclose(image[16:32, 16:48].mean(axis=(0, 1)), EXPECTED["pressed"], atol=2)
    assert load_preset(FILES / "biotac.json").credit == EXPECTED["credit"]


def test_the_result_reaches_a_leaderboard(tmp_path):
    assert load_result(FILES / "result/result.json")["metrics"]["accuracy"]["mean"] == EXPECTED["accuracy"]
    assert write_leaderboard(FILES / "result", tmp_path)["results"] == 1
