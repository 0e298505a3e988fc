"""Survey the recordings, settle each object's frame, and then store the sequences."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from loky import cpu_count
from tqdm import tqdm

from poseit_sim.corpus import Corpus, Episode, build_corpus
from poseit_sim.corpus.in_hand import JOINT_NAMES, PAPER_OBJECTS
from poseit_sim.corpus.workers import map_in_order, worker_count
from poseit_sim.errors import InputError, require_within, unknown_choice
from poseit_sim.objects import ObjectSet
from real2sim.importers.failures import listed_if_broken
from real2sim.importers.object_in_hand.bags import read_bag
from real2sim.importers.object_in_hand.candidates import CANDIDATES
from real2sim.importers.object_in_hand.episodes import Settled, make_episode
from real2sim.importers.object_in_hand.folders import read_folder
from real2sim.importers.object_in_hand.recording import Recording, Unreadable
from real2sim.importers.object_in_hand.release import Repository
from real2sim.importers.object_in_hand.settling import settle_object
from real2sim.importers.object_in_hand.sources import STAND_IN_MARK, ObjectFolder, find_objects
from real2sim.importers.object_in_hand.summary import summarise_objects
from real2sim.importers.object_in_hand.touch import tare

Survey = list[Recording | Unreadable]

# A worker holds one sequence's images, which take 0.4 GB for each thousand frames.
_MOST_DEFAULT_WORKERS = 8
_LARGEST_FRACTION = 1.5


def import_object_in_hand(
    source: str | Path,
    out: str | Path,
    repository: str | Path,
    *,
    objects: Sequence[str] = (),
    frames: Mapping[str, str] | None = None,
    fps: float = 30.0,
    ycb_textures: str | Path | None = None,
    lossless: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> tuple[Corpus, dict[str, dict[str, Any]]]:
    """Write one episode for each sequence of ObjectInHand, or resume doing so.

    Returns the corpus, and for each object its counts and the choice of its poses' frame. The overlay
    pictures go into a folder beside ``out``, with ``-overlays`` added to the name.

    Args:
        source: A folder with the objects' folders in it, or one of those. They hold frames or bags.
        out: The corpus's folder.
        repository: A copy of the authors' repository, for their meshes, splits and calibration.
        objects: The release's names of the objects to import; by default all that are found.
        frames: Object -> the candidate frame to take whatever the fit says.
        fps: The rate of extracted frames, which carry no times. Bags carry theirs.
        ycb_textures: Textured YCB scans, or ``fetched``, to tell the front of the mustard from its back.
        lossless: Store frames as PNG instead of JPEG.
        workers: How many cores to use; by default all, up to 8.
        progress: Show bars on standard error.
    """
    require_within("The frame rate", fps, 1, 1000)
    workers = worker_count(min(cpu_count(), _MOST_DEFAULT_WORKERS) if workers is None else workers)
    out, authors = Path(out).expanduser().resolve(), Repository(Path(repository).expanduser())
    frames = frames or {}
    folders = _chosen_folders(Path(source).expanduser().resolve(), objects, frames)
    # A wrong repository should stop the import before the long survey.
    for name in folders:
        authors.transform_pose(name)
    scans = ObjectSet([PAPER_OBJECTS[name] for name in folders], ycb_textures=ycb_textures)

    sequences: list[Settled | Unreadable] = []
    decisions, stops = {}, []
    surveys = _survey(folders, authors, fps, workers, progress)
    for name, survey in tqdm(surveys.items(), "Fitting", unit="object", disable=not progress):
        if recordings := [each for each in survey if isinstance(each, Recording)]:
            overlay = out.parent / f"{out.name}-overlays" / f"{name}.png"
            mesh = scans.get(PAPER_OBJECTS[name]).mesh
            try:
                settled, decisions[name] = settle_object(
                    folders[name], recordings, authors, mesh, overlay, frames.get(name)
                )
                sequences += settled
            except InputError as error:
                stops.append(str(error))
        sequences += [each for each in survey if isinstance(each, Unreadable)]
    if stops:
        raise InputError("\n".join([*stops, "Nothing was imported."]))

    listings = ascii([(name, folder.listing()) for name, folder in folders.items()])
    simulated = any((folder.path / STAND_IN_MARK).exists() for folder in folders.values())
    corpus = build_corpus(
        out,
        origin="simulated" if simulated else "recorded",
        settings={
            "importer": "object-in-hand",
            "fps": fps,
            "sequences": len(sequences),
            "posed_T_object": {name: decided["posed_T_object"] for name, decided in decisions.items()},
            "hash of the source's listing": hashlib.sha256(listings.encode()).hexdigest(),
        },
        seed=None,
        episodes=len(sequences),
        make_episode=partial(_attempt, sequences),
        workers=workers,
        lossless=lossless,
        joint_names=JOINT_NAMES,
        progress=progress,
    )
    return corpus, summarise_objects(corpus, decisions)


def _chosen_folders(
    source: Path, objects: Sequence[str], frames: Mapping[str, str]
) -> dict[str, ObjectFolder]:
    folders = find_objects(source)
    for name in (*objects, *frames):
        if name not in folders:
            raise InputError(f"{source} has no object {name!r}. Choose from: {', '.join(folders)}.")
    for candidate in frames.values():
        if candidate not in CANDIDATES:
            raise unknown_choice("candidate frame", candidate, CANDIDATES)
    return {name: folder for name, folder in folders.items() if name in (objects or folders)}


def _survey(
    folders: dict[str, ObjectFolder], repository: Repository, fps: float, workers: int, progress: bool
) -> dict[str, Survey]:
    """Everything but the images, from every folder and bag, with the counts tared."""
    jobs: list[tuple[str, Callable[[], Survey]]] = []
    for name, folder in folders.items():
        jobs += [(name, partial(read_bag, folder, bag, repository)) for bag in folder.bags]
        if folder.frames:
            jobs.append((name, partial(read_folder, folder, repository, fps)))
    results = map_in_order(lambda index: jobs[index][1](), range(len(jobs)), min(workers, len(jobs)), None)
    surveys: dict[str, Survey] = {name: [] for name in folders}
    bar = tqdm(results, "Reading", len(jobs), unit="source", disable=not progress)
    for (name, _), survey in zip(jobs, bar, strict=True):
        surveys[name] += survey
    recordings = [each for survey in surveys.values() for each in survey if isinstance(each, Recording)]
    _make_occlusions_fractions(recordings)
    tared = dict(zip(recordings, tare(recordings) if recordings else [], strict=True))
    return {
        name: [tared[each] if isinstance(each, Recording) else each for each in survey]
        for name, survey in surveys.items()
    }


def _make_occlusions_fractions(recordings: list[Recording]) -> None:
    """The release may give percentages. A download has one unit, which its most hidden frame shows."""
    known = [each.signals["occlusion"] for each in recordings if "occlusion" in each.signals]
    whole = 100 if any(each.max() > _LARGEST_FRACTION for each in known) else 1
    for each in known:
        np.clip(each / whole, 0, 1, out=each)


def _attempt(sequences: list[Settled | Unreadable], index: int) -> Episode:
    sequence = sequences[index]
    with listed_if_broken(sequence.name if isinstance(sequence, Unreadable) else sequence.recording.name):
        if isinstance(sequence, Unreadable):
            raise ValueError(sequence.reason)
        return make_episode(sequence)
