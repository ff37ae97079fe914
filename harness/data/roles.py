"""Guess what each column is: numbers, categories, text, dates, or something to leave out."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from harness.base.arrays import Floats
from harness.config import limits
from harness.config.options import Settings
from harness.data import identifiers, spelling
from harness.errors import DataError, quoted
from harness.portable.cells import (
    MISSING,
    TRUTHS,
    fits_number,
    parse_levels,
    parse_numbers,
    plain_cells,
    present,
)
from harness.portable.checks import reads_as_number
from harness.portable.columns import as_levels, as_numbers, as_ranks, as_shapes
from harness.portable.measures import bare, read_amounts, read_durations

type Kind = Literal["numeric", "categorical", "ordinal", "text", "date", "identifier", "unused"]
# How cells are written, where that takes a conversion of its own.
type Form = Literal["", "amount", "duration", "tags", "shape", "sparse"]

# Thai, Lao, Myanmar, Khmer, kana and Han: scripts that put no spaces between words.
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"
PACKED_NAME = re.compile(r"sparse matrix of \d+ columns")
MOST_SHAPES = 32  # of codes, to be categories
SAMPLE = 2000


@dataclass(frozen=True)
class Role:
    """What a column is taken for; `spelling` is its decimal mark, pattern or zero padding.

    `symbols` are the thousands separator and the % that its numbers had in training, and None in
    runs that did not record them. In a lenient column, a word among the numbers is missing.

    A yes or no may stand in a column that had `truths`: as words, or as only 0 and 1. One that had
    only yes and no takes no other number than those two.

    A date gives its `parts`, and the days `since` some other dates. A year of two digits in new
    data is one of the hundred up to `last_year`. Where day and month could be swapped,
    `is_padded` says whether they had leading zeros, if the cells showed it.

    A code's digits are masked, but for the `kept_numbers`, counted from its start.
    """

    name: str
    kind: Kind
    reason: str = ""
    spelling: str = ""
    symbols: str | None = None
    is_lenient: bool = False
    form: Form = ""
    unit: str = ""
    parts: tuple[str, ...] = ("month", "weekday", "weekend", "hour")
    since: tuple[str, ...] = ()
    last_year: int = 2068  # strptime's own
    truths: Literal["only", "words", "digits", ""] = "words"
    is_padded: bool | None = None
    kept_numbers: tuple[int, ...] = ()

    @property
    def is_feature(self) -> bool:
        return self.kind not in ("identifier", "unused")

    @property
    def holds_numbers(self) -> bool:
        return self.spelling in (".", ",")

    @property
    def is_yes_or_no(self) -> bool:
        return self.kind == "numeric" and self.truths == "only" and not self.is_lenient

    @property
    def allowed_symbols(self) -> str:
        return ".,%" if self.symbols is None else self.symbols


def distinct_cells(column: pd.Series) -> pd.Series:
    """A column's different values as trimmed text, without the blank ones."""
    values = pd.Series(pd.factorize(plain_cells(column))[1])
    cells = (values if values.dtype == "str" else values.astype(object).map(str)).astype("str")
    cells = cells.str.normalize("NFKC").str.strip()
    return cells[cells != ""].drop_duplicates()


def text_cells(column: pd.Series) -> pd.Series:
    """Likewise, but for real numbers among the text, which say nothing of how it spells them."""
    if pd.api.types.is_string_dtype(column):
        return distinct_cells(column)
    values = pd.factorize(plain_cells(column))[1].tolist()
    return distinct_cells(pd.Series([v for v in values if isinstance(v, str)], dtype="str"))


def table_decimal_mark(table: pd.DataFrame) -> str | None:
    """The decimal mark that the columns agree on, for those that cannot tell by themselves."""
    texts = table.head(SAMPLE).select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    mark = spelling.agreed_mark(present(distinct_cells(texts[name])) for name in texts)
    has_fractions = (table.head(SAMPLE).select_dtypes("floating") % 1 > 0).any(axis=None)
    return mark or ("." if has_fractions else None)


