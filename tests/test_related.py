"""Related rows never flatter a default run, and independent rows are never held out together."""

import numpy as np
import pandas as pd
import planted
import pytest
from helpers import noise_table, shared, understood
from imblearn.over_sampling import SMOTE
from planted import named, one_hot, shuffled, states, subjects, with_codes
from scipy.signal import lfilter
from sklearn.datasets import make_blobs
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from harness import DataError, SettingsError
from harness.config.options import Settings
from harness.data.related import quick
from harness.data.related.probe import Probe, Relation
from harness.data.related.ruler import Ruler
from harness.data.splits.plan import make_plan


def planned(table, **options):
    dataset = understood(table, **options)
    return dataset, make_plan(dataset, Settings.parse(options))


def nearest_neighbour_auc(table, **options):
    """What plain scikit-learn scores on the folds that the harness chooses."""
    dataset, plan = planned(table, **options)
    X, y, scores = pd.get_dummies(dataset.prepared).to_numpy(float), dataset.y, []
    for fold in plan.outer:
        train, test = fold.train.index, fold.score.index
        model = KNeighborsClassifier(5, weights="distance").fit(X[train], y[train])
        scores.append(roc_auc_score(y[test], model.predict_proba(X[test])[:, 1]))
    return np.mean(scores)


def repeated(table, times=3):
    return shuffled(pd.concat([table] * times))


def categories(columns, levels, rows=200):
    random = np.random.default_rng(0)
    table = planted.features(random.integers(0, levels, (rows, columns))).map("v{}".format)
    return table.assign(y=random.integers(0, 2, rows))


def relabelled(table):
    return table.assign(y=planted.noisy(table["y"].to_numpy(), 0.3, np.random.default_rng(1)))


def calendar_parts(when, names=("year", "month", "day", "hour")):
    return dict(zip(names, (when.year, when.month, when.day, when.hour), strict=True))


def seasons(spell, rows=1200):
    """Independent rows, whose label follows the season and the hour."""
    random = np.random.default_rng(0)
    when = pd.Timestamp("2019-01-01") + pd.to_timedelta(random.random(rows) * 1500, "D")
    merit = np.sin(when.day_of_year / 58.1) + np.sin(when.hour / 3.8)
    table = planted.features(merit.to_numpy()[:, None] + random.normal(0, 2, (rows, 3)))
    return table.assign(**spell(when), y=(merit + random.normal(0, 0.5, rows) > 0).astype(int))


def combinations():
    levels = np.indices((4, 4, 4, 3, 3)).reshape(5, -1).T
    is_good = levels[:, :2].sum(axis=1) * levels[:, 2:].sum(axis=1) > 9
    return planted.features(levels).map("v{}".format).assign(y=is_good.astype(int))


def whole_numbers(rows, columns, levels, share):
    random = np.random.default_rng(0)
    table = planted.features(random.integers(0, levels, (rows, columns)))
    return table.assign(y=(random.random(rows) < share).astype(int))


def blobs(rows, centres, labels=None):
    X, y = make_blobs(rows, 10, centers=centres, random_state=0)
    return planted.features(X).assign(y=[f"class {each % (labels or centres)}" for each in y])


def designed():
    random = np.random.default_rng(0)
    settings = random.permutation(np.tile(np.mgrid[:3, :3, :3].reshape(3, -1).T, (15, 1)))
    table = planted.features(settings + random.normal(0, 0.01, settings.shape))
    return table.assign(y=settings.sum(axis=1) % 2)


def mixed_clusters():
    table = planted.clusters()
    return table.assign(y=table["y"] ^ (np.random.default_rng(1).random(len(table)) < 0.25))


def drawn_until_even():
    """The file ends in a run of the rarer class, as SMOTE's does."""
    return whole_numbers(3000, 6, 10, 0.15).groupby("y").head(300)


INDEPENDENT = {
    "a category and its codes": lambda: with_codes(states()),
    "the same, with no noise": lambda: with_codes(states(plans=3, noise=0)),
    "the same, sparsely filled": lambda: with_codes(states(600, 200, 4, seed=1)),
    "the same, with four classes": lambda: with_codes(states(plans=3, classes=4)),
    "the same, sorted": lambda: with_codes(states()).sort_values("state"),
    "nothing but a category and its codes": lambda: with_codes(states(600, 200, plans=1)),
    "one-hot": lambda: one_hot(states(2000, 12, 3)),
    "one-hot with no noise": lambda: one_hot(states(500, 6, 4, noise=0)),
    "one-hot of one category": lambda: one_hot(states(plans=1)),
    "one-hot, sorted": lambda: one_hot(states().sort_values("state")),
    "one-hot beside a number": lambda: one_hot(states(600, 60, 1)).assign(
        x=np.arange(600) ** 3 % 7.1
    ),
    "shops": lambda: named(planted.shops(), "shop"),
    "numbered shops": lambda: named(planted.shops(), "shop_id", int).sort_values("shop_id"),
    "many small shops": lambda: named(planted.shops(count=150, shift=0.5), "shop"),
    "a category that shifts the features": lambda: named(planted.shops(shift=1), "outlet"),
    "two clusters for each class": lambda: blobs(600, 4, labels=2),
    "a designed experiment, set with a small error": lambda: designed(),
    "a cluster for each of many classes": lambda: blobs(1000, 20),
    "the same, of a few rows each": lambda: blobs(300, 20),
    "the same, in a large table": lambda: blobs(4000, 50),
    "a fine checkerboard": lambda: planted.checkerboard(1500, 16),
    "sorted by class": lambda: planted.honest().sort_values("y"),
    "sorted by class and feature": lambda: planted.honest().sort_values(["y", "x0"]),
    "a date and an ID that do not matter": lambda: planted.honest().assign(
        day=planted.minutes(800), patient_id=np.arange(800) // 4
    ),
    "counts written out in order": lambda: states(1500, 4, 3, 0.8).sort_values(
        ["plan", "state", "y"]
    ),
    "dates of birth": planted.births,
    "seasons and hours in columns of their own": lambda: seasons(calendar_parts),
    "seasons of several years, by date": lambda: seasons(lambda when: {"day": when.normalize()}),
    "times of day over many days": lambda: seasons(lambda when: {"at": when.strftime("%H:%M:%S")}),
    "every combination, written out": lambda: combinations(),
    "whole numbers, drawn until the classes are even": lambda: drawn_until_even(),
}


