"""Which families may be the best, against answers that are known beforehand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, mean_squared_log_error

from harness.present import advice
from harness.stats.best import against_leader
from harness.stats.estimates import Estimate
from harness.stats.inflation import UNINFORMED
from harness.stats.jackknife import Jackknife
from harness.tasks.classification.objective import ClassObjective
from harness.tasks.classification.target import Classes
from harness.tasks.metrics import METRICS, OBJECTIVES
from harness.tasks.regression.objective import QuantityObjective
from harness.tasks.regression.target import Quantity
from harness.tasks.truth import Truth


def objective(metric="auc", classes=2):
    target = Classes("y", "int", {}, list(range(classes)), 1 if classes == 2 else None)
    return ClassObjective(METRICS[metric], target)


def guesses(y, skill, random, classes=2):
    weights = np.exp(skill * np.eye(classes)[y] + random.normal(size=(y.size, classes)))
    return weights / weights.sum(axis=1, keepdims=True)


def folds_of(judge, y, outputs, folds=5, **related):
    """`outputs` are by family; the folds are stretches of the rows."""
    records = []
    for fold, rows in enumerate(np.array_split(np.arange(y.size), folds)):
        jackknife = Jackknife(
            judge, Truth(y[rows]), folds, **{k: v[rows] for k, v in related.items()}
        )
        for family, own in outputs.items():
            score = float(judge.score(Truth(y[rows]), own[rows]))
            place = {"family": family, "repeat": 0, "fold": fold}
            records.append({**place, "score": score, **jackknife.luck(own[rows], None)})
    return pd.DataFrame(records)


def compared(judge, folds, margin=0.01):
    merit = judge.sign * folds.groupby("family")["score"].mean()
    ranked = list(merit.sort_values(ascending=False).index)
    return against_leader(folds, ranked, judge.metric, margin).set_index("family")


def mean_variance(folds_from_seed):
    """Of many jackknives, without the allowance for training."""
    ses = [Estimate.of(folds_from_seed(seed)).se for seed in range(40)]
    return np.mean(np.square(ses)) / UNINFORMED


def test_the_variance_of_auc_is_delongs():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 1000)
    proba = guesses(y, 1, random)
    wins = proba[y == 1, 1][:, None] > proba[y == 0, 1]
    delong = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))

    def shuffled(seed):
        order = np.random.default_rng(seed).permutation(y.size)
        return folds_of(objective(), y[order], {"m": proba[order]}, folds=1)

    assert mean_variance(shuffled) == pytest.approx(delong, rel=0.12)


@pytest.mark.parametrize("relation", [None, "units", "times"])
def test_related_rows_count_as_one(relation):
    """Accuracy is binomial in the 200 different rows, though each stands ten times."""

    def sample(seed):
        random = np.random.default_rng(seed)
        y = random.integers(0, 2, 200)
        outputs = np.eye(2)[np.where(random.random(200) < 0.8, y, 1 - y)]
        related = {"units": np.arange(2000) // 10, "times": np.arange(2000)}
        given = {relation: related[relation]} if relation else {}
        rows = related["units"]
        return folds_of(objective("accuracy"), y[rows], {"m": outputs[rows]}, folds=1, **given)

    independent = 200 if relation else 2000
    assert mean_variance(sample) == pytest.approx(0.8 * 0.2 / independent, rel=0.15)


def test_a_metric_needs_only_to_be_called():
    brier = replace(
        METRICS["log_loss"],
        name="brier",
        compute=lambda given: np.asarray(brier_score_loss(given.truth.y, given.proba[:, 1])),
    )
    judge, random = replace(objective(), metric=brier), np.random.default_rng(0)
    y = random.integers(0, 2, 1000)
    outputs = {"good": guesses(y, 2, random), "poor": guesses(y, 1, random)}
    table = compared(judge, folds_of(judge, y, outputs))
    assert table["tied"].to_dict() == {"good": True, "poor": False}


@pytest.mark.parametrize(
    "metric, classes",
    [
        *((name, 2) for name in OBJECTIVES if METRICS[name].task == "classification"),
        ("auc", 12),
        ("f1", 12),
    ],
)
def test_a_poor_family_is_dropped_and_an_equal_one_kept(metric, classes):
    judge, random = objective(metric, classes), np.random.default_rng(0)
    y = random.integers(0, classes, 1000)
    skills = {"a": 2, "b": 2, "poor": 0.7}
    outputs = {name: guesses(y, skill, random, classes) for name, skill in skills.items()}
    table = compared(judge, folds_of(judge, y, outputs))
    assert table["tied"].to_dict() == {"a": True, "b": True, "poor": False}
    assert table.loc["poor", "difference"] < 0 and table.loc["poor", "p_worse"] > 0.95


def test_a_family_that_is_surely_behind_is_not_saved_by_an_uncertain_one_below_it():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 1000)
    best = np.eye(2)[np.where(random.random(1000) < 0.75, y, 1 - y)]
    right = random.permutation(np.flatnonzero(best.argmax(axis=1) == y))
    wrong = random.permutation(np.flatnonzero(best.argmax(axis=1) != y))
    steady, uncertain = best.copy(), best.copy()
    steady[right[:25]] = 1 - best[right[:25]]
    swapped = [*right[:230], *wrong[:200]]
    uncertain[swapped] = 1 - best[swapped]
    outputs = {"best": best, "steady": steady, "uncertain": uncertain}
    table = compared(objective("accuracy"), folds_of(objective("accuracy"), y, outputs))
    assert (
        stats.binomtest(0, 25).pvalue < 1e-6 and stats.binomtest(200, 430).pvalue > 0.1
    )  # McNemar
    assert table["tied"].to_dict() == {"best": True, "steady": False, "uncertain": True}
    rows = table.reset_index().assign(rank=[1, 2, 3])
    assert advice.on_stars_out_of_order(rows).startswith("uncertain scored below steady but")


def test_equal_families_stay_and_nothing_contradicts_the_marks():
    kept, covered, sizes = [], [], set()
    skills = {"a": 1, "b": 1, "c": 1, "d": 0.7, "e": 0.5, "f": 0.3}
    truth = stats.norm.cdf(np.array(list(skills.values())))  # the AUC of two normal curves
    for seed in range(60):
        random = np.random.default_rng(seed)
        y = random.integers(0, 2, 200)
        outputs = {name: guesses(y, skill, random) for name, skill in skills.items()}
        table = compared(objective(), folds_of(objective(), y, outputs))
        assert table["tied"].equals(table["p_value"] > 0.05)
        assert table["tied"].equals(table["difference_high"] >= 0)
        assert table["p_value"].iloc[0] == 1
        assert (table.loc[table["tied"], "p_worse"] < 0.975).all()
        assert np.allclose(table[["p_better", "p_equivalent", "p_worse"]].sum(axis=1), 1)
        table = table.loc[list(skills)]
        kept += list(table["tied"][:3])
        covered += list((table["score_low"] <= truth) & (truth <= table["score_high"]))
        sizes.add(table["tied"].sum())
    assert np.mean(kept) >= 0.95 and np.mean(covered) >= 0.95
    assert len(sizes) > 1 and min(sizes) <= 4


def test_shared_luck_cancels_out():
    """The intervals overlap almost wholly, yet one family is never right where the other is not."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 2000)
    draw = random.random(y.size)
    outputs = {n: np.eye(2)[np.where(draw < p, y, 1 - y)] for n, p in {"a": 0.7, "b": 0.68}.items()}
    table = compared(objective("accuracy"), folds_of(objective("accuracy"), y, outputs))
    assert table.loc["b", "score_high"] > table.loc["a", "score"]
    assert not table.loc["b", "tied"]


