import json
import os
import runpy
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from harness.config.options import Settings
from harness.data.dataset import load_dataset
from harness.data.splits.plan import make_plan

ROOT = Path(__file__).resolve().parents[1]
FAMILIES = [
    *("gaussian_nb", "multinomial_nb", "bernoulli_nb", "knn", "logistic", "tree"),
    *("random_forest", "extra_trees", "gradient_boosting", "lightgbm", "xgboost"),
]
REGRESSORS = ["linear", *(name for name in FAMILIES if not name.endswith(("_nb", "logistic")))]
TASKS = ["classification", "regression"]
SMALL_FORESTS = {name: {"n_estimators": 24} for name in ("random_forest", "extra_trees")}
HARNESS = [sys.executable, "-m", "harness"]


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs the public dataset ../shared/data/{name}")
    return path


def mixed_table(rows=160, classes=("no", "yes"), seed=0, awkward=False, text=True):
    random = np.random.default_rng(seed)
    y = random.integers(0, len(classes), rows)
    table = pd.DataFrame({name: random.normal(y * 0.9, 1).round(3) for name in "abc"})
    table["a"] = table["a"].mask(random.random(rows) < 0.1)
    table["level"] = np.array(list("pqrstuvwxyz"))[y + random.integers(0, 9, rows)]
    if text:
        words = [random.integers(6 * label, 6 * label + 40, 7) for label in y]
        table["note"] = [" ".join(f"w{word}" for word in each) for each in words]
        table.loc[3, "note"] = None
    if awkward:
        table.insert(0, "id", [f"r{number:04}" for number in range(rows)])
        table['x[0] {"k": 1}, <b>'] = random.choice(['<i>"甲"', "乙:[1]", "a, b", None], rows)
        table["年 龄"] = pd.array(random.integers(0, 60, rows), dtype="Int64")
        table.loc[5, "年 龄"] = pd.NA
        table["flag"] = random.random(rows) < 0.5
        table["ratio"] = np.where(random.random(rows) < 0.05, np.inf, random.random(rows))
        table["spent"] = [f"{value:.2f}" for value in random.random(rows - 1) * 90] + [" "]
        table["when"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
            random.integers(0, 9000, rows), "h"
        )
        table["empty"], table["constant"] = np.nan, 1
    return table.assign(y=np.array(classes)[y])


def task_table(task, **options):
    """`mixed_table`, for regression with a skewed quantity that follows its classes."""
    table = mixed_table(**options)
    if task == "classification":
        return table
    random = np.random.default_rng(options.get("seed", 0))
    return table.assign(y=np.exp(random.normal(pd.factorize(table["y"], sort=True)[0], 0.5)))


def noise_table(rows, columns, seed=0, share=0.5):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=random.permutation(np.arange(rows) < share * rows).astype(int))


def understood(data, **options):
    return load_dataset(data, Settings.parse({"target": "y"} | options))


def planned(table, **options):
    return make_plan(understood(table, **options), Settings.parse(options))


def kinds(dataset):
    return {role.name: role.kind for role in dataset.schema.roles}


def results(board):
    """Everything in a run but its timings."""
    tables = [board.table, board.folds, board.trials, board.splits, board.predictions]
    return [table.drop(columns=table.filter(like="seconds").columns) for table in tables]


def assert_same_results(board, other):
    for ours, theirs in zip(results(board), results(other), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def proba_of(board, family, fold=None):
    own = board.predictions[board.predictions["family"] == family]
    own = own if fold is None else own[own["fold"] == fold]
    return own["row"].to_numpy(), np.stack(own["proba"].to_list())


def params_of(board, family):
    return [json.loads(text) for text in board.trials.query("family == @family")["params"]]


def cli(*arguments, **environment):
    command = [*HARNESS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def run_script(model, *arguments):
    """Run the exported script in this process, and return what it predicted."""
    model.export("best.py")
    with mock.patch("sys.argv", ["best.py", *arguments]):
        runpy.run_path("best.py", run_name="__main__")
    return pd.read_csv("predictions.csv")


def declare(name, source, folder="models"):
    path = Path("search_spaces", folder, f"{name}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


def declare_family(name, in_fit, params='{"C": Choice(1.0, 2.0, 3.0)}'):
    """A logistic regression that runs a statement whenever it is fitted."""
    return declare(
        name,
        f"""
        import ctypes, os, time
        import numpy as np
        from sklearn.linear_model import LogisticRegression
        from harness import Choice, Family, Float

        class Odd(LogisticRegression):
            def fit(self, X, y):
                super().fit(X, y)
                {in_fit}
                return self

        family = Family(Odd, params={params}, stages=["impute", "encode"])
        """,
    )


def declare_counting_family(name="counted", pause=0.0):
    """Returns a function that says how many fits have been made so far."""
    log = Path(f"{name}.fits").resolve()
    log.touch()
    statement = f"open({str(log)!r}, 'a').write('.'); time.sleep({pause})"
    declare_family(name, statement, '{"C": Float(0.01, 100, log=True)}')
    return lambda: log.stat().st_size


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
