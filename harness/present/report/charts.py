"""A chart as numbers. The browser draws it for the page, and Matplotlib for `board.plots`."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.base.arrays import Floats
from harness.present.report.wording import short
from harness.stats.digits import Digits

BLUE, ORANGE, GREY, RED, INK = "#2563a8", "#d97f0e", "#8a919a", "#c8372d", "#1c232b"
PALETTE = (
    *(BLUE, ORANGE, "#2e9960", "#b8407f", "#7a5cc4"),
    *("#8c5a3c", "#17a2b8", "#9aa320", "#f08fb4", "#17375e"),
)
MARGIN = 0.05
DIGITS = 4  # of a series' own extent, in the page
MOST_BARS = 15

type Kind = Literal["line", "guide", "dots", "crosses", "boxes"]


@dataclass(frozen=True)
class Axis:
    """`names` label the positions 0, 1, 2, ..., which run downwards on a vertical axis."""

    label: str = ""
    limits: tuple[float, float] | None = None
    _: KW_ONLY
    names: Sequence[str] = ()
    is_log: bool = False
    is_whole: bool = False

    def around(self, values: Floats) -> Axis:
        """With limits that hold the values, unless it has its own."""
        if self.names:
            return replace(self, limits=(-0.5, len(self.names) - 0.5))
        if self.limits:
            return self
        known = values[np.isfinite(values)]  # an interval may have an open end
        low, high = float(known.min()), float(known.max())
        if self.is_log:
            return replace(self, limits=(low / 1.5, high * 1.5))
        room = MARGIN * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
        return replace(self, limits=(low - room, high + room))


def shares(label: str) -> Axis:
    return Axis(label, (-0.01, 1.01))


def categories(names: Sequence[str] | pd.Index | pd.Series, label: str = "") -> Axis:
    return Axis(label, names=[short(name, 40) for name in names])


@dataclass(frozen=True)
class Series:
    """Marks of one kind and colour. A line breaks at NaN, and `x` and `y` are boxes' centres.

    The legend shows those with a `name`. `tips` say what each mark is when it is pointed at.
    """

    kind: Kind
    x: ArrayLike
    y: ArrayLike
    color: str = BLUE
    name: str = ""
    _: KW_ONLY
    size: float = 4  # a dot's radius in pixels
    width: ArrayLike = 0
    height: ArrayLike = 0
    opacity: ArrayLike = 1
    texts: Sequence[str] = ()  # written on boxes that have room
    tips: Sequence[str] = ()

    def edges(self) -> tuple[Floats, Floats]:
        x, y, width, height = (
            np.asarray(each, float) for each in (self.x, self.y, self.width, self.height)
        )
        return np.append(x - width / 2, x + width / 2), np.append(y - height / 2, y + height / 2)

    def to_json(self) -> dict[str, object]:
        numbers = ("x", "y", "width", "height", "opacity")
        return vars(self) | {name: rounded(getattr(self, name)) for name in numbers}


@dataclass(frozen=True)
class Chart:
    """`note` says how to read it."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""

    def axes(self) -> tuple[Axis, Axis]:
        across, down = zip(*(each.edges() for each in self.series), strict=True)
        return self.x.around(np.concatenate(across)), self.y.around(np.concatenate(down))

    @property
    def legend(self) -> list[Series]:
        return [each for each in self.series if each.name]

    def to_json(self) -> dict[str, object]:
        x, y = self.axes()
        return {"x": asdict(x), "y": asdict(y), "series": [s.to_json() for s in self.series]}


def rounded(numbers: ArrayLike) -> list[float | None] | float:
    """As few digits as a screen can show, with None for NaN, which JSON lacks."""
    values = np.asarray(numbers, dtype=float)
    if values.ndim == 0:
        return float(values)
    known = values[np.isfinite(values)]
    extent = (np.ptp(known) or np.abs(known).max() or 1) if known.size else 1
    kept = values.round(max(DIGITS, DIGITS - math.floor(math.log10(extent))))
    return [value if math.isfinite(value) else None for value in kept.tolist()]


def spans(low: ArrayLike, high: ArrayLike, at: ArrayLike) -> tuple[Floats, Floats]:
    """The coordinates, along and across, of one broken line that draws each interval."""
    gaps = np.full(np.shape(at), np.nan)
    along, across = (
        np.array(each, float).T.ravel() for each in ([low, high, gaps], [at, at, gaps])
    )
    return along, across


def bars(title: str, label: str, values: pd.Series, note: str) -> Chart:
    """The largest of some named values."""
    top = values.nlargest(MOST_BARS)
    digits = Digits.of(top)
    if len(top) < len(values):
        note += f" The largest {len(top)} of {len(values)} are shown."
    tips = [f"{short(name, 80)}: {digits.score(value)}" for name, value in top.items()]
    series = Series("boxes", top / 2, range(len(top)), width=top.abs(), height=0.7, tips=tips)
    return Chart(title, Axis(label), categories(top.index), [series], note)
