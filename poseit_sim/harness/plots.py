"""The plots of the leaderboard and of the gap report, as base64 SVG."""

import io
import textwrap
import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from poseit_sim.harness.in_hand.reported import METRICS
from poseit_sim.harness.in_hand.scores import FINGER_COUNTS, OCCLUSIONS
from poseit_sim.harness.results import ERROR_UNITS, metric_title

_MOST_CURVES = 5
_MOST_COLUMNS = 4
_BINS = 20
_LABEL_WIDTH = 44
# Names are drawn as typed, in the browser's fonts, and the same results give the same file.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "poseit-sim"}


def intervals(scores: Sequence[tuple[str, Mapping[str, Any]]], metric: str, origin: str) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((6, 1 + 0.26 * len(scores)), layout="constrained")
        axes, places = figure.subplots(), range(len(scores))
        factor = ERROR_UNITS[metric][0] if metric in ERROR_UNITS else 1
        means, *ends = factor * np.array([[score["mean"], *score["ci95"]] for _, score in scores]).T
        axes.hlines(places, *ends)
        axes.plot(means, places, "o", clip_on=False)
        axes.set_yticks(places, [_label(name) for name, _ in scores])
        axes.set(xlabel=f"{_label(metric_title(metric))} on {origin} data", ylim=(len(scores) - 0.5, -0.5))
        axes.set_xlim(0, None if metric in ERROR_UNITS else 1)
        if metric not in ERROR_UNITS:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x", alpha=0.3)
        return _svg(figure)


def calibration(curves: Sequence[tuple[str, Sequence[Mapping[str, float]]]], origin: str) -> str:
    """The first few models' reliability. A dot's area is its share of the predictions."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure((4.5, 4.5), layout="constrained")
        axes, lines = figure.subplots(), []
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for _, bins in curves[:_MOST_CURVES]:
            points = [each["predicted"] for each in bins], [each["observed"] for each in bins]
            lines += axes.plot(*points, linewidth=1, alpha=0.6)
            axes.scatter(*points, [200 * each["share"] for each in bins], color=lines[-1].get_color())
        axes.set(xlabel="predicted probability of holding", ylabel=f"share that held, {origin} data")
        names = [_label(name) for name, _ in curves[:_MOST_CURVES]]
        figure.legend(lines, names, loc="outside lower center", fontsize="small", frameon=False)
        return _svg(figure)


def grids(models: Sequence[tuple[str, Sequence[Sequence[Any]]]], title: str) -> str:
    """The first few models' errors by occlusion and touching fingers. A cell without frames is white."""
    models = models[:_MOST_CURVES]
    with matplotlib.rc_context(_STYLE):
        figure = Figure((1.6 + 2.1 * len(models), 4.6), layout="constrained")
        panels = figure.subplots(len(METRICS), len(models), sharex=True, sharey=True, squeeze=False)
        for row, metric in zip(panels, METRICS, strict=True):
            values = ERROR_UNITS[metric][0] * np.array(
                [
                    [[cell[metric] if cell else np.nan for cell in cells] for cells in grid]
                    for _, grid in models
                ]
            )
            for axes, grid in zip(row, values, strict=True):
                mesh = axes.pcolormesh(grid, cmap="YlOrRd", vmin=0, vmax=np.nan_to_num(values).max())
                for level, count in np.argwhere(np.isfinite(grid)):
                    value = grid[level, count]
                    colour = "white" if mesh.norm(value) > 0.65 else "black"
                    axes.text(
                        count + 0.5, level + 0.5, f"{value:.2g}", c=colour, ha="center", va="center", size=7
                    )
                axes.set_xticks(np.arange(len(FINGER_COUNTS)) + 0.5, FINGER_COUNTS)
                axes.set_yticks(np.arange(len(OCCLUSIONS)) + 0.5, OCCLUSIONS)
            figure.colorbar(mesh, ax=row, label=metric_title(metric))
        for axes, (name, _) in zip(panels[0], models, strict=True):
            axes.set_title(textwrap.fill(_label(name), _LABEL_WIDTH // 2), size="medium")
        figure.supxlabel(f"touching fingers: {_label(title)}", size="medium")
        figure.supylabel("share of the object hidden", size="medium")
        return _svg(figure)


def corruption(models: Sequence[tuple[str, Mapping[str, Any]]], origin: str) -> str:
    """The first few models' errors as the white block grows, and with and without touch."""
    models = models[:_MOST_CURVES]
    with matplotlib.rc_context(_STYLE):
        figure = Figure((7.5, 5), layout="constrained")
        panels = figure.subplots(len(METRICS), 2, sharex="col", sharey="row", width_ratios=[2, 1])
        for (blocked, numb), metric in zip(panels, METRICS, strict=True):
            factor = ERROR_UNITS[metric][0]
            for _, tests in models:
                stages = tests["white_block_stages"]
                blocked.plot(
                    [100 * each["side"] for each in stages], [factor * each[metric] for each in stages], "o-"
                )
                numb.plot(
                    ["clean", "no contact"],
                    [factor * tests[name][metric] for name in ("clean", "no_contact")],
                    "o-",
                )
            blocked.set(ylabel=metric_title(metric), ylim=(0, None))
            numb.margins(x=0.3)
        blocked.set_xlabel(f"side of the white block (cm), {origin} data")
        names = [_label(name) for name, _ in models]
        figure.legend(
            blocked.lines, names, loc="outside lower center", ncols=3, fontsize="small", frameon=False
        )
        return _svg(figure)


def histograms(panels: Mapping[str, Sequence[Sequence[Any]]], names: Sequence[str]) -> str:
    """Under each title, a sample of numbers or of words for each name. Each sample's bars sum to 100%."""
    columns, rows = min(len(panels), _MOST_COLUMNS), -(-len(panels) // _MOST_COLUMNS)
    with matplotlib.rc_context(_STYLE):
        figure = Figure((max(3.1 * columns, 6), 0.4 + 2.1 * rows), layout="constrained")
        for place, (title, samples) in enumerate(panels.items(), 1):
            axes, pooled = figure.add_subplot(rows, columns, place), np.concatenate(samples)
            if pooled.dtype.kind == "U":
                words = np.unique(pooled)
                samples = [np.searchsorted(words, sample).tolist() for sample in samples]
                axes.set_xticks(range(len(words)), map(_label, words))
                style: dict[str, Any] = {"bins": np.arange(len(words) + 1) - 0.5}
            else:
                style = {"bins": np.histogram_bin_edges(pooled, _BINS), "histtype": "stepfilled"}
                axes.locator_params("x", nbins=5)
            weights = [np.full(len(sample), 1 / len(sample)) for sample in samples]
            colours = [f"C{number}" for number in range(len(names))]
            axes.hist(samples, weights=weights, color=colours, alpha=0.6, **style)
            axes.set_xlabel(_label(title))
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        patches = [Patch(color=colour, alpha=0.6) for colour in colours]
        figure.legend(patches, map(_label, names), loc="outside upper left", ncols=2, frameon=False)
        return _svg(figure)


def _label(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return next(iter(textwrap.wrap(printable, _LABEL_WIDTH, max_lines=1, placeholder="...")), "")


def _svg(figure: Figure) -> str:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="svg", metadata={"Date": None})
    return b64encode(file.getvalue()).decode()