def guess_role(
    column: pd.Series, settings: Settings, decimal: str | None, distinct_rows: int, is_alone: bool
) -> Role:
    """`distinct_rows` counts copies once; `is_alone` says that there is no other feature."""
    name = str(column.name)
    if name in settings.ordinal:
        return _ordinal_role(column, settings.ordinal[name])
    if name in settings.categorical:
        return _categorical_role(name, distinct_cells(column))
    if pd.api.types.is_datetime64_any_dtype(column):
        return _unless_constant(Role(name, "date", spelling="ISO8601"), column)
    if is_alone and PACKED_NAME.fullmatch(name):
        return Role(name, "text", form="sparse")
    if column.dtype.kind == "m" and name not in settings.text:
        return _duration_role(column, "h:m:s", settings, distinct_rows)
    if pd.api.types.is_numeric_dtype(column) and name not in settings.text:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        # The mark is for a later file, where the column may be text.
        role = Role(name, "numeric", "", decimal or ".", "", name in settings.numeric)
        role = _numeric_role(role, values, settings, distinct_rows)
        return replace(role, truths="only") if column.dtype.kind == "b" else role
    cells = distinct_cells(column)
    limits.require_within("characters in a cell", cells.str.len().max() if len(cells) else 0)
    if name in settings.text:
        return Role(name, "text")
    if cells.str.lower().head(50).isin(MISSING).all():
        return Role(name, "unused", "empty")
    if _are_truths(cells):
        return Role(name, "numeric", "", ".", "", name in settings.numeric, truths="only")
    is_declared = column.dtype == "category" and name not in settings.numeric
    if is_declared and column.dtype.ordered and len(cells) <= 0.95 * distinct_rows:
        return _unless_constant(Role(name, "ordinal"), column)
    # Categories that seldom repeat were only a way to store the column.
    is_believed = is_declared and len(cells) <= distinct_rows / 2
    if not is_believed and (found := _measured(column, cells, settings, decimal, distinct_rows)):
        return found
    if pattern := spelling.settle_dates(name, present(cells), settings.date_order):
        is_padded = spelling.is_padded(cells) if spelling.order_of(pattern) else None
        return _unless_constant(Role(name, "date", spelling=pattern, is_padded=is_padded), column)
    return _unless_constant(_string_role(name, cells, settings, distinct_rows, is_alone), column)


def declared_order(column: pd.Series) -> list[str]:
    return [str(level) for level in column.cat.categories]


def _measured(
    column: pd.Series, cells: pd.Series, settings: Settings, decimal: str | None, distinct_rows: int
) -> Role | None:
    """The role of text that holds numbers, amounts or durations."""
    name, cells = str(column.name), present(cells)
    unit = spelling.settle_unit(cells)
    if unit or (_has_numbers(cells) and spelling.has_signs(cells)):
        written = present(text_cells(column))
        if mark := _decimal_mark(name, bare(cells if unit else written, unit), settings, decimal):
            role = _spelled(name, bare(written, unit), mark, settings)
            if amount := _amount_role(replace(role, unit=unit), column, settings, distinct_rows):
                return amount
    if pattern := spelling.settle_durations(name, cells):
        return _duration_role(column, pattern, settings, distinct_rows)
    if mark := _decimal_mark(name, cells, settings, decimal):
        values = as_numbers(column.to_frame(), mark).iloc[:, 0].to_numpy()
        role = _spelled(name, text_cells(column), mark, settings)
        return _numeric_role(role, values, settings, distinct_rows)
    return None


def _has_numbers(cells: pd.Series) -> bool:
    sample = cells.head(SAMPLE).str.lstrip("~≈ ")
    return bool((fits_number(sample, ".") | fits_number(sample, ",")).any())


def _amount_role(
    role: Role, column: pd.Series, settings: Settings, distinct_rows: int
) -> Role | None:
    options = role.unit, role.spelling, role.allowed_symbols, role.is_lenient
    try:
        values = read_amounts(column.to_frame(), role.name, *options)[role.name].to_numpy()
    except ValueError:
        return None
    return _numeric_role(replace(role, form="amount"), values, settings, distinct_rows)


def _duration_role(column: pd.Series, pattern: str, settings: Settings, distinct_rows: int) -> Role:
    role = Role(str(column.name), "numeric", spelling=pattern, form="duration")
    values = read_durations(column.to_frame(), role.name, pattern)[role.name].to_numpy()
    return _numeric_role(role, values, settings, distinct_rows)


def _spelled(name: str, cells: pd.Series, mark: str, settings: Settings) -> Role:
    numbers = cells[fits_number(cells, mark)]
    possible = ",%" if mark == "." else ".%"
    symbols = "".join(each for each in possible if numbers.str.contains(each, regex=False).any())
    is_lenient = name in settings.numeric
    if is_lenient and len(strays := cells[~reads_as_number(cells, mark, symbols, lenient=True)]):
        raise DataError(
            f"Column {name!r} holds numbers such as 1234{mark}5, but also {quoted(strays, 3)}. "
            "Correct those cells, or name them with --missing."
        )
    return Role(name, "numeric", "", mark, symbols, is_lenient)


def _unless_constant(role: Role, column: pd.Series) -> Role:
    if column.head(SAMPLE).nunique() > 1 or column.nunique(dropna=False) > 1:
        return role
    return Role(role.name, "unused", "constant" if column.notna().any() else "empty")


def _ordinal_role(column: pd.Series, order: list[str]) -> Role:
    levels = as_levels(column.to_frame()).iloc[:, 0]
    is_unlisted = as_ranks(column.to_frame(), order).iloc[:, 0].isna() & (levels != "")
    if unlisted := sorted(set(column[is_unlisted].astype(str))):
        raise DataError(f"The order declared for {column.name!r} lacks {quoted(unlisted)}.")
    return Role(str(column.name), "ordinal")


