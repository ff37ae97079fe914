"""Read a source into a data frame, and remember how, so that a script can do the same."""

import csv
import lzma
import warnings
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from harness.config import limits
from harness.config.options import ReadOptions
from harness.config.paths import NAMED_SOURCES, is_named_source, uncompressed
from harness.data import layout
from harness.errors import DataError, HarnessError, quoted, unknown
from harness.portable import readers
from harness.portable.columns import named

READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "feather": pd.read_feather,
    "jsonl": pd.read_json,
    "excel": pd.read_excel,
    "arff": readers.read_arff,
    "folder": readers.read_folder,
    "sklearn": readers.read_bundled,
    "openml": readers.read_openml,
    "newsgroups": readers.read_newsgroups,
}
FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".feather", ".arrow"], "feather"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".arff": "arff",
}
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
]
START_BYTES = 4_000_000
CHUNK_BYTES = 2**27
UNREADABLE = (ValueError, OSError, EOFError, BadZipFile, lzma.LZMAError, zlib.error, csv.Error)


@dataclass(frozen=True)
class Source:
    """Where a table is, and the settled arguments of its reader."""

    format: str
    location: str
    options: dict[str, Any] = field(default_factory=dict)

    def read(self, **extra: Any) -> pd.DataFrame:
        location = self.location if self.format in NAMED_SOURCES else Path(self.location)
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return named(READERS[self.format](location, **self.options | extra))


def read_table(
    data: str | Path, options: ReadOptions, verbatim: Collection[str] = ()
) -> tuple[pd.DataFrame, Source]:
    """Read a file, a folder or a named source. `verbatim` columns keep their text, as in 007."""
    if is_named_source(str(data)):
        return _fetch(*str(data).split(":", 1))
    path = Path(data).expanduser().resolve()
    if not path.exists():
        raise DataError(f"There is no file {str(data)!r}.")
    try:
        table, source = _read_file(path, options, verbatim)
    except HarnessError:
        raise
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"Cannot decode {path.name} ({error}). Name its encoding with --encoding."
        ) from error
    except pd.errors.ParserWarning as error:
        raise DataError(
            f"Rows of {path.name} have more cells than its header. Quote cells that contain "
            "the delimiter, or give --skip-rows if the header is further down."
        ) from error
    except UNREADABLE as error:
        raise DataError(f"Cannot read {path.name}: {str(error).strip()}") from error
    limits.require_shape(*table.shape)
    return table, source


def _fetch(kind: str, name: str) -> tuple[pd.DataFrame, Source]:
    source = Source(kind, name)
    try:
        with warnings.catch_warnings(action="ignore"):
            return source.read(), source
    except OSError as error:
        raise DataError(
            f"Cannot download {kind}:{name} ({error}). Check the network, or give a file instead."
        ) from error
    except (ValueError, AttributeError) as error:
        raise DataError(f"Cannot load {kind}:{name}: {error}") from error


def _read_file(
    path: Path, options: ReadOptions, verbatim: Collection[str]
) -> tuple[pd.DataFrame, Source]:
    kind = FORMATS.get(uncompressed(path).suffix.lower(), "csv")
    if path.is_dir() and kind != "parquet":
        return _read_folder(path, options)
    limits.require_within("bytes", path.stat().st_size)
    if kind == "csv":
        return _read_delimited(path, options, verbatim)
    if kind == "excel":
        source = Source(kind, str(path), _excel_options(path, options, verbatim))
    elif kind in ("jsonl", "arff"):
        return _read_records(kind, path, options)
    else:
        import pyarrow.dataset

        content = pyarrow.dataset.dataset(path, format=kind)
        limits.require_shape(content.count_rows(), len(content.schema))
        source = Source(kind, str(path))
    return source.read(), source


def _content(path: Path) -> bytes:
    from fsspec.compression import compr
    from fsspec.utils import infer_compression

    chunks = []
    with path.open("rb") as file:
        stream = compr[infer_compression(path.name)](file, mode="rb")
        while chunk := stream.read(CHUNK_BYTES):
            chunks.append(chunk)
            limits.require_within("bytes", (len(chunks) - 1) * CHUNK_BYTES + len(chunk))
    content = b"".join(chunks)
    if not content or content.isspace():
        raise DataError(f"{path.name} is empty.")
    return content


