import json
import pickle
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    FAMILIES,
    ROOT,
    TASKS,
    declare,
    declare_family,
    mixed_table,
    noise_table,
    params_of,
    proba_of,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import harness
from harness.cli.contract import NEEDS_DATA, checks_for
from harness.config.studies import requests_for
from harness.search.execute import prepare


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("search_spaces/*/*.py")), ids=lambda file: file.stem
)
def test_built_in_declarations_meet_the_contract(file):
    if file.stem in ("catboost", "codes"):
        pytest.importorskip("catboost")
    assert [faults for _, faults in checks_for(file)] == [[]]


@pytest.mark.parametrize(
    "in_fit, fault",
    [("self.coef_ += np.random.rand()", "other numbers"), ("assert self.C < 3", "highest values")],
)
def test_the_contract_catches_faults(in_fit, fault):
    ((_, faults),) = checks_for(declare_family("odd", in_fit))
    assert fault in " ".join(faults)


def test_the_contract_reaches_a_stage_on_codes():
    source = """
        from sklearn.preprocessing import KBinsDiscretizer
        from harness import Stage, Step
        stage = Stage("coded", {"bins": Step(KBinsDiscretizer, n_bins=1)}, families="all")
        """
    ((_, faults),) = checks_for(declare("binned", source, "preprocessing"))
    assert len(faults) == len(TASKS) and "n_bins" in faults[0]


@pytest.mark.parametrize(
    ("keywords", "outcome"),
    [("pos_label='yes'", NEEDS_DATA), ("labels=['a'], average='macro'", NEEDS_DATA), ("", [])],
)
def test_a_scorer_of_the_users_own_labels_is_not_failed_on_the_samples(keywords, outcome):
    imports = "from sklearn.metrics import fbeta_score, make_scorer"
    source = f"{imports}\nmetric = make_scorer(fbeta_score, beta=2, {keywords})"
    assert list(checks_for(declare("f2", source, "metrics"))) == [("metrics/f2.py", outcome)]


def test_a_users_files_add_and_replace_families_and_stages(run):
    declare_family("knn", "pass")
    declare(
        "lda",
        """
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from harness import Family, Float
        family = Family(LinearDiscriminantAnalysis, {"solver": "lsqr", "shrinkage": Float(0, 1)})
        """,
    )
    declare(
        "clip",
        """
        import numpy as np
        from sklearn.preprocessing import FunctionTransformer
        from harness import Stage, Step
        LIMIT = 2
        def clipped(X):
            return np.clip(X, -LIMIT, LIMIT)
        stage = Stage("numeric", {"two": Step(FunctionTransformer, func=clipped)}, families="all")
        """,
        "preprocessing",
    )
    board = run(mixed_table(), target="y", families="knn,lda")
    assert sorted(board.ranked) == ["knn", "lda"]
    script = {}
    exec(board["knn"].script(), script)
    model = script["build_pipeline"]().fit(*script["load_data"]())
    assert type(model[-1]).__name__ == "Odd"
    assert "LIMIT = 2" in board["lda"].script()
    assert board["knn"].reproduce()


def test_a_family_that_fails_or_does_not_apply_has_a_reason_and_no_score(run):
    declare_family("raising", "raise ValueError('no luck')")
    declare("absent", "import no_such_library")
    declare(
        "choosy",
        """
        from sklearn.naive_bayes import GaussianNB
        from harness import Family
        family = Family(GaussianNB, skip=lambda data: data.rows < 1000 and "needs 1,000 rows")
        """,
    )
    board = run(mixed_table(), target="y", families="raising,absent,choosy,tree")
    rows = board.table.set_index("family").loc[["raising", "absent", "choosy"]]
    assert list(rows["status"]) == ["failed", "failed", "skipped"]
    assert rows[["score", "rank"]].isna().all(axis=None)
    assert board.ranked == ["tree"]
    for reason in ("no luck", "no_such_library", "needs 1,000 rows"):
        assert reason in board.format()


def test_a_study_narrows_and_fixes_parameters(run):
    space = {
        "tree": {
            "max_depth": [2, 3],
            "min_samples_leaf": {"low": 5, "high": 7},
            "splitter": "random",
        }
    }
    params = pd.DataFrame(
        params_of(run(mixed_table(text=False), target="y", families="tree", space=space), "tree")
    )
    assert set(params["max_depth"]) <= {2, 3}
    assert params["min_samples_leaf"].between(5, 7).all()
    assert set(params["splitter"]) == {"random"}


def test_any_argument_of_an_estimator_can_be_set_and_the_seed_reaches_it():
    space = {
        "xgboost": {"reg_alpha": 2, "booster": "gbtree"},
        "gradient_boosting": {"max_iter": 5, "n_estimators": 7},
    }
    experiment = prepare(*requests_for(mixed_table(), {"target": "y", "space": space}))
    models = {name: experiment.space(name, 0).opening.recipe.model["params"] for name in space}
    assert (models["xgboost"]["reg_alpha"], models["gradient_boosting"]["n_estimators"]) == (2, 7)
    assert all(models[name]["random_state"] == experiment.seed_of(name) for name in space)


