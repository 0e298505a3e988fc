"""Results as a static page and as Markdown. Rows are ranked only against rows that had the same test."""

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
from poseit_sim.harness.result_files import load_results
from poseit_sim.harness.results import describe_examples, is_ceiling, metric_title, model_title, with_brackets
from poseit_sim.paths import ASSETS

_PAGE, _MARKDOWN = "index.html", "leaderboard.md"
_MARK = "<!-- Written by poseit-sim leaderboard -->"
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
        "Reported by a paper": [_reported_board(name) for name in reported.TABLES],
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
        return entry["metrics"].get(metrics[0], {"mean": -1})["mean"]

    results = sorted(results, key=lambda each: (is_ceiling(each), -headline(each)))
    titles = [model_title(each) for each in results]
    titles = [
        f"{title}, seed {each['seed']}" if titles.count(title) > 1 and each["seed"] is not None else title
        for title, each in zip(titles, results, strict=True)
    ]
    papers = [reported.reported_for(each) for each in results]
    entries = [
        *zip(titles, results, papers, strict=True),
        *((f"{name} baseline", entry, None) for name, entry in first["baselines"].items()),
    ]
    rows = []
    for position, (title, entry, paper) in enumerate(entries):
        if position >= len(results) or is_ceiling(entry):
            rank = _Cell("ceiling" if position < len(results) else "baseline")
        else:
            place = 1 + sum(headline(other) > headline(entry) for other in results[:position])
            rank = _Cell(str(place), place)
        scores = (entry["metrics"].get(name) for name in metrics)
        cells = [_Cell(with_brackets(score), score["mean"]) if score else _Cell("") for score in scores]
        rows.append([rank, _Cell(title), *cells, *[_percent(paper)] * any(papers)])
    header = ["rank", "model", *map(metric_title, metrics), *["accuracy in the paper"] * any(papers)]
    title = f"{first['task']}, {first['protocol']}, on {first['corpus']['name']}"
    scored = [(name, entry["metrics"][metrics[0]]) for name, entry, _ in entries if headline(entry) >= 0]
    curves = [(name, each["reliability"]) for name, each in zip(titles, results, strict=True)]
    pictures = {
        "Scores with 95% intervals": plots.intervals(scored, metric_title(metrics[0]), first["origin"])
    }
    if first["reliability"]:
        pictures["Calibration"] = plots.calibration(curves, first["origin"])
    return _Board(
        _Table(title + (" (quick budget)" if first["budget"] == "quick" else ""), header, rows),
        _about(first),
        pictures,
        [_breakdown(kind, metrics[0], titles, results) for kind in first["breakdowns"]],
    )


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
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _breakdown(kind: str, metric: str, titles: Sequence[str], results: Sequence[_Result]) -> _Table:
    rows = []
    for position, (name, part) in enumerate(results[0]["breakdowns"][kind].items()):
        parts = (each["breakdowns"].get(kind, {}).get(name) for each in results)
        cells = [_Cell(f"{each['mean']:.1%}", each["mean"]) if each else _Cell("") for each in parts]
        rows.append([_Cell(name, position), _Cell(str(part["examples"]), part["examples"]), *cells])
    return _Table(f"{metric_title(metric)} by {kind}", [kind, "episodes", *titles], rows)


def _reported_board(name: str) -> _Board:
    rows = [[*map(_Cell, cell), _percent(percent)] for cell, percent in reported.TABLES[name].items()]
    table = _Table(f"stability: {name} of the PoseIt paper", [*reported.Cell._fields, "accuracy"], rows)
    return _Board(table, f"From {reported.SOURCE}, on 1,840 recorded episodes. Not measured here.", {}, [])