@pytest.mark.parametrize("steady", [1, 6])
def test_one_disastrous_fold_does_not_save_a_family(steady):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 50_000)
    skill = np.where(np.arange(y.size) < 10_000, 0, 0.85)[:, None]
    outputs = {f"steady {number}": guesses(y, 1, random) for number in range(steady)}
    outputs["erratic"] = guesses(y, skill, random)
    assert not compared(objective(), folds_of(objective(), y, outputs)).loc["erratic", "tied"]


def test_a_family_whose_fits_vary_is_judged_by_its_folds():
    """Behind by many times the rows' noise on average, but ahead in two folds of five."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 50_000)
    skill = np.repeat([1.3, 0.5, 1.2, 0.6, 0.7], 10_000)[:, None]
    outputs = {"steady": guesses(y, 1, random), "erratic": guesses(y, skill, random)}
    row = compared(objective(), folds_of(objective(), y, outputs)).loc["erratic"]
    assert row["difference"] < -0.03 and row["tied"]


def test_equal_families_stay_when_their_fits_are_a_lottery():
    kept = []
    for seed in range(25):
        random = np.random.default_rng(seed)
        y = random.integers(0, 2, 2500)
        skills = np.repeat(random.normal(1, 0.2, (8, 5)), 500, axis=1)[..., None]
        outputs = {f"m{n}": guesses(y, skill, random) for n, skill in enumerate(skills)}
        kept += list(compared(objective(), folds_of(objective(), y, outputs))["tied"])
    assert np.mean(kept) >= 0.95


def test_repeating_the_same_scores_is_no_further_evidence():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 300)
    once = folds_of(objective(), y, {"a": guesses(y, 1, random), "b": guesses(y, 1, random)})
    often = pd.concat(once.assign(repeat=repeat) for repeat in range(10))
    ours, theirs = (compared(objective(), folds)["difference_low"] for folds in (often, once))
    assert list(ours) == pytest.approx(list(theirs), rel=0.1)


@pytest.mark.parametrize("mistakes", [0, 5])
def test_an_interval_is_no_narrower_than_wilsons(mistakes):
    """With one mistake in each fold, or none, the folds' scores hardly spread."""
    y = np.arange(180) % 2
    predicted = y.copy()
    predicted[np.arange(mistakes) * 36] ^= 1
    judge = objective("accuracy")
    row = compared(judge, folds_of(judge, y, {"m": np.eye(2)[predicted]})).iloc[0]
    wilson = stats.binomtest(180 - mistakes, 180).proportion_ci(method="wilson")
    assert wilson.low - 0.03 < row["score_low"] <= wilson.low
    assert wilson.high <= row["score_high"] + 1e-12 <= 1 + 1e-12


