"""A table, understood: its labels, its columns' roles and how its rows depend on each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints, Ys
from harness.base.digest import digest
from harness.config.options import Settings
from harness.data import spelling
from harness.data.guards import check_columns, drift_notes
from harness.data.nesting import is_text
from harness.data.read import Source, reading_notes
from harness.data.related.survey import Survey
from harness.data.roles import distinct_cells
from harness.data.schema import Schema
from harness.data.tables import open_table, with_plain_cells
from harness.data.understanding import decimal_hint, require_columns, settle_schema, unpacked
from harness.errors import DataError, SettingsError, quoted, unknown
from harness.portable.columns import as_levels, as_numbers, parse_dates
from harness.portable.measures import read_durations
from harness.tasks.choose import settle_target
from harness.tasks.column import TargetColumn
from harness.tasks.truth import Truth

FEWEST_ROWS = 10
FEW_LEVELS = 32


@dataclass(frozen=True)
class Dataset:
    """The labelled rows of a table. `table` is indexed by each row's position in the source.

    Related rows share a number in `groups` (by --group), `stretches` (of the file or of time) or
    `copies` (exact or near). `times` is each row's rank by --time.
    """

    table: pd.DataFrame
    schema: Schema
    source: Source | None = None
    groups: Ints | None = None
    times: Ints | None = None
    copies: Ints | None = None
    stretches: Ints | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", with_plain_cells(self.schema.unpacked(self.table)))

    @property
    def has_related_rows(self) -> bool:
        relations = (self.groups, self.times, self.copies, self.stretches)
        return any(each is not None for each in relations)

    @property
    def is_in_stretches(self) -> bool:
        return self.stretches is not None and self.groups is None

    @cached_property
    def labels(self) -> pd.Series:
        return self.schema.target.labels(self.table)

    @cached_property
    def y(self) -> Ys:
        return self.schema.target.encode(self.labels)

    @cached_property
    def weights(self) -> Floats | None:
        return self.schema.target.weights(self.table)

    def truth(self, columns: Sequence[str] = ()) -> Truth:
        """With the columns that a metric reads."""
        return Truth(self.y, self.weights, self.table[list(columns)] if columns else None)

    @cached_property
    def prepared(self) -> pd.DataFrame:
        return self.schema.prepare(self.table)

    @cached_property
    def hash(self) -> str:
        """Covers what models see, so a CSV file and its Parquet twin agree."""
        blocks = self.schema.blocks
        numbers = self.prepared[blocks["numeric"]].to_numpy(dtype="<f8")
        parts = [np.where(np.isnan(numbers), np.inf, numbers + 0.0).tobytes()]
        for name in blocks["categorical"] + blocks["text"]:
            codes, levels = pd.factorize(self.prepared[name])
            parts += [codes.astype("<i8").tobytes(), levels.tolist()]
        if self.weights is not None:
            parts.append(self.weights.astype("<f8").tobytes())
        return digest(blocks, *self.schema.target.fingerprint(self.y), *parts)


def load_dataset(
    data: str | Path | pd.DataFrame, settings: Settings, keeps_cells: bool = False
) -> Dataset:
    """Read and understand a table, refusing one that would give a misleading score.

    With `keeps_cells`, nested columns are also kept whole, for a user's own pipeline.
    """
    given, source = open_table(data, settings)
    notes = reading_notes(source, settings)
    name = _target_name(given, source, settings)
    table, nested, settings = unpacked(given, name, settings)
    require_columns(table, settings, name)
    target = settle_target(_target_column(table, name, source, settings), settings, notes)
    labelled = table.loc[target.labels(table).index]
    if len(labelled) < FEWEST_ROWS:
        raise DataError(f"{len(labelled)} labelled rows are too few: {FEWEST_ROWS} are needed.")
    times = None if settings.time is None else _times(labelled[settings.time], settings)
    schema = settle_schema(labelled, target, source, settings, nested, times)
    dataset = Dataset(labelled, schema, source, times=times, notes=notes)
    dataset = _with_dependence(dataset, settings)
    return _with_whole_cells(dataset, given.loc[labelled.index]) if keeps_cells else dataset


def _with_whole_cells(dataset: Dataset, given: pd.DataFrame) -> Dataset:
    outer = given.filter(list(dataset.schema.nested))
    whole = {name: "text" if is_text(outer[name]) else "structure" for name in outer}
    objects = given.columns[given.dtypes == np.dtype(object)]
    whole |= {name: "day" for name in objects if pd.api.types.infer_dtype(given[name]) == "date"}
    if not whole:
        return dataset
    schema = replace(dataset.schema, whole=whole)
    return replace(dataset, table=dataset.table.assign(**outer), schema=schema)


def _target_column(
    table: pd.DataFrame, name: str, source: Source | None, settings: Settings
) -> TargetColumn:
    is_typed = source is None or not (source.is_sheet or source.format == "folder")
    weights = None if settings.weight is None else table[settings.weight]
    return TargetColumn(
        table[name], is_typed, lambda: decimal_hint(table, source, settings), weights
    )


def _target_name(table: pd.DataFrame, source: Source | None, settings: Settings) -> str:
    implied = {"folder": "label", "sklearn": "target", "newsgroups": "newsgroup"}
    name = settings.target or implied.get(
        source.format if source else "", table.attrs.get("target")
    )
    if name is None:
        raise SettingsError(f"Name the column to predict with --target: {quoted(table.columns)}.")
    if name not in table:
        is_file = source is not None and source.is_sheet and settings.header
        message = unknown("target column", name, table.columns)
        if is_file and "Did you mean" not in message:
            message += " If the file has no header, add --no-header."
        raise SettingsError(message)
    return str(name)


def _with_dependence(dataset: Dataset, settings: Settings) -> Dataset:
    table, times = dataset.schema.respelled(dataset.table), dataset.times
    groups = None if settings.group is None else level_codes(dataset.table, settings.group)[0]
    schema, prepared = dataset.schema, dataset.prepared
    found = Survey(
        table, prepared, schema.target.strata(dataset.y), schema, settings, groups, times
    )
    found.settle_copies()
    found.notes += check_columns(prepared, dataset.y, schema, settings.keep, found.copies)
    found.notes += _notes_on_unique_levels(prepared, schema)
    found.ask()
    if times is None and not settings.gives_folds and settings.rows != "independent":
        found.notes += drift_notes(prepared, found.y, schema, settings.keep)
    understood = replace(
        dataset,
        groups=groups,
        copies=found.copies,
        stretches=found.stretches,
        notes=dataset.notes + found.notes,
    )
    vars(understood).update(prepared=dataset.prepared, labels=dataset.labels, y=dataset.y)
    return understood


def _notes_on_unique_levels(prepared: pd.DataFrame, schema: Schema) -> list[str]:
    levels = prepared[schema.blocks["categorical"]].nunique()
    names = levels.index[levels > max(FEW_LEVELS, len(prepared) / 2)]
    note = (
        f"Most values of {quoted(names, 3)} occur once, so as categories they teach little. If "
        "they are dates or amounts, write them plainly; for words, use --text."
    )
    return [note] if len(names) else []


def level_codes(table: pd.DataFrame, name: str) -> tuple[Ints, list[str]]:
    """Number the values of a column that decides the folds, which may have no blanks."""
    levels = as_levels(table[[name]])[name]
    _refuse_blanks(name, levels == "")
    codes, names = pd.factorize(levels, sort=True)
    return codes, names.tolist()


def _refuse_blanks(name: str, is_blank: pd.Series) -> None:
    if is_blank.any():
        raise DataError(
            f"Column {name!r} decides the folds, but is blank or unreadable in {is_blank.sum():,} "
            f"rows (first: row {is_blank.idxmax()}, counting from 0). Fill or remove those rows."
        )


def _times(column: pd.Series, settings: Settings) -> Ints:
    """Each row's rank in time; equal moments share one."""
    name = str(column.name)
    if column.dtype.kind in "mM":
        moments = column
    elif column.dtype == "category" and column.dtype.ordered:
        moments = column.cat.codes.where(column.notna())
    elif pd.api.types.is_numeric_dtype(column):
        moments = as_numbers(column.to_frame())[name]
    elif pattern := spelling.settle_dates(name, distinct_cells(column), settings.date_order):
        moments = parse_dates(column, pattern)
    elif distinct_cells(column).str.fullmatch(r"\d{4}-\d\d").all():
        moments = parse_dates(column, "%Y-%m")
    elif pattern := spelling.settle_durations(name, distinct_cells(column)):
        moments = read_durations(column.to_frame(), name, pattern)[name]
    else:
        mark = spelling.settle_decimal(name, distinct_cells(column), settings.decimal)
        moments = as_numbers(column.to_frame(), mark or ".")[name]
    if moments.isna().all() and column.notna().any():
        raise DataError(
            f"--time needs dates or numbers, but {name!r} has cells such as "
            f"{column.dropna().iloc[0]!r}. Write them as 2024-01-31 or 2024-01-31 14:30:00."
        )
    _refuse_blanks(name, moments.isna())
    return np.asarray(pd.factorize(moments, sort=True)[0])
