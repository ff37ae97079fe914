"""What a stored run says: its verdict, its notes and its subgroups."""

import io
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import FAMILIES, ROOT, mixed_table, noise_table, proba_of
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from test_cli import output

import harness
from harness.present import advice, standings
from harness.present.luck import fold_luck
from harness.stats.digits import Digits
from harness.stats.inflation import UNINFORMED

QUICK = {"target": "y", "families": "logistic,tree", "trials": 1, "workers": 0}


def rows_of(differences, tied, seconds, baseline_high=-0.1):
    names = [f"m{number}" for number in range(len(differences))]
    recipe = {"params": {"scale": "none", "C": 0.5}, "model": {"params": {"C": 0.5}}}
    ranked = pd.DataFrame({"family": names, "difference": differences, "fit_seconds": seconds})
    ranked = ranked.assign(
        rank=ranked.index + 1,
        tied=ranked.index < tied,
        predict_seconds=0,
        threshold=0.3,
        recipe=json.dumps(recipe),
    )
    baseline = pd.DataFrame([{"family": "baseline", "difference_high": baseline_high}])
    return pd.concat([ranked, baseline]).assign(tied=lambda rows: rows["tied"].eq(True))


def said(rows, margin):
    return advice.sentences(rows, margin, Digits())


def test_a_faster_family_is_named_only_within_the_margin():
    rows = rows_of([0, -0.005, -0.046, -0.2], tied=3, seconds=[9, 3, 1, 0.1])
    assert said(rows, 0.01) == (
        "Use m0 (C=0.5, scale=none, threshold 0.3). m1 and m2 may be as good; the rest are not "
        "the best. m1 is 3 times faster and scored only 0.0050 worse."
    )
    assert "faster" not in said(rows, 0.001)
    assert "m2 is 9 times faster" in said(rows, 0.05)
    assert "faster" not in said(rows.assign(fit_seconds=[9, 8, 1, 1, 1]), 0.01)


@pytest.mark.parametrize("calibrate", [False, True])
def test_a_recipe_is_called_calibrated_wherever_its_threshold_needs_that(calibrate):
    options = QUICK | {"families": "tree", "metric": "f1", "calibrate": calibrate}
    board = harness.run(mixed_table(1200, text=False), **options)
    assert ("Recalibrated" in repr(board.best.pipeline()[-1])) == calibrate
    assert ("calibrated, threshold" in board.verdict) == calibrate
    assert ("calibrated" in output("show", "--details").split("Final recipes")[1]) == calibrate
    output("report", str(board.folder), "-o", "report.html")
    assert (">calibrated<" in Path("report.html").read_text()) == calibrate


def test_the_verdict_says_when_the_data_cannot_decide():
    assert "cannot tell the 2 families apart" in said(rows_of([0, -0.1], 2, 1), 0.01)
    assert "shares the best score" in said(rows_of([0, 0], 2, 1).replace({"rank": {2: 1}}), 0.01)
    assert "better than every other" in said(rows_of([0, -0.1], 1, 1), 0.01)
    useless = said(rows_of([0, -0.1], 1, 1, baseline_high=0.01), 0.01)
    assert "not shown to beat the baseline" in useless and "Use" not in useless


def test_the_verdict_names_a_blend_only_if_it_is_shown_to_be_better():
    def with_blend(low):
        blend = pd.DataFrame([{"family": "blend", "difference": 0.03, "difference_low": low}])
        return said(pd.concat([rows_of([0, -0.1], 1, 1), blend]), 0.01)

    assert "blend is shown to be better still, by 0.0300" in with_blend(0.01)
    assert "blend" not in with_blend(-0.01)


def test_auto_is_doubted_when_it_picked_a_family_without_a_star():
    def doubt(picked):
        auto = pd.DataFrame([{"family": "auto", "recipe": json.dumps({"family": picked})}])
        return advice.on_auto(pd.concat([rows_of([0, -0.01, -0.2], 2, 1), auto]))

    assert doubt("m1") == ""
    assert "that of m2" in doubt("m2") and "Prefer m0" in doubt("m2")


