"""Time the store: `python benchmarks/store.py CORPUS`, on a corpus of `generate poseit`'s defaults."""

import resource
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from torch.utils.data import DataLoader

from poseit_sim import ClipDataset, Corpus
from poseit_sim.corpus import build_corpus

BATCH = 32
CLIPS = 640


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def least_seconds(run):
    """Of the clock and of the CPU, in three runs."""
    spent = []
    for _ in range(3):
        clock, cpu = time.perf_counter(), cpu_seconds()
        run()
        spent.append((time.perf_counter() - clock, cpu_seconds() - cpu))
    return tuple(map(min, zip(*spent, strict=True)))


def repeated(corpus, folder, episodes):
    """A corpus of at least that many episodes, whose shards are all links to the first of `corpus`."""
    first = corpus.manifest.shards[0]
    shards = [
        first.model_copy(update={"start": start, "stop": start + first.stop})
        for start in range(0, episodes, first.stop)
    ]
    corpus.manifest.model_copy(update={"shards": shards}).save(folder)
    for shard in shards:
        (folder / shard.file).symlink_to(corpus.path / first.file)
    return Corpus(folder)


def time_opening(corpus):
    manifest = corpus.manifest
    recipe = manifest.model_dump(include={"origin", "settings", "seed", "lossless"})
    for name, run in {
        "open": partial(Corpus, corpus.path),
        "info": lambda: Corpus(corpus.path).summary(),
        "resume": partial(
            build_corpus, corpus.path, episodes=manifest.next_index, make_episode=None, **recipe
        ),
    }.items():
        clock, cpu = least_seconds(run)
        print(
            f"{name}, {len(corpus)} episodes in {len(manifest.shards)} shards: {clock:.3f} s, CPU {cpu:.3f} s"
        )


def time_reading(corpus, stream):
    clips = ClipDataset(corpus, stream)
    for name, loader in {
        "DataLoader": DataLoader(clips, BATCH, shuffle=True),
        "DataLoader(num_workers=2)": DataLoader(clips, BATCH, shuffle=True, num_workers=2),
    }.items():
        clock, cpu = least_seconds(lambda loader=loader: sum(1 for _ in loader))
        print(
            f"{stream}, {name}: {len(clips) / clock:.0f} clips/s, CPU {1000 * cpu / len(clips):.2f} ms a clip"
        )


def main(source):
    for episodes in (CLIPS, 100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            corpus = repeated(source, Path(folder), episodes)
            if episodes == CLIPS:
                time_reading(corpus, "tactile")
            else:
                time_opening(corpus)


if __name__ == "__main__":
    main(Corpus(sys.argv[1]))
