"""The commands that read, import, train on and export corpora, on an input and on ten times as much."""

import numpy as np
import pytest
from torch.utils.data import DataLoader

from poseit_sim import ClipDataset, Corpus
from poseit_sim.corpus.in_hand import PAPER_OBJECTS
from poseit_sim.generation import InHandSettings, PoseItSettings, generate_in_hand, generate_poseit
from poseit_sim.harness import bench
from real2sim.importers.object_in_hand.stand_in import write_folders, write_repository
from real2sim.importers.poseit.stand_in import write_release

SMALL, LARGE = 16, 160
HAND_FRAMES = 30
COMMANDS = {
    "import poseit": "real2sim import poseit {release} {out}",
    "pretrain stability": "poseit-sim pretrain stability {corpus} --out {out}",
    "bench stability": "poseit-sim bench stability {corpus} --out {out}",
    "score": "poseit-sim score stability {corpus} {predictions} --out {out}",
    "export lerobot": "poseit-sim export lerobot {corpus} {out}",
    "export minari": "poseit-sim export minari {corpus} {out}-v0",
    "info --verify": "poseit-sim info {corpus} --verify",
}


@pytest.fixture(scope="module", params=[SMALL, LARGE])
def inputs(request, tmp_path_factory):
    """Of the `procedural` objects, on which nothing was tuned."""
    folder, settings = tmp_path_factory.mktemp("inputs"), PoseItSettings(objects="procedural")
    corpus = generate_poseit(folder / "corpus", request.param, settings, seed=7, progress=False)
    bench("stability", corpus, out=folder, progress=False)
    release = write_release(folder / "release", corpus, np.random.default_rng(0))
    return {"corpus": corpus.path, "release": release, "predictions": folder / "predictions.csv"}


@pytest.mark.parametrize("case", COMMANDS)
def test_command(time_command, inputs, tmp_path, case):
    command = COMMANDS[case].format(**inputs, out=tmp_path / "out")
    time_command(command, case, f"{len(Corpus(inputs['corpus']))} episodes")


@pytest.mark.parametrize("suffix", ["png", "mp4"])
def test_view(time_command, inputs, tmp_path, suffix):
    command = f"poseit-sim view {inputs['corpus']} --out {tmp_path}/view.{suffix}"
    time_command(command, f"view to {suffix}", f"one of {len(Corpus(inputs['corpus']))} episodes")


@pytest.mark.parametrize("workers", [0, 2])
def test_loader(time_ours, inputs, workers):
    clips = ClipDataset(inputs["corpus"], "tactile", frames=20)
    loader = DataLoader(clips, 16, shuffle=True, num_workers=workers, persistent_workers=bool(workers))
    variant = f"of {len(clips)}, {workers} workers"
    time_ours(lambda: sum(1 for _ in loader), "DataLoader, a clip", variant=variant, frames=len(clips))


@pytest.mark.parametrize("sequences", [1, 10])
def test_import_object_in_hand(time_command, tmp_path, sequences):
    settings = InHandSettings(objects=PAPER_OBJECTS["sugar"], seconds=HAND_FRAMES / 30)
    corpus = generate_in_hand(tmp_path / "simulated", sequences, settings, seed=7, progress=False)
    repository = write_repository(tmp_path / "repository", {"sugar": sequences * HAND_FRAMES})
    write_folders(tmp_path / "finetune", corpus, repository)
    command = f"real2sim import object-in-hand {tmp_path}/finetune {tmp_path}/out --repository {repository}"
    time_command(command, "import object-in-hand", f"{sequences * HAND_FRAMES} frames")


@pytest.mark.parametrize("program", ["poseit-sim", "real2sim"])
def test_help(time_command, program):
    time_command(f"{program} --help", f"{program} --help", rounds=9)
