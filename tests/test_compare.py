"""Comparisons across datasets."""

import io
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from helpers import mixed_table
from scipy import stats
from test_cli import output

import harness
from harness.config.options import Settings
from harness.present.across import rank_runs
from harness.results.comparison import Comparison
from harness.stats.across import wilcoxon
from harness.tasks.metrics import METRICS


def runs_of(scores, metric="auc", splitting="5 stratified folds", **options):
    return [
        SimpleNamespace(
            name=name,
            metric=METRICS[metric],
            settings=Settings.parse(options),
            metadata={"data_hash": name, "splitting": splitting, "trials_reached": 5},
            table=scores[name].rename("score").rename_axis("family").reset_index(),
        )
        for name in scores
    ]


def across(datasets):
    values = np.random.default_rng(0).normal([[0.9], [0.9], [0.8], [0.7]], 0.02, (4, datasets))
    return pd.DataFrame(values, list("abcd")).add_prefix("d")


@pytest.mark.parametrize("seed", range(6))
def test_wilcoxon_equals_a_count_of_every_assignment_of_signs(seed):
    gaps = np.random.default_rng(seed).integers(-2, 5, 15).astype(float)  # ties, and zeros
    ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
    signs = (np.arange(2**ranks.size)[:, None] >> np.arange(ranks.size) & 1) * 2 - 1
    seen = abs(np.sign(gaps[gaps != 0]) @ ranks)
    assert wilcoxon(gaps) == pytest.approx(np.mean(np.abs(signs @ ranks) >= seen))


def test_wilcoxon_is_exact_at_any_size():
    for wins in (12, 13, 14, 200):
        assert wilcoxon(np.arange(wins + 1.0)) == 2 / 2**wins  # a clean sweep, and one tie
    gaps = np.random.default_rng(0).normal(0.3, 1, 45)
    assert wilcoxon(gaps) == pytest.approx(stats.wilcoxon(gaps, method="exact").pvalue)
    assert wilcoxon(np.zeros(20)) == 1


def test_comparison_across_datasets_equals_scikit_posthocs():
    scores = across(12)
    comparison = Comparison(METRICS["auc"], scores, [])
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


def test_the_best_mean_rank_may_lose_the_test():
    """`a` wins more often, but by a hair, and loses by much."""
    gaps = np.concatenate([np.linspace(1e-4, 2e-4, 101), np.linspace(-0.2, -0.1, 99)])
    scores = pd.DataFrame([0.7 + gaps, np.full(200, 0.7)], list("ab")).add_prefix("d")
    verdict = rank_runs(runs_of(scores)).verdict
    assert verdict == "a has the best mean rank, and is shown to be worse than b."


def test_comparison_is_open_about_its_limits():
    scores = across(3)
    scores.loc["a", "d0"] = np.nan
    comparison = rank_runs(runs_of(scores))
    assert "3 datasets are too few" in comparison.verdict
    assert comparison.ranks.loc["a", "d0"] == 4
    assert comparison.table["failed"].sum() == 1
    assert comparison.readable().set_index("Dataset").loc["d0", "a"] == "failed"
    with pytest.raises(harness.RunError, match="different metrics"):
        rank_runs([runs_of(scores)[0], runs_of(scores, "f1")[1]])
    with pytest.raises(harness.RunError, match="count twice"):
        rank_runs(runs_of(scores)[:1] * 2)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"trials": 50}, "50 trials for d2"),
        ({"time_limit": 9}, "within 9 s for d2"),
        ({"exhaustive": True}, "exhaustive for d2"),
        ({"folds": 3}, "5 folds for d0, d1; 3 folds for d2"),
        ({"repeats": 2}, "2 repeats for d2"),
        ({"threshold": 0.2}, "0.2 for d2"),
    ],
)
def test_unequal_runs_are_pooled_only_on_request(options, words):
    runs = [*runs_of(across(3))[:2], runs_of(across(3), **options)[2]]
    with pytest.raises(harness.RunError, match=f"{words}.*--mixed"):
        rank_runs(runs)
    pooled = rank_runs(runs, mixed=True)
    assert words in " ".join(pooled.notes) and words in pooled.methods_sentence


