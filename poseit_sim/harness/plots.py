"""The leaderboard's plots, as base64 SVG."""

import io
import textwrap
import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_MOST_CURVES = 5
_LABEL_WIDTH = 44
# Names are drawn as typed, in the browser's fonts, and the same results give the same file.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "poseit-sim"}


def intervals(scores: Sequence[tuple[str, Mapping[str, Any]]], metric: str, origin: str) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((6, 1 + 0.26 * len(scores)), layout="constrained")
        axes, places = figure.subplots(), range(len(scores))
        axes.hlines(places, *zip(*(score["ci95"] for _, score in scores), strict=True))
        axes.plot([score["mean"] for _, score in scores], places, "o", clip_on=False)
        axes.set_yticks(places, [_label(name) for name, _ in scores])
        axes.set(xlabel=f"{_label(metric)} on {origin} data", xlim=(0, 1), ylim=(len(scores) - 0.5, -0.5))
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


def _label(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return next(iter(textwrap.wrap(printable, _LABEL_WIDTH, max_lines=1, placeholder="...")), "")


def _svg(figure: Figure) -> str:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format="svg", metadata={"Date": None})
    return b64encode(file.getvalue()).decode()
