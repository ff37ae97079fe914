"""The table as a user's own pipeline gets it."""

from collections.abc import Collection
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
    """Every column but those that an option has set aside."""
    return [role for role in dataset.schema.roles if not role.reason.startswith("--")]


def blanked_by(entry: Call) -> list[str]:
    kinds = cast(DictNode, entry["params"]["kinds"])["dict"]
    return [str(name) for name, kind in kinds if str(kind).startswith("blank")]


def entry_step(dataset: Dataset, named: Collection[str], form: str, missing: list[str]) -> Call:
    """A sheet's cells are typed as pandas would by itself. `named` identifiers stay as they are."""
    is_sheet = bool(dataset.source and dataset.source.format in ("csv", "excel"))
    spellings = sorted({*missing, *(STR_NA_VALUES if is_sheet else ())})
    kinds = {}
    for role in raw_roles(dataset):
        kind = _kind(dataset.table[role.name], role, spellings if is_sheet else None)
        # An identifier can give the label away, yet leaving it out would shift the other columns.
        if role.kind == "identifier" and role.name not in named:
            kind = "blank_number" if kind == "number" else "blank_text"
        kinds[role.name] = kind
    more = {"missing": spellings, "unpacking": dataset.schema.unpacking_steps}
    given = {name: encode(value) for name, value in more.items() if value}
    return call(ENTRIES[form], kinds=encode(kinds), **given)


def _kind(column: pd.Series, role: Role, missing: list[str] | None) -> object:
    """One that the same cells come back as from any file, and from a run's own copy."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        plain = levels if levels.dtype.kind in "biuf" else levels.map(str)
        return {"categories": plain.tolist(), "ordered": bool(column.cat.ordered)}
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
