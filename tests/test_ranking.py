from types import SimpleNamespace

import baycomp
import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from helpers import FAMILIES, mixed_table, proba_of
from scipy import stats

import harness
from harness.stats.ties import against_leader, verdict
from harness.tasks.metrics import METRICS


def ranking(scores, seconds=1.0):
    """The two tables of a run with these scores, a row a family and a column a fold."""
    scores = scores[np.argsort(-scores.mean(axis=1))]
    names = [f"m{number}" for number in range(len(scores))]
    folds = (
        pd.DataFrame(scores, names)
        .rename_axis("family")
        .reset_index()
        .melt("family", var_name="fold", value_name="score")
    )
    table = pd.DataFrame(
        {"family": names, "score": scores.mean(axis=1), "rank": range(1, len(names) + 1)}
    )
    extra = {
        "status": "ok",
        "metric": "auc",
        "resampled": None,
        "score_se": 0.01,
        "predict_seconds": 0,
    }
    return table.assign(fit_seconds=seconds, **extra), folds.assign(repeat=0)


def test_probabilities_equal_baycomps():
    scores = np.random.default_rng(0).normal([[0.82], [0.81]], 0.01, (2, 10))
    row = against_leader(*ranking(scores), test_share=1 / 4, margin=0.01).iloc[1]
    expected = baycomp.two_on_single(scores[1], scores[0], rope=0.01, runs=2)
    assert (row["p_better"], row["p_equivalent"], row["p_worse"]) == pytest.approx(expected)
    gaps = scores[0] - scores[1]
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / 10 + 1 / 4))
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(t, 9))


def test_equally_good_models_are_seldom_called_different():
    random = np.random.default_rng(0)
    runs = (against_leader(*ranking(random.normal(0.8, 0.02, (6, 5))), 1 / 4) for _ in range(300))
    assert np.mean([not comparisons["tied"].all() for comparisons in runs]) <= 0.05


def test_the_verdict_names_the_cheapest_of_the_tied():
    scores = np.random.default_rng(0).normal([[0.9], [0.895], [0.5]], 0.01, (3, 5))
    table, folds = ranking(scores, seconds=[9, 2, 1])
    assert "the cheapest of them all is m1" in verdict(table, against_leader(table, folds, 1 / 4))


def test_a_hold_out_split_is_bootstrapped(run):
    table = mixed_table(1000, text=False).assign(part=["train", "test"] * 500)
    board = run(
        table,
        target="y",
        split_column="part",
        families="logistic,tree",
        metric="accuracy",
        trials=1,
    )
    accuracy, se = board.table.loc[0, ["score", "score_se"]]
    assert se == pytest.approx((accuracy * (1 - accuracy) / 500) ** 0.5, rel=0.15)
    assert board.comparisons().set_index("family").loc["baseline", "p_value"] < 1e-6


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


def boards(scores, metric="auc"):
    return [
        SimpleNamespace(
            run=SimpleNamespace(
                name=name,
                metric=METRICS[metric],
                metadata={"data_hash": name},
                table=scores[name].rename("score").rename_axis("family").reset_index(),
            )
        )
        for name in scores
    ]


def across(datasets):
    values = np.random.default_rng(0).normal([[0.9], [0.9], [0.8], [0.7]], 0.02, (4, datasets))
    return pd.DataFrame(values, list("abcd")).add_prefix("d")


def test_comparison_across_datasets_equals_scikit_posthocs():
    scores = across(12)
    comparison = harness.compare(*boards(scores))
    expected = scikit_posthocs.posthoc_wilcoxon(
        scores.reset_index().melt("index"), "value", "index", p_adjust="holm"
    )
    for pair in comparison.pairs.itertuples():
        assert pair.p_value == pytest.approx(expected.loc[pair.family, pair.rival])
    assert comparison.friedman_p == pytest.approx(
        stats.friedmanchisquare(*scores.to_numpy()).pvalue
    )
    assert comparison.verdict.endswith("shown to be better than c, d.")
    comparison.to_parquet("c.parquet")
    last = pd.read_parquet("c.parquet").iloc[-1]
    assert list(last[["family", "mean_rank", "wins", "losses"]]) == ["d", 4, 0, 36]
    assert len(comparison.diagram().axes[0].lines) == 4 + 1  # one bar, joining a and b


def test_comparison_is_open_about_its_limits():
    scores = across(3)
    scores.loc["a", "d0"] = np.nan
    comparison = harness.compare(*boards(scores))
    assert "3 datasets are too few" in comparison.verdict
    assert comparison.ranks.loc["a", "d0"] == 4
    assert comparison.table["failed"].sum() == 1
    with pytest.raises(harness.RunError, match="different metrics"):
        harness.compare(boards(scores)[0], boards(scores, "f1")[1])
    with pytest.raises(harness.RunError, match="count twice"):
        harness.compare(*boards(scores)[:1] * 2)
