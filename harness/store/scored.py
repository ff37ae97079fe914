"""A run's stored predictions as arrays, which load far faster than a frame of lists."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from harness.base.arrays import Floats, Ints
from harness.store import runs
from harness.store.stored import StoredRun


@dataclass(frozen=True)
class ScoredFold:
    """One outer fold's rows and labels, with each family's outputs and threshold."""

    repeat: int
    fold: int
    rows: Ints
    y: Ints
    outputs: dict[str, Floats]
    thresholds: dict[str, float | None]


def scored_folds(run: StoredRun) -> list[ScoredFold]:
    columns = ["family", "repeat", "fold", "row", "actual", "proba"]
    table = runs.open_table(run.folder, "predictions").read(columns)
    keys = [table[name] for name in columns[:3]]
    changes = np.any([pc.not_equal(key[1:], key[:-1]).to_numpy() for key in keys], axis=0)
    thresholds = run.folds.set_index(columns[:3])["threshold"].dropna().to_dict()
    found: dict[tuple[int, int], ScoredFold] = {}
    for start, stop in pairwise([0, *np.flatnonzero(changes) + 1, len(table)]):
        part = table[start:stop]
        family, repeat, fold = (key[start].as_py() for key in keys)
        if (repeat, fold) not in found:
            y = run.target.encode_names(part["actual"].to_pandas())
            found[repeat, fold] = ScoredFold(repeat, fold, part["row"].to_numpy(), y, {}, {})
        scored = found[repeat, fold]
        scored.outputs[family] = pc.list_flatten(part["proba"]).to_numpy().reshape(len(part), -1)
        threshold = thresholds.get((family, repeat, fold))
        # One half stands for "the most probable class" too, which differs only on an exact tie.
        is_cut = run.objective.tunes_threshold or run.objective.threshold is not None
        scored.thresholds[family] = threshold if is_cut else None
    return list(found.values())
