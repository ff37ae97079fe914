import numpy as np
import pandas as pd
import planted
import pytest
from helpers import noise_table, planned, shared
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from harness import DataError


def every_split(plan):
    """Outer and inner; an inner split may use only its study's training rows."""
    for fold in plan.folds:
        if fold.score:
            yield fold.train.index, fold.score.index
        assert fold.inner
        for split in fold.inner:
            assert set(split.train.index) | set(split.score.index) <= set(fold.train.index)
            yield split.train.index, split.score.index


def test_plain_folds_are_scikit_learns_and_repeats_differ():
    table = noise_table(100, 2, share=0.3)
    plan = planned(table, repeats=2, seed=3)
    expected = StratifiedKFold(5, shuffle=True, random_state=3).split(table, table["y"])
    scored = [fold.score.index.tolist() for fold in plan.outer]
    assert scored[:5] == [test.tolist() for _, test in expected] != scored[5:]
    assert all(not set(train) & set(test) for train, test in every_split(plan))


@pytest.mark.parametrize("options", [{}, {"folds": 3}, {"inner_folds": 3}, {"time": "t"}])
@pytest.mark.parametrize("groups", [30, 600])
def test_groups_stay_together(options, groups):
    table = noise_table(groups * 3, 2).assign(g=np.arange(groups * 3) // 3, t=np.arange(groups * 3))
    for train, test in every_split(planned(table, group="g", **options)):
        assert not set(table["g"][train]) & set(table["g"][test])


def test_time_trains_only_on_the_past_and_never_scores_one_class():
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(300) // 4, "D")
    table = noise_table(300, 2).assign(day=days)
    table.loc[90:160, "y"] = 0
    table = table.sample(frac=1, random_state=0, ignore_index=True)
    plan = planned(table.assign(day=table["day"].dt.strftime("%d/%m/%Y")), time="day")
    assert len(plan.outer) == 4
    for train, test in every_split(plan):
        assert table["day"][train].max() < table["day"][test].min()
        assert table["y"][test].nunique() == table["y"][train].nunique() == 2


def test_given_folds_keep_their_numbers(run):
    table = noise_table(120, 2).assign(part=[1, 2, 10] * 40)
    board = run(table, target="y", fold_column="part", families="tree", trials=1)
    assert board.splits["fold"].tolist() == table["part"].tolist()
    assert "part" not in board.run.origin.schema.inputs


@pytest.mark.parametrize(
    "name, values", [("s", ["Train", "test"]), ("is_test", [0, 1]), ("is_train", [True, False])]
)
def test_a_hold_out_split_has_no_final_study(name, values):
    plan = planned(
        noise_table(80, 2).assign(**{name: np.repeat(values, [60, 20])}), split_column=name
    )
    assert plan.final is None
    assert plan.outer[0].score.index.tolist() == list(range(60, 80))


@pytest.mark.parametrize(
    "options, values, message",
    [
        ({"split_column": "s"}, ["train", "val", "test", "train"], "needs the values"),
        ({"fold_column": "s"}, [0, 1, None, 1], "is blank"),
        ({"fold_column": "s", "group": "g"}, [0, 1, 0, 1], "separates rows"),
    ],
)
def test_unsound_folds_are_refused(options, values, message):
    with pytest.raises(DataError, match=message):
        planned(noise_table(80, 2).assign(s=values * 20, g=np.arange(80) // 4), **options)


@pytest.mark.parametrize("positives, folds", [(2, 2), (3, 3)])
def test_a_tiny_class_lowers_the_number_of_folds(run, positives, folds):
    table = noise_table(50, 2).assign(y=np.arange(50) < positives)
    board = run(table, target="y", families="knn,lightgbm", metric="f1", trials=2)
    assert len(board.ranked) == 2
    assert board.splits["fold"].nunique() == folds
    assert board.folds["auc"].notna().all()


def test_groups_with_one_label_are_scored_as_groups(run):
    board = run(
        shared("parkinsons.parquet"), target="status", group="subject", families="knn", trials=1
    )
    subjects = pd.read_parquet(shared("parkinsons.parquet"))["subject"]
    for fold in board.folds.query("family == 'knn'").itertuples():
        own = board.predictions.query("family == 'knn' and fold == @fold.fold")
        means = (
            pd.DataFrame({"y": own["actual"] == "1", "p": own["proba"].str[1]})
            .groupby(subjects[own["row"]].to_numpy())
            .mean()
        )
        assert sorted(fold.groups) == list(means.index)
        assert fold.group_score == pytest.approx(roc_auc_score(means["y"], means["p"]))


@pytest.mark.parametrize("count", [12, 80, 700, 3000])
@pytest.mark.parametrize("is_pure", [False, True])
def test_groups_of_any_sizes_give_balanced_folds_that_differ_by_repeat(count, is_pure):
    random = np.random.default_rng(count)
    sizes = np.minimum(random.zipf(1.6, count), count // 2) + max(0, 200 - count)
    group = np.repeat(np.arange(count), sizes)
    y = (random.random(count) < 0.2)[group] if is_pure else random.random(group.size) < 0.2
    table = noise_table(group.size, 1).assign(g=group, y=y)
    folds = 3 if count == 12 else 5
    plan = planned(table, group="g", rows="independent", folds=folds, repeats=2)
    scored = [fold.score.index for fold in plan.outer]
    largest = np.bincount(group, y).max()
    assert np.ptp([rows.size for rows in scored]) < 0.15 * group.size / folds
    assert np.ptp([y[rows].sum() for rows in scored]) <= max(0.15 * y.sum() / folds, largest)
    assert {*map(tuple, scored[:folds])} != {*map(tuple, scored[folds:])}


@pytest.mark.parametrize("senders", [20, 100, 300, 3000])
def test_copies_never_chain_groups_into_one_fold(senders):
    table, original = planted.messages(1500, np.repeat([1, 2, 6], [1300, 170, 30]), changed=0)
    table["sender"] = np.random.default_rng(0).integers(0, senders, len(table))
    plan = planned(table, group="sender")
    sizes = [len(fold.score) for fold in plan.outer]
    assert len(sizes) == 5
    assert sum(sizes) == len(table)
    assert max(sizes) < 1.15 * min(sizes)
    for train, test in every_split(plan):
        for related in (table["sender"].to_numpy(), original, plan.units):
            assert not set(related[train]) & set(related[test])
    assert min(len(fold.train) for fold in plan.outer) > 0.7 * len(table)


def test_a_run_with_copies_across_groups_reproduces_and_scores_noise_at_chance(run):
    table = pd.concat([noise_table(200, 3)] * 2, ignore_index=True).assign(g=np.arange(400) % 23)
    board = run(table, target="y", group="g", families="knn", trials=2, metric="f1")
    assert "no copy of a scored row" in board.metadata["splitting"]
    assert board.table["auc"].max() < 0.62
    assert board.best.reproduce()


def test_rows_too_common_for_one_fold_are_dealt_singly():
    table = noise_table(600, 3)
    table.iloc[:180, :3], table.iloc[180:360, :3] = 0.0, 1.0
    sizes = [len(fold.score) for fold in planned(planted.shuffled(table)).outer]
    assert sizes == [120] * 5


def sorted_subjects(rows, each, shares, effect, seed):
    random, who = np.random.default_rng(seed), np.arange(rows) // each
    y = np.searchsorted(np.cumsum(shares), (who + 0.5) / (who.max() + 1))
    X = random.normal(size=(rows, 8)) + effect * random.normal(size=(who.max() + 1, 8))[who]
    return pd.DataFrame(X).add_prefix("x").assign(y=y), who


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.4, 0.6), (0.1, 0.9), (0.2, 0.3, 0.5)])
def test_stretches_of_a_file_sorted_by_class_give_each_fold_the_tables_mix(shares, seed):
    table, _ = sorted_subjects(1000, 1, shares, 0, seed)
    plan = planned(table, rows="ordered", repeats=2, seed=seed)
    for fold in plan.outer:
        assert np.bincount(table["y"][fold.score.index]) / len(fold.score) == pytest.approx(
            shares, abs=0.04
        )
    assert not plan.notes


def test_a_poor_mix_is_named_and_not_mended_by_cutting_through_subjects():
    table, who = sorted_subjects(900, 60, (0.5, 0.5), 3, 0)
    plan = planned(table, rows="ordered", copies="split")
    assert (pd.Series(plan.units).groupby(who).nunique() == 1).all()
    assert any("differ in their mix" in note for note in plan.notes)


def test_groups_are_traded_until_the_folds_have_one_mix():
    sizes = np.tile([90, 90, 60, 60, 60], 2)  # taken largest first, they come to 210 and 150
    group = np.repeat(np.arange(sizes.size), sizes)
    table = noise_table(group.size, 1).assign(g=group, y=group // 5)
    for fold in planned(table, group="g", rows="independent", folds=2, repeats=5).outer:
        assert table["y"][fold.score.index].mean() == 0.5


def test_stretches_of_any_small_sorted_table_are_runs_that_can_be_dealt():
    for rows in range(12, 130, 9):
        table, _ = sorted_subjects(rows, 1 + rows % 3, (0.35, 0.65), 2, rows)
        plan = planned(table, rows="ordered", copies="split", folds=2 + rows % 4)
        assert (np.diff(plan.units) >= 0).all()
        assert sum(len(fold.score) for fold in plan.outer) == rows
