"""What a section of the page can hold. assets/blocks.html has a macro for each `kind`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import pandas as pd

from harness.present.report.charts import Chart

NUMERIC = re.compile(r"([-+−±\d.,%e ]|\b(up|to|of|inf|failed|skipped)\b)*")


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    words: str
    tone: Literal["plain", "note", "warning"] = "plain"


@dataclass(frozen=True)
class Table:
    """Cells of text.

    `links` lead from a row's first cell, by its text, to a part of the page. `shades` tint each
    cell, from 0 to 1. The columns that are `kept` stay in view on a narrow screen.
    """

    kind: ClassVar[str] = "table"
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
    shades: Sequence[Sequence[float]] = ()
    kept: Sequence[str] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame, caption: str = "", digits: int = 4) -> Self:
        """Without the columns that are empty."""
        frame = frame.dropna(axis=1, how="all")
        rows = [[_cell(value, digits) for value in row] for row in frame.itertuples(index=False)]
        return cls([str(name) for name in frame.columns], rows, caption)

    @property
    def is_numeric(self) -> list[bool]:
        """For each column: whether it is aligned as numbers are. The first names its row."""
        columns = [[row[position] for row in self.rows] for position in range(len(self.headers))]
        return [False] + [all(map(NUMERIC.fullmatch, cells)) for cells in columns[1:]]


def _cell(value: object, digits: int) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(frozen=True)
class Charts:
    """Side by side, as many as fit, and then the table."""

    kind: ClassVar[str] = "charts"
    charts: Sequence[Chart]
    table: Table | None = None

    @classmethod
    def of(cls, charts: Iterable[Chart | None]) -> Self:
        return cls([chart for chart in charts if chart])


@dataclass(frozen=True)
class Reading:
    """One number, as text, for each stop of a dial."""

    name: str
    values: Sequence[str]
    is_count: bool = False


@dataclass(frozen=True)
class Dial:
    """Charts with a marker that the reader moves among `stops` on their horizontal axis."""

    kind: ClassVar[str] = "dial"
    charts: Sequence[Chart]
    stops: Sequence[float]
    start: float
    readings: Sequence[Reading]

    def to_json(self) -> dict[str, object]:
        values = [reading.values for reading in self.readings]
        return {"stops": self.stops, "start": self.start, "readings": values}


@dataclass(frozen=True)
class Code:
    """The excerpt is in view; the whole source is folded away, and is what gets copied."""

    kind: ClassVar[str] = "code"
    excerpt: str
    source: str


@dataclass(frozen=True)
class Branch:
    """A node of a tree: the condition that leads to it, and what its rows are like."""

    kind: ClassVar[str] = "tree"
    condition: str
    outcome: str
    color: str
    strength: float  # from 0 to 1: how alike its rows are, or how high their values
    children: Sequence[Branch] = ()

    @property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)


@dataclass(frozen=True)
class Foldout:
    kind: ClassVar[str] = "foldout"
    title: str
    blocks: Sequence[Block]


type Block = Text | Table | Charts | Dial | Code | Branch | Foldout


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