@pytest.mark.parametrize("case", INDEPENDENT)
def test_independent_rows_get_ordinary_folds(case):
    dataset, plan = planned(INDEPENDENT[case]())
    assert plan.units is None
    assert plan.description == "5 stratified folds"
    assert not any("--rows" in note for note in dataset.notes)


@pytest.mark.parametrize("restate", [with_codes, one_hot])
def test_redundant_columns_keep_the_signal(restate):
    assert nearest_neighbour_auc(restate(states())) > nearest_neighbour_auc(states()) - 0.03 > 0.7


def test_a_lone_category_is_no_identifier():
    assert "state" in understood(with_codes(states(plans=1))).schema.inputs


COPIED = {
    "numbers": lambda: repeated(noise_table(200, 5)),
    "one number": lambda: repeated(noise_table(200, 1)),
    "twenty times": lambda: repeated(noise_table(200, 5), 20),
    "drawn with replacement": lambda: noise_table(300, 4).sample(600, replace=True, random_state=0),
    "labelled again": lambda: relabelled(repeated(noise_table(200, 2))),
    "categories": lambda: repeated(categories(8, 5)),
    "categories labelled again": lambda: relabelled(repeated(categories(8, 5))),
    "categories of few possible rows": lambda: repeated(categories(8, 2)),
    "one-hot": lambda: pd.get_dummies(repeated(categories(5, 5))),
    "near": lambda: planted.jittered(300)[0],
    "near, loosely": lambda: planted.jittered(300, jitter=0.1)[0],
    "near, in two columns": lambda: planted.jittered(300, jitter=0.002, columns=2)[0],
    "near, ten times": lambda: planted.jittered(140, 10, 0.05)[0],
    "near, of some rows": lambda: planted.jittered(600, np.repeat([1, 3], [450, 150]))[0],
}


@pytest.mark.parametrize("case", COPIED)
def test_copies_of_noise_score_at_chance(case):
    table = COPIED[case]()
    assert nearest_neighbour_auc(table) < 0.6 < nearest_neighbour_auc(table, copies="split")
    assert "keeping copied rows together" in planned(table)[1].description


def test_a_repeated_table_of_few_possible_rows_keeps_its_signal():
    table = with_codes(states())
    assert nearest_neighbour_auc(repeated(table)) > 0.7


@pytest.mark.parametrize(
    "make",
    [
        lambda: planted.jittered(2000, jitter=0.03, classes=3),
        lambda: planted.messages(),
        lambda: planted.messages(800),
        lambda: planted.messages(changed=0),
    ],
)
def test_near_copies_are_found_in_text_and_beyond_the_sample(make):
    table, original = make()
    dataset, plan = planned(table)
    assert (pd.Series(plan.units).groupby(original).nunique() == 1).mean() > 0.97
    assert np.bincount(plan.units).max() < 30
    assert "--copies split" in plan.notes[0]
    assert np.array_equal(dataset.copies, understood(table).copies)


@pytest.mark.parametrize("uncopied", [0, 6])
@pytest.mark.parametrize("option", ["time", "fold_column"])
def test_near_copies_across_the_users_own_folds_are_noted(option, uncopied):
    def notes(table, column):
        return " ".join(understood(table.assign(own=column), **{option: "own"}).notes)

    table, original = planted.jittered()
    noise = np.random.default_rng(1).normal(size=(len(table), uncopied))
    table = table.join(pd.DataFrame(noise, table.index).add_prefix("noise"))
    dealt = np.random.default_rng(0).integers(0, 6, len(table))
    assert "score near copies" in notes(table, dealt)
    assert "score near copies" not in notes(table, original % 6)


@pytest.mark.parametrize("codes", [[-9], [-9, -8, -7]])
def test_blank_records_with_their_own_labels_are_no_copies(codes):
    table = noise_table(3000, 5)
    for start, code in enumerate(codes):
        table.iloc[start::20, :-1] = code
    _, plan = planned(table)
    blanks = [(table["x0"].iloc[fold.score.index] == -9).sum() for fold in plan.outer]
    assert min(blanks) > 15
    copied = table.assign(y=table["y"].mask(table["x0"] < -6, 1))
    assert np.unique(understood(copied).copies[table["x0"] == -9]).size == 1


