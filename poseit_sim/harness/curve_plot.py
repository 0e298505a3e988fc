"""The plot of a curve: each metric against the training episodes, above the paired gain."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poseit_sim.harness.results import ERROR_UNITS, LEAKING, metric_title
from poseit_sim.harness.tasks import IN_HAND

_PERCENT = (100, "points")


def curve_png(record: Mapping[str, Any]) -> bytes:
    names, points = list(record["zero_shot"]), record["points"]
    figure = Figure((5.6 * len(names), 5), layout="constrained")
    columns = figure.subplots(2, len(names), sharex=True, squeeze=False, height_ratios=(2, 1)).T
    episodes = np.array([point["episodes"] for point in points])
    ticks = [0, *episodes], ["0", *(str(point["size"]) for point in points)]
    label = f"pretrained on {record['pretrained']['origin']} episodes"
    if fitted := record["pretrained"]["fitted"]:
        label += f",\nfitted to {fitted['corpus']}".replace("$", r"\$")
    for name, (above, below) in zip(names, columns, strict=True):
        factor, unit = ERROR_UNITS.get(name, _PERCENT)
        scores = [point["metrics"][name] for point in points]
        pretrained = [record["zero_shot"][name], *(score["pretrained"] for score in scores)]
        _line(above, ticks[0], pretrained, factor, label)
        _line(above, episodes, scratch := [score["scratch"] for score in scores], factor, "from scratch")
        above.set_ylabel(metric_title(name) + ("" if name in ERROR_UNITS else " (%)"))
        _gains(below, episodes, [score["gain"] for score in scores], factor)
        each = "of each object" if record["task"] == IN_HAND else "in each fold"
        below.set(xlabel=f"{record['origin']} training episodes {each}", ylabel=f"gain ({unit})")
        below.set_xscale("function", functions=(_signed_root, lambda root: root * abs(root)))
        below.set_xticks(*ticks)
        below.set_xlim(-0.002 * episodes[-1], 1.1 * episodes[-1])
        if name in ERROR_UNITS:
            # With few test sequences, the bands would flatten the lines.
            largest = factor * max(each["mean"] for each in (*pretrained, *scratch))
            above.set_ylim(0, 2 * largest)
            below.set_ylim(np.clip(below.get_ylim(), -2 * largest, 2 * largest))
        above.legend(fontsize="small", frameon=False)
        below.legend(fontsize="small", frameon=False, loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2)
        above.grid(alpha=0.3)
        below.grid(alpha=0.3)
    notes = " (leaks)" * (record["protocol"] == LEAKING) + ", quick" * (record["budget"] == "quick")
    figure.suptitle(
        f"{record['task']} on {record['origin']} data: {record['protocol']}{notes}, {record['draws']} draws",
        fontsize="medium",
    )
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110, metadata={"Software": None})
    return file.getvalue()


def _signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(abs(values))


def _line(axes: Axes, episodes: Any, scores: Sequence[Mapping[str, Any]], factor: float, label: str) -> None:
    (line,) = axes.plot(episodes, [factor * score["mean"] for score in scores], "o-", label=label)
    low, high = factor * np.transpose([score["ci95"] for score in scores])
    axes.fill_between(episodes, low, high, color=line.get_color(), alpha=0.12, linewidth=0)


def _gains(axes: Axes, episodes: np.ndarray, gains: Sequence[Mapping[str, Any]], factor: float) -> None:
    axes.axhline(0, color="grey", linewidth=1)
    for key, width, label in (("ci95", 1, "95%, draws and test data"), ("ci95_draws", 4, "95%, draws alone")):
        low, high = factor * np.transpose([gain[key] or [np.nan] * 2 for gain in gains])
        axes.vlines(episodes, low, high, "black", linewidth=width, label=label)
    axes.plot(
        episodes, [factor * gain["mean"] for gain in gains], "o", color="black", markerfacecolor="white"
    )
