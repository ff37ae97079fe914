"""Read a source into a data frame, and remember how, so that a script can do the same."""

import codecs
import csv
import errno
import json
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import pandas as pd
import pyarrow as pa

from harness.config import limits
from harness.config.options import ReadOptions
from harness.config.paths import NAMED_SOURCES, is_named_source, uncompressed
from harness.data import layout
from harness.data.content import START_BYTES, content_of
from harness.data.layout import Arguments
from harness.errors import DataError, HarnessError, SettingsError, quoted, unknown
from harness.portable import readers
from harness.portable.columns import named

READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "csv": readers.read_csv,
    "parquet": pd.read_parquet,
    "feather": readers.read_arrow,
    "saved_frame": readers.read_saved_frame,
    "jsonl": readers.read_json,
    "excel": pd.read_excel,
    "arff": readers.read_arff,
    "folder": readers.read_folder,
    "sklearn": readers.read_bundled,
    "openml": readers.read_openml,
    "newsgroups": readers.read_newsgroups,
}
FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".feather", ".arrow", ".arrows", ".ipc"], "feather"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    ".arff": "arff",
}


@dataclass(frozen=True)
class Source:
    """Where a table is, and the settled arguments of its reader."""

    format: str
    location: str
    options: Arguments = field(default_factory=dict)

    @property
    def is_sheet(self) -> bool:
        """Its cells are as someone typed them, and its columns have no stored type."""
        return self.format in ("csv", "excel")

    def read(self, **extra: object) -> pd.DataFrame:
        location = self.location if self.format in NAMED_SOURCES else Path(self.location)
        return named(READERS[self.format](location, **self.options | extra))


def read_table(
    data: str | Path,
    options: ReadOptions,
    verbatim: Collection[str] = (),
    like: Arguments | None = None,
) -> tuple[pd.DataFrame, Source]:
    """Read a file, a folder or a named source.

    `verbatim` columns keep their text, as in 007. `like` is how the training file was read.
    """
    if is_named_source(str(data)):
        return _fetch(*str(data).split(":", 1))
    path = Path(data).expanduser().resolve()
    if not path.exists():
        raise DataError(f"There is no file {str(data)!r}.")
    with reading(path):
        table, source = _File(path, options, verbatim, like or {}).read()
    limits.require_shape(*table.shape)
    return table, source


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what a damaged file makes any library raise into a message that names it."""
    try:
        yield
    except HarnessError:
        raise
    except UnicodeError as error:
        is_text = FORMATS.get(uncompressed(path).suffix.lower()) in (None, "jsonl", "arff")
        remedy = "Name its encoding with --encoding." if is_text else "It is damaged."
        raise DataError(f"Cannot decode {path.name} ({error}). {remedy}") from error
    except MemoryError as error:
        raise DataError(f"{path.name} does not fit in memory. Give fewer rows.") from error
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        if isinstance(error, LookupError) or getattr(error, "errno", None) == errno.EINVAL:
            reason = f"it is damaged ({type(error).__name__}: {reason})."
        raise DataError(f"Cannot read {path.name}: {reason}") from error


def _fetch(kind: str, name: str) -> tuple[pd.DataFrame, Source]:
    # The other parser fails on digit-coded categories, and keeps some quotation marks.
    source = Source(kind, name, {"parser": "liac-arff"} if kind == "openml" else {})
    try:
        with warnings.catch_warnings(action="ignore"):
            return source.read(), source
    except OSError as error:
        raise DataError(
            f"Cannot download {kind}:{name} ({error}). Check the network, or give a file instead."
        ) from error
    except (ValueError, AttributeError) as error:
        raise DataError(f"Cannot load {kind}:{name}: {error}") from error


def code_page_of(arguments: Arguments) -> str | None:
    """The encoding among a reader's arguments, unless it is Unicode."""
    encoding: str = arguments.get("encoding", "utf-8")
    return None if codecs.lookup(encoding).name.startswith(("utf", "ascii")) else encoding


def guessed_code_page(source: Source | None, options: ReadOptions) -> str | None:
    return code_page_of(source.options) if source and not options.encoding else None


