"""Write a corpus from a function of the episode's index. Generation and the importers share this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from poseit_sim.corpus.cluster import current_cluster
from poseit_sim.corpus.encoding import as_json, encode_episode
from poseit_sim.corpus.episode import Episode
from poseit_sim.corpus.files import installed_versions
from poseit_sim.corpus.manifest import Failure, Manifest, Origin
from poseit_sim.corpus.parts import parse_part
from poseit_sim.corpus.reading import Corpus
from poseit_sim.corpus.workers import map_in_order, worker_count
from poseit_sim.corpus.writing import CorpusWriter, Outcome
from poseit_sim.errors import InputError, PoseItError, require_within

MAX_EPISODES = 100_000_000
# A part this small can fail whole by chance, and its corpus still needs it.
_SMALL_PART = 4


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
    shard: str | None = None,
    progress: bool = True,
) -> Corpus:
    """Store ``make_episode(index)`` for each index below ``episodes`` that ``out`` does not have yet.

    Args:
        out: A new or empty folder, or a corpus made with the same settings, which is resumed or extended.
        origin: ``simulated`` or ``recorded``.
        settings: JSON values that, with ``seed``, decide the content of every episode.
        seed: Recorded in the manifest; ``None`` where nothing is random.
        episodes: How many indices the corpus covers when this returns.
        make_episode: Must depend only on the settings, the seed and its index. An ``InputError`` from it,
            or a lack of disk or memory, stops the run. Any other exception is recorded in
            ``Corpus.failures``, and the run goes on.
        workers: Processes of one thread each; all cores by default. One worker is the calling process.
            Inside ``with ray_cluster(address)``, the cluster does the work.
        lossless: Store colour images as PNG instead of JPEG.
        initializer: Called once in each worker before its first episode.
        joint_names: The columns of the ``joints`` stream.
        shard: ``I/N`` makes only part I of N, counted from 0. ``join_parts`` puts the parts together.
        progress: Show a bar on standard error.
    """
    require_within("The number of episodes", episodes, 1, MAX_EPISODES)
    workers = worker_count(workers)
    wanted = Manifest(
        origin=origin,
        settings=as_json(dict(settings)),
        seed=seed,
        lossless=lossless,
        joint_names=list(joint_names),
        versions=installed_versions(),
        part=None if shard is None else parse_part(shard, episodes),
    )
    indices = wanted.part.indices if wanted.part else range(episodes)
    with closing(CorpusWriter(out, wanted)) as writer:
        if writer.next_index > episodes:
            raise InputError(
                f"{out} already has {writer.next_index} episodes, more than the {episodes} asked for. "
                "Ask for at least that many, or choose another folder."
            )
        lost = {number: writer.manifest.shards[number].indices for number in writer.lost_shards()}
        missing = [*lost.values(), range(writer.next_index, indices.stop)]
        if count := sum(map(len, missing)):
            job = partial(_attempt, make_episode, seed, lossless)
            if cluster := current_cluster():
                outcomes = cluster.map_in_order(job, chain(*missing), initializer)
            else:
                outcomes = map_in_order(job, chain(*missing), min(workers, count), initializer)
            done = len(indices) - count
            bar = tqdm(outcomes, total=len(indices), initial=done, unit="episode", disable=not progress)
            with closing(outcomes), bar:
                _store(writer, lost, iter(bar))
    return Corpus(out)


def _store(writer: CorpusWriter, lost: dict[int, range], outcomes: Iterator[Outcome]) -> None:
    for number, indices in lost.items():
        writer.restore(number, list(islice(outcomes, len(indices))))
    for outcome in outcomes:
        writer.add(outcome)
    failures = [outcome for outcome in writer.pending if isinstance(outcome, Failure)]
    by_chance = writer.manifest.part and len(failures) <= _SMALL_PART
    if not writer.manifest.shards and len(failures) == len(writer.pending) and not by_chance:
        raise PoseItError(f"All {len(failures)} episodes failed. The first: {failures[0].reason}")
    writer.finish_shard()


def _attempt(make_episode: Callable[[int], Episode], seed: int | None, lossless: bool, index: int) -> Outcome:
    try:
        return encode_episode(make_episode(index), index, lossless)
    except InputError:
        raise
    except Exception as error:
        if fault := _fault_of_the_machine(error):
            raise PoseItError(
                f"Episode {index} could not be made: {fault}. The same command resumes from here."
            ) from error
        return Failure(index=index, seed=seed, reason=f"{type(error).__name__}: {error}")


def _fault_of_the_machine(error: BaseException | None) -> str | None:
    """A failure is never tried again, so a full or failing disk must not pass for one.

    Decoders report a damaged file with a subclass of ``OSError``, or with no error number.
    """
    while error:
        if isinstance(error, MemoryError):
            return "there is not enough memory"
        if type(error) is OSError and error.errno:
            return str(error)
        error = error.__cause__
    return None
