"""Terminals on which users' text stays text."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

WIDTH = 80


def console(**options: Any) -> Console:
    found = Console(markup=False, emoji=False, highlight=False, **options)
    found.width = min(found.width, 100) if found.is_terminal else WIDTH
    return found


def plain(text: object) -> str:
    """Without control characters, which could drive the terminal."""
    return "".join(each if each.isprintable() else " " for each in str(text))


def table(*headers: str) -> Table:
    """A header that starts with '>' is aligned right."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        side: Any = "right" if header.startswith(">") else "left"
        made.add_column(header.removeprefix(">"), justify=side, overflow="fold")
    return made


def print_table(title: str, headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    screen, made = console(), table(*headers)
    for row in rows:
        made.add_row(*("" if cell != cell else _cell(cell) for cell in row))
    screen.print(f"\n{title}" if title else "", style="bold", end="\n" if title else "")
    screen.print(made)


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else plain(value)
