"""Terminals on which users' text stays text."""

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
