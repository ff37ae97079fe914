"""Cells that hold records, vectors or tags, whether as objects or as their text."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from harness.portable.cells import NOT_A_NUMBER

QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
PAIR = r"[1-9]\d{0,3} ?[/x×] ?[1-9]\d{0,3}"  # 120/80, 1920x1080
NO_LITERAL = r"\b(?:nan|NaT)\b|<NA>|datetime\.date\(([\d, ]+)\)|Timestamp\(('[^']*')[^()]*\)"


def as_literal(found: re.Match[str]) -> str:
    """A gap or a date, which Python prints in a way that it does not read."""
    if found[1]:
        return repr("-".join(part.zfill(2) for part in found[1].split(", ")))
    return found[2] or (found[0] if found[0][0] in "'\"" else "None")


def parse_structure(text: str) -> Any:
    """JSON, or what Python, NumPy or a database prints. Other text is given back as it is."""
    text = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text) if "np." in text else text
    with suppress(ValueError, RecursionError):
        if text[0] in "[{":
            return json.loads(text)
    if re.fullmatch(PAIR, text):
        return [float(each) for each in re.findall(r"\d+", text)]
    if re.fullmatch(r"(?:[-+.\d\s,;eE\[\](){}]|nan|None)+", text):
        with suppress(ValueError):
            return [
                float(each) for each in re.findall(r"[-+.\deE]+|nan", text.replace("None", "nan"))
            ]
    if re.fullmatch(rf"\[(?:(?:{QUOTED})\s*)+\]", text):  # NumPy puts no commas between strings
        text = f"[{', '.join(re.findall(QUOTED, text))}]"
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if text[0] in "[{(":
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(re.sub(f"{QUOTED}|{NO_LITERAL}", as_literal, text))
    if re.fullmatch(r"[\[{][^\[\]{}:]*[\]}]", text):
        return [item.strip(' "') for item in text[1:-1].split(",") if item != "NULL"]
    return text


def structure(cell: Any) -> Any:
    """A record as a dict, a sequence as a list or an array, and a missing value as None."""
    if isinstance(cell, str):
        if cell.strip().lower() in (*NOT_A_NUMBER, "{}", "set()"):
            return None
        cell = parse_structure(cell.strip().replace("\xa0", " "))
    if isinstance(cell, tuple | set | frozenset):
        return list(cell)
    return None if is_gap(cell) else cell


def as_written(column: pd.Series) -> pd.Series:
    """Lists and records as JSON, which can be hashed and stored."""

    def plain(part: Any) -> Any:
        if isinstance(part, set | frozenset):
            return sorted(part, key=str)
        return part.tolist() if hasattr(part, "tolist") else str(part)

    def written(cell: Any) -> Any:
        is_plain = pd.api.types.is_scalar(cell)
        return cell if is_plain else json.dumps(cell, ensure_ascii=False, default=plain)

    return column.astype(object).map(written).astype("str")


def each_structure(column: pd.Series, read: Callable[[Any], Any], held: str) -> list[Any]:
    found = []
    for cell in column.tolist():
        try:
            found.append(read(structure(cell)))
        except AttributeError, TypeError, ValueError, OverflowError:
            raise ValueError(
                f"Column {column.name!r} held {held} in training, but has {str(cell)[:60]!r}. "
                "Write its cells as the training data did."
            ) from None
    return found


def replaced(table: pd.DataFrame, name: str, parts: pd.DataFrame) -> pd.DataFrame:
    """With some columns in the place of one."""
    table = table.drop(columns=parts.columns.difference([name]), errors="ignore")
    place = table.columns.get_loc(name)
    sides = [table.iloc[:, :place], parts.set_axis(table.index), table.iloc[:, place + 1 :]]
    return pd.concat(sides, axis=1)


def fields_of(record: Any) -> dict[str, Any]:
    """Arrow gives a map as a list of pairs."""
    if record is None:
        return {}
    pairs = record if isinstance(record, list | np.ndarray) else record.items()
    return {str(key).strip(): value for key, value in pairs}


def read_records(table: pd.DataFrame, name: str, keys: Sequence[str]) -> pd.DataFrame:
    """A column for each field, such as "address.city"."""
    if name not in table:
        return table
    records = each_structure(table[name], fields_of, "records")
    fields = {
        f"{name}.{key}": pd.Series([each.get(key) for each in records], dtype=object)
        for key in keys
    }
    return replaced(table, name, pd.DataFrame(fields).infer_objects())


def numbers_of(items: Any) -> Any:
    """Flat, and empty for a missing cell."""
    if items is None:
        return np.empty(0)
    if isinstance(items, np.ndarray) and items.dtype == object:  # Arrow's lists of lists
        items = items.tolist()
    if not isinstance(items, list | np.ndarray):
        raise TypeError("not a list")
    if isinstance(items, list):
        items = [None if isinstance(n, str) and n.lower() in NOT_A_NUMBER else n for n in items]
    return np.asarray(items, dtype=float).ravel()


def read_vectors(table: pd.DataFrame, name: str, width: int, pad: bool = False) -> pd.DataFrame:
    """A column for each place, such as "embedding[0]". With `pad`, a list may end early."""
    if name not in table:
        return table

    def row(items: Any) -> Any:
        numbers = numbers_of(items)
        if pad or not numbers.size:
            numbers = np.append(numbers, np.full(width - numbers.size, np.nan))
        return numbers.reshape(width)

    rows = np.reshape(each_structure(table[name], row, f"lists of {width} numbers"), (-1, width))
    return replaced(table, name, pd.DataFrame(rows, columns=[f"{name}[{n}]" for n in range(width)]))


def read_series(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A few columns that sum up lists of numbers of any length."""
    if name not in table:
        return table
    lists = each_structure(table[name], numbers_of, "lists of numbers")
    values = pd.Series(lists, dtype=object).explode().astype(float).groupby(level=0)
    summary = values.agg(["count", "mean", "min", "max", "last"])
    return replaced(table, name, summary.add_prefix(f"{name}."))


def tag_word(tag: object) -> str:
    """One word for a tag, in which c++ and c# still differ."""
    text = re.sub(r"^(-?\d+)\.0$", r"\1", str(tag).strip().lower())
    return re.sub(r"\W", lambda sign: f"_{ord(sign[0]):x}", re.sub(r"[\s-]+", "_", text))


def is_gap(item: Any) -> bool:
    return bool(pd.api.types.is_scalar(item) and pd.isna(item))


def read_tags(table: pd.DataFrame, name: str, separator: str = "") -> pd.DataFrame:
    """Each cell's set of tags, as a sorted list in JSON."""
    if name not in table:
        return table

    def tags(items: Any) -> str:
        if not isinstance(items, list | np.ndarray | None):
            items = str(items).split(separator)  # refuses if there is none
        words = {tag_word(tag) for tag in ([] if items is None else items) if not is_gap(tag)}
        return json.dumps(sorted(words - {""}), ensure_ascii=False)

    def split(cell: Any) -> Any:
        is_joined = separator and isinstance(cell, str) and not cell.startswith("[")
        return cell.split(separator) if is_joined and structure(cell) is not None else cell

    found = each_structure(table[name].astype(object).map(split), tags, "lists of tags")
    return replaced(table, name, pd.DataFrame({name: found}, dtype="str"))
