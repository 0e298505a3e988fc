"""Two corpora, measured in one way."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import ks_2samp

from poseit_sim.corpus import Corpus, Episode
from poseit_sim.corpus.episode import TRUTH_PREFIX
from poseit_sim.corpus.files import FORMAT_VERSION
from poseit_sim.corpus.fitted import fitted_record
from poseit_sim.errors import InputError
from real2sim.gap.classifier import object_folds, tell_apart
from real2sim.gap.measures import GROUPS, measure
from real2sim.gap.windows import with_windows

ALL = "All measures"


@dataclass(frozen=True, eq=False)
class Comparison:
    """A pair holds the first corpus's, then the second's.

    Attributes:
        window: Which frames were read, in words.
        streams: Those that both corpora have.
        values: By group and measure, a pair with one for each episode; NaN where an episode does not show it.
        left_out: The measures that most episodes of either corpus do not show.
        labels: By phase, a pair with those of the labelled episodes.
    """

    corpora: Sequence[Corpus]
    episodes: Sequence[Sequence[Episode]]
    window: str
    streams: list[str]
    values: dict[str, dict[str, list[np.ndarray]]]
    left_out: list[str]
    labels: dict[str, list[list[str]]]

    def summary(self) -> dict[str, Any]:
        """What `real2sim gap --json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "corpora": list(map(self._about, self.corpora, self.episodes)),
            "window": self.window,
            "streams": self.streams,
            "measures": {
                group: {name: _compared(*map(finite, pair)) for name, pair in measures.items()}
                for group, measures in self.values.items()
            },
            "left_out": self.left_out,
            "labels": {phase: list(map(Counter, pair)) for phase, pair in self.labels.items()},
            "classifier": self._classified(),
        }

    def _about(self, corpus: Corpus, episodes: Sequence[Episode]) -> dict[str, Any]:
        return {
            "name": corpus.path.name,
            "origin": corpus.origin,
            "digest": corpus.digest,
            "episodes": len(corpus),
            "read": len(episodes),
            "objects": len(set(map(object_of, episodes))),
            "other_streams": sorted(_usual_streams(episodes) - set(self.streams)),
            "fitted": fitted_record(corpus.manifest.settings),
        }

    def _classified(self) -> dict[str, Any]:
        objects = [object_of(episode) for side in self.episodes for episode in side]
        corpora = np.repeat([0, 1], list(map(len, self.episodes)))
        if (folds := object_folds(objects, corpora)) is None:
            return {}
        tables = {
            group: np.column_stack([np.concatenate(pair) for pair in measures.values()])
            for group, measures in self.values.items()
        }
        tables = {ALL: np.hstack(list(tables.values()))} | tables
        return {group: tell_apart(table, corpora, objects, folds) for group, table in tables.items()}


def compare(corpora: Sequence[Corpus], most: int, workers: int) -> Comparison:
    """Of a corpus with more than `most` episodes, that many are drawn, the same ones each time."""
    first, second = (
        [corpus[at] for at in np.sort(np.random.default_rng(0).permutation(len(corpus))[:most])]
        for corpus in corpora
    )
    shared = sorted(_usual_streams(first) & _usual_streams(second))
    windowed, window = with_windows(first + second, shared)
    with ThreadPoolExecutor(workers) as pool:
        rows = list(pool.map(partial(measure, shared=shared), windowed))
    values: dict[str, dict[str, list[np.ndarray]]] = {}
    left_out = []
    for group in GROUPS:
        for name in dict.fromkeys(name for row in rows for name in row.get(group, ())):
            column = np.array([row.get(group, {}).get(name, np.nan) for row in rows], float)
            pair = np.split(np.where(np.isfinite(column), column, np.nan), [len(first)])
            if all(2 * len(finite(side)) >= len(side) for side in pair):
                values.setdefault(group, {})[name] = pair
            else:
                left_out.append(name)
    if not values:
        has = (
            f"{c.path} has {', '.join(sorted(_usual_streams(e)))}"
            for c, e in zip(corpora, (first, second), strict=True)
        )
        raise InputError(f"The corpora share no stream that can be compared: {'; '.join(has)}.")
    episodes = windowed[: len(first)], windowed[len(first) :]
    return Comparison(corpora, episodes, window, shared, values, left_out, _labels(episodes))


def finite(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]


def object_of(episode: Episode) -> str:
    return str(episode.meta.get("object", ""))


def _usual_streams(episodes: Sequence[Episode]) -> set[str]:
    counts = Counter(name for episode in episodes for name in episode.streams)
    usual = {name for name, count in counts.items() if 2 * count >= len(episodes)}
    return {name for name in usual if not name.startswith(TRUTH_PREFIX)}


def _compared(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """The distance is the largest difference between the cumulative distributions."""
    with np.errstate(invalid="ignore", divide="ignore"):
        distance = float(ks_2samp(first, second, method="asymp").statistic)
    return {"quartiles": [np.quantile(side, [0.25, 0.5, 0.75]).tolist() for side in (first, second)]} | {
        "distance": distance
    }


def _labels(episodes: Sequence[Sequence[Episode]]) -> dict[str, list[list[str]]]:
    """A clip's one label is compared with that of a cycle's first phase, in which a drop is a slip."""
    phases = dict.fromkeys(phase for episode in episodes[0] for phase in episode.labels)
    labels = {
        phase: [[each.labels[phase] for each in side if phase in each.labels] for side in episodes]
        for phase in phases
    }
    if shared := {phase: pair for phase, pair in labels.items() if all(pair)}:
        return shared
    firsts = [[next(iter(each.labels.values())) for each in side if each.labels] for side in episodes]
    held = [[label if label == "pass" else "slip" for label in side] for side in firsts]
    return {"first phase": held} if all(held) else {}
