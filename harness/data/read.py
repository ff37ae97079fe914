"""Read a source into a data frame, and remember how, so that a script can do the same."""

import codecs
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
    "csv": readers.read_csv,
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
        return named(READERS[self.format](location, **self.options | extra))


def read_table(
    data: str | Path,
    options: ReadOptions,
    verbatim: Collection[str] = (),
    like: layout.Arguments | None = None,
) -> tuple[pd.DataFrame, Source]:
    """Read a file, a folder or a named source.

    `verbatim` columns keep their text, as in 007. `like` is how the training file was read.
    """
    if is_named_source(str(data)):
        return _fetch(*str(data).split(":", 1))
    path = Path(data).expanduser().resolve()
    if not path.exists():
        raise DataError(f"There is no file {str(data)!r}.")
    try:
        table, source = _read_file(path, options, verbatim, like or {})
    except HarnessError:
        raise
    except (UnicodeError, LookupError) as error:
        raise DataError(
            f"Cannot decode {path.name} ({error}). Name its encoding with --encoding."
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
    path: Path, options: ReadOptions, verbatim: Collection[str], like: layout.Arguments
) -> tuple[pd.DataFrame, Source]:
    kind = FORMATS.get(uncompressed(path).suffix.lower(), "csv")
    if path.is_dir() and kind != "parquet":
        return _read_folder(path, options, like)
    limits.require_within("bytes", path.stat().st_size)
    if kind == "csv":
        return _read_delimited(path, options, verbatim, like)
    if kind == "excel":
        source = Source(kind, str(path), _excel_options(path, options, verbatim))
    elif kind in ("jsonl", "arff"):
        return _read_records(kind, path, options, like)
    else:
        import pyarrow.dataset

        content = pyarrow.dataset.dataset(path, format=kind)
        limits.require_shape(content.count_rows(), len(content.schema))
        source = Source(kind, str(path))
    return source.read(), source


def _content(path: Path) -> bytes:
    chunks = []
    with readers.opened(path) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            chunks.append(chunk)
            limits.require_within("bytes", (len(chunks) - 1) * CHUNK_BYTES + len(chunk))
    content = b"".join(chunks)
    if not content or content.isspace():
        raise DataError(f"{path.name} is empty.")
    return content


def code_page_of(arguments: layout.Arguments) -> str | None:
    """The encoding among a reader's arguments, unless it is Unicode."""
    encoding: str = arguments.get("encoding", "utf-8")
    return None if codecs.lookup(encoding).name.startswith(("utf", "ascii")) else encoding


def reading_notes(source: Source | None, options: ReadOptions) -> list[str]:
    if source and not options.encoding and (code_page := code_page_of(source.options)):
        return [f"Read as {code_page}, a guess. If letters look wrong, give --encoding."]
    return []


def _encoding(content: bytes, options: ReadOptions, like: layout.Arguments) -> str:
    found = options.encoding or readers.encoding_of(content, code_page_of(like))
    if not found:
        raise DataError("The file is not text. If it is Parquet or Excel, give it that extension.")
    return "utf-8" if found == "ascii" else found.lower()


def _cell_options(options: ReadOptions, verbatim: Collection[str]) -> dict[str, Any]:
    # pandas would take the level "None" or the region "NA" for missing.
    found: dict[str, Any] = {"keep_default_na": False, "na_values": ["", *options.missing]}
    return found | ({"dtype": dict.fromkeys(verbatim, "str")} if verbatim else {})


def _read_delimited(
    path: Path, options: ReadOptions, verbatim: Collection[str], like: layout.Arguments
) -> tuple[pd.DataFrame, Source]:
    content = _content(path)
    encoding = _encoding(content, options, like)
    found = layout.csv_options(content[:START_BYTES].decode(encoding, "ignore"), options, like)
    source = Source(
        "csv", str(path), found | _cell_options(options, verbatim) | {"encoding": encoding}
    )
    is_quoted_tabs = found["sep"] == "\t" and b'"' in content  # many such files do not quote at all
    if is_quoted_tabs and readers.stray_quote(content.decode(encoding), "\t"):
        source = replace(source, options=source.options | {"quoting": csv.QUOTE_NONE})
    return _parsed(source, content.count(b"\n")), source


def _parsed(source: Source, lines: int) -> pd.DataFrame:
    """pandas is fastest in chunks, which will do unless they disagree on a column's type."""
    most = limits.LIMITS["rows"]
    cap = {"nrows": most + 1} if lines > most else {}
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = source.read(low_memory=True, **cap)
    is_mixed = any(pd.api.types.is_object_dtype(kind) for kind in table.dtypes)
    return source.read(**cap) if is_mixed else table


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


def _read_records(
    kind: str, path: Path, options: ReadOptions, like: layout.Arguments
) -> tuple[pd.DataFrame, Source]:
    import arff

    content = _content(path)
    found: dict[str, Any] = {"encoding": _encoding(content, options, like)}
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


def _read_folder(
    path: Path, options: ReadOptions, like: layout.Arguments
) -> tuple[pd.DataFrame, Source]:
    files = readers.text_files(str(path))
    if not files:
        raise DataError(f"{path} has no files. It needs one subfolder of text files a class.")
    limits.require_within("bytes", sum(file.stat().st_size for file in files))
    encoding = _encoding(readers.folder_content(str(path)), options, like)
    source = Source("folder", str(path), {"encoding": encoding})
    return source.read(), source
