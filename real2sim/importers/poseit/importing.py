"""Join an episode's files into an episode, and the episodes into a corpus."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from loky import cpu_count

from poseit_sim.corpus import Corpus, Episode, build_corpus
from poseit_sim.corpus.manifest import MANIFEST
from poseit_sim.errors import InputError, require_within, unknown_choice
from real2sim.importers.failures import listed_if_broken
from real2sim.importers.poseit import cameras, signals
from real2sim.importers.poseit.release import CAMERAS, EPISODE_NAME, OPTIONAL_ENTRIES, POSES, STAND_IN_PREFIX
from real2sim.importers.poseit.sources import Copy, EpisodeFiles, find_episodes, fingerprint

_REQUIRED_ENTRIES = ("stages.csv", "label.csv", "f_t.csv", "gelsight")
_LISTING = "hash of the source's listing"
_MAX_FRAMES = 200
# More workers would take the import past 4 GB of memory.
_MOST_DEFAULT_WORKERS = 12
# When the jaws have closed in both episodes whose gripper readings have been published.
_TYPICAL_GRIP_TIME = 3.0


def import_poseit(
    source: str | Path,
    out: str | Path,
    *,
    frames: int = 20,
    without: Sequence[str] = (),
    lossless: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> Corpus:
    """Write one recorded episode for each intact episode of the PoseIt release, or resume doing so.

    Args:
        source: ``gelsight.zip``, whole or cut short, or a folder with episodes at any depth.
        out: The corpus's folder.
        frames: How many frames of each camera to keep before the shake, and how many from the shake on.
        without: Optional entries not to read, such as ``depth``.
        lossless: Store frames as PNG instead of JPEG.
        workers: How many cores to use; by default all, up to 12.
        progress: Show bars on standard error.
    """
    require_within("The number of frames", frames, 2, _MAX_FRAMES)
    for entry in without:
        if entry not in OPTIONAL_ENTRIES:
            raise unknown_choice("optional entry", entry, OPTIONAL_ENTRIES)
    entries = [entry for entry in OPTIONAL_ENTRIES if entry not in without]
    episodes = find_episodes(Path(source).expanduser().resolve(), progress)
    listing = fingerprint(episodes)
    if Path(out, MANIFEST).is_file() and Corpus(out).manifest.settings.get(_LISTING, listing) != listing:
        raise InputError(f"{source} has grown or changed since {out} was begun. Import it into a new folder.")
    return build_corpus(
        out,
        origin="simulated" if any(name.startswith(STAND_IN_PREFIX) for name in episodes) else "recorded",
        settings={
            "importer": "poseit",
            "frames": frames,
            "optional entries": entries,
            _LISTING: listing,
        },
        seed=None,
        episodes=len(episodes),
        make_episode=partial(_attempt, list(episodes.items()), frames, entries),
        workers=min(cpu_count(), _MOST_DEFAULT_WORKERS) if workers is None else workers,
        lossless=lossless,
        joint_names=signals.JOINT_NAMES,
        progress=progress,
    )


def _attempt(episodes: list[tuple[str, list[Copy]]], frames: int, entries: list[str], index: int) -> Episode:
    name, copies = episodes[index]
    with listed_if_broken(name):
        return _episode(name, EpisodeFiles(copies), frames, entries)


def _episode(name: str, files: EpisodeFiles, frames: int, entries: list[str]) -> Episode:
    named = EPISODE_NAME.fullmatch(name)
    if not named or int(named["pose"]) not in POSES:
        raise ValueError("Its name is not <object>_<seconds>_F<newtons>_pose<1 to 16>.")
    if missing := [entry for entry in _REQUIRED_ENTRIES if entry not in files.entries]:
        raise ValueError(f"It has no {', '.join(missing)}.")
    clock, phases = signals.read_phases(files)
    labels = signals.read_labels(files)
    streams = {"wrench": signals.read_wrench(files, clock)} | cameras.read_gel(files, clock, frames)
    unread = {}
    for entry in filter(files.entries.__contains__, entries):
        try:
            if entry == "gripper.csv":
                streams["gripper_width"] = signals.read_width(files, clock)
            elif entry == "robot.csv":
                streams["joints"] = signals.read_joints(files, clock)
            else:
                streams[CAMERAS[entry]] = cameras.read_camera(files, clock, entry, frames)
        except ValueError as error:
            unread[entry] = str(error)
    closed = signals.closing_time(streams["gripper_width"], clock) if "gripper_width" in streams else None
    meta = {
        "object": named["object"].removeprefix(STAND_IN_PREFIX),
        "grip_force": float(named["force"]),
        "pose": int(named["pose"]),
        "grasp": name,
        "grip_time": _TYPICAL_GRIP_TIME if closed is None else closed,
        "grip_time_measured": closed is not None,
        "unread": unread,
        "ended_early": files.ended_early,
    }
    return Episode(name, meta, labels, phases, streams)
