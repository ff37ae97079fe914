"""Give new data the column types that training had, however it spells them.

The pipeline reads training's spellings and refuses others. This finds the others, by looking at
whole columns, and stops where they could mean two things.
"""

import pandas as pd

from harness.data import spelling
from harness.data.roles import Role, distinct_cells, text_cells
from harness.data.schema import Schema
from harness.errors import DataError, quoted, unknown
from harness.portable.cells import TRUTHS, decimal_marks, fits_number, parse_dates, present
from harness.portable.checks import (
    check_numbers,
    check_truths,
    padded_as,
    reads_as_date,
    reads_as_number,
)
from harness.portable.columns import as_numbers
from harness.portable.measures import bare, read_amounts


def conform(
    table: pd.DataFrame, schema: Schema, decimal: str | None, order: str | None, is_alike: bool
) -> pd.DataFrame:
    """`is_alike` says that nothing shows the data to be saved another way than training's."""
    try:
        table = schema.unpacked(table)
        _require_inputs(table, schema)
        table = _respelled_table(table, schema, decimal, order, is_alike)
        schema.respelled(table)  # only to check
    except ValueError as error:  # the pipeline's own refusals
        raise DataError(str(error)) from error
    return table


def _respelled_table(
    table: pd.DataFrame, schema: Schema, decimal: str | None, order: str | None, is_alike: bool
) -> pd.DataFrame:
    inputs, kinds = set(schema.inputs), table.dtypes
    roles = [role for role in schema.roles if role.name in inputs]
    for role in roles:
        if role.form == "duration":
            _refuse_bare_numbers(table[role.name])
        elif role.holds_numbers and kinds[role.name].kind in "mM":
            check_numbers(table[[role.name]])
    numbers = {
        role: _number_cells(table[role.name], role)
        for role in roles
        if role.holds_numbers and not pd.api.types.is_numeric_dtype(kinds[role.name])
    }
    dates = {
        role: present(distinct_cells(table[role.name]))
        for role in roles
        if role.kind == "date" and not pd.api.types.is_datetime64_any_dtype(kinds[role.name])
    }
    decimal = decimal or spelling.agreed_mark(numbers.values())
    order = order or _changed_order(dates)
    table = table.copy(deep=False)
    for role, cells in numbers.items():
        mark = _decimal_mark(role, cells, decimal, is_alike)
        table[role.name] = _respelled(table[role.name], role, mark)
    check_truths(table[[role.name for role in roles if role.is_yes_or_no]])
    for role, cells in dates.items():
        is_repadded = role.is_padded is not None and padded_as(cells, not role.is_padded).any()
        pattern = _date_pattern(role, cells, order, is_alike and not is_repadded)
        # Otherwise a user's own pipeline gets the text as it is.
        if pattern != role.spelling or is_repadded:
            table[role.name] = parse_dates(table[role.name], pattern)
    for role in (role for role in roles if " until " in role.spelling):
        _require_century(parse_dates(table[role.name], role.spelling), role)
    return table


def _require_century(dates: pd.Series, role: Role) -> None:
    last = int(role.spelling.rpartition(" ")[2])
    if dates.notna().any() and not last - 100 < dates.dt.year.median() <= last:
        raise DataError(
            f"Column {role.name!r} had years of two digits in training, taken for {last - 99} to "
            f"{last}, but now has {dates.dropna().iloc[0].year}. Write them as training did."
        )


def _require_inputs(table: pd.DataFrame, schema: Schema) -> None:
    if absent := [name for name in schema.inputs if name not in table]:
        hint = unknown("column", absent[0], table.columns).partition(". Did")[2]
        raise DataError(
            f"The data lacks {quoted(absent)}, which the model needs." + (hint and f" Did{hint}")
        )


def _refuse_bare_numbers(column: pd.Series) -> None:
    if pd.api.types.is_numeric_dtype(column) and column.notna().any():
        raise DataError(
            f"Column {column.name!r} held times in training, but has {column.dropna().iloc[0]}, "
            "which could be seconds, minutes or days. Write them as times, such as 1:09:58."
        )


