"""Whether a table is clean enough for a script's short readers: they are tried on it."""

import csv
from collections.abc import Callable

import pandas as pd

from harness.data.dataset import Dataset
from harness.data.read import READERS, Source
from harness.data.schema import Schema
from harness.portable import cells, checks, columns, plain

type Reader = Callable[[pd.Series], pd.Series]
CELL_READERS: dict[str, Reader] = {
    "numeric": plain.plain_numbers,
    "categorical": cells.level_names,
    "text": plain.plain_texts,
}
REPLACED = (
    checks.check_numbers,
    checks.check_truths,
    columns.as_numbers,
    columns.as_levels,
    columns.as_texts,
)


def csv_options(schema: Schema, source: Source) -> tuple[str, list[str]]:
    """The delimiter, and the columns of text. Labels keep the type that pandas gives them."""
    texts = [name for name in schema.verbatim if name != schema.target.column]
    return source.options.get("sep", ","), texts


def yes_no_columns(schema: Schema) -> list[str]:
    return [role.name for role in schema.roles if role.is_yes_or_no]


def is_plain(dataset: Dataset, source: Source) -> bool:
    schema = dataset.schema
    steps = schema.conversions
    is_simple = all(convert in REPLACED and set(more) <= {"truths"} for convert, _, more in steps)
    is_unicode = source.options.get("encoding", "utf-8") in ("utf-8", "utf-8-sig")
    if not (is_simple and is_unicode) or schema.missing or pd.__version__.startswith("3.0."):
        return False
    if schema.inputs == ["text"]:
        return False  # new rows may come as a list, which only the full readers take
    try:
        return _reads_alike(dataset, _read(schema, source))
    except ValueError, KeyError, TypeError, csv.Error:
        return False


def _read(schema: Schema, source: Source) -> pd.DataFrame:
    if source.format == "csv":
        return plain.plain_csv(source.location, *csv_options(schema, source))
    return READERS[source.format](source.location, **source.options)


def _reads_alike(dataset: Dataset, table: pd.DataFrame) -> bool:
    schema = dataset.schema
    (table, read), labels = plain.plain_labelled(table, schema.target.column), dataset.labels
    table = table.reset_index(drop=True)
    table = table.assign(**table[yes_no_columns(schema)].apply(plain.plain_truths))
    kind = float if labels.dtype.kind == "f" else "str"  # the label 1.0 is not written as 1 is
    if read.astype(kind).tolist() != labels.astype(kind).tolist():
        return False
    return all(
        table[names].apply(CELL_READERS[slot]).equals(dataset.prepared[names])
        for slot, names in schema.blocks.items()
        if names
    )