@pytest.mark.parametrize(
    "leader, low, high, score, interval",
    [
        (3.1234e-7, 2.816e-7, 3.441e-7, "3.123e-7", "2.81e-7 to 3.45e-7"),
        (2_412_345, 2_106_000, 2_691_000, "2,412,000", "2,100,000-2,700,000"),
        (-0.051234, -0.06001, -0.04009, "-0.05123", "-0.0601 to -0.0400"),
        (9.99996, 0, np.inf, "10.00", "0.0-inf"),
    ],
)
def test_scores_in_any_units_get_four_digits(leader, low, high, score, interval):
    digits = Digits.of([np.nan, 0, leader])
    assert (digits.score(leader), digits.interval(low, high)) == (score, interval)
    assert float(digits.gap(leader / 1e5).replace(",", "")) == pytest.approx(leader / 1e5, rel=0.3)


def test_a_far_worse_score_does_not_set_the_digits_of_the_rest():
    scores = [0.91234, -0.00001, -3.5, -12345.678, -4.2e19]
    written = list(map(Digits.of(scores, has_units=False).score, scores))
    assert written == ["0.9123", "0.0000", "-3.5000", "-12,350", "-4.200e19"]


def test_stars_are_left_out_where_all_would_have_one(run):
    board = run(noise_table(200, 3), **QUICK)
    assert board.comparisons()["tied"].sum() == 2
    assert "*" not in board.format() and "Rely on none" in board.verdict


@pytest.fixture
def copied(binary):
    return shutil.copytree(binary.folder, "leaderboards/mixed/1")


def rewrite(folder, name, change=lambda frame: frame, **about):
    table = pq.read_table(path := f"{folder}/{name}.parquet")
    metadata = json.loads(table.schema.metadata[b"harness"]) | about
    table = pa.Table.from_pandas(change(table.to_pandas()), preserve_index=False)
    pq.write_table(table.replace_schema_metadata({"harness": json.dumps(metadata)}), path)


@pytest.mark.parametrize("home", ["leaderboards", "another place" + "s" * 35])
def test_the_screen_ends_with_a_command_that_works(binary, home):
    folder = shutil.copytree(binary.folder, f"{home}/mixed/1")
    for options in ([], ["--details"]):
        shown = output("show", folder, *options)
        assert max(map(len, shown.splitlines())) <= 80
        assert f"Use {binary.ranked[0]} (" in shown
    command = shlex.split(shown.split("\nNext: ")[1].replace("\\\n", ""))
    assert command[:2] == ["harness", "export"]
    output(*command[1:])
    assert Path("best.py").read_text("utf-8") == binary.best.script()


def test_stars_agree_with_the_ranges_beside_them(binary):
    tied = binary.comparisons().set_index("family")["tied"]
    lines = binary.format().splitlines()
    for family in binary.ranked[1:]:
        (line,) = (line for line in lines if line.split()[1:2] == [family] and line[1].isdigit())
        assert ("up to" in line) == tied[family]
        assert ("*" in line) == (tied[family] and not tied[binary.ranked].all())


def test_failed_trials_and_untuned_models_are_shown(copied):
    def with_failures(trials):
        own = trials.index[trials["family"] == "knn"][:2]
        trials.loc[own, "state"] = "failed"
        return trials.assign(reason=pd.Series(["No memory", "Another"], own))

    reasons = {"tree": "It refused", "knn": "It refused"}
    rewrite(copied, "trials", with_failures)
    rewrite(copied, "leaderboard", lambda t: t.assign(untuned_reason=t["family"].map(reasons)))
    shown, count = output("show"), (harness.load().trials["family"] == "knn").sum()
    assert f"knn: 2 of {count} trials failed. The first: No memory" in shown
    assert shown.count("It refused") == 1 and "No Untuned score for" in shown
    work = output("show", "--details").split("Failed")[1]
    assert next(line for line in work.splitlines() if "knn" in line).split()[4] == "2"


