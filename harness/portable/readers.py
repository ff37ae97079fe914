"""Reading and writing that pandas has no one call for."""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import pandas as pd

from harness.portable.cells import by_cell, level_names

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
FORMULA = r"^(?![-+]?(\d+\.?\d*)?$)([=+\-@\t\r])"
TRAIN_WORDS = ("train", "training", "0", "false", "no")


def encoding_of(content: bytes, code_page: str | None = None) -> str | None:
    """Given the training data's code page, the choice is between that and Unicode."""
    import chardet

    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.ALL if code_page else chardet.EncodingEra.MODERN_WEB,
        include_encodings=[*UNICODE, code_page] if code_page else None,
        max_bytes=len(content),
        no_match_encoding="utf-8",
    )["encoding"]
    return code_page if code_page and str(found).lower() not in UNICODE else found


def opened(path: str | Path) -> IO[bytes]:
    """A file's bytes, unpacked as they are read."""
    suffix = Path(path).suffix.lower()
    if suffix != ".zip":
        openers = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
        return openers.get(suffix, open)(path, "rb")  # type: ignore[operator, no-any-return]
    with ZipFile(path) as archive:  # its members stay open
        names = [n for n in archive.namelist() if not re.search(r"(^|/)(__MACOSX|\.|$)", n)]
        if len(names) != 1:
            raise ValueError(f"It should hold one file, but has {len(names)}. Unpack it.")
        return archive.open(names[0])


def unpacked(path: str | Path) -> bytes:
    with opened(path) as file:
        return file.read()


def stray_quote(text: str, sep: str, skipinitialspace: bool = False) -> int | None:
    """The line on which a quotation mark opens a cell and never closes it properly."""
    csv.field_size_limit(2**31 - 1)
    lines, line = io.StringIO(text, newline=""), 0
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=skipinitialspace, strict=True)
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        return line + 1
    return None


def read_csv(path: str | Path, sep: str, encoding: str, **options: object) -> pd.DataFrame:
    """pandas.read_csv, refusing rows that it would cut short or run together."""
    if pd.__version__.startswith("3.0."):  # its default is off in the last digit
        options.setdefault("float_precision", "round_trip")
    with opened(path) as file, warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            table = pd.read_csv(file, sep=sep, encoding=encoding, **options)
        except pd.errors.ParserWarning:
            raise ValueError(
                "Its rows have more cells than its header. Quote cells that contain the delimiter."
            ) from None
    if table.shape[1] == 1 and "skip_blank_lines" not in options:  # they are missing values
        return read_csv(path, sep, encoding, **options, skip_blank_lines=False)
    texts = table.select_dtypes("str")
    if any(texts[name].str.contains("\n", regex=False).any() for name in texts):
        is_padded = bool(options.get("skipinitialspace"))
        if line := stray_quote(unpacked(path).decode(encoding), sep, is_padded):
            raise ValueError(
                f"Line {line} has a quotation mark that is not closed, so rows would run together. "
                'Close it, and write a mark inside a cell as "".'
            )
    return table


def read_json(path: str | Path, **options: object) -> pd.DataFrame:
    with opened(path) as file:
        return pd.read_json(file, **options)


def read_arff(
    path: str | Path, encoding: str, integer: str = "integer", categories: bool = False
) -> pd.DataFrame:
    """`integer` is the type to read that one as: Weka keeps its fractions, as "numeric" does."""
    import arff

    # liac-arff's own pattern takes exponential time to refuse a malformed list of levels.
    arff._RE_TYPE_NOMINAL = re.compile(r"\{.*\}$")
    with io.TextIOWrapper(opened(path), encoding) as file:
        content = arff.loads("\n".join(plain_arff(line.strip(), integer) for line in file))
    table = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return table.astype(dict.fromkeys(nominal if categories else [], "category"))


def plain_arff(line: str, integer: str) -> str:
    """A line as liac-arff takes it: no comment, tab or range, and dates as text."""
    quoted = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
    if "%" in line and (commented := re.match(rf"((?:{quoted}|[^%]|(?<=\w)%)*+)%", line)):
        line = commented[1].rstrip()
    if not line.startswith("@"):  # Weka also takes tabs between cells
        return line if "\t" not in line else re.sub(rf"({quoted})|[ ,]*\t[\s,]*", _or_comma, line)
    line = re.sub(r"^(@\w+)\s+", r"\1 ", line)
    if re.fullmatch(r"(?i)@(attribute|relation)[^ ]*", line):
        raise ValueError(f"The line {line[:40]!r} is incomplete.")
    simple = rf"(?i)(@attribute (?:{quoted}|\S+)\s+)(date|integer|real|numeric)\b"
    if declared := re.match(simple, line):
        kind = declared[2].lower()
        return declared[1] + {"date": "string", "integer": integer}.get(kind, kind)
    return line


def _or_comma(found: re.Match[str]) -> str:
    return found[1] or ","


def read_arrow(path: str | Path) -> pd.DataFrame:
    import pyarrow as pa

    with Path(path).open("rb") as file:
        is_stream = file.read(4) not in (b"ARRO", b"FEA1")
        file.seek(0)
        return pa.ipc.open_stream(file).read_pandas() if is_stream else pd.read_feather(file)


