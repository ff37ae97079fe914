"""What suggests that new data is not what a model was trained on, or was read wrongly."""

from collections.abc import Iterator, Mapping

import pandas as pd

from harness.data.schema import Schema
from harness.errors import quoted
from harness.portable.columns import BLANK_WORD
from harness.portable.letters import letters_in

type Levels = Mapping[str, list[str]]
type Letters = Mapping[str, int]


def levels_of(table: pd.DataFrame, schema: Schema) -> dict[str, list[str]]:
    """The categories and tags that a model learns from these rows."""
    levels = _levels(schema.prepare(table), schema)
    return {name: sorted(each.unique()) for name, each in levels.items()}


def with_levels(schema: Schema) -> list[str]:
    return [role.name for role in schema.roles if role.kind == "categorical" or role.form == "tags"]


def _levels(prepared: pd.DataFrame, schema: Schema) -> dict[str, pd.Series]:
    found = {name: prepared[name] for name in with_levels(schema)}
    for name in set(found).intersection(schema.names("text")):
        found[name] = found[name].replace(BLANK_WORD, "").str.split(" ").explode()
    return found


def worded(schema: Schema) -> list[str]:
    kinds = ("categorical", "ordinal", "text")
    return [role.name for role in schema.roles if role.kind in kinds and role.form != "sparse"]


def letters_of(table: pd.DataFrame, schema: Schema) -> dict[str, int]:
    return letters_in(table, worded(schema))


def doubts(table: pd.DataFrame, schema: Schema, levels: Levels) -> list[str]:
    """What a model can predict from, but that suggests the wrong data or a wrong reading."""
    prepared = schema.prepare(table)
    unseen = _unseen(_levels(prepared, schema), levels)
    return [*_gaps(prepared, schema), *unseen, *_fractions(prepared, schema)]


def _gaps(prepared: pd.DataFrame, schema: Schema) -> Iterator[str]:
    is_blank = _blanks(prepared, schema)
    if empty := list(is_blank.columns[is_blank.all()]):
        yield f"Every row is empty in {quoted(empty)}, which the model uses."
    if len(is_blank.columns) > 1 and (count := is_blank.all(axis=1).sum()):
        yield f"{count:,} of {len(prepared):,} rows are empty in every column that the model uses."


def _unseen(found: Mapping[str, pd.Series], levels: Levels) -> Iterator[str]:
    for name, known in levels.items():
        filled = found[name][found[name] != ""]
        unseen = filled[~filled.isin(known)]
        if len(unseen) > len(filled) / 2:
            yield (
                f"In {name!r}, {len(unseen):,} of {len(filled):,} values are unseen in training: "
                f"{quoted(unseen.unique(), 3)}. Training had {quoted(filter(None, known), 3)}."
            )


def _fractions(prepared: pd.DataFrame, schema: Schema) -> Iterator[str]:
    for role in schema.roles:
        had_shares = role.kind == "numeric" and "%" in (role.symbols or "")
        if had_shares and 0 < prepared[role.name].abs().max() <= 1:
            yield f"Training read 40% as 40 in {role.name!r}, but no value here is over 1."


def _blanks(prepared: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    dates = prepared[[f"{name} month" for name in schema.names("date")]]
    parts = [
        prepared[schema.names("numeric", "ordinal")].isna(),
        dates.isna().set_axis(schema.names("date"), axis=1),
        prepared[schema.names("categorical")] == "",
        prepared[schema.names("text")] == BLANK_WORD,
    ]
    return pd.concat(parts, axis=1)
