"""Results as a static page and as Markdown. Rows are ranked only against rows that had the same test."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from poseit_sim.corpus.files import write_atomically
from poseit_sim.errors import InputError
from poseit_sim.harness import plots, reported
from poseit_sim.harness.in_hand import reported as posefusion
from poseit_sim.harness.result_files import load_results
from poseit_sim.harness.results import (
    ERROR_UNITS,
    LEAK_WARNING,
    describe_examples,
    is_ceiling,
    metric_title,
    model_title,
    shown,
    with_brackets,
)
from poseit_sim.harness.tasks import IN_HAND
from poseit_sim.paths import ASSETS

_PAGE, _MARKDOWN = "index.html", "leaderboard.md"
_MARK = "<!-- Written by poseit-sim leaderboard -->"
# The PoseFusion paper draws the pear and the mustard bottle.
_GRIDS = ("all", "016_pear", "006_mustard_bottle")
_Result = Mapping[str, Any]


@dataclass(frozen=True)
class _Cell:
    """``order`` sorts the column. Cells without one sort by their text."""

    text: str
    order: float | None = None


@dataclass(frozen=True)
class _Table:
    title: str
    header: list[str]
    rows: list[list[_Cell]]


@dataclass(frozen=True)
class _Board:
    table: _Table
    about: str
    pictures: dict[str, str]
    breakdowns: list[_Table]
    by_object: Sequence[_Table] = ()


def write_leaderboard(results: str | Path, out: str | Path) -> dict[str, Any]:
    """Write ``index.html`` and ``leaderboard.md`` in ``out``, replacing only an earlier leaderboard."""
    page, markdown = Path(out, _PAGE), Path(out, _MARKDOWN)
    if Path(out).is_file():
        raise InputError(f"{out} is a file. The leaderboard goes in a folder.")
    for path in (page, markdown):
        if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
            raise InputError(f"{path} exists and is not a leaderboard. Choose another --out.")
    loaded = load_results(Path(results))
    sections = {
        "Measured on recordings": _boards([each for each in loaded if each["origin"] == "recorded"]),
        "Measured on simulation": _boards([each for each in loaded if each["origin"] == "simulated"]),
        "Reported by a paper": [*map(_reported_board, reported.TABLES), _reported_poses()],
    }
    templates = Environment(
        loader=FileSystemLoader(ASSETS / "pages"),
        autoescape=lambda name: name == "leaderboard.html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = _plain_in_markdown
    for path, template in ((page, "leaderboard.html"), (markdown, "leaderboard.md")):
        text = templates.get_template(template).render(sections=sections)
        write_atomically(path, f"{_MARK}\n{text}\n".encode(errors="replace"))
    return {"results": len(loaded), "page": str(page), "markdown": str(markdown)}


def _plain_in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))


def _boards(results: Sequence[_Result]) -> list[_Board]:
    alike = defaultdict(list)
    for each in results:
        test = [each["task"], each["corpus"]["digest"], each["protocol"], each["budget"], each["window"]]
        alike[repr([*test, each["train_episodes"], each["split"]["digest"]])].append(each)
    return [_board(alike[key]) for key in sorted(alike)]


def _board(results: Sequence[_Result]) -> _Board:
    first, metrics = results[0], list(dict.fromkeys(name for each in results for name in each["metrics"]))

    def headline(entry: _Result) -> float:
        if metrics[0] not in entry["metrics"]:
            return -math.inf
        return entry["metrics"][metrics[0]]["mean"] * (-1 if metrics[0] in ERROR_UNITS else 1)

    results = sorted(results, key=lambda each: (is_ceiling(each), -headline(each)))
    titles = [model_title(each) for each in results]
    titles = [
        f"{title}, seed {each['seed']}" if titles.count(title) > 1 and each["seed"] is not None else title
        for title, each in zip(titles, results, strict=True)
    ]
    papers = [reported.reported_for(each) for each in results]
    baselines = {name: entry for each in results[::-1] for name, entry in each["baselines"].items()}
    entries = [
        *zip(titles, results, papers, strict=True),
        *((f"{name} baseline", entry, None) for name, entry in baselines.items()),
    ]
    rows = []
    for position, (title, entry, paper) in enumerate(entries):
        if position >= len(results) or is_ceiling(entry):
            rank = _Cell("ceiling" if position < len(results) else "baseline")
        else:
            place = 1 + sum(headline(other) > headline(entry) for other in results[:position])
            rank = _Cell(str(place), place)
        cells = [_scored(entry["metrics"], name) for name in metrics]
        rows.append([rank, _Cell(title), *cells, *[_percent(paper)] * any(papers)])
    header = ["rank", "model", *map(metric_title, metrics), *["accuracy in the paper"] * any(papers)]
    title = f"{first['task']}, {first['protocol']}, on {first['corpus']['name']}"
    scored = [
        (name, entry["metrics"][metrics[0]]) for name, entry, _ in entries if headline(entry) > -math.inf
    ]
    curves = [(name, each["reliability"]) for name, each in zip(titles, results, strict=True)]
    pictures = {"Scores with 95% intervals": plots.intervals(scored, metrics[0], first["origin"])}
    if first["reliability"]:
        pictures["Calibration"] = plots.calibration(curves, first["origin"])
    title += f" ({first['budget']} budget)" * (first["budget"] != "full") + " (leaks)" * first.get(
        "leaks", False
    )
    breakdowns = {kind: _breakdown(kind, metrics[0], titles, results) for kind in first["breakdowns"]}
    by_object = []
    if first["task"] == IN_HAND:
        pictures |= _pose_pictures(titles, results)
        breakdowns.pop("object", None)
        by_object = [_by_object(metric, [entry[:2] for entry in entries]) for metric in metrics]
    return _Board(_Table(title, header, rows), _about(first), pictures, list(breakdowns.values()), by_object)


def _scored(metrics: _Result, name: str) -> _Cell:
    return _Cell(with_brackets(metrics[name], name), metrics[name]["mean"]) if name in metrics else _Cell("")


def _pose_pictures(titles: Sequence[str], results: Sequence[_Result]) -> dict[str, str]:
    pictures, named, origin = {}, list(zip(titles, results, strict=True)), results[0]["origin"]
    for part in _GRIDS:
        if grids := [(name, each["grids"][part]) for name, each in named if part in each["grids"]]:
            title = f"{part.replace('all', 'all objects')}, {origin} data"
            pictures[f"Errors by occlusion and touching fingers: {title}"] = plots.grids(grids, title)
    if tests := [(name, each["corruption"]) for name, each in named if each["corruption"]]:
        pictures["Errors under corruption"] = plots.corruption(tests, origin)
    return pictures


def _by_object(metric: str, entries: Sequence[tuple[str, _Result]]) -> _Table:
    objects, rows = list(entries[0][1]["by_object"]), []
    for title, entry in entries:
        rows.append([_Cell(title), *(_scored(entry["by_object"].get(name, {}), metric) for name in objects)])
        if metric in posefusion.METRICS and "model" in entry and (paper := posefusion.reported_for(entry)):
            rows.append(
                [_Cell(f"{title} in the paper"), *(_reported(paper.get(name), metric) for name in objects)]
            )
    return _Table(f"{metric_title(metric)} by object", ["model", *objects], rows)


def _reported(errors: Mapping[str, float] | None, metric: str) -> _Cell:
    return _Cell(f"{errors[metric] * ERROR_UNITS[metric][0]:g}", errors[metric]) if errors else _Cell("")


def _percent(percent: float | None) -> _Cell:
    return _Cell("") if percent is None else _Cell(f"{percent:g}%", percent)


def _about(result: _Result) -> str:
    sentences = [
        describe_examples(result),
        f"Folds: {len(result['split']['folds'])}",
        result["train_episodes"] and f"Trained on {result['train_episodes']} episodes in each fold",
        f"Corpus {result['corpus']['digest'][:12]}, split {result['split']['digest'][:12]}",
    ]
    if result["task"] == "stability" and not reported.is_comparable(result):
        sentences.append("Not a full run on the whole PoseIt release, so not comparable with the paper")
    if result["task"] == IN_HAND:
        sentences.append(result["leaks"] and LEAK_WARNING)
        sentences.append(not posefusion.is_comparable(result) and posefusion.NOT_COMPARABLE)
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _breakdown(kind: str, metric: str, titles: Sequence[str], results: Sequence[_Result]) -> _Table:
    rows = []
    for position, (name, part) in enumerate(results[0]["breakdowns"][kind].items()):
        parts = (each["breakdowns"].get(kind, {}).get(name) for each in results)
        cells = [_Cell(shown(each["mean"], metric), each["mean"]) if each else _Cell("") for each in parts]
        rows.append([_Cell(name, position), _Cell(str(part["examples"]), part["examples"]), *cells])
    return _Table(f"{metric_title(metric)} by {kind}", [kind, "episodes", *titles], rows)


def _reported_board(name: str) -> _Board:
    rows = [[*map(_Cell, cell), _percent(percent)] for cell, percent in reported.TABLES[name].items()]
    table = _Table(f"stability: {name} of the PoseIt paper", [*reported.Cell._fields, "accuracy"], rows)
    return _Board(table, f"From {reported.SOURCE}, on 1,840 recorded episodes. Not measured here.", {}, [])


def _reported_poses() -> _Board:
    rows = [
        [_Cell(name), _Cell(model), *(_reported(errors, metric) for metric in posefusion.METRICS)]
        for model, by_object in posefusion.ERRORS.items()
        for name, errors in by_object.items()
    ]
    header = ["object", "model", *map(metric_title, posefusion.METRICS)]
    about = f"From {posefusion.SOURCE}, on recordings split by frame, which leaks. Not measured here."
    return _Board(_Table(f"{IN_HAND}: Table I of the PoseFusion paper", header, rows), about, {}, [])
