"""Find the table in a delimited file or a sheet: its delimiter, header row and decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from harness.config import limits
from harness.config.options import ReadOptions
from harness.data import spelling
from harness.errors import SettingsError
from harness.portable.cells import decimal_marks, present

# Commas come last: they also turn up inside the cells of files split by the others.
DELIMITERS = "\t;|,"
SAMPLE_ROWS = 300
SAMPLE_COLUMNS = 200

type Row = Sequence[str]
# A reader's keyword arguments, which a run stores as JSON.
type Arguments = dict[str, Any]


def _sample(text: str, delimiter: str) -> list[Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return list(islice(reader, SAMPLE_ROWS))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The most common number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    width = max(widths, key=lambda each: (widths[each], each), default=0)
    return width, widths[width] / max(widths.total(), 1)


def _delimiter(text: str, given: str | None) -> str:
    if given:
        delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(delimiter) != 1:
            raise SettingsError(
                f"--delimiter takes one character, 'tab' or 'space', not {given!r}."
            )
        return delimiter
    if declared := re.match(r'"?sep=(.)"?\s*\n', text):
        return declared[1]

    def regularity(delimiter: str) -> float:
        width, share = _usual_width(_sample(text, delimiter))
        return share if width > 1 else 0

    return max(DELIMITERS, key=regularity) if any(map(regularity, DELIMITERS)) else ","


def header_position(rows: list[Row], options: ReadOptions) -> int:
    """The number of rows above the table."""
    if options.skip_rows is not None:
        return options.skip_rows
    width, _ = _usual_width(rows)
    fullest = max((_filled(row) for row in rows if len(row) <= width), default=0)
    for position, row in enumerate(rows):
        is_comment = bool(row) and row[0].startswith(("# ", "sep=")) and _filled(row) < fullest
        # A header may leave its index column unnamed, or lack the data's trailing delimiter.
        names = _filled(row) + bool(_filled(row) and not row[0].strip())
        if names > fullest / 2 and len(row) >= fullest - 1 and not is_comment:
            return position
    return 0


def _decimal_mark(rows: list[Row], delimiter: str, usual: str | None) -> str | None:
    """`usual` is the mark of a file saved like this one, for when the cells cannot tell."""
    if not (usual or delimiter == ";" or any("," in cell for row in rows for cell in row)):
        return None
    table = pd.DataFrame(dict(enumerate(islice(zip_longest(*rows), SAMPLE_COLUMNS))), dtype="str")
    columns = [present(table[each].iloc[1:].dropna().str.strip()) for each in table]
    if (mark := spelling.agreed_mark(columns) or usual) or delimiter != ";":
        return mark
    for name, cells in zip(table.iloc[0], columns, strict=True):
        dotted = cells[cells.str.contains(".", regex=False)]
        if len(dotted) and len(decimal_marks(cells)) == 2:
            raise spelling.ambiguous_number(name, dotted.iloc[0])
    return None


def measure(start: str, options: ReadOptions) -> tuple[int, int]:
    """From the start of a file: the lines above its first row of data, and its columns."""
    rows = _sample(start, _delimiter(start, options.delimiter))
    longest = max((len(cell) for row in rows for cell in row), default=0)
    limits.require_within("characters in a cell", longest)
    limits.require_within("columns", max(map(len, rows), default=0))
    above = header_position(rows, options)
    return above + options.header, len(rows[above]) if above < len(rows) else 0


def csv_options(start: str, options: ReadOptions, like: Arguments) -> Arguments:
    """Arguments for `pandas.read_csv`, from the start of a file; `like` are training's."""
    delimiter = _delimiter(start, options.delimiter)
    rows = _sample(start, delimiter)
    above = header_position(rows, options)
    found: Arguments = {"sep": delimiter, "index_col": False, "low_memory": False}
    if above:
        found["skiprows"] = above
    if f'{delimiter} "' in start and delimiter != "\t":
        found["skipinitialspace"] = True
    if not options.header:
        found["names"] = column_names(_usual_width(rows[above:])[0])
    if _usual_width(rows)[0] == 1:  # there, a blank line is a missing value
        found["skip_blank_lines"] = False
    usual = like.get("decimal", ".") if like.get("sep") == delimiter else None
    if (options.decimal or _decimal_mark(rows[above:], delimiter, usual)) == ",":
        found["decimal"] = ","
    return found


def column_names(count: int) -> list[str]:
    return [f"column_{number}" for number in range(1, count + 1)]
