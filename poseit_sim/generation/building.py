"""What every generator passes to the corpus store."""

from functools import partial
from pathlib import Path
from typing import Any, Protocol

from poseit_sim.corpus import Corpus, Episode, build_corpus
from poseit_sim.render.runtime import set_threads


class Episodes(Protocol):
    seed: int

    @property
    def identity(self) -> dict[str, Any]: ...

    def __call__(self, index: int) -> Episode: ...


def build_simulated(out: str | Path, episodes: int, source: Episodes, **options: Any) -> Corpus:
    """``options`` are those of ``build_corpus``."""
    return build_corpus(
        out,
        origin="simulated",
        settings=source.identity,
        seed=source.seed,
        episodes=episodes,
        make_episode=source,
        initializer=partial(set_threads, 1),
        **options,
    )