def _are_truths(cells: pd.Series) -> bool:
    """Yes and no, but not letters that merely happen to be among y, n, t and f."""
    words = set(cells.head(50).str.lower()) - set(MISSING)
    is_boolean = words <= set(TRUTHS) and {TRUTHS[word] for word in words} == {0, 1}
    return is_boolean and (words in ({"y", "n"}, {"t", "f"}) or min(map(len, words)) > 1)


def _decimal_mark(
    name: str, cells: pd.Series, settings: Settings, decimal: str | None
) -> str | None:
    """The decimal mark of a column of numbers stored as text."""
    if mark := spelling.settle_decimal(name, cells, decimal):
        return mark
    sample = cells.head(SAMPLE)
    mark = max(decimal or ".", ".", ",", key=lambda each: fits_number(sample, each).sum())
    if name in settings.numeric:
        if len(cells) and parse_numbers(cells, mark).isna().all():
            raise DataError(
                f"--numeric names {name!r}, but none of its cells is a number: {quoted(cells, 3)}."
            )
        return mark
    if len(cells) > 20 and fits_number(sample, mark).mean() >= 0.9:
        stray = cells[~fits_number(cells, mark)]
        raise DataError(
            f"Column {name!r} holds numbers, but also {quoted(stray, 3)}. Use --missing to name "
            f"a spelling of 'missing', --numeric to count all such cells as missing, "
            "or --categorical or --drop."
        )
    return None


def _numeric_role(role: Role, values: Floats, settings: Settings, distinct_rows: int) -> Role:
    known = values[np.isfinite(values)]
    if known.size == 0:
        return Role(role.name, "unused", "empty")
    if not role.is_lenient:
        role = replace(role, truths="digits" if np.isin(known, (0, 1)).all() else "")
    if known.size == values.size and known.min() == known.max():
        return Role(role.name, "unused", "constant")
    if known.min() == known.max() and role.name not in settings.numeric:
        return replace(role, kind="categorical")  # a mark or a blank, which imputing would erase
    if role.name in (*settings.keep, *settings.numeric):
        return role
    reason = identifiers.why_identifier(role.name, known, distinct_rows)
    if reason:
        return replace(role, kind="identifier", reason=reason)
    is_postcode = not role.form and identifiers.are_postcodes(role.name, known)
    return replace(role, kind="categorical") if is_postcode else role


def _string_role(
    name: str, cells: pd.Series, settings: Settings, distinct_rows: int, is_alone: bool
) -> Role:
    sample = cells.head(SAMPLE)
    # Two characters of an unspaced script make about one word.
    words = (sample.str.count(r"\S+") + sample.str.count(UNSPACED) / 2).mean()
    share = len(cells) / distinct_rows
    is_varied = share > 0.5 or len(cells) > 100
    if (
        is_varied
        and words >= (1.2 if is_alone else 3)
        and (len(cells) > 20 or words > 5 or is_alone)
    ):
        return Role(name, "text")
    if share <= 0.5 or len(cells) < 10:
        return _categorical_role(name, cells)
    is_distinct, is_kept = share > 0.95, name in settings.keep
    is_label = identifiers.is_named_as_label(name) or identifiers.are_files(sample)
    spread = cells.iloc[:: 1 + len(cells) // SAMPLE]
    if (is_kept or not is_label) and (role := _structured_role(name, spread, is_distinct)):
        return role
    if not is_distinct:
        return _categorical_role(name, cells)
    if is_alone and not identifiers.IDENTIFIER_NAME.search(name) and _are_words(sample):
        return Role(name, "text", form="shape")
    return _categorical_role(name, cells) if is_kept else Role(name, "identifier", "an identifier")


def _are_words(cells: pd.Series) -> bool:
    return bool(cells.str.contains(r"\d").mean() < 0.5 and not identifiers.are_files(cells))


def _structured_role(name: str, cells: pd.Series, is_distinct: bool) -> Role | None:
    """Links, sequences, and codes whose parts recur."""
    if identifiers.are_links_or_sequences(cells):
        return Role(name, "text", form="shape")
    if not (is_distinct and identifiers.share_parts(cells)):
        return None

    def count_shapes(kept: tuple[int, ...]) -> int:
        return int(as_shapes(cells.to_frame(name), kept)[name].nunique())

    # Only as a category, which is tested like any other for standing for a subject or the label.
    if (kept := identifiers.recurring_numbers(cells)) and count_shapes(kept) <= len(cells) / 5:
        return Role(name, "categorical", form="shape", kept_numbers=kept)
    is_few = count_shapes(()) <= min(MOST_SHAPES, len(cells) / 5)
    return Role(name, "categorical" if is_few else "text", form="shape")


def _categorical_role(name: str, cells: pd.Series) -> Role:
    """Codes of one width, some with leading zeros, are the same codes without them."""
    codes = parse_levels(cells)[lambda levels: levels.str.isdigit()]
    widths = codes.str.len().unique()
    is_padded = len(widths) == 1 and widths[0] > 1 and codes.str.startswith("0").any()
    return Role(name, "categorical", spelling="0" * int(widths[0]) if is_padded else "")