def test_a_narrowed_search_is_pooled_and_named():
    narrowed = runs_of(across(3), space={"tree": {"max_depth": 1}})
    note = rank_runs(runs_of(across(2)) + narrowed[2:]).notes[-1]
    assert 'default for d0, d1; space = {"tree": {"max_depth": 1}} for d2' in note


def test_splits_that_the_data_asked_for_are_pooled_and_named():
    held_out = runs_of(across(3), splitting="one hold-out split", split_column="part")
    assert "one hold-out split for d2" in rank_runs(runs_of(across(2)) + held_out[2:]).notes[-1]


def test_metrics_of_one_name_must_have_one_definition():
    runs = runs_of(across(3))
    runs[0].metric = replace(METRICS["auc"], code="auc")  # a scorer that was found to be ours
    rank_runs(runs)
    runs[2].metric = replace(METRICS["auc"], code="3f2a")
    with pytest.raises(harness.RunError, match=r"all called 'auc'.*'d0' is not that of 'd2'"):
        rank_runs(runs, mixed=True)


def test_datasets_in_other_units_get_their_own_digits_and_the_same_tests():
    scores = across(8)
    plain, scaled = (
        Comparison(METRICS["rmse"], each, []) for each in (scores, scores * np.logspace(-8, 6, 8))
    )
    pd.testing.assert_frame_equal(plain.pairs, scaled.pairs)
    written = scaled.readable().set_index("Dataset")[:-1].replace(",", "", regex=True).astype(float)
    assert np.allclose(written.T.loc[list("abcd")], scaled.scores, rtol=1e-3, atol=0)
    assert "as a share of" in scaled.methods_sentence
    assert "as a share of" not in Comparison(METRICS["r2"], scores, []).methods_sentence


def test_tables_for_a_paper():
    scores = pd.DataFrame({"[a]_1 & b": [0.3, 0.2], "c|d": [0.1, 0.4]}, ["x_y", "z"])
    comparison = Comparison(METRICS["log_loss"], scores, [])
    latex, markdown = comparison.format("latex"), comparison.format("markdown")
    assert r"{[}a]\_1 \& b & 0.3000 & \textbf{0.2000} \\" in latex
    assert r"\caption{log\_loss on 2 datasets, lower is better." in latex
    assert r"| c\|d | **0.1000** | 0.4000 |" in markdown and "Wilcoxon" in markdown


def test_many_families_fit_the_screen():
    scores = pd.concat([across(3)] * 3).set_axis([f"a_long_family_{n}" for n in range(12)])
    shown = Comparison(METRICS["auc"], scores, []).format()
    assert max(map(len, shown.splitlines())) <= 80
    assert all(f"{score:.4f}" in shown for score in scores.to_numpy().ravel())


def test_a_study_file_is_compared():
    Path("paper").mkdir()
    for seed, name in enumerate("ab"):
        mixed_table(seed=seed, text=False).to_csv(f"paper/{name}.csv", index=False)
    Path("paper/study.toml").write_text(
        'target = "y"\nfamilies = ["logistic", "tree"]\ntrials = 1\nuntuned = false\n'
        'out = "runs"\ndatasets = ["a.csv", {data = "b.csv", folds = 4}]\n'
    )
    with pytest.raises(harness.RunError, match=r"'a' of .*study.toml has no run"):
        harness.compare("paper/study.toml")
    boards = harness.run_all("paper/study.toml", workers=0, quiet=True)
    written = output("compare", "paper/study.toml", "--format", "csv", "-o", "all.parquet")
    table = pd.read_csv(io.StringIO(written), index_col="dataset")
    for name, board in boards.items():
        assert table.loc[name, "tree"] == board.table.set_index("family").loc["tree", "score"]
    assert set(table["metric"]) == {"auc"} and len(pd.read_parquet("all.parquet")) == 2
    shown = output("compare", "paper/study.toml")
    assert "4 folds for b" in shown and f"{table.loc['a', 'tree']:.4f}" in shown
    assert shown == output("compare", "a", "b", "--out", "paper/runs", "--mixed")
    with pytest.raises(harness.RunError, match="--mixed"):
        harness.compare(*boards.values())
    assert repr(harness.compare(*boards.values(), mixed=True)) == shown
