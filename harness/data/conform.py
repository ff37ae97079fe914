"""Give new data the column types that training had, however it spells them."""

from collections.abc import Collection

import pandas as pd

from harness.data import spelling
from harness.data.roles import Role, distinct_cells, table_decimal_mark
from harness.data.schema import Schema
from harness.errors import DataError, quoted, unknown
from harness.portable.cells import fits_number, present
from harness.portable.columns import TRUTHS, as_numbers, parse_dates


def conform(
    table: pd.DataFrame,
    schema: Schema,
    decimal: str | None,
    date_order: str | None,
    lenient: Collection[str],
) -> pd.DataFrame:
    """In `lenient` columns a cell that is no number is missing; elsewhere it is an error."""
    if absent := [name for name in schema.inputs if name not in table]:
        hint = unknown("column", absent[0], table.columns).partition(". Did")[2]
        raise DataError(
            f"The data lacks {quoted(absent)}, which the model needs." + (hint and f" Did{hint}")
        )
    decimal = decimal or table_decimal_mark(table[schema.inputs])
    table = table.copy(deep=False)
    for role in schema.roles:
        if role.name not in schema.inputs:
            continue
        column = table[role.name]
        if role.kind == "date" and not pd.api.types.is_datetime64_any_dtype(column):
            table[role.name] = _dates(column, role, date_order)
        elif role.kind == "numeric" and not pd.api.types.is_numeric_dtype(column):
            table[role.name] = _numbers(column, role, decimal, role.name in lenient)
    return table


def _numbers(column: pd.Series, role: Role, decimal: str | None, is_lenient: bool) -> pd.Series:
    cells = present(distinct_cells(column))
    cells = cells[~cells.str.lower().isin(list(TRUTHS))]
    mark = spelling.settle_decimal(role.name, cells, decimal or role.spelling)
    if mark is None and len(cells) and not is_lenient:
        stray = cells[~fits_number(cells, decimal or role.spelling)]
        raise DataError(
            f"Column {role.name!r} held numbers in training, but has {quoted(stray, 3)}. "
            "Correct those cells, or name a spelling of 'missing' with --missing."
        )
    return as_numbers(column.to_frame(), mark or role.spelling).iloc[:, 0]


def _dates(column: pd.Series, role: Role, order: str | None) -> pd.Series:
    cells = present(distinct_cells(column))
    pattern = spelling.settle_dates(role.name, cells, order, known=role.spelling)
    if pattern is None and len(cells):
        raise DataError(f"Column {role.name!r} held dates in training, but has {quoted(cells, 3)}.")
    return parse_dates(column, pattern or role.spelling)