def test_a_hold_out_split_has_a_binomial_interval_widened(run):
    table = mixed_table(1000, text=False).assign(part=["train", "test"] * 500)
    board = run(table, split_column="part", metric="accuracy", **QUICK)
    accuracy, se = board.table.loc[1, ["score", "score_se"]]
    assert se == pytest.approx((accuracy * (1 - accuracy) / 500) ** 0.5, rel=0.15)
    rows = board.comparisons().set_index("family")
    width = rows["score_high"].iloc[1] - rows["score_low"].iloc[1]
    assert width == pytest.approx(4 * se * UNINFORMED**0.5, rel=0.3)
    assert rows.loc["baseline", "p_value"] < 1e-4
    assert standings.methods_sentence(board.run).count("fold") == 0


def test_folds_of_a_table_sorted_by_class_do_not_repeat_each_others_blocks(run):
    table = mixed_table(300, text=False).assign(y=np.arange(300) // 100)
    board = run(table, metric="accuracy", **QUICK)
    for each in (board, as_format_1(board)):
        scores = fold_luck(each.run).query("family == 'baseline'")["jackknife"]
        assert len(set(map(tuple, scores))) == 5


def as_format_1(board, **about):
    folder = shutil.copytree(board.folder, "old")
    newer = ["jackknife", "resolution"]
    rewrite(folder, "folds", lambda folds: folds.drop(columns=newer, errors="ignore"))
    rewrite(folder, "splits", lambda splits: splits.drop(columns="unit"))
    rewrite(folder, "leaderboard", format_version=1, **about)
    return harness.load(folder)


def test_predictions_alone_give_the_same_comparisons(binary):
    pd.testing.assert_frame_equal(as_format_1(binary).comparisons(), binary.comparisons())


def test_a_released_run_keeps_its_scores():
    board = harness.load(ROOT / "tests" / "fixtures" / "format-1")
    assert board.comparisons()["score"].equals(board.table["score"])
    assert board.comparisons().notna().all(axis=None)


@pytest.mark.parametrize(
    "options",
    [{"group": "who"}, {"group": "who", "split_column": "part"}, {"copies": "together"}],
    ids=["groups", "hold-out of groups", "copies"],
)
def test_twenty_copies_of_a_row_are_not_twenty_rows(run, options):
    table = mixed_table(100, text=False).assign(who=range(100), part=["train", "test"] * 50)
    unused = [name for name in ("who", "part") if name not in options.values()]
    repeated = table.loc[table.index.repeat(20)].drop(columns=unused).reset_index(drop=True)
    board = run(repeated, metric="accuracy", **QUICK | options)
    old = as_format_1(board, notes=["1,900 rows are copies"])
    for each in (board, old):
        rows = each.comparisons()[:2]
        assert (rows["score_high"] - rows["score_low"]).mean() > 0.12  # as of 2,000 rows: 0.06
    assert "'who'" in standings.methods_sentence(board.run) or "group" not in options


@pytest.mark.parametrize("is_sorted", [True, False])
def test_neighbours_in_time_are_not_independent_rows(run, is_sorted):
    table = mixed_table(120, text=False)
    table = table.loc[table.index.repeat(20)].assign(t=range(2400))
    table = table if is_sorted else table.sample(frac=1, random_state=0)
    table = table.reset_index(drop=True).assign(half=lambda rows: rows["t"] // 1400)
    board = run(table, time="t", metric="accuracy", keep="half", **QUICK)
    old = as_format_1(board)
    for rows in (board.comparisons()[:2], old.comparisons()[:2], board.by("half", "tree")):
        assert (rows["score_high"] - rows["score_low"]).mean() > 0.12
    assert ("consecutive rows" in standings.methods_sentence(old.run)) == is_sorted


def predictions_with_data(board, family):
    data = pd.read_csv(board.metadata["source"]["location"])
    return board.predictions.query("family == @family").join(data, on="row")


def test_subgroups_equal_scikit_learns(binary):
    found = binary.by("level").set_index(["family", "subgroup"])
    for level, own in predictions_with_data(binary, "knn").groupby("level"):
        row = found.loc["knn", level]
        assert row["rows"] == len(own)
        if "yes" in set(own["actual"]):
            assert row["score"] == pytest.approx(
                f1_score(own["actual"], own["predicted"], pos_label="yes")
            )
            assert row["score_low"] <= row["score"] <= row["score_high"]
        else:
            assert np.isnan(row["score"])
    assert found["score"].hasnans


def test_a_small_subgroups_interval_is_about_as_wide_as_the_binomials(run):
    table = mixed_table(240, text=False).assign(dozen=[f"d{row // 12}" for row in range(240)])
    table.to_csv("t.csv", index=False)
    found = run("t.csv", metric="accuracy", drop="dozen", **QUICK).by("dozen").dropna()
    assert found["score"].nunique() > 5
    for row in found.itertuples():
        test = stats.binomtest(round(12 * row.score), 12)
        wilson, exact = test.proportion_ci(method="wilson"), test.proportion_ci()
        assert exact.low - 0.07 <= row.score_low <= wilson.low + 0.01
        assert wilson.high - 0.01 <= row.score_high <= exact.high + 0.07


def lone_positives():
    """Twenty subgroups of ten rows, each with one positive, which nothing predicts."""
    rows = np.arange(200)
    return noise_table(200, 2).assign(y=(rows % 10 == 0) * 1, ten=[f"t{n}" for n in rows // 10])


def test_an_interval_counts_a_mistake_that_is_the_only_row_of_its_class(run):
    lone_positives().to_csv("t.csv", index=False)
    options = QUICK | {"metric": "accuracy", "threshold": 0.9, "drop": "ten", "folds": 20}
    board = run("t.csv", **options | {"families": "gaussian_nb", "rows": "independent"})
    found = board.by("ten", "baseline")
    wilson = stats.binomtest(9, 10).proportion_ci(method="wilson")
    assert (found["score"] == 0.9).all() and (found["score_high"] >= wilson.high - 0.01).all()
    overall = board.comparisons().set_index("family").loc["baseline"]
    assert overall["score_high"] >= stats.binomtest(180, 200).proportion_ci().high - 0.01


@pytest.mark.parametrize("metric", ["auc", "f1"])
def test_a_subgroup_with_one_positive_may_have_any_true_score(run, metric):
    lone_positives().to_csv("t.csv", index=False)
    options = {"metric": metric, "drop": "ten", "repeats": 2, "rows": "independent"}
    found = run("t.csv", **QUICK, **options).by("ten", "logistic")
    assert len(found) == 20 and found["score"].notna().all()
    assert (found["score_low"] == 0).all() and (found["score_high"] == 1).all()


def test_a_winner_that_only_python_has_is_exported_from_there(run):
    mine = make_pipeline(FunctionTransformer(lambda X: X * 2), LogisticRegression())
    board = run("iris", families=[("mine", mine)], trials=1, workers=0)
    assert board.format().endswith('Next, in Python: board.best.export("best.py")\n')
    board.best.export("best.py")


def quantiles(fold, mix):
    proba = np.stack(fold["proba"])[:, 1]
    weights = fold["actual"].map(mix / fold["actual"].value_counts()).to_numpy(float)
    is_below = (np.sign(proba[:, None] - proba) + 1) / 2
    return pd.Series(np.average(is_below, axis=1, weights=weights), fold.index).round(12)


@pytest.mark.parametrize("metric", ["auc", "average_precision"])
def test_random_subgroups_score_as_the_whole_where_the_folds_differ_in_their_mix(run, metric):
    random, part = np.random.default_rng(0), np.arange(4000) // 2000
    y = (random.random(part.size) < np.array([0.3, 0.7])[part]).astype(int)
    x = random.normal(y)
    table = pd.DataFrame({"x": x, "y": y, "part": part, "side": np.arange(y.size) % 2})
    board = run(table, fold_column="part", metric=metric, **QUICK | {"families": "logistic"})
    found = board.by("side").groupby("family")["score"].mean()
    oracle = {"auc": roc_auc_score, "average_precision": average_precision_score}[metric]
    assert found["logistic"] == pytest.approx(oracle(y, x), abs=0.02)
    assert found["baseline"] == pytest.approx(0.5, abs=0.02)


def test_subgroups_of_a_dropped_column_over_repeats(run):
    table = mixed_table(300, text=False).assign(sex=["f", "m", "=1+1"] * 100)
    table.loc[[0, 10], "y"] = None  # later rows keep their positions
    table.to_csv("people.csv", index=False)
    board = run("people.csv", drop="sex", repeats=2, **QUICK)
    own = predictions_with_data(board, "tree")
    own["quantile"] = own.groupby(["repeat", "fold"], group_keys=False).apply(
        quantiles, own["actual"].value_counts()
    )
    own = own.query("sex == 'f'").groupby("repeat")
    expected = [roc_auc_score(o["actual"], o["quantile"]) for _, o in own]
    written = output("show", str(board.folder), "--by", "sex", "--format", "csv")
    found = pd.read_csv(io.StringIO(written)).set_index(["family", "subgroup"])
    assert list(found.loc["tree", "f"][["rows", "score"]]) == pytest.approx([99, np.mean(expected)])
    assert ("tree", "'=1+1") in found.index
    shown = output("show", str(board.folder), "--by", "sex", "--family", "tree")
    assert f"{np.mean(expected):.4f}" in shown
    with pytest.raises(harness.RunError, match="Did you mean 'sex'"):
        board.by("sexx")


@pytest.mark.parametrize(
    "column, count", [("a", 5), ("年 龄", 5), ("when", 4), ("flag", 2), ("id", 31), ("y", 2)]
)
def test_every_row_is_in_one_subgroup(binary, column, count):
    found = binary.by(column, "tree")
    assert (len(found), found["rows"].sum()) == (count, 160)
    assert max(map(len, output("show", str(binary.folder), "--by", column).splitlines())) <= 80


def test_auto_and_blend_are_made_of_the_families_predictions(binary):
    for fold in range(4):
        chosen = binary["auto"].fold(fold).recipe.family
        assert np.array_equal(proba_of(binary, "auto", fold)[1], proba_of(binary, chosen, fold)[1])
        weights = binary["blend"].fold(fold).params
        assert set(weights) <= set(FAMILIES) and len(weights) <= 5
        members = [proba_of(binary, family, fold)[1] for family in weights]
        assert np.allclose(
            proba_of(binary, "blend", fold)[1], np.average(members, 0, list(weights.values()))
        )


def test_the_heading_gives_a_recall_floor_and_the_size_of_a_hold_out(run):
    table = noise_table(200, 3).assign(part=["train"] * 130 + ["test"] * 70)
    options = {"metric": "precision", "min_recall": 0.9, "split_column": "part"}
    shown = str(run(table, target="y", families="logistic", trials=1, **options))
    assert "precision at a recall of 0.9 or more" in shown
    assert "(70 rows scored)" in shown


def sorted_twice(rows=900, seed=0):
    """Three classes in turn, as where a sorted training file and its test file are joined."""
    y = np.tile(np.repeat([0, 1, 2], rows // 6), 2)
    X = np.random.default_rng(seed).normal(3 * np.eye(3)[y])
    return pd.DataFrame(X).add_prefix("x").assign(y=y, side=np.arange(rows) % 2)


@pytest.mark.parametrize("metric", ["f1_macro", "accuracy", "auc"])
def test_stretches_of_one_class_leave_the_interval_of_independent_rows_narrow(metric):
    table, options = sorted_twice(), {**QUICK, "metric": metric, "families": "logistic"}
    boards = [harness.run(table, rows=how, **options) for how in ("ordered", "independent")]
    stretched, shuffled = (board.comparisons().iloc[0] for board in boards)
    assert stretched.score_low < shuffled.score < stretched.score_high
    assert stretched.score_low > shuffled.score_low - 0.03
    assert boards[0].comparisons().set_index("family").loc["baseline", "difference_high"] < -0.4
    stretched, shuffled = (board.by("side", "logistic") for board in boards)
    assert (stretched.score_low > shuffled.score_low - 0.03).all()


def test_an_outlier_in_a_stretch_is_one_row():
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    table = pd.DataFrame({"x": x, "y": x + random.normal(size=x.size)})
    board = harness.run(table, rows="ordered", metric="rmse", **QUICK | {"families": "linear"})
    found = board.comparisons().iloc[0]
    assert 0.9 < found.score_low < 1 < found.score_high < 1.15
