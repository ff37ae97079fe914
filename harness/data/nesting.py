"""Find the columns whose cells hold several values, and unpack them."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from harness.config import limits
from harness.data.identifiers import is_named_as_label
from harness.errors import DataError, quoted
from harness.portable import nested
from harness.portable.cells import NOT_A_NUMBER
from harness.portable.columns import Conversion

SAMPLE = 2000
MOST_FIELDS = 500  # more are a mapping's keys, not a record's fields
FEWEST_COMBINATIONS = 20  # fewer do as categories
MOST_PAIRS_AS_LEVELS = 32
LONGEST_TAGS = 200  # characters a cell, on average
MOSTLY = 0.9
SEPARATORS = "|;,"
# (1,234) is a negative amount, and 1,234 or 555 0100 is no vector.
STRUCTURE = (
    r"(?s)\[.*\]|\{.*\}|set\(\)|\(.*, .*\)|\(.*,\)|\(\)|-?\d+\.\d+([ ,;]+-?\d+\.\d+)+"
    r"|[-.\d]+([ ,;]+[-.\d]+){7,}"
)
CUT_SHORT = r"\[[-+.\de,\s]+\s\.\.\.,?\s[-+.\de,\s]+\]"  # as NumPy prints a long array
READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "records": nested.read_records,
    "vectors": nested.read_vectors,
    "series": nested.read_series,
    "tags": nested.read_tags,
}

# What a column `holds`, as a key of READERS, and that reader's arguments.
type Nesting = dict[str, Any]


def unpacking(name: str, nesting: Nesting) -> Conversion:
    options = {"name": name, **nesting}
    return READERS[options.pop("holds")], [], options


def unpack(table: pd.DataFrame, whole: Collection[str]) -> tuple[pd.DataFrame, dict[str, Nesting]]:
    """Outer columns come before their parts. Those in `whole` are left as they are."""
    found: dict[str, Nesting] = {}
    pending = _may_nest(table)
    while pending:
        name = pending.pop(0)
        if name in whole or not (nesting := _nesting_of(table[name])):
            continue
        limits.require_shape(len(table), table.shape[1] + nesting.get("width", 0))
        read, _, options = unpacking(name, nesting)
        parts = read(table[[name]], **options)
        assert parts is not None
        if not parts.columns.difference([name]).isin(table.columns).any():
            table, found[name] = nested.replaced(table, name, parts), nesting
            pending += [each for each in _may_nest(parts) if each != name]
    return table, found


def is_text(column: pd.Series) -> bool:
    return bool(pd.api.types.infer_dtype(column) == "string")


def _may_nest(table: pd.DataFrame) -> list[str]:
    types = table.dtypes.items()
    return [
        name for name, kind in types if isinstance(kind, pd.StringDtype) or kind == np.dtype("O")
    ]


def _nesting_of(column: pd.Series) -> Nesting | None:
    known = column.dropna()
    sample = known.iloc[:: 1 + len(known) // SAMPLE]
    if not (has_objects := known.dtype == object and not known.map(pd.api.types.is_scalar).all()):
        texts = sample.astype("str").str.strip().drop_duplicates()
        texts = texts[~texts.str.lower().isin(NOT_A_NUMBER)]
        if texts.empty or not (
            _are_pairs(texts) or texts.str.fullmatch(STRUCTURE).mean() >= MOSTLY
        ):
            return _separated_tags(texts)
        if texts.str.fullmatch(CUT_SHORT).any():
            raise DataError(
                f"Column {column.name!r} holds vectors that were saved with '...' for their "
                "middle. Save them as lists (.tolist()) or as Parquet, or use --drop."
            )
    cells = [cell for cell in map(nested.structure, known.tolist()) if cell is not None]
    _refuse_strays(str(column.name), cells)
    if cells and (all(isinstance(cell, dict) for cell in cells) or _are_maps(cells)):
        keys = list(dict.fromkeys(key for cell in cells for key in nested.fields_of(cell)))
        return {"holds": "records", "keys": keys} if 0 < len(keys) <= MOST_FIELDS else None
    lists = [cell for cell in cells if isinstance(cell, list | np.ndarray)]
    if len(lists) < len(cells):  # JSON often has a lone tag in place of a list of one
        is_tags = has_objects and all(isinstance(c, list | np.ndarray | str) for c in cells)
        return {"holds": "tags", "separator": "|"} if is_tags and lists else None
    if not has_objects and all(len(each) == 1 and isinstance(each[0], str) for each in lists):
        return None  # a word in brackets
    return _numbers(lists) or {"holds": "tags"}


def _are_pairs(texts: pd.Series) -> bool:
    """Too many to be categories, and neither days of a month nor months of a year."""
    if is_named_as_label(str(texts.name)):
        return False
    pairs = texts[texts.str.fullmatch(nested.PAIR)]
    if len(pairs) <= MOST_PAIRS_AS_LEVELS or len(pairs) < MOSTLY * len(texts):
        return False
    highest = pairs.str.extract(r"(\d+)\D+(\d+)").astype(int).max()
    return bool(highest.min() > 12)


def _are_maps(cells: list[Any]) -> bool:
    """Lists of a name and a number each."""
    if not all(isinstance(cell, list | np.ndarray) for cell in cells):
        return False
    entries = [entry for cell in cells[:SAMPLE] for entry in cell]
    return bool(entries) and all(map(_is_entry, entries))


def _is_entry(item: Any) -> bool:
    is_pair = isinstance(item, tuple | list) and len(item) == 2
    return is_pair and isinstance(item[0], str) and not isinstance(item[1], str)


def _refuse_strays(name: str, cells: list[Any]) -> None:
    """One bad cell must not turn a column of records or vectors into text."""
    strays = [cell for cell in cells if not isinstance(cell, dict | list | np.ndarray)]
    if not strays or len(strays) > (1 - MOSTLY) * len(cells):
        return
    others = [cell for cell in cells if isinstance(cell, dict | list | np.ndarray)]
    if isinstance(others[0], dict) or _numbers(others):
        raise DataError(
            f"Column {name!r} holds records or lists, but also {quoted(strays, 3)}. Correct "
            "those cells, name them with --missing, or use --text or --drop."
        )


def _numbers(lists: list[Any]) -> Nesting | None:
    """Whole numbers are taken for codes if they are quoted, or in lists of any length."""
    try:
        vectors = [each for each in map(nested.numbers_of, lists) if each.size]
    except TypeError, ValueError, OverflowError:
        return None
    widths = np.array([each.size for each in vectors])
    has_fractions = any((each[np.isfinite(each)] % 1 > 0).any() for each in vectors)
    is_quoted = all(isinstance(each[0], str) for each in lists if len(each))
    if not vectors or (is_quoted and not has_fractions):
        return None
    whole = {"holds": "vectors", "width": int(widths.max())}
    if widths.min() == widths.max():
        return whole
    if not has_fractions:
        return None
    return (
        whole | {"pad": True} if np.mean(widths == widths.max()) >= MOSTLY else {"holds": "series"}
    )


def _separated_tags(cells: pd.Series) -> Nesting | None:
    """Cells such as "red|dry": many combinations of few values."""
    if len(cells) <= FEWEST_COMBINATIONS or cells.str.len().mean() > LONGEST_TAGS:
        return None
    for separator in SEPARATORS:
        if cells.str.contains(separator, regex=False).mean() < 0.5:
            continue
        lists = [[tag.strip() for tag in cell.split(separator)] for cell in cells]
        tags = {tag for each in lists for tag in each}
        may_be_numbers = separator == "," and np.mean([tag[:1].isdigit() for tag in tags]) > 0.5
        if len(tags) <= len(cells) / 2 and not (may_be_numbers or _go_by_place(lists)):
            return {"holds": "tags", "separator": separator}
    return None


def _go_by_place(lists: list[list[str]]) -> bool:
    """Whether they are fields, as in "city, state", "from|to" or a grade for each of three tests.

    Tags may come in equal numbers too, but then one takes any place, and only once in a cell.
    """
    length, count = Counter(map(len, lists)).most_common(1)[0]
    if count <= MOSTLY * len(lists):
        return False
    if length < 3 or any(len(set(each)) < len(each) for each in lists):
        return True
    seen = {(place, tag) for each in lists for place, tag in enumerate(each)}
    places_of = Counter(tag for _, tag in seen)
    return sum(places > 1 for places in places_of.values()) <= len(places_of) / 2
