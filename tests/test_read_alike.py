"""Cells whose reading in training, in `predict` and in a script must be one and right."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import run_script, understood
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import harness
from harness.config.options import Settings
from harness.data.new import NewData

QUICK = {"families": ["logistic"], "trials": 1, "folds": 3, "rows": "independent"}
ROWS = 120
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=ROWS)
Y = (X + RANDOM.normal(size=ROWS) > 0).astype(int)


def table_of(cells):
    return pd.DataFrame({"c": (list(cells) * ROWS)[:ROWS], "x": X, "y": Y})


def trained_on(cells):
    return understood(table_of(cells), target="y", rows="independent")


def read_later(dataset, *cells):
    new = NewData(dataset.schema, Settings(), None)
    return dataset.schema.prepare(new.table(pd.DataFrame({"c": cells, "x": 0.0}), {}))


@pytest.mark.parametrize(
    "cells, values",
    [
        (["850", "1.2K", "45.0K", "3M", "1.5B"], [850, 1200, 45_000, 3e6, 1.5e9]),
        (["$65k", "$120k", "$90,000"], [65_000, 120_000, 90_000]),
        (["57:42", "35:10", "1:02:00"], [3462, 2110, 3720]),
        (["14:30", "23:05", "08:15:30"], [52_200, 83_100, 29_730]),
    ],
)
def test_a_column_is_on_one_scale(cells, values):
    assert trained_on(cells).prepared["c"][: len(values)].tolist() == values


def test_yes_is_a_number_only_where_training_had_no_other(run):
    assert read_later(trained_on([0, 1]), "yes", "N")["c"].tolist() == [1, 0]
    table_of([800, 950, 720]).to_csv("t.csv", index=False)
    Path("new.csv").write_text("c,x\nyes,0\n")
    model = run("t.csv", target="y", **QUICK).best
    for predict in (model.predict, lambda path: model.fitted.predict(pd.read_csv(path))):
        with pytest.raises((harness.DataError, ValueError), match="'c' held numbers"):
            predict("new.csv")
    with pytest.raises(SystemExit, match="2"):
        run_script(model, "new.csv")


def test_a_script_that_trains_on_later_data_leaves_out_blank_labels(run):
    table_of(X).to_csv("t.csv", index=False)
    table_of(X).assign(y=np.where(X > 1.5, "N/A", Y)).to_csv("later.csv", index=False)
    answers = run_script(run("t.csv", target="y", **QUICK).best, "t.csv", "--data", "later.csv")
    assert list(answers) == ["predicted", "proba_0", "proba_1"]


def test_new_cells_are_on_trainings_scale_or_refused():
    assert read_later(trained_on(["65k", "120k"]), "45000", "70k")["c"].tolist() == [45e3, 70e3]
    metres, songs = trained_on(["1.5 m", "20 m"]), trained_on(["3:45", "4:10"])
    minutes = pd.Timedelta("00:03:45")
    for dataset, cell in ((metres, "45 ms"), (metres, "1.2M"), (songs, "3m 45s"), (songs, minutes)):
        with pytest.raises(harness.DataError, match="'c' held"):
            read_later(dataset, cell)


@pytest.mark.parametrize(
    "cells, later, year",
    [
        ([f"03/25/{year}" for year in range(70, 99)], "03/25/68", 1968),
        ([f"03/25/{year}" for year in range(30, 65)], "03/25/69", 2069),
        (["2019-03-25", "2020-06-14", "9999-12-31"], "3/15/21", 2021),
    ],
)
def test_a_year_of_two_digits_is_near_trainings(cells, later, year):
    assert int(read_later(trained_on(cells), later)["c position"][0]) == year


def test_a_year_that_shows_trainings_century_to_be_another_is_refused():
    with pytest.raises(harness.DataError, match="but now has 1950"):
        read_later(trained_on([f"03/25/{year}" for year in range(30, 65)]), "1950-03-25")


@pytest.mark.parametrize(
    "cells",
    [
        [
            {"age": np.nan, "city": "nan street"},
            {"age": 3.5, "city": "b"},
            {"age": 7.0, "city": "c"},
        ],
        [{"on": datetime.date(2024, month, 5)} for month in range(1, 13)],
        [["red", np.nan], ["oak", "dry"], ["red"]],
        [{"red"}, {"oak", "dry"}, set()],
    ],
)
def test_cells_as_python_prints_them_are_read_as_the_objects(cells):
    table_of(cells).to_csv("t.csv", index=False)
    saved = understood("t.csv", target="y", rows="independent")
    assert saved.schema.nested and saved.hash == trained_on(cells).hash


def test_postgres_arrays_may_be_empty_or_hold_null():
    tags = trained_on(["{oak,fizz}", "{red,NULL}", "{}"]).prepared["c"]
    assert tags[:3].tolist() == ["fizz oak", "red", "_blank_"]


def test_vectors_that_numpy_cut_short_are_refused():
    with pytest.raises(harness.DataError, match="for their middle"):
        trained_on(map(str, RANDOM.random((ROWS, 1001))))


def test_tags_may_be_equally_many_but_fields_keep_their_places():
    def nested(cells):
        return bool(trained_on("|".join(each) for each in cells).schema.nested)

    random, words = np.random.default_rng(0), [f"tag{letter}" for letter in "abcdefgh"]
    assert nested(random.choice(words, 3, replace=False) for _ in X)
    assert nested(sorted(random.choice(words, 3, replace=False)) for _ in X)
    assert not nested(random.choice(words, 2, replace=False) for _ in X)
    assert not nested(random.choice(words, 3) for _ in X)
    assert not nested([f"{random.choice(words)}{place}" for place in "abc"] for _ in X)


def test_tags_joined_in_another_way_are_pointed_out(run):
    tags = [RANDOM.choice([*"abcdefgh"], RANDOM.integers(1, 5), replace=False) for _ in X]
    model = run(table_of("|".join(each) for each in tags), target="y", **QUICK).best
    with pytest.warns(UserWarning, match="unseen in training"):
        model.predict(pd.DataFrame({"c": ["a,b", "c;d"], "x": 0.0}))


def test_a_pipeline_gets_new_dates_as_they_are_written(run):
    days = np.where(X > 0, "1/5/2024", "2/14/2024")
    table_of(days).to_csv("t.csv", index=False)
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["c"]))
    mine = make_pipeline(columns, LogisticRegression())
    model = run("t.csv", target="y", **QUICK | {"families": [("mine", mine)]}).best
    expected = mine.fit(table_of(days), Y).predict_proba(table_of(days))[:, 1]
    assert model.predict("t.csv")["proba_1"].to_numpy() == pytest.approx(expected)


def test_an_array_with_a_constant_column_keeps_its_width(run):
    array = np.column_stack([np.zeros(ROWS), X, RANDOM.normal(size=ROWS)])
    model = run(array, y=Y, **QUICK).best
    assert np.corrcoef(model.predict(array)["proba_1"], X)[0, 1] > 0.8
    with pytest.raises(ValueError, match="lacks"):
        model.fitted.predict(array[:, 1:])


@pytest.mark.parametrize(
    "training, new",
    [
        (pd.DataFrame({"x": X, "y": Y}), "x\n1\n\n-1\n"),
        (pd.DataFrame({"x": [f"${x + 9:.2f}" for x in X], "y": Y}), "x\n$9.00\n\n$7.00\n"),
        (pd.DataFrame({"x": X, "y": Y * 1.0}), "x\n1\n"),
        (table_of(np.where(X > 0, "red", "blue")), 'x,c\n0, "red"\n'),
    ],
)
def test_a_script_writes_what_predict_does(run, training, new):
    training.to_csv("t.csv", index=False)
    Path("new.csv").write_text(new)
    model = run("t.csv", target="y", **QUICK).best
    pd.testing.assert_frame_equal(run_script(model, "new.csv"), model.predict("new.csv"), atol=1e-6)