def test_a_perfect_score_on_a_rare_class_is_as_unsure_as_its_few_rows():
    y = (np.arange(5000) % 500 == 0).astype(int)
    row = compared(objective("f1"), folds_of(objective("f1"), y, {"m": np.eye(2)[y]})).iloc[0]
    assert row["score"] == 1 and row["score_low"] < 0.85


def test_a_model_that_is_sure_and_has_not_yet_been_wrong_may_have_a_large_loss():
    y, judge = np.arange(200) % 2, objective("log_loss")
    row = compared(judge, folds_of(judge, y, {"m": np.eye(2)[y]})).iloc[0]
    one_in_a_hundred = -np.log(np.finfo(float).eps) / 100  # unseen in one sample of seven
    assert row["score"] < 1e-12 and row["score_high"] > one_in_a_hundred


@pytest.mark.parametrize("is_skewed", [False, True])
def test_intervals_of_rmse_hold_whether_or_not_the_errors_have_a_long_tail(is_skewed):
    judge, covered = QuantityObjective(METRICS["rmse"], Quantity("y")), []
    truth = np.sqrt((np.e - 1) * np.e) if is_skewed else 1  # the errors' standard deviation
    for seed in range(200):
        random = np.random.default_rng(seed)
        y, errors = random.normal(size=(2, 200))
        errors = np.exp(errors) - np.exp(0.5) if is_skewed else errors
        estimate = Estimate.of(folds_of(judge, y, {"m": (y + errors)[:, None]}))
        low, high = estimate.interval(judge.metric.bounds)
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.95


