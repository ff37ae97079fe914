"""Users' own modules, frames for their steps, and whose fault a failure is."""

import logging
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    assert_same_results,
    cli,
    declare,
    declare_family,
    mixed_table,
    noise_table,
    proba_of,
)
from lightgbm import LGBMClassifier

import harness
from harness.base.calls import DECLARED_PREFIX
from harness.config.studies import requests_for
from harness.evaluate import features
from harness.search import racing
from harness.search.execute import prepare
from harness.tasks.classification.objective import ClassObjective

TABLE = noise_table(80, 2).eval("x0 = x0 + 5 * y")
OPTIONS = {"target": "y", "trials": 1, "out": "out"}
SIGNED = """
from sklearn.linear_model import LogisticRegression
from harness import Family
{top}

class Signed(LogisticRegression):
    def predict_proba(self, X):
        {inside}
        return super().predict_proba(X)[:, ::direction()]

family = Family(Signed, stages=["impute"])
"""


@pytest.fixture
def own_modules(monkeypatch):
    """Writes modules that are importable for this test alone."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield lambda name, source: Path(f"{name}.py").write_text(source)
    for name in ("near", "far"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "top, inside",
    [
        ("from near import direction", "pass"),
        ("", "from near import direction"),
        ("import importlib", "direction = importlib.import_module('near').direction"),
    ],
)
def test_an_edit_behind_a_declaration_is_never_served_from_the_cache(run, own_modules, top, inside):
    declare("signed", SIGNED.format(top=top, inside=inside))
    own_modules("near", "__version__ = '1'\nimport far\ndef direction(): return far.STEP")
    own_modules("far", "STEP = -1")
    assert run(TABLE, families="signed", workers=0, **OPTIONS).best.score < 0.05
    own_modules("far", "STEP = 1")
    assert run(TABLE, families="signed", workers=0, **OPTIONS).best.score > 0.95


def test_a_model_is_delivered_after_a_harmless_edit_only(run, own_modules):
    declare("signed", SIGNED.format(top="from far import direction", inside="pass"))
    own_modules("far", "def direction(): return 1")
    board = run(TABLE, families="signed", workers=0, **OPTIONS)
    before = board.best.predict(TABLE)
    own_modules("far", "def direction(): return 1  # as it should be")
    pd.testing.assert_frame_equal(harness.load(board.folder).best.predict(TABLE), before)
    own_modules("far", "def direction(): return -1")
    edited = harness.load(board.folder).best
    for deliver in (edited.script, edited.pipeline, lambda: edited.predict(TABLE)):
        with pytest.raises(harness.RunError, match="'far' has been edited"):
            deliver()


def test_standing_workers_take_up_an_edited_module(own_modules):
    declare("signed", SIGNED.format(top="from far import direction", inside="pass"))
    scores = []
    with harness.local_cluster(1) as client:
        for step in ("-1", "1"):
            own_modules("far", f"def direction(): return {step}")
            board = harness.run(TABLE, families="signed", scheduler=client, quiet=True, **OPTIONS)
            scores.append(round(board.best.score))
    assert scores == [0, 1]


def test_a_library_that_an_own_class_wraps_is_versioned(monkeypatch):
    declare("signed", SIGNED.format(top="", inside="import jinja2"))

    def salt():
        experiment = prepare(*requests_for(TABLE, {"target": "y", "families": "signed"}))
        return experiment.salt(experiment.space("signed", 0).opening.recipe), experiment.versions

    before, _ = salt()
    monkeypatch.setattr("jinja2.__version__", "0.1")
    after, versions = salt()
    assert (after != before, versions["jinja2"]) == (True, "0.1")


def test_declarations_load_from_several_threads_at_once():
    for name in [name for name in sys.modules if name.startswith(DECLARED_PREFIX)]:
        del sys.modules[name]
    path = declare_family("slow", "pass")
    path.write_text("import time; time.sleep(0.2)\n" + path.read_text())
    loaded, request = [], requests_for(TABLE, {"target": "y"})[0]
    threads = [threading.Thread(target=lambda: loaded.append(prepare(request))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(each.catalog.families) for each in loaded] == [12] * 3


def test_a_broken_imbalanced_learn_costs_only_the_options_that_use_it():
    Path("broken/imblearn").mkdir(parents=True)
    Path("broken/imblearn/__init__.py").write_text("raise ImportError('_is_pandas_df')")
    TABLE.to_csv("t.csv", index=False)
    Path("study.toml").write_text(
        'data = "t.csv"\ntarget = "y"\nfamilies = ["tree", "knn"]\ntrials = 2\nworkers = 0\n'
        'space.knn.resample = ["smote", "none"]'
    )
    path = os.pathsep.join(["broken", os.environ.get("PYTHONPATH", "")])
    assert cli("run", "study.toml", PYTHONPATH=path).returncode == 0
    board = harness.load()
    failed = board.trials.query("state == 'failed'")
    assert sorted(board.ranked) == ["knn", "tree"]
    assert len(failed) == 6
    assert failed["reason"].str.contains("SMOTE does not load: ImportError: _is_pandas_df").all()


@pytest.mark.parametrize(
    "source, needs_openmp",
    [("from sklearn.decomposition import PAC", False), ("raise OSError('no libgomp.so.1')", True)],
)
def test_openmp_is_advised_only_where_it_is_missing(source, needs_openmp):
    declare("odd", source)
    catalog = prepare(*requests_for(TABLE, {"target": "y", "families": "odd"})).catalog
    assert ("OpenMP" in catalog.broken["odd"]) == needs_openmp


def test_a_failed_family_keeps_its_traceback_and_logs_it(run, caplog):
    declare_family("odd", "raise ValueError('no luck')")
    with caplog.at_level(logging.INFO, "harness"):
        board = run(TABLE, families="odd", **OPTIONS)
    for text in (board.table["traceback"][0], board.trials["traceback"][0], caplog.text):
        assert 'File "models/odd.py", line' in text and "raise ValueError('no luck')" in text


def test_a_fault_in_a_declarations_own_test_fails_that_family_alone(run):
    declare_family("odd", "pass", '{"C": __import__("harness").FromData(lambda data: 1 / 0)}')
    board = run(TABLE, families="odd,tree", workers=0, **OPTIONS)
    assert board.ranked == ["tree"]
    assert "ZeroDivisionError" in board.table.set_index("family").loc["odd", "reason"]


@pytest.mark.parametrize(
    "home, name", [(ClassObjective, "evidence"), (racing, "checkpoints"), (features, "_Fitted")]
)
def test_a_bug_of_ours_ends_the_run_and_blames_no_family(run, monkeypatch, home, name):
    monkeypatch.setattr(home, name, lambda *_: {}["our bug"])
    with pytest.raises(Exception, match="our bug"):
        run(TABLE, families="knn", workers=0, **OPTIONS)


def test_a_sweep_of_ours_that_fails_is_replaced_by_plain_fits(run, monkeypatch):
    options = {"target": "y", "families": "knn", "space": {"knn": {"n_neighbors": [1, 3, 9]}}}
    expected = run(TABLE, workers=0, **options)
    monkeypatch.setattr("harness.sweeps.knn._Votes", lambda *_: {}["our bug"])
    assert_same_results(expected, run(TABLE, workers=0, **options))


def test_a_passing_failure_is_tried_again_by_the_next_run(run):
    declare_family("odd", "if os.path.exists('scarce'): raise MemoryError")
    Path("scarce").touch()
    assert not run(TABLE, families="odd", workers=0, **OPTIONS).ranked
    Path("scarce").unlink()
    assert run(TABLE, families="odd", workers=0, **OPTIONS).ranked == ["odd"]


def test_a_time_limit_changes_nothing_where_the_first_trial_fails(run):
    declare_family("odd", "assert self.C > 1")
    options = {"target": "y", "families": "odd,tree", "trials": 3, "folds": 8}
    limited = run(TABLE, time_limit=600, **options)
    assert sorted(limited.ranked) == ["odd", "tree"]
    assert_same_results(limited, run(TABLE, **options))


def test_a_family_can_have_names_and_native_categories(run):
    declare(
        "native",
        """
        from lightgbm import LGBMClassifier
        from harness import Family, Sweep, sweeps
        rounds = Sweep(5, 20, via=sweeps.lightgbm_rounds)
        params = {"n_estimators": rounds, "min_data_per_group": 5, "verbosity": -1, "n_jobs": 1}
        family = Family(LGBMClassifier, params, stages=["impute"], frame=True)
        """,
    )
    table = mixed_table(300, text=False)
    table.loc[0, "level"] = "lone"
    board = run(table, families="native", workers=0, **OPTIONS)
    for fold in range(5):
        rows, stored = proba_of(board, "native", fold)
        train = table.drop(rows)
        typed = table.fillna({"a": train["a"].median()}).astype({"level": "category"})
        typed["level"] = typed["level"].cat.set_categories(sorted(set(train["level"])))
        X, params = typed.drop(columns="y"), board["native"].fold(fold).recipe.model["params"]
        plain = LGBMClassifier(**params).fit(X.drop(rows), train["y"])
        assert np.array_equal(plain.predict_proba(X.loc[rows]), stored)
    assert board.best.reproduce()
    assert list(board.best.fitted[-1].feature_name_) == ["a", "b", "c", "level"]


@pytest.mark.parametrize(
    "slot, check",
    [
        ("numeric", "list(X)[:3] == ['a', 'b', 'c']"),
        ("categorical", "X['level'].dtype == 'category'"),
        ("features", "{'b', 'level_r', 'note w7'} <= set(X)"),
    ],
)
def test_a_stage_gets_the_same_frame_in_the_search_and_in_the_script(run, slot, check):
    declare(
        "named",
        f"""
        from sklearn.preprocessing import FunctionTransformer
        from harness import Stage, Step
        def checked(X):
            assert {check}
            return X
        step = Step(FunctionTransformer, func=checked)
        stage = Stage("{slot}", {{"check": step}}, order=15, families="all", frame=True)
        """,
        "preprocessing",
    )
    table = mixed_table(awkward=True)
    board = run(table, families="lightgbm,logistic", workers=0, folds=3, **OPTIONS)
    assert len(board.ranked) == 2, board
    script = {}
    exec(board["lightgbm"].fold(0).script(), script)
    rows, stored = proba_of(board, "lightgbm", 0)
    model = script["build_pipeline"]().fit(table.drop(rows), table["y"].drop(rows))
    assert np.allclose(model.predict_proba(table.loc[rows]), stored)
