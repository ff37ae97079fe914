"""Draw charts with Matplotlib, without touching the user's settings or needing pyplot."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter
from matplotlib.typing import LineStyleType
from numpy.typing import ArrayLike

from harness.present.report.blocks import Branch
from harness.present.report.charts import GREY, INK, Axis, Chart, Series
from harness.present.report.wording import short

CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC"),
    *("Microsoft YaHei", "WenQuanYi Zen Hei"),
)
STROKES: dict[str, LineStyleType] = {"line": "-", "guide": ":"}
MARKERS = {"dots": "o", "crosses": "x", "boxes": "s"}
PER_ROW = 4
SMALL_INCHES = 3.2
MOST_NAMES = 40
MOST_WRITTEN = 20  # rows of boxes that leave room for their texts
CHARACTERS_AN_INCH = 8


@cache
def _settings() -> dict[str, object]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(f for f in CJK_FONTS if f in installed), "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,  # labels come from data
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titleweight": "bold",
        "axes.titlesize": 10,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
    }


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(_settings()), warnings.catch_warnings(action="ignore"):
        yield


class Picture(Figure):
    """A figure that shows in a notebook whether or not pyplot has been set up there."""

    def draw(self, renderer: RendererBase) -> None:
        with styled():  # ticks are made only now
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def blank(width: float, height: float) -> Picture:
    picture = Picture(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(picture)  # lets it measure its text without a screen
    return picture


@styled()
def drawn(chart: Chart) -> Figure:
    height = float(np.clip(1.4 + 0.22 * len(chart.y.names), 3.6, 10))
    picture = blank(height + 1.2 if chart.x.names else 5.4, height)
    _draw(picture.add_subplot(), chart, picture.get_figwidth())
    if keys := chart.legend:
        handles, names = [_line(key, [], []) for key in keys], [key.name for key in keys]
        picture.legend(handles, names, loc="outside lower center", ncols=3)
    return picture


@styled()
def side_by_side(charts: Sequence[Chart]) -> Figure:
    columns = min(PER_ROW, len(charts))
    rows = -(-len(charts) // columns)
    picture = blank(SMALL_INCHES * columns, 2.6 * rows)
    for number, chart in enumerate(charts, 1):
        _draw(picture.add_subplot(rows, columns, number), chart, SMALL_INCHES)
    return picture


def _draw(plot: Axes, chart: Chart, inches: float) -> None:
    x, y = chart.axes()
    plot.set(title=chart.title, xlabel=x.label, ylabel=y.label)
    plot.set_xscale("log" if x.is_log else "linear")
    for series in chart.series:
        if series.kind == "boxes":
            _boxes(plot, series, has_room=len(y.names) <= MOST_WRITTEN)
        else:
            plot.add_line(_line(series, np.asarray(series.x), np.asarray(series.y)))
    _ticks(plot.xaxis, x)
    _ticks(plot.yaxis, y)
    plot.set(xlim=x.limits, ylim=y.limits)
    plot.yaxis.set_inverted(bool(y.names))
    needed = len(x.names) * max(map(len, x.names), default=0)
    if needed > CHARACTERS_AN_INCH * inches:
        plot.tick_params("x", labelrotation=90)


def _line(series: Series, x: ArrayLike, y: ArrayLike) -> Line2D:
    return Line2D(
        x,
        y,
        color=series.color,
        linestyle=STROKES.get(series.kind, "none"),
        marker=MARKERS.get(series.kind, "none"),
        markersize=1.4 * series.size,
        markeredgewidth=0.8 if series.kind == "crosses" else 0,
        linewidth=1.5,
    )


def _boxes(plot: Axes, series: Series, has_room: bool) -> None:
    x, y, width, height, opacity = np.broadcast_arrays(
        series.x, series.y, series.width, series.height, series.opacity
    )
    colors = [to_rgba(series.color, float(alpha)) for alpha in opacity]
    plot.barh(y, width, height, x - width / 2, color=colors, linewidth=0)
    for number, text in enumerate(series.texts if has_room else ()):
        color = "white" if opacity[number] > 0.6 else INK
        plot.text(x[number], y[number], text, color=color, ha="center", va="center", fontsize=8)


def _ticks(drawn_axis: DrawnAxis, axis: Axis) -> None:
    if axis.names:
        step = 1 + len(axis.names) // (MOST_NAMES + 1)
        drawn_axis.set_ticks(range(0, len(axis.names), step), axis.names[::step])
    elif axis.is_log:
        drawn_axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        drawn_axis.set_minor_formatter(NullFormatter())
    else:
        drawn_axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=axis.is_whole))


@styled()
def drawn_tree(title: str, root: Branch) -> Figure:
    picture = blank(3 + 2.8 * root.depth, 0.8 + 0.6 * 2**root.depth)
    plot = picture.add_subplot(title=title, xlim=(-0.5, root.depth + 0.5), ylim=(1, 0))
    plot.set_axis_off()
    _branch(plot, root, level=0, middle=0.5)
    return picture


def _branch(plot: Axes, branch: Branch, level: int, middle: float) -> None:
    words = f"{short(branch.condition, 44)}\n{branch.outcome}"
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": branch.color}
    plot.text(level, middle, words, ha="center", va="center", fontsize=8, bbox=box)
    for child, side in zip(branch.children, (-1, 1), strict=False):
        own = middle + side / 2 ** (level + 2)
        plot.plot([level, level, level + 1], [middle, own, own], color=GREY, linewidth=1)
        _branch(plot, child, level + 1, own)
