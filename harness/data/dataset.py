"""A table, understood: its labels, its columns' roles and how its rows depend on each other."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from harness.base.arrays import Ints
from harness.base.digest import digest
from harness.config import limits
from harness.config.options import Settings
from harness.data import spelling
from harness.data.copies import LARGE_SET, equal_rows, row_codes
from harness.data.read import Source, read_table, reading_notes
from harness.data.related.survey import Survey
from harness.data.roles import Role, distinct_cells, guess_role, table_decimal_mark
from harness.data.schema import Schema, feature_inputs
from harness.errors import DataError, SettingsError, quoted, unknown
from harness.portable.cells import plain_cells
from harness.portable.columns import as_levels, as_numbers, named, parse_dates, without_missing
from harness.portable.readers import without_filler
from harness.tasks.classification.labels import settle_target

FEWEST_ROWS = 10
SPLITTING = ("fold_column", "split_column", "group", "time")


@dataclass(frozen=True)
class Dataset:
    """The labelled rows of a table. `table` is indexed by each row's position in the source.

    Related rows share a number in `groups` (by --group), `stretches` (by --rows ordered) or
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

    @property
    def has_related_rows(self) -> bool:
        relations = (self.groups, self.times, self.copies, self.stretches)
        return any(each is not None for each in relations)

    @cached_property
    def labels(self) -> pd.Series:
        return self.schema.target.labels(self.table)

    @cached_property
    def y(self) -> Ints:
        return self.schema.target.encode(self.labels)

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
        return digest(blocks, self.schema.target.names, self.y.astype("<i8").tobytes(), *parts)


def open_table(
    data: str | Path | pd.DataFrame, settings: Settings
) -> tuple[pd.DataFrame, Source | None]:
    if isinstance(data, pd.DataFrame):
        limits.require_shape(*data.shape)
        table, source = named(data), None
    else:
        verbatim = [settings.target, settings.group, *settings.categorical, *settings.text]
        table, source = read_table(data, settings, [name for name in verbatim if name])
    return tidied(table, source, settings), source


def tidied(table: pd.DataFrame, source: Source | None, settings: Settings) -> pd.DataFrame:
    """The rows of data, numbered from 0."""
    table = table.reset_index(drop=True)
    if source and source.format in ("csv", "excel"):
        return without_filler(table)
    return without_missing(_with_plain_cells(table), settings.missing)


def load_dataset(data: str | Path | pd.DataFrame, settings: Settings) -> Dataset:
    """Read and understand a table, refusing one that would give a misleading score."""
    table, source = open_table(data, settings)
    notes = reading_notes(source, settings)
    name = _target_name(table, source, settings)
    _require_columns(table, settings, name)
    is_typed = source is None or source.format not in ("csv", "excel", "folder")
    target = settle_target(table[name], settings, is_typed, notes)
    labelled = table.loc[target.labels(table).index]
    if blank := len(table) - len(labelled):
        notes.append(f"Left out {blank:,} {'row' if blank == 1 else 'rows'} with a blank label.")
    if len(labelled) < FEWEST_ROWS:
        raise DataError(f"{len(labelled)} labelled rows are too few: {FEWEST_ROWS} are needed.")
    features = {
        feature: spec.model_dump(mode="json", exclude_defaults=True)
        for feature, spec in settings.features.items()
    }
    roles = _roles(
        labelled.drop(columns=name), target.encode(target.labels(labelled)), source, settings
    )
    schema = Schema(target, roles, settings.ordinal, features)
    _require_features(schema)
    return _with_dependence(Dataset(labelled, schema, source, notes=notes), settings)


def _with_plain_cells(table: pd.DataFrame) -> pd.DataFrame:
    for name in table.columns[table.dtypes == np.dtype(object)]:
        table[name] = plain_cells(table[name])
    return table


def _target_name(table: pd.DataFrame, source: Source | None, settings: Settings) -> str:
    implied = {"folder": "label", "sklearn": "target", "newsgroups": "newsgroup"}
    name = settings.target or implied.get(
        source.format if source else "", table.attrs.get("target")
    )
    if name is None:
        raise SettingsError(f"Name the column to predict with --target: {quoted(table.columns)}.")
    if name not in table:
        is_file = source is not None and source.format in ("csv", "excel") and settings.header
        message = unknown("target column", name, table.columns)
        if is_file and "Did you mean" not in message:
            message += " If the file has no header, add --no-header."
        raise SettingsError(message)
    return str(name)


def _constructed_from(settings: Settings) -> list[str]:
    specs = (spec.model_dump() for spec in settings.features.values())
    return [name for spec in specs for name in feature_inputs(spec)]


