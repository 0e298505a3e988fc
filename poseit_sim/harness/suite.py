"""Every cell of a paper's tables, PoseIt's II and III or PoseFusion's I, and what running them will cost."""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from poseit_sim.corpus import Corpus
from poseit_sim.errors import InputError, unknown_choice
from poseit_sim.harness import reported
from poseit_sim.harness.in_hand import tables
from poseit_sim.harness.in_hand.running import PoseRun
from poseit_sim.harness.paper import Estimate, PaperRun
from poseit_sim.harness.reported import BACKBONE, Cell
from poseit_sim.harness.result_files import load_result
from poseit_sim.harness.results import RESULT, aligned, describe_examples, with_brackets
from poseit_sim.harness.runs import Objects, bench, open_examples, pose_run, require_free, require_seed
from poseit_sim.harness.splits import LEAKING, split
from poseit_sim.harness.training import limited_to
from poseit_sim.models.backbone import Backbone
from poseit_sim.models.hardware import best_hardware
from poseit_sim.models.registry import IN_HAND, default_model, paper_models


def bench_suite(
    task: str,
    corpus: Corpus | str | Path,
    *,
    suite: str = "paper",
    budget: str = "full",
    protocol: str | None = None,
    backbone: str | None = None,
    objects: Objects = None,
    seed: int = 0,
    out: str | Path | None = None,
    workers: int | None = None,
    estimate_only: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Run the cells that the corpus allows, and list the others with their reasons.

    Each result goes in a folder of its own under ``out``. Cells that are there already are not run again.
    ``protocol`` keeps that protocol's cells alone.
    Returns ``estimate`` in seconds, ``results`` by cell, and ``skipped``.
    """
    if suite != "paper":
        raise unknown_choice("suite", suite, ["paper"])
    if task not in ("stability", IN_HAND):
        raise InputError(f"The paper suite is for the stability and {IN_HAND} tasks, not {task}.")
    if backbone and task == IN_HAND:
        raise InputError(f"--backbone is for the stability task, not {task}.")
    cells = _cells(task, protocol)
    require_free(out)
    require_seed(seed)
    _, corpus, examples = open_examples(task, corpus, None, objects)
    split(task, examples, "zero-shot", budget)
    frozen = None if task == IN_HAND else Backbone(backbone or BACKBONE, best_hardware())
    split_for = cache(lambda protocol: split(task, examples, protocol, budget))
    results, skipped, waiting = {}, {}, {}
    runs: list[PaperRun | PoseRun] = []
    for name, cell in cells.items():
        if out is not None and (path := Path(out, name, RESULT)).exists():
            expected = {
                "corpus": corpus.digest,
                "budget": budget,
                "seed": seed,
                "backbone": frozen and frozen.name,
            }
            expected["set of objects"] = split_for(cell.protocol).digest(examples)
            results[name] = _finished(path, cell, expected)
            continue
        try:
            used = split_for(cell.protocol)
            if frozen is None:
                run = pose_run(cell.model, corpus, examples, used, seed)[1]
                runs += [run] * (cell.model not in paper_models(task)[:-1])
            elif cell.model != "majority":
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
            "objects": objects,
        }
        if frozen and cell.model != "majority":
            options |= {"inputs": cell.inputs, "backbone": backbone}
        folder = None if out is None else Path(out, name)
        results[name] = bench(task, corpus, **options, out=folder, workers=workers, progress=progress)
    return {"estimate": vars(estimate), "results": results, "skipped": skipped}


def describe_suite(suite: Mapping[str, Any]) -> str:
    """The tables. The paper's figures appear only beside a full run on the whole release."""
    results = suite["results"]
    poses = next(iter(results.values()))["task"] == IN_HAND
    lines = tables.table_i(list(results.values())) if poses else _tables_ii_and_iii(results)
    if skipped := [f"Skipped {name}: {reason}" for name, reason in suite["skipped"].items()]:
        lines += ["", *skipped]
    return "\n".join(lines)


def _cells(task: str, protocol: str | None) -> dict[str, Cell]:
    """SelectLSTM comes first, since it trains and caches the three estimators. Ours stands beside them."""
    models = (*paper_models(task)[::-1], default_model(task))
    poses = [Cell(each, model, "") for each in (LEAKING, "sequences") for model in models]
    cells = poses if task == IN_HAND else list(reported.CELLS)
    if protocol not in (None, *(protocols := dict.fromkeys(cell.protocol for cell in cells))):
        raise unknown_choice("protocol of the suite", protocol, protocols)
    return {_name(cell): cell for cell in cells if protocol in (None, cell.protocol)}


def _tables_ii_and_iii(results: Mapping[str, Any]) -> list[str]:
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
    return lines


def _name(cell: Cell) -> str:
    """The majority reads no inputs, so its three cells are one run."""
    return f"{cell.protocol}/{cell.model}" + (
        "" if cell.model == "majority" or not cell.inputs else f"-{cell.inputs}"
    )


def _entry(result: Mapping[str, Any] | None) -> str:
    if result is None:
        return "skipped"
    paper = reported.reported_for(result)
    return with_brackets(result["metrics"]["accuracy"]) + (f" paper {paper:g}%" if paper else "")


def _finished(path: Path, cell: Cell, expected: Mapping[str, Any]) -> dict[str, Any]:
    result = load_result(path)
    found = {
        "corpus": result["corpus"]["digest"],
        "model": (result["protocol"], result["model"], result["settings"].get("inputs", cell.inputs)),
        "budget": result["budget"],
        "seed": result["seed"],
        "backbone": result["settings"].get("backbone", expected["backbone"]),
        "set of objects": result["split"]["digest"],
    }
    if other := [name for name, value in found.items() if value != expected.get(name, cell)]:
        raise InputError(f"{path} is from a run with another {other[0]}. Choose another --out.")
    return json.loads(path.read_bytes())


def _total(runs: Sequence[PaperRun | PoseRun]) -> Estimate:
    """Cells share their features, but for the ceiling's, which are of other frames."""
    estimates = [
        (isinstance(run, PaperRun) and run.whole_cycle, each) for run in runs if (each := run.estimate())
    ]
    features = (
        max((each.features for whole, each in estimates if whole == kind), default=0)
        for kind in (False, True)
    )
    return Estimate(
        sum(features), sum(each.reading for _, each in estimates), sum(each.training for _, each in estimates)
    )
