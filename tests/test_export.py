"""Scripts, pipelines and `predict` give the numbers that were reported."""

import json
import os
import pickletools
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import FAMILIES, declare, mixed_table, proba_of, run_script

import harness

ROWS = [*FAMILIES, "auto", "blend", "baseline"]
WITHOUT_HARNESS = """
import json, runpy, sys, warnings
import numpy as np
sys.modules["harness"] = None
warnings.simplefilter("ignore")
for family in sys.argv[1:]:
    sys.argv = ["", "new.csv", "-o", f"{family}.csv"]
    runpy.run_path(f"{family}_final.py", run_name="__main__")
    script = runpy.run_path(f"{family}_fold.py")
    X, y = script["load_data"]()
    scored = X.index.isin(json.load(open("rows.json")))
    np.save(family, script["build_pipeline"]().fit(X[~scored], y[~scored]).predict_proba(X[scored]))
"""
LOADING = """
import pickle, sys
import numpy as np, pandas as pd
sys.modules["harness"] = None
with open("best.pkl", "rb") as file:
    np.save("loaded", pickle.load(file).predict_proba(pd.read_csv("new.csv")))
"""
# Each name here is also another declaration's, a helper's, an import's or the script's own.
FAMILY = """
from sklearn.linear_model import LogisticRegression
from harness import Family
LIMIT = 1
LIMIT += 1
TARGET = {}
TARGET["scale"] = 3
def score(X, LIMIT=LIMIT):
    return X * LIMIT * TARGET["scale"]
class LogisticRegression(LogisticRegression):
    LIMIT = LIMIT
    def fit(self, X, y):
        shift = X.mean()
        self.moved_ = lambda X, by=self.LIMIT: score(X - shift) / by
        return super().fit(self.moved_(X), y)
    def predict_proba(self, X):
        return super().predict_proba(self.moved_(X))
family = Family(LogisticRegression, stages=["impute", "encode"])
"""
STAGE = """
import math as np
from numpy import clip as named
from sklearn.preprocessing import FunctionTransformer
from harness import Stage, Step
LIMIT = np.sqrt(0.25)
def score(X):
    return named(X, -LIMIT, LIMIT)
def numeric(X):
    family = [score(X) for LIMIT in [0]]
    return family[0]
stage = Stage("numeric", {"half": Step(FunctionTransformer, func=numeric)}, families="all")
"""


def new_rows():
    table = mixed_table(30, seed=5, awkward=True).drop(columns="y")
    table.loc[0, ["level", "b"]] = ["never seen", np.nan]
    return table[table.columns[::-1]].assign(extra=1)