def _require_columns(table: pd.DataFrame, settings: Settings, target: str) -> None:
    typed = [*settings.text, *settings.categorical, *settings.numeric, *settings.ordinal]
    splitting = [getattr(settings, option) for option in SPLITTING if getattr(settings, option)]
    inputs = _constructed_from(settings)
    for name in (*settings.columns, *settings.drop, *settings.keep, *typed, *splitting, *inputs):
        if name not in table:
            raise SettingsError(unknown("column", name, table.columns))
        if name == target:
            raise SettingsError(f"{name!r} is the target, so no other option can use it.")
        if typed.count(name) > 1 or (name in settings.drop and name in (*typed, *settings.keep)):
            raise SettingsError(f"Column {name!r} is given two roles. Give it one.")
    if taken := [name for name in settings.features if name in table]:
        raise SettingsError(f"The constructed feature {quoted(taken)} needs a name of its own.")


def _roles(table: pd.DataFrame, y: Ints, source: Source | None, settings: Settings) -> list[Role]:
    reasons = {getattr(settings, option): f"--{option.replace('_', '-')}" for option in SPLITTING}
    reasons = {name: flag for name, flag in reasons.items() if name not in settings.keep}
    reasons |= dict.fromkeys(settings.drop, "--drop")
    if settings.columns:
        reasons = {name: "--columns" for name in table if name not in settings.columns} | reasons
    decimal = settings.decimal or (source and source.options.get("decimal"))
    decimal = decimal or table_decimal_mark(table)
    distinct_rows = _distinct_rows(table, y, settings)
    inputs = _constructed_from(settings)
    is_alone = sum(name not in reasons for name in table) == 1

    def role(name: str) -> Role:
        if source and source.format == "folder":
            return Role(name, "text") if name == "text" else Role(name, "identifier", "a file name")
        if name in reasons and reasons[name] != "--time" and name not in inputs:
            return Role(name, "unused", reasons[name])
        guess = guess_role(table[name], settings, decimal, distinct_rows, is_alone)
        if name not in reasons or (reasons[name] == "--time" and guess.kind == "date"):
            return guess
        # Its cells are still read, so their spelling is kept.
        return replace(guess, kind="unused", reason=reasons[name])

    return [role(name) for name in table]


def _distinct_rows(table: pd.DataFrame, y: Ints, settings: Settings) -> int:
    """Copies count once. Rows that merely share a category do not, or it would pass for an ID."""
    equal = equal_rows(table)
    if settings.gives_folds:  # no label may change a role
        return max(int(equal.max()) + 1, equal.size // LARGE_SET)
    return int(row_codes([equal, y], y.size).max()) + 1


def _require_features(schema: Schema) -> None:
    prepared = [name for names in schema.blocks.values() for name in names]
    if not prepared:
        why = "; ".join(f"{role.name!r}: {role.reason}" for role in schema.roles[:8])
        raise DataError(
            f"No column is usable as a feature ({why or 'there is only the target'}). "
            "--keep or --text overrides a guess."
        )
    if len(set(prepared)) < len(prepared):
        twice = [name for name in prepared if prepared.count(name) > 1][:1]
        raise DataError(f"Column {quoted(twice)} has the name of a date's part. Rename or drop it.")
    for name in (name for spec in schema.features.values() for name in feature_inputs(spec)):
        if name in schema.names("categorical", "text", "date"):
            raise SettingsError(f"A constructed feature needs numbers, but {name!r} holds none.")


def _with_dependence(dataset: Dataset, settings: Settings) -> Dataset:
    table = dataset.table
    groups = None if settings.group is None else level_codes(table, settings.group)[0]
    times = None if settings.time is None else _times(table[settings.time], settings)
    found = Survey(table, dataset.prepared, dataset.y, dataset.schema, settings, groups, times)
    found.run()
    understood = replace(
        dataset,
        groups=groups,
        times=times,
        copies=found.copies,
        stretches=found.stretches,
        notes=dataset.notes + found.notes,
    )
    vars(understood).update(prepared=dataset.prepared, labels=dataset.labels, y=dataset.y)
    return understood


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
    if pd.api.types.is_datetime64_any_dtype(column):
        moments = column
    elif pattern := spelling.settle_dates(name, distinct_cells(column), settings.date_order):
        moments = parse_dates(column, pattern)
    elif distinct_cells(column).str.fullmatch(r"\d{4}-\d\d").all():
        moments = parse_dates(column, "%Y-%m")
    else:
        mark = spelling.settle_decimal(name, distinct_cells(column), settings.decimal)
        moments = as_numbers(column.to_frame(), mark or ".")[name]
    _refuse_blanks(name, moments.isna())
    return np.asarray(pd.factorize(moments, sort=True)[0])