def read_saved_frame(path: str | Path, format: str) -> pd.DataFrame:
    """What pandas saved as Parquet or Feather, with its index as columns and its categories."""
    from pyarrow import array, feather, parquet

    array(pd.array([pd.Period("2000")]))  # teaches Arrow pandas' types, or periods become counts
    content = (parquet if format == "parquet" else feather).read_table(path)
    table, saved = content.to_pandas(ignore_metadata=True), content.schema.pandas_metadata or {}
    for index in saved.get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:  # a range is not stored
            steps = range(index["start"], index["stop"], index["step"])
            if len(steps) == len(table) and index["name"] not in table:
                table.insert(0, index["name"], steps)
    for column in saved.get("columns", []):
        if (name := column.get("field_name")) not in table:
            continue
        if column["pandas_type"] == "categorical" and table[name].dtype != "category":
            levels = pd.CategoricalDtype(ordered=column["metadata"]["ordered"])
            table[name] = table[name].astype(levels)
        elif column["pandas_type"] == "int64" and table[name].hasnans:  # floats lose long IDs
            table[name] = pd.array(content[name].to_pylist(), "Int64")
    unnamed = table.filter(regex=r"^__index_level_\d+__$")
    return table.drop(columns=unnamed.select_dtypes(exclude=["datetime", "datetimetz"]).columns)


def text_files(path: str) -> list[Path]:
    files = (file for file in Path(path).rglob("*") if file.is_file())
    return sorted(f for f in files if not any(p[0] == "." for p in f.relative_to(path).parts))


def folder_content(path: str) -> bytes:
    return b"\n\n".join(file.read_bytes() for file in text_files(path))


def read_folder(path: str, encoding: str) -> pd.DataFrame:
    """One text a file, labelled by its subfolder."""
    names = [file.relative_to(path) for file in text_files(path)]
    return pd.DataFrame(
        {
            "file": [name.as_posix() for name in names],
            "text": [Path(path, name).read_text(encoding) for name in names],
            "label": [name.parts[0] if len(name.parts) > 1 else "" for name in names],
        }
    )


def read_bundled(name: str) -> pd.DataFrame:
    """A dataset that comes with scikit-learn."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.data.assign(
        target=bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    )


def read_openml(data_id: str, parser: str = "pandas") -> pd.DataFrame:
    from unittest.mock import patch

    from sklearn.datasets import fetch_openml
    from sklearn.externals._arff import ArffDecoder

    def with_fractions(decoder: object, line: str) -> tuple[str, object]:
        name, kind = declared(decoder, line)
        return name, "NUMERIC" if kind == "INTEGER" else kind  # or 2.06 would become 2

    declared = ArffDecoder._decode_attribute
    with patch.object(ArffDecoder, "_decode_attribute", with_fractions):
        bunch = fetch_openml(data_id=int(data_id), as_frame=True, n_retries=1, parser=parser)
    bunch.frame.attrs["target"] = next(iter(bunch.target_names), None)
    return bunch.frame


def read_newsgroups(subset: str) -> pd.DataFrame:
    from sklearn.datasets import fetch_20newsgroups

    bunch = fetch_20newsgroups(subset=subset, shuffle=False, n_retries=1)
    names = [bunch.target_names[index] for index in bunch.target]
    return pd.DataFrame({"text": bunch.data, "newsgroup": names})


def above_notes(table: pd.DataFrame) -> pd.DataFrame:
    """Drop notes of one cell under a table of three columns or more."""
    is_data = table.notna().sum(axis=1) > (1 if table.shape[1] > 2 else 0)
    return table[is_data[::-1].cummax()[::-1]]


def without_filler(table: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows and notes."""
    return above_notes(table).dropna(how="all").reset_index(drop=True)


def numbered(table: pd.DataFrame, width: int, target: int) -> pd.DataFrame:
    """Name columns by their place in a training file with no header; its target may be absent."""
    numbers = list(range(1, table.shape[1] + 1))
    if table.shape[1] == width - 1:
        numbers = [number for number in range(1, width + 1) if number != target]
    return table.set_axis([f"column_{number}" for number in numbers], axis=1)


def in_training(column: pd.Series) -> pd.Series:
    """Which rows a split column gives to training."""
    words = by_cell(column, level_names).str.lower()
    if "train" in str(column.name).lower() and not words.str.startswith("train").any():
        return ~words.isin(TRAIN_WORDS)  # is_train = 1 marks the training rows
    return words.isin(TRAIN_WORDS)


def refuse_overwriting(outputs: Sequence[str | Path], inputs: Sequence[str | Path | None]) -> None:
    for output in filter(Path.exists, map(Path, outputs)):
        if any(each and Path(each).exists() and output.samefile(each) for each in inputs):
            raise ValueError(f"{output} is one of the inputs. Write to another file.")


def write_csv(table: pd.DataFrame, path: str | Path | None = None) -> str:
    """Write CSV in which a spreadsheet will take no text for a formula."""
    table = table.rename(columns=lambda name: re.sub(FORMULA, r"'\2", name))
    table = table.replace(re.compile(FORMULA), r"'\2", regex=True)
    return table.to_csv(path, index=False) or ""
