"""The paper's models end to end, with a tiny untrained backbone and a narrow LSTM."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from poseit_sim.cli.main import main
from poseit_sim.corpus import Stream
from poseit_sim.errors import InputError
from poseit_sim.harness import bench, describe, paper, suite
from poseit_sim.harness.splits import Split
from poseit_sim.models import lstm
from poseit_sim.models.backbone import Backbone
from poseit_sim.models.hardware import Hardware
from poseit_sim.models.paper import PaperModel, Recipe

transformers = pytest.importorskip("transformers")


def save(model, folder):
    model.save_pretrained(folder)
    processing = {"size": 16, "image_mean": [0.5, 0.4, 0.3], "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(processing))
    return str(folder)


def resnet():
    model = transformers.ResNetModel(
        transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    )
    # A pass in training mode gives the normalisations statistics of their own.
    model(torch.randn(4, 3, 16, 16) + 3)
    return model


def vit_classifier():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 16, "patch_size": 8}
    return transformers.ViTForImageClassification(
        transformers.ViTConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    )


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    torch.manual_seed(0)
    return save(resnet(), tmp_path_factory.mktemp("backbone"))


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *names, **options: tmp_path / "cache")
    monkeypatch.setattr(lstm, "HIDDEN", 4)
    monkeypatch.setattr(paper, "_QUICKER", 200)


def filmed(episode, scramble=False):
    """With a camera and varied poses. Frame 4 and wrench rows from 40 are of the shake."""
    frames, wrench = episode["tactile"][:], episode["wrench"][:].copy()
    if scramble:
        frames[4:], wrench[40:] = 255 - frames[4:], np.random.default_rng(0).normal(size=(20, 6))
    streams = {"tactile": frames, "rgb": frames[:, ::-1], "wrench": wrench}
    return replace(
        episode,
        meta=episode.meta | {"pose": int(episode.name[2:]) + 1, "grasp": episode.name},
        streams={
            name: Stream(episode.streams.get(name, episode["tactile"]).times, each)
            for name, each in streams.items()
        },
    )


@pytest.fixture(scope="module")
def cycles(build):
    return build(filmed, episodes=16)


def run(corpus, backbone, **options):
    defaults = {"model": "lstm-drs", "budget": "quick", "progress": False, "workers": 1}
    return bench("stability", corpus, backbone=backbone, **defaults | options)


@pytest.mark.parametrize("make", [resnet, vit_classifier])
def test_features_are_the_saved_models_own(make, tmp_path):
    model, frames = make().eval(), np.random.default_rng(0).integers(0, 256, (7, 16, 16, 3), np.uint8)
    pixels = torch.tensor((frames / 255 - [0.5, 0.4, 0.3]) / 0.25).float().permute(0, 3, 1, 2)
    expected = model(pixels).pooler_output if make is resnet else model.vit(pixels).last_hidden_state[:, 0]
    loaded, again = (Backbone(save(model, tmp_path / name), Hardware("cpu", torch.float32)) for name in "ab")
    assert loaded(frames) == pytest.approx(expected.flatten(1).detach().numpy(), abs=1e-4)
    assert (
        loaded.identity == again.identity != Backbone(save(make(), tmp_path / "a"), loaded.hardware).identity
    )


def test_only_the_ceiling_notices_a_scrambled_shake(cycles, build, backbone, tmp_path):
    scrambled = build(lambda episode: filmed(episode, scramble=True), episodes=16)
    for model in ("lstm-drs", "lstm", "lstm-p", "linear", "lstm-wc"):
        texts = set()
        for corpus in (cycles, scrambled):
            result = run(corpus, backbone, model=model, out=(out := tmp_path / model / corpus.digest))
            texts.add((out / "predictions.csv").read_text())
        assert (len(texts) == 2) == ("A ceiling" in describe(result)) == (model == "lstm-wc")


def test_an_interrupted_run_resumes_by_fold_and_reuses_its_features(cycles, backbone, tmp_path, monkeypatch):
    fits, fit = [], PaperModel.fit_and_select

    def fit_until_interrupted(*arguments):
        fits.append(None)
        if len(fits) == 3:
            raise KeyboardInterrupt
        fit(*arguments)

    monkeypatch.setattr(PaperModel, "fit_and_select", fit_until_interrupted)
    monkeypatch.setattr(paper, "recipe_for", lambda *arguments: Recipe(2, 1, hidden=4))
    with pytest.raises(KeyboardInterrupt):
        run(cycles, backbone, budget="full")
    cached = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache" / "features").glob("*.npy")}
    resumed = run(cycles, backbone, budget="full")
    assert len(fits) == 3 + 3
    assert cached == {path: path.stat().st_mtime_ns for path in cached} != {}

    for path in (tmp_path / "cache").rglob("*.npy"):
        path.write_bytes(path.read_bytes()[:-4])
    assert run(cycles, backbone, budget="full") == resumed
    assert run(cycles, backbone, budget="full", seed=1)["metrics"] != resumed["metrics"]
    assert len(fits) == 6 + 5 + 5


def test_recipes_are_the_appendixs():
    def recipe(model, inputs, protocol):
        return paper.recipe_for(model, inputs, Split(protocol, "full", [], repeated=True))

    assert recipe("lstm-drs", "tactile", "random") == Recipe(600, 300, 0.5, hidden=4)
    assert recipe("lstm-drs", "vision", "unseen-objects") == Recipe(500, 30, 1, hidden=4)
    assert recipe("lstm-p", "both", "unseen-objects") == Recipe(500, 30, pose_label=True, hidden=4)


def test_the_suite_fills_both_tables_and_resumes(cycles, backbone, tmp_path, monkeypatch):
    def command(*more):
        options = [
            "--suite",
            "paper",
            "--backbone",
            backbone,
            "--workers",
            "1",
            "--out",
            str(tmp_path / "out"),
        ]
        return CliRunner().invoke(main, ["bench", "stability", str(cycles.path), *options, *more])

    quick = ["--budget", "quick"]
    assert json.loads(command(*quick, "--estimate", "--json").stdout)["estimate"]["training"] > 0
    assert not (tmp_path / "out").exists()
    first = command(*quick)
    assert first.stderr.startswith("22 cells to run, 0 done, 0 skipped. Estimate")
    assert first.stdout.startswith("SIMULATED data, quick budget")
    assert (first.stdout.count("%]"), first.stdout.count("] paper")) == (1 + 24, 0)
    monkeypatch.delattr(suite, "bench")
    assert command(*quick).stdout == first.stdout
    assert "another budget" in command().stderr
    assert "takes no --model" in command("--model", "lstm").stderr


def test_the_suite_lists_what_a_corpus_cannot_give(corpus, backbone):
    skipped = suite.bench_suite("stability", corpus, backbone=backbone, budget="quick", estimate_only=True)[
        "skipped"
    ]
    assert "no rgb frames" in skipped["unseen-objects/lstm-vision"]
    assert "unseen-objects/lstm-tactile" not in skipped


def test_bad_arguments_get_a_message(cycles, build, backbone, tmp_path, monkeypatch):
    def cut(episode):
        return replace(episode, streams={name: each.between(0, 4) for name, each in episode.streams.items()})

    pickled = tmp_path / "pickled"
    save(model := resnet(), pickled)
    (pickled / "model.safetensors").unlink()
    torch.save(model.state_dict(), pickled / "pytorch_model.bin")
    for corpus, folder, options, message in [
        (cycles, backbone, {"inputs": "sound"}, "Choose from: vision, tactile, both"),
        (cycles, backbone, {"model": "features"}, "are for the models lstm-drs"),
        (cycles, str(tmp_path), {}, "Cannot load the backbone"),
        (cycles, str(pickled), {}, "safetensors"),
        (build(episodes=4), backbone, {}, "three or more objects"),
        (build(cut, episodes=8), backbone, {"model": "lstm-wc"}, 'until = "retract"'),
    ]:
        with pytest.raises(InputError, match=message):
            run(corpus, folder, **options)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"transformers is not installed.*\[paper\]"):
        run(cycles, backbone)


def test_the_harness_alone_loads_neither_torch_nor_transformers():
    code = "import sys, poseit_sim.harness; sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
