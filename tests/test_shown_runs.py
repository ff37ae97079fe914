"""What is shown of regression, weights, test sets, and users' own models and metrics."""

import html
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import declare, mixed_table
from scipy import sparse
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from test_cli import output
from test_own_metrics import PROFIT, loans
from test_ranking import rewrite
from test_report import branches, methods_of, quick, whole

import harness
from harness.present import standings
from harness.present.report.choose import examiner_for

UNIT = 1e-7


def number(text):
    return float(text.replace(",", ""))


def prose_of(page):
    """Without scripts, styles and code."""
    text = re.sub(r"<(script|style|pre)\b.*?</\1>", "", page, flags=re.DOTALL)
    return html.unescape(re.sub(r"<[^>]*>", " ", text))


def amounts(rows=300, seed=0):
    """A tiny, skewed quantity, which `size` and the word "grand" raise and "shabby" lowers."""
    random = np.random.default_rng(seed)
    word = random.choice(["grand", "shabby", "plain"], rows)
    table = pd.DataFrame({"size": random.normal(size=rows), "noise": random.normal(size=rows)})
    table["note"] = [f"{w} " + " ".join(f"w{n}" for n in random.integers(0, 30, 6)) for w in word]
    effect = 0.7 * table["size"] + 0.6 * (word == "grand") - 0.6 * (word == "shabby")
    y = UNIT * np.exp(effect + random.normal(0, 0.1, rows))
    return table.assign(y=y, w=random.integers(1, 9, rows) ** 2)


@pytest.fixture(scope="module")
def quantity(tmp_path_factory):
    options = {"weight": "w", "test": amounts(80, seed=1), "sampler": "random", "trials": 2}
    space = {"linear": {"target": "log"}}
    return quick(
        amounts(),
        families="linear,tree,knn",
        space=space,
        out=tmp_path_factory.mktemp("out"),
        **options,
    )


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    table = mixed_table(text=False).assign(w=np.random.default_rng(1).integers(1, 9, 160) ** 3)
    out = tmp_path_factory.mktemp("out")
    return quick(table, families="logistic,tree", weight="w", metric="f1", out=out)


def profit(actual, predicted, rows):
    """What lending to the rest would earn."""
    return (np.where(actual == "lost", -1, 0.1) * rows["amount"])[predicted == "repaid"].sum()


