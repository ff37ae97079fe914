"""A source or a frame as a plain table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from harness.config import limits
from harness.config.options import Settings
from harness.data.read import Source, read_table
from harness.data.schema import Schema
from harness.portable.cells import plain_cells
from harness.portable.columns import named, without_missing
from harness.portable.inputs import plain_types
from harness.portable.readers import without_filler


def open_table(
    data: str | Path | pd.DataFrame, settings: Settings
) -> tuple[pd.DataFrame, Source | None]:
    if isinstance(data, pd.DataFrame):
        limits.require_shape(*data.shape)
        table, source = named(plain_types(data)), None
    else:
        verbatim = [settings.target, settings.group, *settings.categorical, *settings.text]
        table, source = read_table(data, settings, [name for name in verbatim if name])
    return tidied(table, source, settings), source


def tidied(table: pd.DataFrame, source: Source | None, settings: Settings) -> pd.DataFrame:
    """The rows of data, numbered from 0."""
    table = table.reset_index(drop=True)
    if source and source.is_sheet:
        return without_filler(table)
    return without_missing(table, settings.missing)


def with_plain_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Lists and records that were not unpacked count as their text."""
    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == np.dtype(object)]:
        table[name] = plain_cells(table[name])
    return table


def storable(table: pd.DataFrame, schema: Schema, others: Iterable[str | None]) -> pd.DataFrame:
    """A frame has no file to go back to, so the run keeps the columns that it used."""
    used = {*schema.inputs, *schema.names("identifier"), schema.target.column, *others}
    table = table[[name for name in table if name in used]]
    for name in table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz", "str"]):
        table[name] = table[name].astype(object).map(str, na_action="ignore").astype("str")
    table.attrs = {}
    return table
