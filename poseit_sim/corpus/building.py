"""Write a corpus from a function of the episode's index. Generation and the importers share this."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from poseit_sim.corpus.encoding import EncodedEpisode, as_json, encode_episode
from poseit_sim.corpus.episode import Episode
from poseit_sim.corpus.files import PARTIAL_SUFFIX, installed_versions
from poseit_sim.corpus.manifest import MANIFEST, Failure, Manifest, Origin, load_manifest
from poseit_sim.corpus.reading import Corpus
from poseit_sim.corpus.shards import read_summary, write_shard
from poseit_sim.corpus.workers import map_in_order, worker_count
from poseit_sim.errors import InputError, PoseItError, require_within

MAX_EPISODES = 100_000_000
_SHARD_EPISODES = 64
_SHARD_BYTES = 64 * 2**20
# Saving the manifest after every shard would take time in the square of the corpus's size.
_MANIFEST_SECONDS = 10.0
_LOCK = ".lock"


def build_corpus(
    out: str | Path,
    *,
    origin: Origin,
    settings: Mapping[str, Any],
    seed: int | None,
    episodes: int,
    make_episode: Callable[[int], Episode],
    workers: int | None = None,
    lossless: bool = False,
    initializer: Callable[[], object] | None = None,
    joint_names: Sequence[str] = (),
    progress: bool = True,
) -> Corpus:
    """Store ``make_episode(index)`` for each index below ``episodes`` that ``out`` does not have yet.

    Args:
        out: A new or empty folder, or a corpus made with the same settings, which is resumed or extended.
        origin: ``simulated`` or ``recorded``.
        settings: JSON values that, with ``seed``, decide the content of every episode.
        seed: Recorded in the manifest; ``None`` where nothing is random.
        episodes: How many indices the corpus covers when this returns.
        make_episode: Must depend only on the settings, the seed and its index. An ``InputError`` from it
            stops the run. Any other exception is recorded in ``Corpus.failures``, and the run goes on.
        workers: Processes of one thread each; all cores by default. One worker is the calling process.
        lossless: Store colour images as PNG instead of JPEG.
        initializer: Called once in each worker before its first episode.
        joint_names: The columns of the ``joints`` stream.
        progress: Show a bar on standard error.
    """
    require_within("The number of episodes", episodes, 1, MAX_EPISODES)
    workers = worker_count(workers)
    folder = Path(out).expanduser()
    wanted = Manifest(
        origin=origin,
        settings=as_json(dict(settings)),
        seed=seed,
        lossless=lossless,
        joint_names=list(joint_names),
        versions=installed_versions(),
    )
    with _sole_writer(folder):
        manifest = _resume(folder, wanted) if (folder / MANIFEST).exists() else wanted
        if manifest.next_index > episodes:
            raise InputError(
                f"{folder} already has {manifest.next_index} episodes, more than the {episodes} asked for. "
                "Ask for at least that many, or choose another folder."
            )
        if missing := range(manifest.next_index, episodes):
            job = partial(_attempt, make_episode, lossless)
            outcomes = map_in_order(job, missing, min(workers, len(missing)), initializer)
            bar = tqdm(outcomes, total=episodes, initial=missing.start, unit="episode", disable=not progress)
            with closing(outcomes), bar:
                _store(folder, manifest, bar)
    return Corpus(folder)


def _attempt(make_episode: Callable[[int], Episode], lossless: bool, index: int) -> EncodedEpisode | Failure:
    try:
        return encode_episode(make_episode(index), index, lossless)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        return Failure(index=index, reason=f"{type(error).__name__}: {error}")


def _store(folder: Path, manifest: Manifest, outcomes: Iterable[EncodedEpisode | Failure]) -> None:
    """Nothing is written before the first good episode, so a failed start leaves the folder free."""
    pending: list[EncodedEpisode | Failure] = []
    sizes: list[int] = []

    def flush() -> None:
        if not manifest.shards:
            manifest.save(folder)
        batch = pending.copy()
        pending.clear()
        sizes.clear()
        manifest.shards.append(write_shard(folder, manifest.next_index, batch))

    saved_at = time.monotonic()
    try:
        for outcome in outcomes:
            pending.append(outcome)
            if isinstance(outcome, EncodedEpisode):
                sizes.append(outcome.size)
            if len(sizes) >= _SHARD_EPISODES or sum(sizes) >= _SHARD_BYTES:
                flush()
                if time.monotonic() - saved_at > _MANIFEST_SECONDS:
                    manifest.save(folder)
                    saved_at = time.monotonic()
    finally:
        if sizes or (pending and manifest.shards):
            flush()
        if manifest.shards:
            manifest.save(folder)
    if not manifest.shards and isinstance(first := pending[0], Failure):
        raise PoseItError(f"All {len(pending)} episodes failed. The first: {first.reason}")


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    if folder.exists() and not (folder / MANIFEST).is_file():
        if not folder.is_dir():
            raise InputError(f"{folder} is a file. Choose a new or empty folder.")
        names = sorted(entry.name for entry in folder.iterdir())
        if foreign := [name for name in names if name not in (_LOCK, f".{MANIFEST}{PARTIAL_SUFFIX}")]:
            raise InputError(
                f"{folder} holds something other than a corpus, such as {foreign[0]!r}. "
                "Choose a new or empty folder."
            )
    elif folder.exists():
        load_manifest(folder)
    lock = FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait, or choose another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def _resume(folder: Path, wanted: Manifest) -> Manifest:
    manifest = load_manifest(folder)
    if differences := list(_differences(manifest.recipe, wanted.recipe)):
        raise InputError(
            f"{folder} was made with other settings: {'; '.join(differences)}. "
            "Use the same settings, or choose another folder."
        )
    listed = {shard.file for shard in manifest.shards}
    present = {path.name for path in folder.glob("shard-*.h5")}
    if lost := sorted(listed - present):
        raise InputError(f"{folder} has lost {lost[0]}. Restore it, or choose another folder.")
    # Shards finished after the manifest was last saved, by a run that was then killed.
    if unlisted := sorted(present - listed):
        for name in unlisted:
            shard = read_summary(folder / name)
            if (shard.start, shard.file) != (manifest.next_index, name):
                raise InputError(f"{folder / name} does not belong to this corpus. Move it elsewhere.")
            manifest.shards.append(shard)
        manifest.save(folder)
    return manifest


def _differences(stored: Any, wanted: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in stored | wanted:
            yield from _differences(stored.get(key), wanted.get(key), f"{name}.{key}" if name else key)
    elif stored != wanted:
        yield f"{name.removeprefix('settings.')} was {_brief(stored)} and is now {_brief(wanted)}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
