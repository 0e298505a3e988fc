"""The gap between two corpora as one static page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from poseit_sim.corpus import Corpus, Episode
from poseit_sim.corpus.files import write_atomically
from poseit_sim.corpus.viewing import frame_strip
from poseit_sim.corpus.workers import worker_count
from poseit_sim.errors import InputError, require_within
from poseit_sim.harness import plots
from poseit_sim.harness.results import aligned, with_brackets
from poseit_sim.paths import ASSETS
from real2sim.gap.comparison import Comparison, compare, finite, object_of
from real2sim.gap.windows import PICTURES

_MARK = "<!-- Written by real2sim gap -->"
_PAIRS, _STRIP_FRAMES, _STRIP_WIDTH = 4, 3, 720
_NO_CLASSIFIER = "No classifier: holding objects out needs two or more in each corpus."


def write_gap(
    simulated: str | Path,
    recorded: str | Path,
    out: str | Path,
    episodes: int = 400,
    workers: int | None = None,
) -> dict[str, Any]:
    """Write `index.html` in `out`, replacing only an earlier gap report. Returns the page's figures.

    Args:
        episodes: The most that are read of each corpus.
    """
    page = Path(out).expanduser() / "index.html"
    require_within("--episodes", episodes, 2, 100_000)
    if page.parent.is_file():
        raise InputError(f"{out} is a file. The report goes in a folder.")
    if page.exists() and not page.read_bytes().startswith(_MARK.encode()):
        raise InputError(f"{page} exists and is not a gap report. Choose another --out.")
    comparison = compare([Corpus(simulated), Corpus(recorded)], episodes, worker_count(workers))
    summary = comparison.summary()
    write_atomically(page, f"{_MARK}\n{_html(comparison, summary)}\n".encode(errors="replace"))
    return summary | {"page": str(page)}


def describe(result: Mapping[str, Any]) -> str:
    lines = [
        f"{each['name']}: {each['read']} of {each['episodes']} {each['origin']} episodes, "
        f"{each['objects']} objects"
        for each in result["corpora"]
    ]
    rows = [[group, *map(with_brackets, scores.values())] for group, scores in result["classifier"].items()]
    header = ["Told apart on unseen objects", "balanced accuracy [95%]", "AUC [95%]"]
    table = [*aligned([header, *rows]), "50% is chance."] if rows else [_NO_CLASSIFIER]
    return "\n".join([*lines, "", *table, f"Wrote {result['page']}."])


def _html(comparison: Comparison, summary: Mapping[str, Any]) -> str:
    names = [f"{each['origin']}: {each['name']}" for each in summary["corpora"]]
    scores = [(group, each["balanced_accuracy"]) for group, each in summary["classifier"].items()]
    distributions = {
        group: plots.histograms(
            {name: [finite(side).tolist() for side in pair] for name, pair in measures.items()}, names
        )
        for group, measures in comparison.values.items()
    }
    templates = Environment(
        loader=FileSystemLoader(ASSETS / "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["with_brackets"] = with_brackets
    return templates.get_template("gap.html").render(
        summary,
        names=names,
        no_classifier=_NO_CLASSIFIER,
        scores_plot=scores and plots.intervals(scores, "balanced_accuracy", "held-out"),
        frames={name: _pairs(comparison.episodes, name) for name in PICTURES if name in comparison.streams},
        distributions=distributions,
        labels_plot=comparison.labels and plots.histograms(comparison.labels, names),
    )


def _pairs(episodes: Sequence[Sequence[Episode]], stream: str) -> list[list[dict[str, str]]]:
    """One episode for each of a few objects. Those of both corpora come first, side by side."""
    first, second = ({object_of(each): each for each in side[::-1] if stream in each} for side in episodes)
    shared = sorted(first.keys() & second.keys())
    columns = ([side[name] for name in shared + sorted(side.keys() - shared)] for side in (first, second))
    pairs = list(zip(*columns, strict=False))[:_PAIRS]
    return [[_strip(episode, stream) for episode in pair] for pair in pairs]


def _strip(episode: Episode, stream: str) -> dict[str, str]:
    strip = frame_strip(episode, stream, _STRIP_FRAMES)
    scale = _STRIP_WIDTH / strip.shape[1]
    strip = cv2.resize(strip, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    labels = [f"{phase}: {label}" for phase, label in episode.labels.items()]
    return {
        "caption": ", ".join([episode.name, object_of(episode), *labels]),
        "jpeg": b64encode(cv2.imencode(".jpg", strip[..., ::-1])[1].tobytes()).decode(),
    }