def test_tight_near_copies_are_found_exactly():
    table, original = planted.jittered(jitter=1e-4)
    assert np.array_equal(pd.factorize(planned(table)[1].units)[0], pd.factorize(original)[0])


SUBJECTS = {
    "patient_id": lambda: named(subjects(), "patient_id"),
    "PatientID": lambda: shuffled(named(subjects(), "PatientID", int)),
    "who": lambda: shuffled(subjects(each=(3, 20))),
    "tag": lambda: shuffled(named(subjects(20, (50, 150)), "tag")),
    "id": lambda: named(subjects(300, 2), "id", int),  # left out, as a row number
    "customer": lambda: shuffled(named(subjects(spread=20), "customer")),  # known by name alone
    "code": lambda: named(subjects(classes=4), "code"),
    "subject": lambda: shuffled(named(subjects(6, 100), "subject")),
    "ref": lambda: shuffled(named(subjects(1500, 4), "ref")),
    "few": lambda: named(subjects(12, 3, noise=0), "few"),
}


@pytest.mark.parametrize("name", SUBJECTS)
def test_subjects_stop_the_run_and_either_answer_settles_it(name):
    table = SUBJECTS[name]()
    with pytest.raises(DataError, match=f"--group '{name}'.* --rows independent"):
        understood(table)
    assert planned(table, group=name)[1].description.endswith(f"each '{name}' together")
    assert planned(table, rows="independent")[1].units is None


def with_attributes():
    """Only a height and a weight say which rows are of one person."""
    random, who = np.random.default_rng(0), np.arange(400) // 5
    table = noise_table(400, 3).assign(y=random.integers(0, 2, 80)[who])
    return table.assign(**{name: random.normal(size=80).round(2)[who] for name in ("cm", "kg")})


def with_a_fresh_column():
    return repeated(noise_table(200, 3), 2).assign(z=np.random.default_rng(1).normal(size=400))


@pytest.mark.parametrize("make", [with_attributes, with_a_fresh_column])
def test_subjects_that_no_column_names_are_found_by_what_they_share(make):
    with pytest.raises(DataError, match="--group '") as stop:
        understood(shuffled(make()))
    column = str(stop.value).split("'")[1]
    honest = nearest_neighbour_auc(make(), group=column)
    assert honest < 0.6
    assert nearest_neighbour_auc(make(), rows="independent") > honest + 0.05


def test_dropping_a_subject_does_not_hide_it_but_keeping_it_is_an_answer():
    with pytest.raises(DataError, match="--group 'who'"):
        understood(subjects(), drop="who")
    assert planned(subjects(), keep="who")[1].units is None