def test_scripts_predict_what_harness_does_where_it_cannot_be_imported(binary):
    new_rows().to_csv("new.csv", index=False)
    Path("rows.json").write_text(json.dumps(proba_of(binary, "knn", 2)[0].tolist()))
    for family in ROWS:
        binary[family].export(f"{family}_final.py")
        binary[family].fold(2).export(f"{family}_fold.py")
    subprocess.run(
        [sys.executable, "-c", WITHOUT_HARNESS, *ROWS],
        check=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    for family in ROWS:
        ours = binary[family].predict("new.csv")
        assert list(ours) == ["id", "predicted", "proba_no", "proba_yes"]
        pd.testing.assert_frame_equal(pd.read_csv(f"{family}.csv"), ours, atol=1e-6)
        assert np.abs(np.load(f"{family}.npy") - proba_of(binary, family, 2)[1]).max() < 1e-6, (
            family
        )


@pytest.mark.parametrize("family", ROWS)
def test_reproduce_with_a_class_absent_from_training(multiclass, family):
    reproduction = multiclass[family].reproduce()
    assert reproduction, reproduction.checks
    assert set(multiclass[family].predict(new_rows())["predicted"]) <= {1, 2, 3, 4}


def test_every_trial_can_be_reproduced_and_exported(binary):
    for number in binary["lightgbm"].trials()["number"]:
        trial = binary["lightgbm"].trial(number)
        assert trial.reproduce().checks[-1].what.startswith(f"trial {number}")
        assert trial.reproduce()
        assert f"num_leaves={trial.params['num_leaves']}" in trial.script()
    with pytest.raises(harness.RunError, match="trials 0 to 2"):
        binary["lightgbm"].trial(3)


def test_the_baselines_script_claims_no_tuning(binary):
    for family in ("baseline", "knn"):
        binary[family].export(f"{family}.py")
        assert ("Tuned this way" in Path(f"{family}.py").read_text()) == (family == "knn")


def test_a_pipeline_takes_the_users_own_frame(binary):
    table = pd.read_csv(binary.metadata["source"]["location"])
    rows, stored = proba_of(binary, "xgboost", 0)
    pipeline = binary["xgboost"].fold(0).pipeline().fit(table.drop(rows), table["y"].drop(rows))
    assert np.array_equal(pipeline.predict_proba(table.loc[rows]), stored)
    decided = binary.predictions.query("family == 'xgboost' and fold == 0")["predicted"]
    assert list(pipeline.predict(table.loc[rows])) == list(decided)


@pytest.mark.parametrize("family", ROWS)
def test_the_final_model_is_fitted_once_and_kept(binary, family, monkeypatch):
    first = binary[family].predict(new_rows())
    monkeypatch.setattr(harness.Model, "fit", lambda _: pytest.fail("fitted again"))
    pd.testing.assert_frame_equal(harness.load(binary.folder)[family].predict(new_rows()), first)


@pytest.mark.parametrize("family", ["logistic", "blend"])
def test_a_kept_vocabulary_is_not_a_file_for_each_word(run, family):
    """skops would take minutes over a real vocabulary."""
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    words = [[f"w{n}" for n in random.integers(0, 2000, 20)] + [f"says{each}"] for each in y]
    table = pd.DataFrame({"text": map(" ".join, words), "y": y})
    board = run(table, target="y", families="logistic,multinomial_nb", trials=1, folds=3)
    assert board[family].predict(table)["predicted"].tolist() == y.tolist()
    (kept,) = (board.folder / "models").glob("*.skops")
    with ZipFile(kept) as archive:
        assert len(archive.namelist()) < 100


def test_one_record_is_predicted_as_a_table_of_one_row(binary):
    row, fitted = mixed_table(awkward=True).iloc[[3]], binary["logistic"].fitted
    (record,) = row.to_dict("records")
    assert np.array_equal(fitted.predict_proba(record), fitted.predict_proba(row))


def test_reproduce_says_that_a_trial_was_dropped_and_where(binary):
    trials = binary.trials.query("fold.isna() and state == 'pruned'")
    family, number, folds = trials.iloc[0][["family", "number", "inner_folds"]]
    check = binary[family].trial(number).reproduce().checks[-1]
    assert check.matches
    assert check.what == f"trial {number} (dropped at inner fold {folds})"


def test_predict_names_what_is_wrong(binary):
    with pytest.raises(harness.DataError, match=r"lacks 'level'.*Did you mean 'Level'"):
        binary["knn"].predict(new_rows().rename(columns={"level": "Level"}))
    with pytest.raises(harness.DataError, match="'b' held numbers in training, but has 'tall'"):
        binary["knn"].predict(new_rows().assign(b="tall"))


def test_predict_reads_a_file_saved_another_way(binary):
    table = new_rows().assign(spent=np.linspace(1.5, 9.5, 30))
    table.to_csv(
        "new.csv",
        sep=";",
        decimal=",",
        encoding="utf-16",
        index=False,
        date_format="%d.%m.%Y %H:%M",
    )
    pd.testing.assert_frame_equal(
        binary["logistic"].predict("new.csv"), binary["logistic"].predict(table)
    )


def test_a_script_keeps_the_decimal_comma_when_a_new_file_has_gaps(run):
    table = mixed_table(text=False).fillna(0)
    table.to_csv("t.csv", sep=";", decimal=",", index=False)
    table.assign(b=table["b"].mask(table.index == 0)).to_csv(
        "new.csv", sep=";", decimal=",", index=False, na_rep="N/A"
    )
    script = {}
    exec(run("t.csv", target="y", families="tree", trials=1).best.script(), script)
    typed = script["build_pipeline"]()[0].transform(script["read_table"]("new.csv"))
    assert typed["b"][1:].tolist() == table["b"][1:].tolist()


@pytest.mark.parametrize("classes", [(False, True), (-1, 1), ("10", "9"), (9, 10)])
def test_labels_come_back_as_they_were(run, classes):
    table = mixed_table(classes=classes, text=False).set_axis([0, 1, 1, 2, "y"], axis=1)
    board = run(table, target="y", families="xgboost", trials=1, metric="mcc")
    assert board.classes == [str(label) for label in sorted(classes)]
    assert set(board.best.predict(table)["predicted"]) == set(classes)
    assert board.best.reproduce()


def test_users_text_stays_text_in_a_script(run):
    trap = '"""\'\\\nraise SystemExit(7) #'
    table = mixed_table(classes=("ok", trap), text=False).rename(columns={"a": trap + "{x}"})
    run(table, target="y", families="tree", trials=1, metric="f1", name=trap).best.export("best.py")
    assert subprocess.run([sys.executable, "best.py"]).returncode == 0
    assert Path("best.pkl").exists()


def test_own_code_keeps_its_meaning_in_a_script_and_its_pickle_holds_no_bytecode(run):
    declare("mine", FAMILY)
    declare("clip", STAGE, "preprocessing")
    model = run(mixed_table(text=False), target="y", families="mine", trials=1, folds=2).best
    mixed_table(30, seed=5).to_csv("new.csv", index=False)
    right = model.fit().predict_proba(pd.read_csv("new.csv"))
    assert np.allclose(run_script(model, "new.csv")[["proba_no", "proba_yes"]], right, atol=1e-12)
    words = {str(word) for _, word, _ in pickletools.genops(Path("best.pkl").read_bytes())}
    assert not words & {"CodeType", "code", "marshal", "cloudpickle.cloudpickle", "__main__"}
    Path("best.py").unlink()
    subprocess.run([sys.executable, "-c", LOADING], check=True)
    assert np.allclose(np.load("loaded.npy"), right, atol=1e-12)


def test_a_script_scores_a_file_for_a_built_in_dataset(run):
    from sklearn.datasets import load_wine

    model = run("wine", families="gaussian_nb", trials=1, folds=2).best
    load_wine(as_frame=True).data.to_csv("w.csv", index=False)
    pd.testing.assert_frame_equal(run_script(model, "w.csv"), model.predict("w.csv"))


def test_nothing_overwrites_an_input(binary, capsys):
    model, data = binary["tree"], Path(binary.metadata["source"]["location"])
    new_rows().to_csv("new.csv", index=False)
    before = data.read_bytes(), Path("new.csv").read_bytes()
    for option, path in [("-o", "./new.csv"), ("-o", data), ("--model", data), ("-o", "best.py")]:
        with pytest.raises(SystemExit, match="2"):
            run_script(model, "new.csv", option, str(path))
        assert "is one of the inputs" in capsys.readouterr().err
    for path in (data, binary.folder / "folds.parquet"):
        with pytest.raises(harness.RunError, match="is one of the inputs"):
            model.export(path)
    assert (data.read_bytes(), Path("new.csv").read_bytes()) == before


def test_a_script_does_not_write_its_predictions_over_its_model(binary, capsys):
    new_rows().to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        run_script(binary["tree"], "new.csv", "-o", "./both", "--model", "both")
    assert "must name different files" in capsys.readouterr().err
    assert not Path("both").exists()


def test_a_shared_script_holds_no_path(binary):
    script = binary.run.origin.script(binary["tree"].recipe, "", is_shared=True)
    assert 'DATA = "mixed.csv"' in script
    assert str(Path(binary.metadata["source"]["location"]).parent) not in script


def test_a_kept_model_outlives_its_data_whatever_it_holds(run):
    mixed_table(text=False).to_csv("t.csv", index=False)
    space = {"logistic": {"scale": "splines"}}
    board = run("t.csv", target="y", families="logistic", trials=1, folds=2, space=space)
    assert "SplineTransformer" in board.best.script()
    first = board.best.predict(mixed_table(9))
    Path("t.csv").unlink()
    pd.testing.assert_frame_equal(harness.load(board.folder).best.predict(mixed_table(9)), first)


def test_someone_elses_trees_are_never_loaded(run, monkeypatch, tmp_path):
    mixed_table(text=False).to_csv("t.csv", index=False)
    board = run("t.csv", target="y", families="tree,gaussian_nb", trials=1, folds=2)
    first = {family: board[family].predict(mixed_table(9)) for family in board.ranked}
    Path("t.csv").rename("moved.csv")
    monkeypatch.setattr("harness.store.models.user_data_path", lambda _: tmp_path / "another user")
    theirs = harness.load(board.folder)
    assert theirs["gaussian_nb"].predict(mixed_table(9)).equals(first["gaussian_nb"])
    with pytest.raises(harness.RunError, match=r"holds sklearn.tree._tree.Tree.*--data"):
        theirs["tree"].predict(mixed_table(9))
    refitted = harness.load(board.folder, data="moved.csv")["tree"]
    assert refitted.predict(mixed_table(9)).equals(first["tree"])


@pytest.mark.parametrize("family", ["lightgbm", "random_forest", "gaussian_nb"])
def test_a_clean_tables_script_fits_two_screens(run, family):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(80, 4)).round(2), columns=[*"abcd"])
    table["smokes"] = random.choice(["y", "n"], 80)
    table.assign(y=np.where(table["a"] > random.normal(0, 2, 80), 1, -1)).to_csv(
        "t.csv", index=False
    )
    model = run("t.csv", target="y", families=family, trials=1, folds=2).best
    assert len(model.script().splitlines()) <= 130
    pd.testing.assert_frame_equal(run_script(model, "t.csv"), model.predict("t.csv"), atol=1e-9)


def test_folds_that_are_refitted_side_by_side_reproduce(run):
    table, families = mixed_table(2000), ["logistic", "extra_trees", "xgboost", "knn"]
    options = {"families": families, "trials": 1, "folds": 3}
    board = run(
        table, target="y", on_dask=True, space={"extra_trees": {"n_estimators": 24}}, **options
    )
    for family in families:
        assert board[family].reproduce(), family