def _encoding(content: bytes, options: ReadOptions) -> str:
    import chardet

    found = (
        options.encoding
        or chardet.detect(
            content, max_bytes=len(content), include_encodings=ENCODINGS, no_match_encoding="utf-8"
        )["encoding"]
    )
    if not found:
        raise DataError("The file is not text. If it is Parquet or Excel, give it that extension.")
    return found.lower()


def _cell_options(options: ReadOptions, verbatim: Collection[str]) -> dict[str, Any]:
    # pandas would take the level "None" or the region "NA" for missing.
    found: dict[str, Any] = {"keep_default_na": False, "na_values": ["", *options.missing]}
    return found | ({"dtype": dict.fromkeys(verbatim, "str")} if verbatim else {})


def _read_delimited(
    path: Path, options: ReadOptions, verbatim: Collection[str]
) -> tuple[pd.DataFrame, Source]:
    content = _content(path)
    encoding = _encoding(content, options)
    found = layout.csv_options(content[:START_BYTES].decode(encoding, "ignore"), options)
    source = Source(
        "csv", str(path), found | _cell_options(options, verbatim) | {"encoding": encoding}
    )
    is_tabbed = found["sep"] == "\t"  # many such files do not quote at all
    if is_tabbed and b'"' in content and layout.stray_quote(content.decode(encoding), "\t"):
        source = replace(source, options=source.options | {"quoting": csv.QUOTE_NONE})
    lines = content.count(b"\n")
    table = _parsed(source, lines)
    limits.require_shape(*table.shape)
    rows_span_lines = lines > len(table) + found.get("skiprows", 0) + 1
    if rows_span_lines and not is_tabbed and _has_line_breaks(table):
        spaced = found.get("skipinitialspace", False)
        text = content.decode(encoding)
        if fault := layout.stray_quote(text, found["sep"], skipinitialspace=spaced):
            raise fault
    return table, source


def _parsed(source: Source, lines: int) -> pd.DataFrame:
    """pandas is fastest in chunks, which will do unless they disagree on a column's type."""
    most = limits.LIMITS["rows"]
    cap = {"nrows": most + 1} if lines > most else {}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = source.read(low_memory=True, **cap)
    is_mixed = any(pd.api.types.is_object_dtype(kind) for kind in table.dtypes)
    return source.read(**cap) if is_mixed else table


def _has_line_breaks(table: pd.DataFrame) -> bool:
    texts = table.select_dtypes("str")
    return any(texts[name].str.contains("\n", regex=False).any() for name in texts)


def _excel_options(path: Path, options: ReadOptions, verbatim: Collection[str]) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [name for name in book.sheet_names if book.get_sheet_by_name(name).height > 1]
    except CalamineError as error:
        raise DataError(f"Cannot read {path.name} as a workbook: {error}") from error
    if options.sheet is not None and options.sheet not in book.sheet_names:
        raise DataError(unknown("sheet", options.sheet, book.sheet_names))
    if options.sheet is None and len(sheets) > 1:
        raise DataError(f"{path.name} has the sheets {quoted(sheets)}. Choose one with --sheet.")
    name = options.sheet or next(iter(sheets), book.sheet_names[0])
    cells = book.get_sheet_by_name(name).to_python(skip_empty_area=False, nrows=layout.SAMPLE_ROWS)
    rows: list[layout.Row] = [[str(cell) for cell in row] for row in cells]
    found = {"sheet_name": name, "engine": "calamine", **_cell_options(options, verbatim)}
    if not options.header:
        found |= {"header": None, "names": layout.column_names(len(rows[0]))}
    return found | {"skiprows": layout.header_position(rows, options)}


def _read_records(kind: str, path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Source]:
    import arff

    content = _content(path)
    found: dict[str, Any] = {"encoding": _encoding(content, options)}
    if kind == "jsonl":
        lines = (
            not content[:START_BYTES].decode(found["encoding"], "ignore").lstrip().startswith("[")
        )
        found |= {"lines": lines, "dtype": False, "precise_float": True}
    source = Source(kind, str(path), found)
    try:
        return source.read(), source
    except arff.ArffException as error:
        raise DataError(f"Cannot read {path.name}: {error}") from error


def _read_folder(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Source]:
    files = readers.text_files(str(path))
    if not files:
        raise DataError(f"{path} has no files. It needs one subfolder of text files a class.")
    limits.require_within("bytes", sum(file.stat().st_size for file in files))
    encoding = _encoding(b"\n\n".join(file.read_bytes() for file in files), options)
    source = Source("folder", str(path), {"encoding": encoding})
    return source.read(), source