def _number_cells(column: pd.Series, role: Role) -> pd.Series:
    cells = present(text_cells(column))
    if role.form == "amount":
        cells = bare(cells, role.unit)
    if role.is_lenient:
        return cells[fits_number(cells, ".") | fits_number(cells, ",")]
    return cells[~cells.str.lower().isin(list(TRUTHS))]


def _decimal_mark(role: Role, cells: pd.Series, table_mark: str | None, is_alike: bool) -> str:
    marks, marked = decimal_marks(cells), cells[cells.str.contains("[.,]")]
    if len(marks) == 1:
        return marks[0]
    if table_mark or not marks or marked.empty:
        return table_mark or role.spelling
    is_usual = reads_as_number(marked, role.spelling, role.allowed_symbols + "%", False).all()
    has_only_points = role.spelling == "." and not marked.str.contains(",").any()
    if has_only_points or (is_alike and is_usual):
        return role.spelling
    raise spelling.ambiguous_number(role.name, marked.iloc[0])


def _respelled(column: pd.Series, role: Role, mark: str) -> pd.Series:
    """What the pipeline can read is left to it, or a "no" could be taken for --missing 0."""
    cells = text_cells(column)
    if role.form == "amount":
        is_usual = reads_as_number(
            bare(cells, role.unit), role.spelling, role.allowed_symbols, role.is_lenient
        )
        if mark == role.spelling and is_usual.all():
            return column
        options = role.unit, mark, ".," + role.allowed_symbols, role.is_lenient
        return read_amounts(column.to_frame(), role.name, *options)[role.name]
    _refuse_misread(role, cells, mark)
    is_read = reads_as_number(cells, role.spelling, role.allowed_symbols, role.is_lenient)
    if mark == role.spelling and is_read.all():
        return column
    return as_numbers(column.to_frame(), mark).iloc[:, 0]


def _refuse_misread(role: Role, cells: pd.Series, mark: str) -> None:
    if role.is_lenient and role.symbols is None:
        return  # as in training, which did not check
    strays = cells[~reads_as_number(cells, mark, ".,%", role.is_lenient, bool(role.truths))]
    if len(strays):
        raise DataError(
            f"Column {role.name!r} held numbers in training, but has {quoted(strays, 3)}. "
            "Correct those cells, or name a spelling of 'missing' with --missing."
        )
    shares = cells[cells.str.contains("%") & fits_number(cells, mark)]
    if len(shares) and "%" not in role.allowed_symbols:
        raise DataError(
            f"Column {role.name!r} has {shares.iloc[0]!r}, but no percentages in training, so "
            "40% could be 40 or 0.4. Write plain numbers."
        )


def _changed_order(dates: dict[Role, pd.Series]) -> str | None:
    """The order of day and month, if a column shows it to be the opposite of training's."""
    for role, cells in dates.items():
        usual = spelling.order_of(role.spelling)
        if usual and not reads_as_date(cells, role.spelling).all():
            order = spelling.order_of(_date_pattern(role, cells, None, True))
            if order not in (None, usual):
                return order
    return None


def _date_pattern(role: Role, cells: pd.Series, order: str | None, is_alike: bool) -> str:
    """Training's order settles 01/02/2024 only in a file that is saved and written like its own."""
    usual = spelling.order_of(role.spelling)
    agrees = usual in (None, order) or (order is None and is_alike)
    if cells.empty or (agrees and reads_as_date(cells, role.spelling).all()):
        return role.spelling
    pattern = spelling.settle_dates(role.name, cells, order, role.spelling if is_alike else None)
    if pattern and not ("weekday" in role.parts and spelling.is_period(pattern)):
        return spelling.in_century(pattern, role.last_year)
    strays = cells[~reads_as_date(cells, role.spelling)]
    raise DataError(
        f"Column {role.name!r} held dates in training, but has "
        f"{quoted(strays if len(strays) else cells, 3)}. Write them as dates, such as 2024-01-31."
    )