def test_groups_within_subjects_are_too_small():
    table = subjects().assign(visit=np.arange(600) // 2)
    with pytest.raises(DataError, match="--group 'who'"):
        understood(table, group="visit")


def test_under_time_only_subjects_with_a_fixed_label_stop_the_run():
    order = np.random.default_rng(0).permutation(600)
    with pytest.raises(DataError, match="--group 'who'"):
        understood(subjects(noise=0).assign(t=order), time="t")
    assert (
        "'who' values that were trained on"
        in understood(subjects().assign(t=order), time="t").notes[0]
    )


CLOCKS = {
    "dates": planted.minutes(1500),
    "text": planted.minutes(1500).strftime("%d/%m/%Y %H:%M"),
    "days": planted.minutes(1500).strftime("%Y-%m-%d"),
    "timestamp": 1.7e9 + np.arange(1500) * 60.5,
    "number": np.arange(1500),
    "clock": (planted.minutes(1)[0] + pd.to_timedelta(np.arange(1500) * 20, "s")).strftime("%X"),
    "recorded": 1_700_000_000 + np.arange(1500) // 2 * 60,
    "logged": 1.7e12 + np.arange(1500) * 500.5,
}


@pytest.mark.parametrize("name", CLOCKS)
@pytest.mark.parametrize("is_dropped", [False, True])
def test_time_stops_the_run_and_either_answer_settles_it(name, is_dropped):
    table = shuffled(planted.readings(classes=2 + is_dropped).assign(**{name: CLOCKS[name]}))
    with pytest.raises(DataError, match=f"--time '{name}'.* --rows independent"):
        understood(table, drop=[name] if is_dropped else [])
    assert "each trained on its past" in planned(table, time=name)[1].description
    assert planned(table, rows="independent")[1].units is None


def wandering(spell, seed=0, rows=600):
    """A daily quantity that follows one feature and a random walk."""
    random, days = np.random.default_rng(seed), pd.date_range("2022-01-01", periods=rows)
    table = planted.features(random.normal(size=(rows, 3)))
    y = 2 * table["x0"] + random.normal(0, 0.5, rows).cumsum()
    return shuffled(table.assign(**spell(days), y=y))


@pytest.mark.parametrize("seed", [0, 1, 3, 4])
@pytest.mark.parametrize("as_cells", [pd.Index, lambda days: days.as_unit("s").astype("int64")])
def test_a_slow_swing_with_a_date_stops_the_run(as_cells, seed):
    table = wandering(lambda days: {"when": as_cells(days)}, seed)
    with pytest.raises(DataError, match="--time 'when'"):
        understood(table)
    assert "each trained on its past" in planned(table, time="when")[1].description


def test_a_time_that_shows_in_the_parts_of_a_date_goes_by_the_dates_name(monkeypatch):
    table = wandering(lambda days: {"when": days}, 1)
    assert planned(table, keep=["when"])[1].units is None
    monkeypatch.setattr("harness.data.related.survey.possible_clocks", lambda *_: [])
    with pytest.raises(DataError, match=r"use --time 'when'\."):
        understood(table)


def test_a_slow_swing_over_a_year_month_and_day_is_held_out_in_stretches():
    assert understood(wandering(calendar_parts, 3)).is_in_stretches


def test_a_swing_with_a_date_of_birth_can_be_called_fair():
    table = planted.births(2000).drop(columns="x0")
    noise = np.random.default_rng(1).normal(0, 0.5, len(table))
    table["y"] = 30 * (table["born"].rank(pct=True) - 0.5) ** 2 + noise
    with pytest.raises(DataError, match="--keep 'born'"):
        understood(table)
    assert planned(table, keep=["born"])[1].units is None


@pytest.mark.parametrize(
    "make",
    [
        planted.readings,
        lambda: planted.readings(8000, 40),
        lambda: subjects(150, spread=0.5).drop(columns="who"),
    ],
)
def test_the_order_of_the_file_stops_the_run(make):
    table = make()
    with pytest.raises(DataError, match=r"--rows ordered.* --rows independent"):
        understood(table)
    honest, flattered = (
        nearest_neighbour_auc(table, rows=how) for how in ("ordered", "independent")
    )
    assert honest < 0.62 < flattered
    assert "keeping stretches of the file together" in planned(table, rows="ordered")[1].description
    with pytest.raises(SettingsError, match="Give only one"):
        understood(table, rows="ordered", time="x0")


@pytest.mark.parametrize("rows, columns", [(500, 6), (4000, 20)])
@pytest.mark.parametrize("decimals", [2, 15])
def test_rows_made_by_smote_stop_the_run(rows, columns, decimals):
    table = noise_table(rows, columns, share=0.2)
    X, y = SMOTE(random_state=0).fit_resample(table.drop(columns="y"), table["y"])
    with pytest.raises(DataError, match="as SMOTE makes"):
        understood(shuffled(X.round(decimals).assign(y=y)))


@pytest.mark.parametrize(
    "option, values", [("fold_column", [0, 1, 2, 3]), ("split_column", [0, 0, 0, 1])]
)
@pytest.mark.parametrize(
    "make",
    [
        subjects,
        planted.readings,
        lambda: planted.jittered(200)[0],
        lambda: repeated(categories(8, 5)),
    ],
)
def test_no_label_changes_anything_under_given_folds(option, values, make):
    table = make()
    table["part"] = np.resize(values, len(table))
    (one, plan), (other, same) = (
        planned(each, **{option: "part"})
        for each in (
            table,
            table.assign(y=table["y"].where(table["part"] != 1, relabelled(table)["y"])),
        )
    )
    scored = 1 if option == "fold_column" else 0
    assert plan.outer[scored] == same.outer[scored]
    assert np.array_equal(plan.outer[scored].score.index, np.flatnonzero(table["part"] == 1))
    assert one.schema == other.schema
    assert np.array_equal(one.copies, other.copies)


def test_given_folds_that_part_subjects_are_pointed_out():
    table = subjects(noise=0)
    assert (
        "'who' values" in understood(table.assign(f=np.arange(600) % 4), fold_column="f").notes[-1]
    )
    notes = understood(table.assign(f=table["who"] % 4), fold_column="f").notes
    assert not any("'who' values" in note for note in notes)


def test_the_quick_score_is_scikit_learns_auc():
    random = np.random.default_rng(0)
    y, outputs = random.integers(0, 3, 300), random.dirichlet([1, 1, 1], 300)
    assert quick.score(outputs, y).value == pytest.approx(
        roc_auc_score(y, outputs, multi_class="ovr")
    )


def test_noise_is_rarely_taken_for_a_relation():
    table = noise_table(150, 4).assign(day=planted.minutes(4500)[::30], user=np.arange(150) // 3)
    stops = 0
    for seed in range(25):
        try:
            understood(table.assign(y=np.random.default_rng(seed).permutation(table["y"])))
        except DataError:
            stops += 1
    assert stops <= 2


def test_a_copy_is_no_further_evidence_of_a_relation():
    def noise(times):
        dataset = understood(pd.concat([noise_table(90, 3)] * times), rows="independent")
        original, schema = np.tile(np.arange(90), times), dataset.schema
        ruler = Ruler(dataset.prepared, schema.blocks)
        probe = Probe(ruler, dataset.y, [original], copies=original)
        return probe.ask(Relation(original // 3, is_feature=True), margin=-np.inf).noise

    assert noise(6) > 0.7 * noise(1)


def test_public_readings_stop_only_where_time_matters():
    understood(shared("occupancy.parquet"), target="Occupancy")
    with pytest.raises(DataError, match="--time 'date'"):
        understood(shared("occupancy.parquet"), target="Occupancy", drop="Light")


def answers(levels, columns, rows=400):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, levels, (rows, columns))).add_prefix("q")
    return table.assign(y=(random.random(rows) < 0.08).astype(int))


@pytest.mark.parametrize("levels, columns", [(2, 8), (4, 4)])
def test_an_oversampled_class_of_few_possible_rows_stops_the_run(levels, columns):
    table = answers(levels, columns)
    extra = table[table["y"] == 1].sample(340, replace=True, random_state=0)
    with pytest.raises(DataError, match="as oversampling makes it"):
        understood(shuffled(pd.concat([table, extra])))
    understood(shuffled(pd.concat([table, extra])), rows="independent")


@pytest.mark.parametrize("rule", ["q0 + q1 + q2 + q3 == 4", "(q0 + q1 + q2) % 2", "q0 == q1"])
def test_a_class_that_a_rule_confines_is_not_taken_for_oversampled(rule):
    table = answers(2, 8, 3000)
    assert planned(table.assign(y=table.eval(rule).astype(int)))[1].units is None


def parted_share(units, sets):
    """The share of the sets whose rows may fall in different folds."""
    return (pd.Series(units).groupby(np.asarray(sets)).nunique() > 1).mean()


def test_a_file_whose_order_flatters_a_little_is_split_in_stretches():
    random = np.random.default_rng(0)
    table = planted.honest(1500, strength=1.5)
    spell = np.arange(1500) // 15
    table[["x2", "x3", "x4"]] = (
        random.normal(size=(100, 3))[spell] + 0.2 * table[["x2", "x3", "x4"]]
    )
    merit = table["x0"] + table["x1"] + 1.2 * random.normal(size=100)[spell]
    table["y"] = (merit > 0).astype(int)
    dataset, plan = planned(table)
    assert plan.description.endswith("stretches of the file together")
    assert "--rows independent" in dataset.notes[0]
    assert nearest_neighbour_auc(table) < nearest_neighbour_auc(table, rows="independent") - 0.03


def spells(luck, seed, rows=3000):
    """Runs of 15 rows look alike in three columns, and share some luck in their labels."""
    random = np.random.default_rng(seed)
    spell = np.arange(rows) // 15
    own = random.normal(size=(rows, 2))
    alike = random.normal(size=(rows // 15, 3))[spell] + random.normal(0, 0.2, (rows, 3))
    merit = (
        own.sum(axis=1) + luck * random.normal(size=rows // 15)[spell] + random.normal(size=rows)
    )
    return planted.features(np.c_[own, alike]).assign(y=(merit > 0).astype(int))


def test_flattery_that_a_small_sample_leaves_in_doubt_is_settled_on_a_larger_one():
    def found(luck):
        return sum(understood(spells(luck, seed)).is_in_stretches for seed in range(5))

    table = spells(1.2, 1)
    assert nearest_neighbour_auc(table) < nearest_neighbour_auc(table, rows="independent") - 0.02
    assert found(1.2) >= 4
    assert found(0) == 0


def test_a_public_table_laid_out_by_experiment_is_split_in_stretches():
    table = pd.read_parquet(shared("../corpus/regression/airfoil.parquet"))
    assert planned(table, target="target")[1].description.endswith("of the file together")


def test_a_measurement_named_like_a_time_does_not_hide_the_order_of_the_file():
    table = pd.read_parquet(shared("../corpus/classification/jm1.parquet"))  # t is an effort
    assert "stretches of the file" in planned(table, target="target")[1].description


def test_a_time_that_flatters_beside_the_order_of_the_file_stops_the_run():
    by_file = spells(2, 0, rows=1200).assign(day=np.random.default_rng(0).random(1200))
    by_day = spells(9, 1, rows=900).assign(day=np.sort(np.random.default_rng(1).random(900)))
    table = pd.concat([by_file, shuffled(by_day)], ignore_index=True)
    assert understood(table.drop(columns="day")).is_in_stretches
    with pytest.raises(DataError, match="--time 'day'"):
        understood(table)


def speakers(count=15, words=12, takes=5):
    """Each speaker says every word in turn, several times, and in a way of their own."""
    random = np.random.default_rng(0)
    who, _, word = np.indices((count, takes, words)).reshape(3, -1)
    values = random.normal(size=(words, 6))[word] + random.normal(size=(count, words, 6))[who, word]
    return planted.features(values + random.normal(0, 0.4, values.shape)).assign(y=word), who


def test_relatives_far_apart_in_the_file_are_seen_and_kept_together():
    table, who = speakers()
    with pytest.raises(DataError, match="--rows ordered"):
        understood(table)
    assert parted_share(understood(table, rows="ordered").stretches, who) == 0


def every(seconds, rows=900):
    return pd.Timestamp("2023-12-20 08:00") + pd.to_timedelta(np.arange(rows) * seconds, "s")


PIECED = {
    "year to hour": calendar_parts(every(3600)),
    "in another language": calendar_parts(every(9 * 3600), ("jahr", "monat", "tag", "stunde")),
    "a month by name": {"month": every(20_000).month_name(), "day": every(20_000).day},
    "two dates and a time": {"on": every(120).date, "at": every(120).strftime("%H:%M")},
    "hours to seconds": {unit: getattr(every(7), unit) for unit in ("hour", "minute", "second")},
}


@pytest.mark.parametrize("case", PIECED)
def test_time_in_pieces_is_split_in_stretches(case):
    table = shuffled(planted.readings(900).assign(**PIECED[case], moment=np.arange(900)))
    moment = table.pop("moment")
    dataset = understood(table)
    assert f"Rows close in {next(iter(PIECED[case]))!r}" in dataset.notes[-1]
    assert np.count_nonzero(np.diff(dataset.stretches[np.argsort(moment)])) <= 40


def test_a_days_own_effect_counts_though_no_other_column_gives_it_away():
    random = np.random.default_rng(0)
    day = random.integers(0, 200, 1500)
    table = noise_table(1500, 3).assign(
        y=planted.noisy(random.integers(0, 2, 200)[day], 0.3, random)
    )
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    assert understood(table.assign(**calendar_parts(when))).stretches is not None
    with pytest.raises(DataError, match="--time 'on'"):
        understood(table.assign(on=when))
    recurring = understood(table.assign(month=when.month, day=when.day))
    assert recurring.stretches is None and "more rows of these days" in recurring.notes[-1]


def test_time_in_pieces_stops_the_run_if_groups_decide_the_folds():
    table = planted.readings(900).assign(**PIECED["year to hour"], g=np.arange(900) % 50)
    with pytest.raises(DataError, match="give --time a column of full dates"):
        understood(shuffled(table), group="g")


@pytest.mark.parametrize(
    "rows, times",
    [(100, 30), (20, 100), (20, 300), (50, 200), (25, 20), (60, np.arange(60) % 30 + 10)],
)
def test_large_sets_of_near_copies_are_found(rows, times):
    table, original = planted.jittered(rows, times, jitter=0.05)
    assert np.array_equal(pd.factorize(understood(table).copies)[0], pd.factorize(original)[0])


@pytest.mark.parametrize(
    "rows, times", [(6, 100), (12, 50), (10, 2000), (8, np.arange(8) ** 2 * 4 + 20)]
)
def test_sets_that_may_be_copies_or_clusters_stop_the_run_and_take_either_answer(rows, times):
    table, original = planted.jittered(rows, times, jitter=0.05)
    with pytest.raises(
        DataError, match=f"{rows} large sets .*--copies together.*--rows independent"
    ):
        understood(table)
    kept = understood(table, copies="together").copies
    assert np.array_equal(pd.factorize(kept)[0], pd.factorize(original)[0])
    assert understood(table, rows="independent").copies is None


def with_blanks(X, random):
    return X.mask(random.random(X.shape) < 0.05)


def with_categories_of_their_own(X, random):
    return X.assign(**{name: random.choice(list("abcd"), len(X)) for name in ("c", "d")})


def with_numbers_of_their_own(X, random):
    return X.assign(u=random.normal(size=len(X)), v=random.normal(size=len(X)))


@pytest.mark.parametrize("rows, times, answer", [(20, 30, "together"), (150, 4, "auto")])
@pytest.mark.parametrize(
    "blur", [with_blanks, with_categories_of_their_own, with_numbers_of_their_own]
)
def test_blanks_and_columns_that_were_not_copied_hide_no_copies(blur, rows, times, answer):
    table, original = planted.jittered(rows, times, jitter=0.05, columns=8)
    table = blur(table.drop(columns="y"), np.random.default_rng(0)).assign(y=table["y"])
    copies = pd.Series(understood(table, copies=answer).copies)
    assert (copies == copies.groupby(original).transform("median")).mean() > 0.97
    assert copies.nunique() > 0.8 * rows


@pytest.mark.parametrize("own", [1, 3, 12])
@pytest.mark.parametrize("rows, times", [(400, 2), (200, 3), (100, 8), (1500, 3)])
def test_copies_are_found_among_any_number_of_columns_that_were_not_copied(rows, times, own):
    table, original = planted.jittered(rows, times, jitter=0.02, columns=6)
    noise = np.random.default_rng(1).normal(size=(len(table), own))
    table = table.join(pd.DataFrame(noise, table.index).add_prefix("own"))
    copies = pd.Series(understood(table.sample(frac=1, axis=1, random_state=0)).copies)
    assert (copies.groupby(original).nunique() == 1).mean() > 0.97
    assert copies.nunique() > 0.8 * rows


def test_two_closely_copied_measurements_are_enough():
    """So few columns can also chain the sets into large ones, which take an answer."""
    table, original = planted.jittered(200, 4, jitter=0.005, columns=2)
    table = with_numbers_of_their_own(table, np.random.default_rng(1))
    copies = pd.Series(understood(table, copies="together").copies)
    assert (copies.groupby(original).nunique() == 1).mean() > 0.97


@pytest.mark.parametrize(
    "make", [planted.clusters, mixed_clusters, lambda: blobs(600, 20, labels=2)]
)
def test_clusters_that_give_the_label_away_are_asked_about(make):
    with pytest.raises(DataError, match="clusters that new rows will fall in too"):
        understood(make())
    assert nearest_neighbour_auc(make(), rows="independent") > 0.65


@pytest.mark.parametrize(
    "columns, levels, order", [(3, 8, None), (8, 2, None), (6, 10, shuffled), (15, 5, shuffled)]
)
def test_rows_made_by_smote_among_whole_numbers_stop_the_run(columns, levels, order):
    table = whole_numbers(700, columns, levels, 0.15)
    X, y = SMOTE(random_state=0).fit_resample(table.drop(columns="y"), table["y"])
    with pytest.raises(DataError, match="as SMOTE makes"):
        understood(X.assign(y=y).pipe(order or pd.DataFrame.copy))


def amounts(shape=lambda merit: merit, rows=600):
    random = np.random.default_rng(0)
    table = planted.features(random.normal(size=(rows, 3)))
    return table.assign(y=shape(table["x0"] + table["x1"] + random.normal(0, 0.3, rows)))


def measured(table, sets, noise=0.3):
    """A quantity that only knowing the set tells."""
    random, sets = np.random.default_rng(1), pd.factorize(sets)[0]
    return table.assign(y=random.normal(size=sets.size)[sets] + random.normal(0, noise, sets.size))


def priced(table, noise):
    return measured(table, table["state"] + table["plan"], noise)


INDEPENDENT_AMOUNTS = {
    "skewed": lambda: amounts(np.exp),
    "mostly zero": lambda: amounts(lambda merit: (merit - 1).clip(0)),
    "few values, sorted": lambda: amounts(np.round).sort_values("y"),
    "sorted by the target": lambda: amounts().sort_values("y"),
    "sorted by a feature": lambda: amounts().sort_values("x0"),
    "few combinations": lambda: priced(with_codes(states(400, 200, 4)), 0.02),
    "a category that nearly fixes it": lambda: priced(states(600, 15, 1), 0.02),
    "sorted by two categories": lambda: (
        priced(states(1200, 6, 8), 0.5).assign(x=amounts(rows=1200)["x0"])
    ).sort_values(["state", "plan"]),
}


@pytest.mark.parametrize("case", INDEPENDENT_AMOUNTS)
def test_independent_rows_of_a_quantity_get_ordinary_folds(case):
    assert not understood(INDEPENDENT_AMOUNTS[case](), task="regression").has_related_rows


def test_subjects_are_known_by_a_noisy_quantity_of_their_own():
    table = shuffled(named(subjects(100, (2, 9), spread=20), "ref"))
    table = measured(table, table["ref"])
    with pytest.raises(DataError, match=r"rank correlation is .* --group 'ref'"):
        understood(table, task="regression")
    timed = understood(table.assign(t=np.arange(len(table))), task="regression", time="t")
    assert "'ref' values that were trained on" in timed.notes[-1]


@pytest.mark.parametrize("times, jitter", [(3, 0), (3, 0.02), (20, 0.02)])
def test_copies_with_a_noisy_quantity_stay_together(times, jitter):
    table, original = planted.jittered(60, times, jitter)
    copies = understood(measured(table, original), task="regression").copies
    assert np.array_equal(pd.factorize(copies)[0], pd.factorize(original)[0])


def test_time_and_order_stop_the_run_for_a_quantity():
    table = measured(planted.readings(900), np.arange(900) // 30)
    with pytest.raises(DataError, match="--rows ordered"):
        understood(table, task="regression")
    with pytest.raises(DataError, match="--time 'day'"):
        understood(shuffled(table.assign(day=planted.minutes(900))), task="regression")


def test_the_quick_correlation_follows_from_the_auc_of_cuts_between_bands():
    random = np.random.default_rng(0)
    bands, outputs = random.integers(0, 3, 300), random.dirichlet([1, 1, 1], 300)
    areas = [roc_auc_score(bands > cut, outputs @ [0, 1, 2]) for cut in (0, 1)]
    assert quick.correlation(outputs, bands).value == pytest.approx(2 * np.mean(areas) - 1)


DISGUISES = {
    "other units": lambda y: 32 + 1.8 * y,
    "another scale": lambda y: -np.log(y),
    "rounded": lambda y: y.round(1),
    "quartiles": lambda y: pd.qcut(y, 4, labels=False),
    "named bins": lambda y: pd.cut(y, [0, 0.5, 2, np.inf], labels=list("lmh")).astype(str),
    "bins with blanks": lambda y: pd.qcut(y, 3).astype(str).mask(y.index % 5 == 0),
    "above a limit": lambda y: y > 2,
}


@pytest.mark.parametrize("case", DISGUISES)
def test_a_quantity_in_disguise_stops_the_run(case):
    table = amounts(np.exp, 300)
    with pytest.raises(DataError, match="'z' is the target under another name"):
        understood(table.assign(z=DISGUISES[case](table["y"])), task="regression")


FAIR = {
    "a close estimate": lambda x, noise: (x, x + 0.05 * noise),
    "a dose": lambda x, noise: ((4 * x).round(), (4 * x).round() + 0.05 * noise),
    "two kinds far apart": lambda x, noise: (x > 0, (x > 0) + 0.1 * noise),
    "closed shops": lambda x, noise: (x > -1, (x > -1) * np.exp(noise)),
}


@pytest.mark.parametrize("case", FAIR)
def test_a_strong_but_fair_column_passes(case):
    table = amounts(rows=300)
    z, y = FAIR[case](table.pop("x0"), table.pop("x1"))
    dataset = understood(table.assign(z=z, y=y), task="regression", rows="independent")
    assert "z" in dataset.schema.inputs


def visits(patients, seed):
    """Each patient's label is a coin's toss, so only recognising them can score."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(patients), random.integers(2, 9, patients)))
    table = pd.DataFrame(
        {
            "age": random.integers(20, 85, patients)[who],
            "height": random.normal(170, 10, patients).round()[who],
            "weight": random.normal(75, 14, patients)[who] + random.normal(0, 1.5, who.size),
            "pressure": random.normal(125, 15, who.size).round(),
            "y": random.integers(0, 2, patients)[who],
        }
    )
    return table, who


@pytest.mark.parametrize("patients", [120, 300])
def test_subjects_are_found_by_whole_numbers_that_repeat_together(patients):
    with pytest.raises(DataError, match=r"same '(age|height)' and .* use --group '"):
        understood(visits(patients, 0)[0])


@pytest.mark.parametrize(
    "pattern, where", [("patient{0}_slice{1}.png", "start"), ("rec_{1}_sub{0}.mp3", "last number")]
)
def test_subjects_are_found_in_a_file_name(pattern, where):
    table, who = visits(120, 1)
    files = [pattern.format(patient, row) for row, patient in enumerate(who)]
    with pytest.raises(DataError, match=f"same {where} of 'file'"):
        understood(table.assign(file=files))


@pytest.mark.parametrize("seed", range(6))
def test_a_clock_of_any_name_gives_shuffled_readings_away(seed):
    random = np.random.default_rng(seed)
    walks = lfilter([1], [1, -0.98], random.normal(size=(800, 7)), axis=0)
    is_high = walks[:, 0] > np.median(walks[:, 0])
    table = planted.features(walks[:, 1:]).assign(dauer=np.arange(800) / 2, y=is_high)
    with pytest.raises(DataError, match="use --time 'dauer'"):
        understood(shuffled(table))


@pytest.mark.parametrize("rows", [400, 8000])
def test_so_does_one_with_uneven_steps(rows):
    random = np.random.default_rng(0)
    walks = lfilter([1], [1, -0.98], random.normal(size=(rows, 7)), axis=0)
    table = planted.features(walks[:, 1:]).assign(y=walks[:, 0] > np.median(walks[:, 0]))
    with pytest.raises(DataError, match="use --time 'zeit'"):
        understood(shuffled(table.assign(zeit=random.exponential(size=rows).cumsum())))


@pytest.mark.parametrize("form", ["{site}-{who:02}-{serial}", "{site}-7-{who:02}-{serial}-2"])
def test_a_subjects_number_inside_a_structured_code_stops_the_run(form):
    random = np.random.default_rng(0)
    who, sites = random.integers(0, 30, 900), random.choice(["EU", "US", "ASIA"], 900)
    serials = random.choice(10**6, 900, replace=False)
    rows = zip(sites, who, serials, strict=True)
    codes = [form.format(site=site, who=each, serial=serial) for site, each, serial in rows]
    table = noise_table(900, 3).assign(v=codes, y=random.integers(0, 2, 30)[who])
    with pytest.raises(DataError, match="'v'"):
        understood(table)


@pytest.mark.parametrize("restated", [lambda x, n: x + n * x**3, lambda x, n: np.sin(x + n)])
def test_columns_that_restate_one_number_do_not_make_it_a_clock(restated):
    table = noise_table(600, 1)
    shifted = table.pop("x0") + table["y"]
    table = table.assign(**{f"c{n}": restated(shifted, n) for n in range(6)}, x=shifted)
    assert not understood(table).has_related_rows


def test_the_last_of_many_columns_may_be_the_clock():
    random = np.random.default_rng(0)
    walks = lfilter([1], [1, -0.98], random.normal(size=(400, 32)), axis=0)
    table = planted.features(walks[:, 1:]).assign(y=walks[:, 0] > np.median(walks[:, 0]))
    with pytest.raises(DataError, match="use --time 'zeit'"):
        understood(shuffled(table.assign(zeit=random.exponential(size=400).cumsum())))


def test_calling_a_category_fair_covers_what_it_fixes():
    random = np.random.default_rng(0)
    model = random.integers(0, 80, 700)
    price = random.lognormal(10, 0.6, 80)[model] * random.lognormal(0, 0.1, 700)
    cars = pd.DataFrame({"km": random.uniform(0, 2e5, 700), "y": price}).assign(
        power=random.integers(70, 300, 80)[model], model=[f"car {n}" for n in model]
    )
    with pytest.raises(DataError, match="Rows with the same"):
        understood(cars)
    assert not understood(cars, keep=["model"]).has_related_rows


@pytest.mark.parametrize("seed", range(4))
def test_unrelated_random_walks_never_pass(seed):
    walks = np.random.default_rng(seed).normal(size=(600, 5)).cumsum(axis=0)
    table = pd.DataFrame(walks, columns=[*"abcd", "y"])
    with pytest.raises(DataError, match="close in the file"):
        understood(table)
    days = pd.date_range("2020-01-01", periods=600).strftime("%Y%m%d").astype(int)
    with pytest.raises(DataError, match="--time 'dt'"):
        understood(table.assign(dt=days).sample(frac=1, random_state=0))
    assert "to score forecasts" in " ".join(understood(table, rows="ordered").notes)
