"""Terminals on which users' text stays text."""

import io
from collections.abc import Iterable
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

WIDTH = 80


def console(**options: Any) -> Console:
    found = Console(markup=False, emoji=False, highlight=False, **options)
    found.width = min(found.width, 100) if found.is_terminal else WIDTH
    return found


def as_text(*parts: RenderableType) -> str:
    """As a file or a pipe gets them: without colour or trailing spaces."""
    text = io.StringIO()
    console(file=text, force_terminal=False, force_jupyter=False).print(Group(*parts))
    return "".join(line.rstrip() + "\n" for line in text.getvalue().splitlines())


def plain(text: object) -> str:
    """Without control characters, which could drive the terminal."""
    return "".join(each if each.isprintable() else " " for each in str(text))


def table(*headers: str) -> Table:
    """A header that starts with '>' is aligned right."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in map(plain, headers):
        name = header.removeprefix(">")
        made.add_column(name, justify="left" if name == header else "right", overflow="fold")
    return made


def titled_table(title: str, headers: list[str], rows: Iterable[Iterable[object]]) -> Group:
    made = table(*headers)
    for row in rows:
        made.add_row(*map(_cell, row))
    return Group(Text(f"\n{plain(title)}", style="bold"), made) if title else Group(made)


def print_table(title: str, headers: list[str], rows: Iterable[Iterable[object]]) -> None:
    console().print(titled_table(title, headers, rows))


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.4f}" if isinstance(value, float) else plain(value)