OWN_METRIC = harness.Metric(profit, "labels", columns="amount")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Under a metric that is a sum, with a leader that no recipe can hold and one with a path."""
    folder = tmp_path_factory.mktemp("ann")
    doubled = make_column_transformer((FunctionTransformer(lambda x: 2 * x), ["x", "constant"]))
    mine = make_pipeline(doubled, LogisticRegression(class_weight={"lost": 10, "repaid": 1}))
    with_path = FunctionTransformer(inv_kw_args={"path": str(folder / "terms.txt")})
    pathed = make_pipeline(with_path, StandardScaler(), LogisticRegression())
    families = [("mine", mine), ("pathed", pathed)]
    return quick(loans(450).assign(constant=1), families=families, metric=OWN_METRIC, out=folder)


def held_out(board, family):
    return board.predictions.query("family == @family")


def test_every_regressor_gets_its_errors_and_nothing_speaks_of_classes(quantity):
    page = whole(quantity)
    panels = re.findall(r"<article.*?</article>", page, re.DOTALL)
    for family, panel in zip(quantity, panels, strict=True):
        own = held_out(quantity, family).set_index("row")
        errors = own["actual"] - own["predicted"]
        worst = (own["weight"] * errors.abs()).nlargest(10).index
        assert list(map(int, re.findall(r"row\N{NO-BREAK SPACE}(\d+)", panel))) == list(worst)
        half = number(re.search(r"missed by (\S+) or less", panel)[1])
        repeated = np.repeat(errors.abs(), own["weight"].astype(int))
        assert half == pytest.approx(repeated.quantile(0.5, interpolation="lower"), rel=1e-3)
    said = prose_of(page) + output("show", str(quantity.folder), "--details")
    assert not re.search(r"(?i)\bclass|threshold|stratif|probabilit|positive", said)
    assert "Predicting the value of “y”" in said and "root of the mean squared error" in said


def test_figures_of_a_regression_hold_its_predictions(quantity):
    own = held_out(quantity, "tree")
    lines = quantity.plots.predicted_against_actual("tree").axes[0].lines[:-1]
    drawn = sorted(map(tuple, np.concatenate([line.get_xydata() for line in lines])))
    assert drawn == sorted(zip(own["actual"], own["predicted"], strict=True))
    plot = quantity.plots.residuals("tree").axes[0]
    assert np.ptp(plot.get_ylim()) < 1.2 * np.ptp(own["actual"] - own["predicted"])
    bar = max(
        quantity.plots.residual_histogram("tree").axes[0].patches, key=lambda b: b.get_height()
    )
    gaps = (own["actual"] - own["predicted"] - bar.get_center()[0]).abs()
    share = np.average(gaps <= bar.get_width() / 1.8, weights=own["weight"])
    assert bar.get_height() == pytest.approx(share)


def test_a_figure_of_the_other_task_says_so(quantity, weighted):
    for name in ("roc", "thresholds", "confusion", "boundary", "error_map"):
        with pytest.raises(harness.RunError, match=r"for classification, but .* Try predicted_"):
            getattr(quantity.plots, name)()
    with pytest.raises(harness.RunError, match=r"for regression, but .* Try confusion"):
        weighted.plots.residuals()


def test_a_regressor_relies_on_what_was_planted(quantity):
    examiner = examiner_for(quantity.run)
    assert list(examiner.reliance("linear").columns().y.names) == ["size", "note", "noise"]
    assert set(examiner.reliance("linear").words().y.names[:2]) == {
        "grand → higher",
        "shabby → lower",
    }
    table, left = amounts(), list(branches(examiner.tree[1]))[1]
    rows = table.query(left.condition.replace("≤", "<="))
    count, mean = re.fullmatch(r"(\d+) rows, mean (\S+)", left.outcome).groups()
    assert int(count) == len(rows)
    assert number(mean) == pytest.approx(np.average(rows["y"], weights=rows["w"]), abs=1e-3 * UNIT)


@pytest.mark.parametrize("style", ["table", "markdown", "latex", "html"])
def test_tiny_scores_and_test_scores_can_be_read_in_every_format(quantity, style):
    shown = quantity.format(style)
    numbers = np.array(re.findall(r"\d+\.\d+e-\d", shown), dtype=float)
    for value in quantity.table[["score", "test_score"]].to_numpy().ravel():
        assert np.abs(numbers / value - 1).min() < 1e-3
    words = " ".join(shown.split())
    assert "80 rows of the test set. No choice depends on it" in words
    assert "knn cannot take weights" in words and "weighted by w" in words


def test_a_test_column_outlasts_the_others_and_tells_of_a_failure(quantity):
    folder = shutil.copytree(quantity.folder, "copy")
    names = {"tree": "a tree with a name that leaves little room"}
    for name in ("leaderboard", "folds", "trials"):
        rewrite(folder, name, lambda rows: rows.replace({"family": names}))
    reasons = {"knn": "No memory"}
    rewrite(folder, "leaderboard", lambda t: t.assign(test_reason=t["family"].map(reasons)))
    shown = output("show", str(folder))
    assert shown.splitlines()[3].split()[-1] == "Test" and "Behind by" not in shown
    assert "No Test score for knn: No memory" in shown


def test_settings_stand_for_trials_where_a_run_counted_them(weighted):
    def column(board, name):
        header, _, first = (line.split(" | ") for line in board.format("markdown").split("\n")[2:5])
        return int(first[header.index(name)])

    assert column(weighted, "Settings") == weighted.table["settings"][0] > 1
    rewrite(
        shutil.copytree(weighted.folder, "old"), "leaderboard", lambda t: t.drop(columns="settings")
    )
    assert column(harness.load("old"), "Trials") == 1


def test_a_margin_is_a_share_of_a_score_that_has_units(quantity):
    seconds = {quantity.ranked[0]: 9, quantity.ranked[1]: 1}
    folder = shutil.copytree(quantity.folder, "copy")
    rewrite(
        folder, "leaderboard", lambda t: t.assign(fit_seconds=t["family"].map(seconds).fillna(9))
    )
    run, scores = harness.load(folder).run, quantity.table["score"]
    share = scores[1] / scores[0] - 1
    assert "faster" not in standings.verdict(run, 0.9 * share)
    gap = re.search(r"only (\S+) worse", standings.verdict(run, 1.1 * share))[1]
    assert number(gap) == pytest.approx(scores[1] - scores[0], rel=0.01)
    assert "within 1% of" in output("show", str(folder), "--details")


def test_score_writes_tiny_numbers_too(quantity):
    amounts(80, seed=1).to_csv("new.csv", index=False)
    headline = " ".join(output("score", str(quantity.folder), "new.csv").split())
    found = re.search(r"rmse (\S+) \(95% interval (\S+) to (\S+)\)", headline).groups()
    score, low, high = map(number, found)
    assert low < score == pytest.approx(quantity.table["test_score"][0], rel=1e-3, abs=0)
    assert score < high


def test_methods_follow_the_record(quantity, weighted, own):
    claims = {
        quantity: ["random sampler", "test set of 80 rows", "knn cannot take", "logarithm"],
        own: ["as given", "own predict", "We supplied the metric", "also reads “amount”"],
        weighted: ["threshold was tuned"],
    }
    for board in claims:
        text = methods_of(board)
        for other, phrases in claims.items():
            assert [each in text for each in phrases] == [other is board] * len(phrases)
        assert ("weighted by “w”" in text) == (board is not own)
        assert ("were chosen together" in text) == (board is not own) and "TPE" not in text


def test_a_classifiers_figures_follow_the_weights(weighted):
    own = held_out(weighted, "logistic")
    is_yes, proba = own["actual"] == "yes", np.stack(own["proba"])[:, 1]
    weights = {"sample_weight": own["weight"]}
    assert (
        abs(metrics.roc_auc_score(is_yes, proba) - metrics.roc_auc_score(is_yes, proba, **weights))
        > 0.005
    )
    _, curve, dot = weighted.plots.roc("logistic").axes[0].lines
    expected = metrics.roc_auc_score(is_yes, proba, **weights)
    assert metrics.auc(*curve.get_data()) == pytest.approx(expected, abs=1e-3)
    recall = metrics.recall_score(is_yes, own["predicted"] == "yes", **weights)
    assert dot.get_ydata()[0] == pytest.approx(recall)

    matrix = metrics.confusion_matrix(own["actual"], own["predicted"], **weights)
    texts = weighted.plots.confusion("logistic").axes[0].texts
    assert {t.get_position()[::-1]: number(t.get_text()) for t in texts} == dict(
        np.ndenumerate(matrix)
    )

    dial = examiner_for(weighted.run).dial("logistic")
    readings = [number(each.values[dial.stops.index(0.3)]) for each in dial.readings]
    cleared, alarms, missed, found = metrics.confusion_matrix(
        is_yes, proba >= 0.3, **weights
    ).ravel()
    assert readings[-4:] == [found, missed, alarms, cleared]
    assert readings[2] == pytest.approx(metrics.f1_score(is_yes, proba >= 0.3, **weights), abs=1e-3)

    copies = pd.DataFrame({"said": proba, "is_yes": is_yes}).take(
        np.repeat(range(160), own["weight"].astype(int))
    )
    edges = np.quantile(copies["said"], np.arange(1, 10) / 10, method="inverted_cdf")
    bins = copies.groupby(pd.cut(copies["said"], np.unique([-1, *edges, 2])), observed=True).mean()
    assert np.allclose(weighted.plots.calibration("logistic").axes[0].lines[1].get_xydata(), bins)
    assert weighted.plots.boundary("logistic") is not None
    assert f"({np.average(is_yes, weights=own['weight']):.0%} of the weight)" in whole(weighted)


def test_the_dial_and_importance_follow_an_own_metric(own):
    examiner, rows = examiner_for(own.run), held_out(own, "pathed").join(loans(450), on="row")
    dial = examiner.dial("pathed")
    (reading,) = (each for each in dial.readings if each.name == "profit")
    rows["called"] = np.where(np.stack(rows["proba"])[:, 0] >= 0.2, "lost", "repaid")
    expected = np.mean([profit(f["actual"], f["called"], f) for _, f in rows.groupby("fold")])
    assert number(reading.values[dial.stops.index(0.2)]) == pytest.approx(expected, abs=1)
    chart = examiner.reliance("mine").columns()
    assert "profit" in chart.x.label and list(chart.y.names) == ["x", "amount"]
    assert chart.series[0].x.iloc[0] > 0 == chart.series[0].x.iloc[1]  # it never reads the amount


def test_a_page_holds_no_pickle_and_no_folder(own):
    assert "embedded(" in own["mine"].script()
    assert str(own.folder.parents[1] / "terms.txt") in own["pathed"].script()
    page = html.unescape(whole(own))
    assert "embedded(" not in page and "would carry that as a pickle" in page
    assert '"path": "terms.txt"' in page and own.folder.parents[1].name not in page
    assert "Which columns matter" in page and "profit by threshold" in page


def test_a_run_without_its_code_or_data_leaves_out_just_what_needs_them(own):
    assert own.ranked[0] == "mine"
    page = whole(harness.load(own.folder, metric=OWN_METRIC))
    assert "profit by threshold" in page and "Where the errors are" in page
    assert "Which columns matter" not in page and "an object that was given" in page

    page = whole(harness.load(own.folder))
    assert "Moving the threshold" in page and "profit by threshold" not in page
    assert "This needs the metric" in page

    Path(shutil.copytree(own.folder, "copy"), "data.parquet").unlink()
    page = whole(harness.load("copy", metric=OWN_METRIC))
    assert "ROC curve" in page and "profit by threshold" not in page and "no longer at" in page
    assert harness.load("copy").format().split("Next:")[0] == own.format().split("Next:")[0]


def test_a_sparse_matrix_is_not_taken_for_a_text():
    filled = sparse.random(90, 30, 0.3, random_state=0)
    X = sparse.hstack([filled, sparse.csr_matrix((90, 20_000))], format="csr")
    options = {"families": "tree", "trials": 1, "folds": 3, "workers": 0, "quiet": True}
    said = prose_of(whole(harness.run(X, X[:, :3].sum(axis=1).A1 > 0.4, **options)))
    assert "from a sparse matrix" in said and "column 0" in said
    assert not re.search("free-text|Which words|are left out", said)


def test_the_list_says_what_runs_when_and_has_declared_metrics():
    declare("profit", PROFIT, "metrics")
    declare("broken", "1 / 0", "metrics")
    declare("far", 'from harness import Family\nfamily = Family("no_such_library.Model")')
    rows = re.split(r"\n(?=\S)", output("list"))
    said = {row.split()[0]: " ".join(row.split()[1:]) for row in rows}
    assert said["linear"].startswith("regression") and said["tree"].startswith("both")
    assert "only when named" in said["svm"] and "only when named" not in said["tree"]
    assert "pip install no_such_library" in said["far"]
    assert "Interest on the loans" in said["profit"] and "ZeroDivisionError" in said["broken"]


def test_a_family_with_nothing_to_search_is_listed_without_empty_tables():
    declare("own", 'from harness import Family\nfamily = Family("sklearn.svm.SVC", raw=True)')
    assert output("list", "own").strip() == "own has nothing to search, and is fitted as it is."
    assert "n_neighbors" in output("list", "knn")
