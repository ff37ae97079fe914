"""Related rows never flatter a default run, and independent rows are never held out together."""

import numpy as np
import pandas as pd
import planted
import pytest
from helpers import noise_table, shared, understood
from imblearn.over_sampling import SMOTE
from planted import named, one_hot, shuffled, states, subjects, with_codes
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
    "tight clusters": planted.clusters,
    "small tight clusters": lambda: planted.clusters(600, 30),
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
        return probe.ask(Relation(original // 3, is_feature=True)).noise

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
