"""Labelled rows to score on: a run's own, a test set's, or those of a later file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.config.options import Settings
from harness.config.paths import refuse_remote
from harness.data.copies import equal_rows
from harness.data.dataset import Dataset
from harness.data.doubts import letters_of
from harness.data.frames import as_frame, joined
from harness.data.new import Data, NewData
from harness.errors import DataError, SettingsError, quoted, unknown
from harness.portable.columns import as_levels, as_numbers
from harness.tasks.choose import target_of_other
from harness.tasks.column import TargetColumn
from harness.tasks.target import Target
from harness.tasks.truth import Truth


def truth_of(dataset: Dataset, columns: Sequence[str] = ()) -> Truth:
    """With the columns that a metric reads. Those that hold numbers come as numbers."""
    truth, table = dataset.truth(), dataset.table
    if not columns:
        return truth
    if absent := [name for name in columns if name not in table]:
        raise SettingsError(f"For the metric: {unknown('column', absent[0], table.columns)}")
    marks = {role.name: role.spelling for role in dataset.schema.roles if role.holds_numbers}
    found = table[list(columns)].copy()
    for name in found.select_dtypes(exclude=["number", "bool"]):
        cells = found[name]
        mark = TargetColumn(cells, False, partial(marks.get, name)).decimal_mark(cells)
        if mark and cells.dtype == "str":
            found[name] = as_numbers(cells.to_frame(), mark).iloc[:, 0]
    return replace(truth, columns=found)


def other_dataset(new: NewData, data: Data, options: Mapping[str, object]) -> Dataset:
    """The labelled rows of other data, read as `predict` reads it."""
    table, target = new.table(data, options).reset_index(drop=True), new.schema.target
    weight = target.weight and target.weight.column
    if target.column not in table:
        absent = unknown("column", target.column, table)
        raise DataError(f"The data to score lacks the target: {absent}")
    if weight and weight not in table:
        raise DataError(
            f"The run's scores are weighted, but the data to score lacks the weights. Give it a "
            f"column {weight!r} or, in Python, give (X, y, weights)."
        )
    mark = options.get("decimal")
    column = TargetColumn(
        table[target.column],
        True,
        lambda: str(mark) if mark else None,
        table[weight] if weight else None,
    )
    target = target_of_other(target, column)
    dataset = Dataset(table.loc[target.labels(table).index], replace(new.schema, target=target))
    if not target.can_score(dataset.y):
        raise DataError(f"The data to score has only {target.too_little}, or none. It needs two.")
    return dataset


def notes_on_overlap(trained: Dataset, test: Dataset, group: str | None) -> list[str]:
    """Raise if the test set is the training data over again, and note a part of it."""
    both = pd.concat([each.prepared.assign(**{"": each.y}) for each in (trained, test)])
    theirs, ours = np.split(equal_rows(both), [trained.y.size])
    shared = np.isin(ours, theirs).mean()
    by_chance = np.mean(np.bincount(theirs)[theirs] > 1)  # as among the training rows themselves
    notes = []
    if shared == 1 and by_chance < 0.5:
        raise DataError(
            "Every row of the test set is in the training data, so its score would be flattered. "
            "Give rows that the models do not train on."
        )
    if shared > 2 * by_chance + 0.01:
        notes.append(
            f"{shared:.0%} of the test rows are copies of training rows, which flatters it."
        )
    if group and group in test.table:
        known, scored = (as_levels(each.table[[group]])[group] for each in (trained, test))
        if len(seen := scored[scored.isin(known)].unique()):
            notes.append(
                f"The test set has {group!r} values that are trained on: {quoted(seen, 3)}."
            )
    return notes


def read_test(
    dataset: Dataset, settings: Settings, given: object
) -> tuple[Dataset | None, list[str]]:
    """The test set of a study, if it has one, with notes on it. `given` is one in memory."""
    data = settings.test if given is None else given
    if data is None:
        return None, []
    schema = replace(dataset.schema, missing=settings.missing)
    new = NewData(schema, settings, dataset.source, partial(letters_of, dataset.table, schema))
    test = other_dataset(new, labelled_table(data, dataset.schema.target), {})
    return test, notes_on_overlap(dataset, test, settings.group)


def labelled_table(data: Any, target: Target) -> Data:
    """A path, a table, or features with their labels and perhaps their weights."""
    if isinstance(data, str | Path):
        refuse_remote(str(data))
        return data
    names = [target.column, *([target.weight.column] if target.weight else [])]
    if not (isinstance(data, tuple) and 2 <= len(data) <= 1 + len(names)):
        return as_frame(data)
    features: pd.DataFrame = data[0]
    for wanted, values in zip(names, data[1:], strict=False):
        table, name = joined(features, values)
        features = table.drop(columns=wanted if name != wanted else [], errors="ignore")
        features = features.rename(columns={name: wanted})
    return features
