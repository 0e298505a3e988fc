"""Results laid out as the PoseFusion paper's Table I."""

from collections.abc import Mapping, Sequence
from typing import Any

from poseit_sim.harness.in_hand import reported
from poseit_sim.harness.results import (
    LEAK_WARNING,
    aligned,
    describe_examples,
    metric_title,
    shown,
    with_brackets,
)

_ORDER = ("mean-pose", *reported.MODELS, "best-of-three")


def table_i(results: Sequence[Mapping[str, Any]]) -> list[str]:
    """A table for each protocol and metric. The paper's figures follow those that compare with them."""
    lines = [
        f"{results[0]['origin'].upper()} data, {results[0]['budget']} budget",
        describe_examples(results[0]),
    ]
    for protocol in dict.fromkeys(each["protocol"] for each in results):
        alike = [each for each in results if each["protocol"] == protocol]
        entries = {
            name: entry
            for each in alike
            for name, entry in {each["model"]: each, **each["baselines"]}.items()
        }
        papers = {each["model"]: reported.reported_for(each) for each in alike}
        names = [name for name in dict.fromkeys((*_ORDER, *entries)) if name in entries]
        lines += ["", f"Protocol {protocol}", *[LEAK_WARNING] * alike[0]["leaks"]]
        lines += [reported.NOT_COMPARABLE] * (not reported.is_comparable(alike[0]))
        for metric in alike[0]["metrics"]:
            rows = [
                [
                    thing,
                    *(
                        _entry(entries[name]["by_object"][thing], papers.get(name, {}).get(thing, {}), metric)
                        for name in names
                    ),
                ]
                for thing in alike[0]["by_object"]
            ]
            means = [
                "mean [95%]",
                *(with_brackets(entries[name]["metrics"][metric], metric) for name in names),
            ]
            lines += ["", *aligned([[metric_title(metric), *names], *rows, means])]
    return lines


def _entry(scores: Mapping[str, Any], paper: Mapping[str, float], metric: str) -> str:
    beside = f" paper {shown(paper[metric], metric)}" if metric in paper else ""
    return shown(scores[metric]["mean"], metric) + beside