def test_untuned_means_the_librarys_defaults(run):
    table = noise_table(200, 4).eval("x0 = x0 + y")
    board = run(table, target="y", families="logistic,knn,random_forest", trials=1, untuned=True)
    seed = board["random_forest"].recipe.model["params"]["random_state"]
    plain = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "random_forest": RandomForestClassifier(random_state=seed),
    }
    folds, untuned = (
        PredefinedSplit(board.splits["fold"]),
        board.table.set_index("family")["untuned_score"],
    )
    for family, model in plain.items():
        scores = cross_val_score(
            model, table.drop(columns="y"), table["y"], cv=folds, scoring="roc_auc"
        )
        assert untuned[family] == pytest.approx(scores.mean())


def test_a_small_space_is_used_up_without_repeats(run):
    declare_family("three", "pass")
    board = run(noise_table(60, 2), target="y", families="three", trials=20)
    assert sorted(json.loads(p)["C"] for p in board["three"].trials()["params"]) == [1, 2, 3]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"metirc": "f1"}, "Did you mean 'metric'"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"families": "lightgmb"}, "Did you mean 'lightgbm'"),
        ({"drop": "levl"}, "Did you mean 'level'"),
        ({"positive": "yse"}, "Did you mean 'yes'"),
        ({"space": {"kn": {}}}, "Did you mean 'knn'"),
        ({"space": {"knn": {"n_neighbours": 3}}}, "Did you mean 'n_neighbors'"),
        ({"space": {"all": {"scale": ["standrd"]}}}, "Did you mean 'standard'"),
        ({"space": {"logistic": {"C": {"low": 2, "high": 1}}}}, "low <= high"),
        ({"features": {"r": {"ratoi": ["a", "b"]}}}, "Did you mean 'ratio'"),
        ({"exhaustive": True, "families": "xgboost"}, "needs a list of values"),
        ({"space": {"knn": {"n_neighbors": harness.Int(1, 5)}}}, "give a value, a list"),
        ({"space": {"gradient_boosting": {"max_iter": 5}}}, "which has no 'max_iter'"),
        ({"space": {"gradient_boosting": {"max_iter": 5}}}, "model's own: .*'n_estimators'"),
        ({"trials": 0}, "trials: input should be greater"),
        ({"drop": "y"}, "is the target"),
    ],
)
def test_mistakes_are_refused_before_any_fit(options, message):
    with pytest.raises(harness.SettingsError, match=message):
        prepare(*requests_for(mixed_table(), {"target": "y"} | options))


def test_a_study_file_runs_several_datasets(client):
    Path("study/datasets").mkdir(parents=True)
    mixed_table().to_csv("study/datasets/mine.csv", index=False)
    Path("study/datasets/mine.toml").write_text(
        """
        data = "mine.csv"
        target = "y"
        drop = ["c", "note"]
        ordinal.level = ["z", "y", "x", "w", "v", "u", "t", "s", "r", "q", "p"]
        features.share = { ratio = ["b", "c"] }
        features.size = { log = "c" }
        features.band = { bins = "b", edges = [0, 1], labels = ["low", "mid", "high"] }
        """
    )
    Path("study/study.toml").write_text(
        """
        families = ["tree", "gaussian_nb"]
        metric = "accuracy"
        trials = 4
        datasets = ["wine", { data = "mine", metric = "log_loss" }]
        """
    )
    boards = harness.run_all("study/study.toml", trials=1, scheduler=client)
    assert {name: board.metric for name, board in boards.items()} == {
        "wine": "accuracy",
        "mine": "log_loss",
    }
    assert boards["wine"].table["trials"].max() == 1
    assert boards["mine"].table["score"].head(2).is_monotonic_increasing
    row = pd.DataFrame({"a": [0], "b": [1.0], "c": [-4], "level": ["x"]})
    prepared = boards["mine"].best.pipeline()[0].transform(row).iloc[0]
    assert prepared[["level", "share", "size", "band"]].tolist() == [2, -0.25, -np.log(5), "high"]
    assert "c" not in prepared


def offered(table, family, **options):
    experiment = prepare(*requests_for(table, {"target": "y", "families": family} | options))
    candidate = experiment.space(family, 0).at({})
    return {name: node.labels for name, node in candidate.ranges.items() if hasattr(node, "labels")}


