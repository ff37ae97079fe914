"""One seed gives one set of folds, whichever instructions NumPy and its BLAS use."""

import json
import os
import platform
import subprocess
import sys

import numpy as np
import planted
import pytest
from helpers import planned
from numpy.lib.introspect import opt_func_info

from harness.base.digest import digest
from harness.data.related.ruler import nearest


def tables(seed):
    """Copies, groups and coarse readings, all of which are full of ties."""
    honest = planted.honest(300, seed=seed)
    yield "copies", honest.iloc[np.r_[:300, :40]], {}
    yield "groups", planted.subjects(23, (5, 8), classes=3, seed=seed), {"group": "who"}
    yield (
        "stretches",
        (planted.readings(600, seed=seed) / [4, 4, 4, 4, 1]).round(),
        {"rows": "ordered"},
    )


def dealt():
    found = {}
    for seed in range(4):
        for name, table, options in tables(seed):
            plan = planned(table, **options)
            splits = [*plan.outer, *(split for fold in plan.folds for split in fold.inner)]
            found[f"{name} {seed}"] = digest([split.score.index.tolist() for split in splits])
    return found


@pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an old x86 processor")
def test_an_old_processor_deals_the_same_folds():
    used = {each["current"] for types in opt_func_info().values() for each in types.values()}
    optional = {"X86_V3", *(name for name in used if not name.startswith("baseline"))}
    old = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(optional)}
    printed = subprocess.check_output([sys.executable, __file__], env=os.environ | old)
    assert json.loads(printed) == dealt()


def test_rounding_does_not_choose_among_equally_near_rows():
    random = np.random.default_rng(0)
    distances = random.integers(0, 5, (40, 300)) / 3
    rows, found = nearest(distances, 70)
    np.testing.assert_array_equal(found, np.sort(distances)[:, :70])
    rounded = distances + random.normal(0, 1e-13, distances.shape)
    np.testing.assert_array_equal(nearest(rounded, 70)[0], rows)


if __name__ == "__main__":
    print(json.dumps(dealt()))