def reading_notes(source: Source | None, options: ReadOptions) -> list[str]:
    if code_page := guessed_code_page(source, options):
        return [f"Read as {code_page}, a guess. If letters look wrong, give --encoding."]
    return []


def _format(path: Path) -> str:
    name = uncompressed(path)
    if path.suffix.lower() == ".zip" and path.is_file():
        with readers.opened(path) as member:
            name = Path(member.name)
    kind = FORMATS.get(name.suffix.lower(), "csv")
    if name != path and kind in ("parquet", "feather", "excel"):
        raise DataError(f"{path.name} holds {name.name}, which cannot be read packed. Unpack it.")
    return "folder" if path.is_dir() and kind != "parquet" else kind


@dataclass(frozen=True)
class _File:
    """Settles the arguments of a file's reader, and reads it."""

    path: Path
    options: ReadOptions
    verbatim: Collection[str]
    like: Arguments

    def read(self) -> tuple[pd.DataFrame, Source]:
        kind = _format(self.path)
        limits.require_within("bytes", self.path.stat().st_size)
        if kind == "csv":
            source = Source(kind, str(self.path), self._delimited())
            return _parsed(source), source
        settle = {"excel": self._sheet, "jsonl": self._json, "arff": self._arff}
        settle |= {"folder": self._folder, "parquet": self._parquet, "feather": self._arrow}
        source = Source(kind, str(self.path), settle[kind]())
        if kind in ("parquet", "feather") and _needs_restoring(self.path, kind):
            source = Source("saved_frame", str(self.path), {"format": kind})
        table = source.read()
        if kind == "parquet":  # its text is decoded only when it is used
            for name in table.select_dtypes("str"):
                pa.array(table[name]).validate(full=True)
        return table, source

    def _encoding(self, content: bytes) -> str:
        if given := self.options.encoding:
            try:
                "text".encode(given)
            except LookupError:
                raise SettingsError(f"--encoding knows no {given!r}. Try cp1252 or gbk.") from None
        found = given or readers.encoding_of(content, code_page_of(self.like))
        if not found:
            raise DataError(
                f"{self.path.name} is not text. If it is Parquet or Excel, give it that extension."
            )
        return "utf-8" if found == "ascii" else found.lower()

    def _text(self, start: bytes) -> str:
        return start.decode(self._encoding(start), "ignore")

    def _cells(self) -> Arguments:
        # pandas would take the level "None" or the region "NA" for missing.
        found: Arguments = {"keep_default_na": False, "na_values": ["", *self.options.missing]}
        return found | ({"dtype": dict.fromkeys(self.verbatim, "str")} if self.verbatim else {})

    def _delimited(self) -> Arguments:
        content = content_of(
            self.path, lambda start: layout.measure(self._text(start), self.options), quoting=True
        )
        encoding = self._encoding(content)
        start = content[:START_BYTES].decode(encoding, "ignore")
        found = layout.csv_options(start, self.options, self.like) | self._cells()
        has_quotes_and_tabs = found["sep"] == "\t" and b'"' in content  # many do not quote at all
        if has_quotes_and_tabs and readers.stray_quote(content.decode(encoding), "\t"):
            found["quoting"] = csv.QUOTE_NONE
        return found | {"encoding": encoding}

    def _sheet(self) -> Arguments:
        from python_calamine import CalamineWorkbook

        if is_zipfile(self.path):
            with ZipFile(self.path) as archive:
                limits.require_within("bytes", sum(part.file_size for part in archive.filelist))
        book, wanted = CalamineWorkbook.from_path(str(self.path)), self.options.sheet
        if wanted is not None and wanted not in book.sheet_names:
            raise DataError(unknown("sheet", wanted, book.sheet_names))
        filled = [name for name in book.sheet_names if book.get_sheet_by_name(name).height > 1]
        if wanted is None and len(filled) > 1:
            raise DataError(
                f"{self.path.name} has the sheets {quoted(filled)}. Choose one with --sheet."
            )
        name = wanted or next(iter(filled), book.sheet_names[0])
        cells = book.get_sheet_by_name(name).to_python(False, nrows=layout.SAMPLE_ROWS)
        rows: list[layout.Row] = [[str(cell) for cell in row] for row in cells]
        if not rows:
            raise DataError(f"The sheet {name!r} of {self.path.name} is empty.")
        found = {"sheet_name": name, "engine": "calamine", **self._cells()}
        if not self.options.header:
            found |= {"header": None, "names": layout.column_names(len(rows[0]))}
        return found | {"skiprows": layout.header_position(rows, self.options)}

    def _json(self) -> Arguments:
        def measure(start: bytes) -> tuple[int, int]:
            first = self._text(start).lstrip().partition("\n")[0]
            is_record = first.startswith("{") and first.rstrip().endswith("}")
            return 0, len(json.loads(first)) if is_record else 0

        content = content_of(self.path, measure, quoting=False)
        encoding = self._encoding(content)
        start = content[:START_BYTES].decode(encoding, "ignore").lstrip()
        found = {"encoding": encoding, "lines": not start.startswith("[")}
        return found | {"dtype": False, "precise_float": True}

    def _arff(self) -> Arguments:
        def measure(start: bytes) -> tuple[int, int]:
            heading = self._text(start).lower().partition("@data")[0]
            return heading.count("\n") + 1, heading.count("@attribute")

        content = content_of(self.path, measure, quoting=False)
        found = {"encoding": self._encoding(content)}
        if self.like.keys() == found.keys():  # a run of format 1 trained without the fractions
            return found
        return found | {"integer": "numeric", "categories": True}

    def _folder(self) -> Arguments:
        files = readers.text_files(str(self.path))
        if not files:
            raise DataError(
                f"{self.path} has no files. It needs one subfolder of text files a class."
            )
        limits.require_within("bytes", sum(file.stat().st_size for file in files))
        return {"encoding": self._encoding(readers.folder_content(str(self.path)))}

    def _parquet(self) -> Arguments:
        import pyarrow.dataset

        content = pyarrow.dataset.dataset(self.path, format="parquet")
        limits.require_shape(content.count_rows(), len(content.schema))
        return {}

    def _arrow(self) -> Arguments:
        rows = 0
        for batch in _arrow_batches(self.path):
            batch.validate(full=True)  # Arrow trusts a file's offsets, and would crash on bad ones
            rows += batch.num_rows
            limits.require_shape(rows, batch.num_columns)
        return {}