def test_options_are_offered_only_where_the_data_calls_for_them():
    assert set(offered(noise_table(100, 3), "logistic")) == {"scale"}
    assert "scale" not in offered(noise_table(100, 3), "lightgbm")
    assert offered(noise_table(200, 3, share=0.05), "xgboost")["resample"] == ["none", "weights"]
    assert "resample" not in offered(noise_table(200, 3, share=0.05), "knn")
    table = mixed_table().assign(site=np.arange(160) // 4)
    assert offered(table, "logistic")["impute"] == ["median", "indicator"]
    assert "target" in offered(table, "tree", group="site")["encode"]
    assert "target" not in offered(table.assign(level=[*"pq"] * 80), "tree", drop="site")["encode"]


@pytest.mark.parametrize("option", ["weights", "oversample", "undersample", "smote"])
def test_rebalanced_probabilities_keep_the_true_frequency(run, option):
    table = noise_table(1500, 2, share=0.1)
    table["x0"] += table["y"]
    board = run(
        table,
        target="y",
        families="logistic",
        trials=1,
        space={"all": {"resample": option, "C": 1}},
    )
    assert board.best.recipe.rebalance
    assert proba_of(board, "logistic")[1][:, 1].mean() == pytest.approx(0.1, abs=0.015)


def test_smote_is_safe_with_very_few_minority_rows(run):
    table = mixed_table(text=False).assign(y=["rare"] * 2 + ["one"] + ["a", "b"] * 78 + ["a"])
    space = {"all": {"resample": ["smote", "smotenc"]}}
    board = run(table, target="y", families="knn,xgboost", trials=3, space=space)
    assert "failed" not in set(board.trials["state"]) | set(board.table["status"])


def test_calibration_mends_an_overconfident_family(run):
    table = noise_table(600, 1)
    table = table.assign(
        **{f"c{n}": table["x0"] + table["y"] + n * 1e-3 * table["x0"] ** 2 for n in range(12)}
    )
    options = {
        "target": "y",
        "families": "gaussian_nb",
        "trials": 1,
        "drop": "x0",
        "space": {"all": {"var_smoothing": 1e-9}},
    }
    plain, mended = (run(table, calibrate=calibrate, **options) for calibrate in (False, True))
    rows, proba = proba_of(mended, "gaussian_nb")
    assert log_loss(table["y"][rows], proba) < 0.62 < 1 < plain.table["log_loss"][0]
    assert mended.best.reproduce()


def test_thresholds_are_fixed_tuned_or_one_half(run, binary):
    options = {"target": "y", "families": "logistic", "trials": 1}
    assert set(run(mixed_table(), **options).folds["threshold"]) == {0.5}
    fixed = run(mixed_table(), threshold=0.2, **options)
    own = fixed.predictions.query("family == 'logistic'")
    assert list(own["predicted"] == "yes") == [proba[1] >= 0.2 for proba in own["proba"]]
    assert run(mixed_table(600), min_recall=0.95, **options).table["recall"][0] > 0.92
    assert binary.folds.query("family in @FAMILIES")["threshold"].nunique() > len(FAMILIES)


def test_unspaced_text_works_by_default(run):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    filler = ["".join(random.choice(list("的一是在不了有和人这中大为上个"), 8)) for _ in y]
    texts = [text[:4] + "好差"[label] + text[4:] for text, label in zip(filler, y, strict=True)]
    table = pd.DataFrame({"review": [*texts[:-3], None, "", "!"], "y": y})
    board = run(table, target="y", families="multinomial_nb,tree", trials=1)
    assert board.table["score"].head(2).min() > 0.95


NAMED = [
    pytest.param("catboost", marks=pytest.mark.skipif(not find_spec("catboost"), reason="absent")),
    "svm",
    "mlp",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("family", NAMED)
def test_a_named_family_is_weighted_exported_kept_and_reproduced(run, family, task):
    table = mixed_table(classes=[*"abc"], awkward=True, text=family == "svm")
    table["w"] = 1 + np.arange(len(table)) % 3
    if task == "regression":
        table["y"] = table["y"].map(ord) + table["c"] / 10
    space = {"catboost": {"n_estimators": [10, 40]}, "mlp": {"max_iter": [3, 12]}}
    options = {"weight": "w", "folds": 4, "trials": 1, "workers": 0, "space": space}
    board = run(table, target="y", families=family, **options)
    model, scores = board[family], board.table.set_index("family")["score"]
    assert board.run.metric.sign * (scores[family] - scores["baseline"]) > 0.1
    assert model.recipe.weights and model.reproduce()
    new = table.head(20).assign(level="never seen")
    first, kept = model.predict(new), harness.load(board.run.folder)[family].predict(new)
    script = {}
    exec(model.script(), script)
    exported = script["build_pipeline"]().fit(table, table["y"])
    pd.testing.assert_frame_equal(first, kept)
    assert list(exported.predict(new)) == pytest.approx(list(first["predicted"]))
    assert list(pickle.loads(pickle.dumps(model.fitted)).predict(new)) == list(first["predicted"])
    assert not list(Path().iterdir())


def test_named_families_stay_out_of_a_default_run():
    experiment = prepare(*requests_for(noise_table(60, 2), {"target": "y"}))
    assert sorted(experiment.catalog.families) == sorted(FAMILIES)
