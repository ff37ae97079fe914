"""The table as a user's own pipeline gets it."""

from collections.abc import Collection
from itertools import pairwise
from typing import cast

import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES

from harness.base.calls import Call, DictNode, call, encode
from harness.base.digest import digest
from harness.data.dataset import Dataset
from harness.data.roles import Role
from harness.portable.given import ENTRIES

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def raw_roles(dataset: Dataset) -> list[Role]:
    """Every column but those that an option has set aside, with nested ones whole."""
    schema, found = dataset.schema, dict[str, Role]()
    for role in (role for role in schema.roles if not _is_set_aside(role)):
        name = schema.source_of(role.name) if schema.whole else role.name
        found.setdefault(name, role if name == role.name else Role(name, "text"))
    return list(found.values())


def _is_set_aside(role: Role) -> bool:
    return role.reason.startswith("--")


def shifting_column(dataset: Dataset) -> str | None:
    """One that is set aside from before others, whose positions it thereby changes."""
    pairs = pairwise(dataset.schema.roles)
    return next((a.name for a, b in pairs if _is_set_aside(a) and not _is_set_aside(b)), None)


def blanked_by(entry: Call) -> list[str]:
    kinds = cast(DictNode, entry["params"]["kinds"])["dict"]
    return [str(name) for name, kind in kinds if str(kind).startswith("blank")]


def entry_step(dataset: Dataset, named: Collection[str], form: str, missing: list[str]) -> Call:
    """A sheet's cells are typed as pandas would by itself. `named` identifiers stay as they are."""
    is_sheet = bool(dataset.source and dataset.source.is_sheet)
    spellings = sorted({*missing, *(STR_NA_VALUES if is_sheet else ())})
    kinds = {}
    for role in raw_roles(dataset):
        column, whole = dataset.table[role.name], dataset.schema.whole.get(role.name)
        kind = whole or _kind(column, role, spellings if is_sheet else None)
        # An identifier can give the label away, yet leaving it out would shift the other columns.
        if role.kind == "identifier" and role.name not in named:
            kind = "blank_number" if kind == "number" else "blank_text"
        kinds[role.name] = kind
    given = {"missing": spellings} if spellings else {}
    return call(ENTRIES[form], kinds=encode(kinds), **given)


def _kind(column: pd.Series, role: Role, missing: list[str] | None) -> object:
    """One that the same cells come back as from any file, and from a run's own copy."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        plain = levels if levels.dtype.kind in "biuf" else levels.map(str)
        return {"categories": plain.tolist(), "ordered": bool(column.cat.ordered)}
    if isinstance(column.dtype, pd.PeriodDtype):
        return str(column.dtype)
    if column.dtype.kind in "bmM":
        return "any"
    if pd.api.types.infer_dtype(column) in NUMBERS:
        return "number"
    if role.kind == "date":
        return role.spelling
    if missing is None or role.kind != "numeric":
        return "text"
    cells = column[~column.isin(missing)].dropna()
    return "number" if pd.to_numeric(cells, errors="coerce").notna().all() else "text"


def raw_hash(dataset: Dataset) -> str:
    """A dataset's own hash covers only what the usual families see."""
    table = dataset.table.filter([role.name for role in raw_roles(dataset)])
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
    types = [(str(kind), list(map(str, getattr(kind, "categories", ())))) for kind in table.dtypes]
    return digest(rows, types)
