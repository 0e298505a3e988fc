"""Every cell of the PoseIt paper's Tables II and III, and what running them will cost."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from poseit_sim.corpus import Corpus
from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.harness import reported
from poseit_sim.harness.paper import Estimate, PaperRun
from poseit_sim.harness.reported import BACKBONE, Cell
from poseit_sim.harness.result_files import load_result
from poseit_sim.harness.results import RESULT, aligned, describe_examples, with_brackets
from poseit_sim.harness.runs import bench, open_examples, require_free, require_seed
from poseit_sim.harness.splits import split
from poseit_sim.harness.training import limited_to
from poseit_sim.models.backbone import Backbone
from poseit_sim.models.hardware import best_hardware


def bench_suite(
    task: str,
    corpus: Corpus | str | Path,
    *,
    suite: str = "paper",
    budget: str = "full",
    backbone: str | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    estimate_only: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Run the cells that the corpus allows, and list the others with their reasons.

    Each result goes in a folder of its own under ``out``. Cells that are there already are not run again.
    Returns ``estimate`` in seconds, ``results`` by cell, and ``skipped``.
    """
    if suite != "paper":
        raise unknown_choice("suite", suite, ["paper"])
    if task != "stability":
        raise InputError(f"The paper suite is for the stability task, not {task}.")
    require_free(out)
    require_seed(seed)
    _, corpus, examples = open_examples(task, corpus, None)
    split(task, examples, "zero-shot", budget)
    frozen = Backbone(backbone or BACKBONE, best_hardware())
    results, skipped, waiting, runs = {}, {}, {}, []
    for name, cell in {_name(cell): cell for cell in reported.CELLS}.items():
        if out is not None and (path := Path(out, name, RESULT)).exists():
            results[name] = _finished(path, cell, corpus, budget, seed, frozen)
            continue
        try:
            used = split(task, examples, cell.protocol, budget)
            if cell.model != "majority":
                runs.append(PaperRun(cell.model, cell.inputs, frozen, examples, used))
            waiting[name] = cell
        except InputError as error:
            skipped[name] = str(error)
    if not results and not waiting:
        raise InputError(f"No cell can run on {corpus.path}. {next(iter(skipped.values()))}")
    with limited_to(workers):
        estimate = _total(runs)
    if progress:
        print(
            f"{len(waiting)} cells to run, {len(results)} done, {len(skipped)} skipped. {estimate}",
            file=sys.stderr,
        )
    for name, cell in {} if estimate_only else waiting.items():
        if progress:
            print(name, file=sys.stderr)
        options: dict[str, Any] = {
            "model": cell.model,
            "protocol": cell.protocol,
            "budget": budget,
            "seed": seed,
        }
        if cell.model != "majority":
            options |= {"inputs": cell.inputs, "backbone": backbone}
        folder = None if out is None else Path(out, name)
        results[name] = bench(task, corpus, **options, out=folder, workers=workers, progress=progress)
    return {"estimate": vars(estimate), "results": results, "skipped": skipped}


def describe_suite(suite: Mapping[str, Any]) -> str:
    """The two tables. The paper's figures appear only beside a full run on the whole release."""
    results = suite["results"]
    first = next(iter(results.values()))
    lines = [
        f"{first['origin'].upper()} data, {first['budget']} budget: accuracy [95%]",
        describe_examples(first),
    ]
    if not reported.is_comparable(first):
        lines.append("Not a full run on the whole PoseIt release, so not comparable with the paper")
    for title, cells in reported.TABLES.items():
        columns = list(dict.fromkeys(cell.inputs for cell in cells))
        rows = [
            [
                f"{protocol}, {model}",
                *(_entry(results.get(_name(Cell(protocol, model, each)))) for each in columns),
            ]
            for protocol, model in dict.fromkeys(cell[:2] for cell in cells)
        ]
        lines += ["", *aligned([[title, *columns], *rows])]
    if skipped := [f"Skipped {name}: {reason}" for name, reason in suite["skipped"].items()]:
        lines += ["", *skipped]
    return "\n".join(lines)


def _name(cell: Cell) -> str:
    """The majority reads no inputs, so its three cells are one run."""
    return f"{cell.protocol}/{cell.model}" + ("" if cell.model == "majority" else f"-{cell.inputs}")


def _entry(result: Mapping[str, Any] | None) -> str:
    if result is None:
        return "skipped"
    paper = reported.reported_for(result)
    return with_brackets(result["metrics"]["accuracy"]) + (f" paper {paper:g}%" if paper else "")


def _finished(
    path: Path, cell: Cell, corpus: Corpus, budget: str, seed: int, backbone: Backbone
) -> dict[str, Any]:
    result = load_result(path)
    differs = {
        "corpus": result["corpus"]["digest"] != corpus.digest,
        "model": (result["protocol"], result["model"], result["settings"].get("inputs", cell.inputs)) != cell,
        "budget": result["budget"] != budget,
        "seed": result["seed"] != seed,
        "backbone": result["settings"].get("backbone", backbone.name) != backbone.name,
    }
    if other := [name for name, different in differs.items() if different]:
        raise InputError(f"{path} is from a run with another {other[0]}. Choose another --out.")
    return json.loads(path.read_bytes())


def _total(runs: Sequence[PaperRun]) -> Estimate:
    """Cells share their features, but for the ceiling's, which are of other frames."""
    estimates = [(run.whole_cycle, run.estimate()) for run in runs]
    features = (
        max((each.features for whole, each in estimates if whole == kind), default=0)
        for kind in (False, True)
    )
    return Estimate(
        sum(features), sum(each.reading for _, each in estimates), sum(each.training for _, each in estimates)
    )
