"""One look for every figure, set without touching the user's Matplotlib settings."""

import io
import re
import warnings
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

P = ParamSpec("P")
T = TypeVar("T")

BLUE, ORANGE, GREY, RED = "#2563a8", "#e08a1e", "#8a919a", "#c8372d"
CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
)


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(f for f in CJK_FONTS if f in installed), "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,  # labels come from data
        "svg.fonttype": "none",  # text stays text, so the browser's fonts draw any script
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titleweight": "bold",
        "axes.titlesize": 10,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
    }


def styled(draw: Callable[P, T]) -> Callable[P, T]:
    @wraps(draw)
    def inside(*args: P.args, **kwargs: P.kwargs) -> T:
        with matplotlib.rc_context(_settings()), warnings.catch_warnings(action="ignore"):
            return draw(*args, **kwargs)

    return inside


def axes(
    title: str, x: str = "", y: str = "", size: tuple[float, float] = (4.8, 3.6)
) -> tuple[Figure, Any]:
    figure = Figure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)  # lets a drawing measure its text, without pyplot or a screen
    return figure, figure.add_subplot(title=title, xlabel=x, ylabel=y)


def short(label: object, most: int = 28) -> str:
    text = "".join(each if each.isprintable() else " " for each in str(label))
    return text if len(text) <= most else text[: most - 1] + "…"


def class_colors(count: int) -> list[Any]:
    palette = matplotlib.colormaps["tab10" if count <= 10 else "tab20"]
    return [palette(number % palette.N) for number in range(count)]


@styled
def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", dpi=130, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return re.sub(r"\A.*?(?=<svg)", "", text.getvalue(), flags=re.DOTALL)