def _needs_restoring(path: Path, kind: str) -> bool:
    """Whether pandas would hide a file's index columns, lose its categories or fail on it."""
    import pyarrow.dataset

    try:
        schema = pyarrow.dataset.dataset(path, format=kind).schema
    except pa.ArrowInvalid:  # an Arrow stream, or the first version of Feather
        return False
    saved, names = schema.pandas_metadata or {}, set(schema.names)
    has_index = any(
        each["name"] is not None
        if isinstance(each, dict)
        else not each.startswith("__index_level_") or pa.types.is_timestamp(schema.field(each).type)
        for each in saved.get("index_columns", [])
    )
    return has_index or any(
        "[pyarrow]" in column["numpy_type"]
        or (
            column["pandas_type"] == "categorical"
            and not pa.types.is_dictionary(schema.field(column["field_name"]).type)
        )
        for column in saved.get("columns", [])
        if column.get("field_name") in names
    )


def _arrow_batches(path: Path) -> Iterator[pa.RecordBatch]:
    """The parts of an Arrow stream, or of a Feather file."""
    with pa.OSFile(str(path)) as file:
        magic = file.read_at(4, 0)
        file.seek(0)
        if magic == b"ARRO":
            reader = pa.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))
        elif magic != b"FEA1":
            yield from pa.ipc.open_stream(file)


def _parsed(source: Source) -> pd.DataFrame:
    """pandas is fastest in chunks, which will do unless they disagree on a column's type."""
    most = limits.LIMITS["rows"] + 1
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = source.read(low_memory=True, nrows=most)
    is_mixed = any(pd.api.types.is_object_dtype(kind) for kind in table.dtypes)
    return source.read(nrows=most) if is_mixed else table