def test_an_outlier_is_imagined_only_where_a_metric_is_defined_and_costs_a_constant_no_r2():
    y = np.random.default_rng(0).lognormal(0, 1.5, 80)
    outputs = {"mean": np.full((80, 1), y.mean())}
    logarithmic = replace(
        METRICS["rmse"],
        compute=lambda given: np.asarray(mean_squared_log_error(given.truth.y, given.predicted)),
    )
    judge = QuantityObjective(logarithmic, Quantity("y"))
    assert np.isfinite(compared(judge, folds_of(judge, y, outputs))["score_high"]).all()
    judge = replace(judge, metric=METRICS["r2"])
    assert compared(judge, folds_of(judge, y, outputs, folds=1))["score_low"].item() > -0.1


def test_ten_rows_prove_nothing():
    y = np.arange(10) % 2
    outputs = {"lucky": np.eye(2)[y], "blind": np.full((10, 2), 0.5)}
    assert compared(objective(), folds_of(objective(), y, outputs))["tied"].all()


def test_one_group_to_score_on_proves_nothing():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 500)
    outputs = {"a": guesses(y, 2, random), "b": guesses(y, 0, random)}
    table = compared(objective(), folds_of(objective(), y, outputs, 1, units=np.zeros(500, int)))
    assert table["tied"].all() and list(table.iloc[0][["score_low", "score_high"]]) == [0, 1]


def test_a_constant_baseline_is_beaten_only_if_it_lies_outside_the_leaders_interval():
    judge, beaten = objective(), []
    for seed in range(60):
        random = np.random.default_rng(seed)
        y = np.arange(30) % 2
        outputs = {name: guesses(y, 1.2, random) for name in "abc"}
        folds = folds_of(judge, y, outputs | {"baseline": np.full((30, 2), 0.5)})
        ranked = list(folds.groupby("family")["score"].mean()[list("abc")].nlargest(3).index)
        table = against_leader(folds, ranked, judge.metric, 0.01).set_index("family")
        beaten.append(table.loc["baseline", "difference_high"] < 0)
        assert not beaten[-1] or table.loc[ranked[0], "score_low"] > 0.5
        assert beaten[-1] == (table.loc["baseline", "p_value"] <= 0.05)
    assert 10 < sum(beaten) < 60


@pytest.mark.parametrize("sizes", [(200,), (100, 100), (198, 2), (150, 40, 10)])
def test_uneven_stretches_of_independent_rows_give_the_binomial_variance(sizes):
    random, units = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    y = np.arange(200) % 2
    jackknife = Jackknife(objective("accuracy"), Truth(y), 5, units, are_stretches=True)
    variances = []
    for _ in range(400):
        outputs = np.eye(2)[np.where(random.random(200) < 0.8, y, 1 - y)]
        fold = {"repeat": 0, "score": 0.8, **jackknife.luck(outputs, None)}
        variances.append(Estimate.of(pd.DataFrame([fold])).within)
    assert np.mean(variances) == pytest.approx(0.8 * 0.2 / 200, rel=0.2)


def test_rows_that_are_wrong_by_the_stretch_count_by_the_stretch():
    random, units = np.random.default_rng(0), np.arange(400) // 100
    y = np.arange(400) % 2
    jackknife = Jackknife(objective("accuracy"), Truth(y), 5, units, are_stretches=True)
    is_right = random.permutation([True, True, True, False])
    luck = jackknife.luck(np.eye(2)[np.where(is_right[units], y, 1 - y)], None)
    estimate = Estimate.of(pd.DataFrame([{"repeat": 0, "score": 0.75, **luck}]))
    assert estimate.within == pytest.approx(stats.sem(is_right.astype(float)) ** 2)
