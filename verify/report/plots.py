"""Plots as SVG. The same data gives the same bytes, whatever the user's matplotlibrc says."""

import io
import re
import warnings
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from verify.exhibits.model import Plot, Series

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")

_STYLE = {
    "svg.hashsalt": "bellman-verify",
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}


def plot_svg(plot: Plot) -> str:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        long_legend = len(plot.series) > 2 or any(len(series.label) > 24 for series in plot.series)
        figure = Figure(figsize=(4.6, 2.7 + 0.18 * len(plot.series) * long_legend), layout="constrained")
        axes = figure.subplots()
        handles = [_draw(axes, series, index) for index, series in enumerate(plot.series)]
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
        for axis, scale, is_log in (
            (axes.xaxis, axes.set_xscale, plot.log_x),
            (axes.yaxis, axes.set_yscale, plot.log_y),
        ):
            if is_log:
                scale("log", nonpositive="mask")
                _label_logarithms(axis)
        labels = [series.label for series in plot.series]
        if long_legend:
            figure.legend(handles, labels, loc="outside lower left")
        elif len(labels) > 1:
            axes.legend(handles, labels)
        buffer = io.StringIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    svg = buffer.getvalue()
    return re.sub(r"\s+", " ", svg[svg.index("<svg") :])


def _label_logarithms(axis: Axis) -> None:
    """Without Matplotlib's maths, which is off so that users' labels stay text."""
    low, high = sorted(axis.get_view_interval())
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

    def label(value: float, _: object) -> str:
        if 1e-3 <= value < 1e4:
            return f"{value:g}"
        mantissa, exponent = f"{value:.0e}".split("e")
        return f"{'' if mantissa == '1' else mantissa + '×'}10{str(int(exponent)).translate(raised)}"

    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(label))
    axis.set_minor_formatter(NullFormatter())


def _draw(axes: Axes, series: Series, index: int) -> Artist:
    colour = COLOURS[index % len(COLOURS)]
    if series.low:
        axes.fill_between(series.x, series.low, series.high, color=colour, alpha=0.18, linewidth=0)
    if series.style == "stems":
        axes.vlines(series.x, 0, series.y, color=colour, linewidth=1.2)
    styles: dict[str, dict[str, Any]] = {
        "line": {},
        "dashed": {"linestyle": "--"},
        # Steps often coincide, so each later one is thinner.
        "steps": {"drawstyle": "steps-post", "linewidth": 2.8 / (1 + index)},
        "points": {"linestyle": "", "marker": "o", "markersize": 3.5},
        "stems": {"linestyle": "", "marker": "o", "markersize": 3.5},
    }
    return axes.plot(series.x, series.y, color=colour, **styles[series.style])[0]
