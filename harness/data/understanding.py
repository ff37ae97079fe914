"""Settle the role of every column of a table."""

from dataclasses import replace

import pandas as pd

from harness.base.arrays import Ints
from harness.config.options import Settings
from harness.data.copies import LARGE_SET, cell_codes, equal_rows, row_codes
from harness.data.dates import with_date_features
from harness.data.nesting import Nesting, is_text, unpack
from harness.data.read import Source, guessed_code_page
from harness.data.roles import Role, declared_order, guess_role, table_decimal_mark
from harness.data.schema import Schema, feature_inputs
from harness.data.tables import with_plain_cells
from harness.errors import DataError, SettingsError, quoted, unknown
from harness.portable.columns import without_missing
from harness.portable.readers import in_training
from harness.tasks.target import Target

# Options that name a column which is then no feature.
SETTING_ASIDE = ("fold_column", "split_column", "group", "time", "weight")


def unpacked(
    table: pd.DataFrame, target: str, settings: Settings
) -> tuple[pd.DataFrame, dict[str, Nesting], Settings]:
    """The table with plain cells, how it got them, and the settings in terms of its columns."""
    for name in filter(None, (settings.weight, settings.split_column)):
        if name not in table:  # a script reads these before anything is unpacked
            raise SettingsError(unknown("column", name, table.columns))
    aside = [getattr(settings, option) for option in SETTING_ASIDE]
    typed = [*settings.text, *settings.categorical, *settings.ordinal]
    plain, nested = unpack(table, {target, *aside, *typed, *settings.drop})
    for name in nested:
        if name in plain and name in table and is_text(table[name]):
            plain[name] = table[name]  # tags in text stay as written
    if nested:
        plain = without_missing(plain, settings.missing)

    def with_parts(names: list[str]) -> list[str]:
        outer = [name for name in names if name in nested and name not in plain]
        starts = tuple(name + mark for name in outer for mark in ".[")
        parts = [name for name in plain if name not in table and name.startswith(starts)]
        return [name for name in names if name not in outer] + parts

    lists = {each: with_parts(getattr(settings, each)) for each in ("columns", "keep", "numeric")}
    return with_plain_cells(plain), nested, settings.model_copy(update=lists)


def settle_schema(
    labelled: pd.DataFrame,
    target: Target,
    source: Source | None,
    settings: Settings,
    nested: dict[str, Nesting],
    times: Ints | None,
) -> Schema:
    features = {
        feature: spec.model_dump(mode="json", exclude_defaults=True)
        for feature, spec in settings.features.items()
    }
    labels = cell_codes(target.labels(labelled))
    roles = _roles(labelled.drop(columns=target.column), labels, source, settings, nested)
    if times is None and settings.split_column:
        times = (~in_training(labelled[settings.split_column])).to_numpy(dtype=int)
    roles = with_date_features(roles, labelled, times, settings.keep)
    orders = settings.ordinal | {
        role.name: declared_order(labelled[role.name])
        for role in roles
        if role.kind == "ordinal" and role.name not in settings.ordinal
    }
    guessed = guessed_code_page(source, settings)
    schema = Schema(target, roles, orders, features, settings.missing, nested, {}, guessed)
    _require_features(schema)
    return schema


def decimal_hint(table: pd.DataFrame, source: Source | None, settings: Settings) -> str | None:
    """The decimal mark for a column that cannot tell its own."""
    given = settings.decimal or (source and source.options.get("decimal"))
    return given or table_decimal_mark(table)


def _constructed_from(settings: Settings) -> list[str]:
    specs = (spec.model_dump() for spec in settings.features.values())
    return [name for spec in specs for name in feature_inputs(spec)]


def require_columns(table: pd.DataFrame, settings: Settings, target: str) -> None:
    typed = [*settings.text, *settings.categorical, *settings.numeric, *settings.ordinal]
    aside = [getattr(settings, option) for option in SETTING_ASIDE if getattr(settings, option)]
    inputs = _constructed_from(settings)
    for name in (*settings.columns, *settings.drop, *settings.keep, *typed, *aside, *inputs):
        if name not in table:
            raise SettingsError(unknown("column", name, table.columns))
        if name == target:
            raise SettingsError(f"{name!r} is the target, so no other option can use it.")
        if typed.count(name) > 1 or (name in settings.drop and name in (*typed, *settings.keep)):
            raise SettingsError(f"Column {name!r} is given two roles. Give it one.")
    if taken := [name for name in settings.features if name in table]:
        raise SettingsError(f"The constructed feature {quoted(taken)} needs a name of its own.")


def _roles(
    table: pd.DataFrame,
    y: Ints,
    source: Source | None,
    settings: Settings,
    nested: dict[str, Nesting],
) -> list[Role]:
    reasons = {
        getattr(settings, option): f"--{option.replace('_', '-')}" for option in SETTING_ASIDE
    }
    reasons = {name: flag for name, flag in reasons.items() if name not in settings.keep}
    reasons |= dict.fromkeys(settings.drop, "--drop")
    if settings.columns:
        reasons = {name: "--columns" for name in table if name not in settings.columns} | reasons
    decimal = decimal_hint(table, source, settings)
    distinct_rows = _distinct_rows(table, y, settings)
    inputs = _constructed_from(settings)
    is_alone = sum(name not in reasons for name in table) == 1

    def role(name: str) -> Role:
        if source and source.format == "folder":
            return Role(name, "text") if name == "text" else Role(name, "identifier", "a file name")
        if name in reasons and reasons[name] != "--time" and name not in inputs:
            return Role(name, "unused", reasons[name])
        if name in nested:  # only tags stay in one column
            is_varied = table[name].nunique(dropna=False) > 1
            return (
                Role(name, "text", form="tags") if is_varied else Role(name, "unused", "constant")
            )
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
    if "" in schema.blocks["text"]:  # scikit-learn would take it for no column at all
        raise DataError("A column of text has no name. Give it one.")
    if cut_short := [name for name in prepared if name.endswith("\0")]:  # NumPy would drop it
        raise DataError(f"The name {quoted(cut_short)} ends in a null character. Rename it.")
    if len(set(prepared)) < len(prepared):
        twice = [name for name in prepared if prepared.count(name) > 1][:1]
        raise DataError(f"Column {quoted(twice)} has the name of a date's part. Rename or drop it.")
    for name in (name for spec in schema.features.values() for name in feature_inputs(spec)):
        if name in schema.names("categorical", "text", "date"):
            raise SettingsError(f"A constructed feature needs numbers, but {name!r} holds none.")
