"""A run's stored predictions as arrays, which load far faster than a frame of lists."""

import json
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.base.arrays import Floats, Ints
from harness.store import runs
from harness.store.stored import StoredRun
from harness.tasks.truth import Truth

KEYS = ["family", "repeat", "fold"]


@dataclass(frozen=True)
class ScoredFold:
    """One outer fold's rows and labels, with each family's outputs and threshold."""

    repeat: int
    fold: int
    rows: Ints
    truth: Truth
    outputs: dict[str, Floats]
    thresholds: dict[str, float | None]


def _outputs(column: pa.ChunkedArray) -> Floats:
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    return np.reshape(values.to_numpy(), (len(column), -1))


def scored_folds(run: StoredRun, with_columns: bool = False) -> list[ScoredFold]:
    """`with_columns` adds those that the run's metric reads, which takes the training data."""
    target, columns = run.target, None
    if with_columns and run.metric.columns:
        from harness.data.labelled import truth_of

        columns = truth_of(run.origin.dataset, run.metric.columns).columns
    wanted = [*KEYS, "row", "actual", target.outputs_column, *(["weight"] if target.weight else [])]
    table = runs.open_table(run.folder, "predictions").read(wanted)
    keys = [table[name] for name in KEYS]
    changes = np.any([pc.not_equal(key[1:], key[:-1]).to_numpy() for key in keys], axis=0)
    recipes = run.folds.set_index(KEYS)["recipe"].to_dict()
    found: dict[tuple[int, int], ScoredFold] = {}
    for start, stop in pairwise([0, *np.flatnonzero(changes) + 1, len(table)]):
        part = table[start:stop]
        family, repeat, fold = (key[start].as_py() for key in keys)
        if (repeat, fold) not in found:
            weights = part["weight"].to_numpy() if target.weight else None
            rows = part["row"].to_numpy()
            own = None if columns is None else columns.loc[rows]
            truth = Truth(target.stored_y(part["actual"].to_pandas()), weights, own)
            found[repeat, fold] = ScoredFold(repeat, fold, rows, truth, {}, {})
        scored = found[repeat, fold]
        scored.outputs[family] = _outputs(part[target.outputs_column])
        scored.thresholds[family] = json.loads(recipes[family, repeat, fold]).get("threshold")
    return list(found.values())
