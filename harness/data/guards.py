"""Stop at columns that give the answer away, and note those that may flatter a score."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from harness.base.arrays import Ints, Ys
from harness.data.identifiers import LETTERS
from harness.data.schema import Schema
from harness.errors import DataError, quoted

FEWEST_ROWS = 20
STRONG = 0.9
PERIODS = 10
DRIFT = 0.02  # of the labels' variation
WORDS_OF_A_CODE = (0, 1, 2, 3, 4, -2, -1)


def check_columns(
    prepared: pd.DataFrame, y: Ys, schema: Schema, fair: Collection[str], copies: Ints | None
) -> list[str]:
    """Raise for a disguised target; return notes on strong columns."""
    if copies is not None:  # copies share every level and their label, which proves nothing
        first = np.unique(copies, return_index=True)[1]
        prepared, y = prepared.iloc[first], y[first]
    if y.size < FEWEST_ROWS or not schema.target.can_score(y):
        return []
    strong = []
    for name, values in _suspects(prepared, schema, fair):
        strength = schema.target.strength(values, y)
        if strength >= STRONG and _is_batch_mark(name, values, y, schema):
            raise DataError(
                f"In the order of {name!r}, each label's rows come together, as when they were "
                f"collected or numbered apart. Leave it out with --drop {name!r}, or use --keep "
                f"{name!r} if it is fair."
            )
        if strength == np.inf:
            raise DataError(
                f"Column {name!r} is the target under another name, coding or unit: its value "
                f"gives the label. Leave it out with --drop {name!r}, or use --keep {name!r} if "
                "it is fair."
            )
        if strength >= STRONG and name not in strong:
            strong.append(name)
    if not strong:
        return []
    return [
        f"{quoted(strong, 5)} alone nearly decides the label: check that it is known beforehand."
    ]


def drift_notes(
    prepared: pd.DataFrame, strata: Ints, schema: Schema, fair: Collection[str]
) -> list[str]:
    """For shuffled folds. The cells cannot tell a date of birth from the date of a record."""
    dates = [role.name for role in schema.roles if role.kind == "date" and "position" in role.parts]
    drifting = [n for n in dates if n not in fair and _drifts(prepared[f"{n} position"], strata)]
    if not drifting:
        return []
    return [
        f"The label changes with {quoted(drifting, 3)}, and these folds train on both sides of "
        f"each scored date. If the model is for later dates, use --time {drifting[0]!r}."
    ]


def _drifts(positions: pd.Series, strata: Ints) -> bool:
    counts = pd.crosstab(np.ceil(PERIODS * positions.rank(pct=True).to_numpy()), strata)
    test = chi2_contingency(counts)
    return bool(test.pvalue < 0.001 and test.statistic - test.dof > DRIFT * strata.size)


def _is_batch_mark(name: str, values: pd.Series, y: Ys, schema: Schema) -> bool:
    """Whether a date, or whole numbers that the file is sorted by, sort the labels too."""
    is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
    is_count = values.dtype == float and is_sorted and values.is_unique and (values % 1 == 0).all()
    if not (is_count or values.name == f"{name} position") or values.hasnans:
        return False
    steps = np.diff(y[np.argsort(values.to_numpy(), kind="stable")])
    if y.dtype.kind == "f":
        return bool((steps >= 0).all() or (steps <= 0).all())
    return bool(np.count_nonzero(steps) == np.unique(y).size - 1)


def _suspects(
    prepared: pd.DataFrame, schema: Schema, fair: Collection[str]
) -> Iterator[tuple[str, pd.Series]]:
    """Each column's name, with the values that it gives to a model."""
    for role in (role for role in schema.roles if role.name not in fair):
        if role.kind in ("numeric", "ordinal", "categorical"):
            yield role.name, prepared[role.name]
        if role.kind == "date":
            if "position" in role.parts:
                yield role.name, prepared[f"{role.name} position"]
            for other in (each for each in role.since if each not in fair):
                yield role.name, prepared[f"{role.name} since {other}"]
        elif role.is_feature and role.form == "shape":  # such as healthy_017
            words = prepared[role.name].astype(object).str.findall(LETTERS)
            for place in WORDS_OF_A_CODE:
                yield role.name, words.str.get(place).astype("str").fillna("")
