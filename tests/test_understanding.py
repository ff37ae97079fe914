"""Defaults that cannot mislead."""

import numpy as np
import pandas as pd
import pytest
from helpers import kinds, mixed_table, noise_table, shared, understood
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from harness import DataError, HarnessError

ROWS = 200


def by_class():
    return noise_table(ROWS, 2).sort_values("y", ignore_index=True)


@pytest.mark.parametrize(
    "name, values, kind",
    [
        ("n", np.arange(ROWS), "identifier"),
        ("n", np.tile(np.arange(ROWS // 2), 2), "identifier"),
        ("n", np.cumsum(np.random.default_rng(0).integers(1, 50, ROWS)), "identifier"),
        ("patient_id", np.random.default_rng(0).choice(10**6, ROWS, replace=False), "identifier"),
        ("ref", np.random.default_rng(0).permutation(np.r_[1000:1100, 5000:5100]), "identifier"),
        ("code", [f"{n * 7919:06X}-K" for n in range(ROWS)], "identifier"),
        ("income", np.random.default_rng(0).choice(10**6, ROWS, replace=False), "numeric"),
        ("weight", np.random.default_rng(0).random(ROWS), "numeric"),
        ("review", [f"很好吃{chr(0x4E00 + n)}快" for n in range(ROWS)], "text"),
        ("phone", ["none", "yes"] * (ROWS // 2), "categorical"),
        ("marked", [1, None] * (ROWS // 2), "categorical"),
        ("blank", [" ", "N/A"] * (ROWS // 2), "unused"),
    ],
)
def test_roles(name, values, kind):
    assert kinds(understood(by_class().assign(**{name: values})))[name] == kind


def test_guesses_can_be_overridden():
    table = by_class().assign(
        n=np.arange(ROWS)[::-1] * 7 % ROWS, zip=[1, 2, 3, 4] * 50, word=["a", "b"] * 100
    )
    found = kinds(understood(table, keep="n", categorical="zip", text="word", drop="x0"))
    assert found == {
        "x0": "unused",
        "x1": "numeric",
        "n": "numeric",
        "zip": "categorical",
        "word": "text",
    }


def test_public_data():
    assert kinds(understood(shared("waimai_10k.parquet"), target="label")) == {"review": "text"}
    telco = kinds(understood(shared("telco_churn.parquet"), target="Churn"))
    assert (telco["customerID"], telco["TotalCharges"]) == ("identifier", "numeric")
    with pytest.raises(DataError, match="--group 'subject'"):
        understood(shared("parkinsons.parquet"), target="status")


@pytest.mark.parametrize("spell", [str, int])
def test_undeclared_subjects_stop_the_run(spell):
    table = (
        by_class()
        .assign(who=[spell(n // 5 * 17 % 40) for n in range(ROWS)])
        .sample(frac=1, random_state=0)
    )
    with pytest.raises(DataError, match="--group 'who'"):
        understood(table)
    assert understood(table, group="who").groups.max() == 39


@pytest.mark.parametrize("coding", [{0: "well", 1: "ill"}, {0: 7.5, 1: -2.5}, {0: None, 1: "seen"}])
def test_a_disguised_target_stops_the_run(coding):
    table = by_class().assign(outcome=lambda t: t["y"].map(coding))
    with pytest.raises(DataError, match="'outcome' is the target under another name"):
        understood(table)
    assert kinds(understood(table, keep="outcome"))["outcome"] != "unused"


def test_a_merely_strong_column_is_noted():
    assert (
        "'x0' alone nearly decides"
        in understood(by_class().assign(x0=lambda t: t["x0"] + 6 * t["y"])).notes[0]
    )


def test_copies_are_told_from_chance():
    table = noise_table(ROWS, 3, share=0.02)
    oversampled = pd.concat([table, *[table[table["y"] == 1]] * 50], ignore_index=True)
    assert understood(oversampled).copies.max() + 1 == ROWS
    assert understood(noise_table(ROWS, 3).gt(0)).copies is None
    table.iloc[:80, :3] = 0.0
    assert understood(table).copies is None


def test_blank_labels_are_left_out_and_counted(run):
    table = mixed_table(text=False)
    table.loc[[0, 5, 6], "y"] = [None, " ", "N/A"]
    board = run(table, target="y", families="tree", trials=1)
    assert "Left out 3 rows with a blank label." in board.metadata["notes"]
    assert set(range(160)) - set(board.splits["row"]) == {0, 5, 6}
    assert list(table["y"][board.predictions["row"]]) == list(board.predictions["actual"])
    assert board.best.reproduce()


def test_a_missing_spelling_holds_for_typed_columns():
    table = noise_table(40, 2).assign(age=[30, -999, 41, 52] * 10)
    assert understood(table, missing="-999").prepared["age"].isna().sum() == 10


def test_a_dropped_column_keeps_its_decimal_mark_for_a_constructed_feature():
    table = noise_table(40, 2).assign(a=["1,5", "4,5"] * 20, b=["0,5", "1,5", "1,5", "2"] * 10)
    dataset = understood(table, drop=["a", "b"], features={"r": {"ratio": ["a", "b"]}})
    assert dataset.prepared["r"].head(4).tolist() == [3, 3, 1, 2.25]


def test_label_spellings():
    def classes(labels, **options):
        return understood(noise_table(40, 2).assign(y=labels * 10), **options).schema.target.classes

    assert classes(["yes", " yes ", "YES", "no"]) == ["no", "yes"]
    assert classes(["0", "1", "-", "1"]) == ["0", "1"]
    assert classes(["EU", "NA", "APAC", "EU"]) == ["APAC", "EU", "NA"]
    with pytest.raises(DataError, match="--label-case"):
        classes(["cat", "Cat", "cat", "dog"])
    assert classes(["cat", "Cat", "cat", "dog"], label_case="merge") == ["cat", "dog"]
    assert classes(["AA", "Aa", "aa", "aa"], label_case="keep") == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    "labels, given, positive",
    [
        ([1, 1, 1, 0], None, 1),
        (["Yes", "Yes", "Yes", "No"], None, "Yes"),
        (["b", "b", "b", "a"], None, "a"),
        ([True, False] * 2, False, False),
    ],
)
def test_the_positive_class(labels, given, positive):
    target = understood(noise_table(40, 2).assign(y=labels * 10), positive=given).schema.target
    assert target.classes[target.positive] == positive


@pytest.mark.parametrize(
    "table, message",
    [
        (noise_table(50, 2).assign(y="a"), "only the class 'a'"),
        (noise_table(50, 2).assign(y=[f"r{n}" for n in range(50)]), "looks like an identifier"),
        (noise_table(6, 2), "too few"),
        (noise_table(50, 1).assign(x0=3), "No column is usable"),
    ],
)
def test_hopeless_tables_are_refused(table, message):
    with pytest.raises(DataError, match=message):
        understood(table)


CELLS = st.sampled_from(
    [
        st.floats(),
        st.integers(-3, 3) | st.none(),
        st.booleans() | st.none(),
        st.text(max_size=12),
        st.sampled_from(["1", " 2.5", "", "NA", "x", "1,5", "2024-01-05"]),
        st.dates() | st.none(),
        st.lists(st.integers(0, 2), max_size=2),
        st.integers() | st.text("ab ", max_size=5),
    ]
)


@st.composite
def odd_tables(draw):
    rows = draw(st.integers(9, 30))
    names = draw(st.lists(st.text(max_size=4) | st.integers(0, 2), min_size=1, max_size=4))
    columns = [pd.Series(draw(st.lists(draw(CELLS), min_size=rows, max_size=rows))) for _ in names]
    labels = draw(
        st.sampled_from([[0, 1], ["a", "b", "a", None], [1.0, 2.0, 3.0], [True, False, False]])
    )
    return (
        pd.concat(columns, axis=1, keys=range(len(names)))
        .set_axis(names, axis=1)
        .assign(label=(labels * 30)[:rows])
    )


@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)
@given(odd_tables(), st.booleans())
def test_odd_tables_give_a_leaderboard_or_a_refusal(run, table, through_a_file):
    if through_a_file:
        table.to_csv("odd.csv", index=False, errors="replace")
    try:
        board = run(
            "odd.csv" if through_a_file else table,
            target="label",
            families="logistic,tree",
            trials=1,
            folds=3,
            workers=0,
        )
    except HarnessError as refusal:
        assert len(str(refusal).split()) > 3
    else:
        assert len(board.ranked) == 2, board.table["reason"].tolist()
        assert board.best.reproduce()


def test_a_name_that_ends_in_a_null_character_is_refused():
    table = pd.DataFrame({"a\0": [n % 7 / 3 for n in range(30)], "y": [0, 1] * 15})
    with pytest.raises(DataError, match="null character"):
        understood(table)


def test_a_text_with_no_name_is_refused_and_not_dropped():
    table = pd.DataFrame({"": [f"some words about {n}" for n in range(30)], "y": [0, 1] * 15})
    with pytest.raises(DataError, match="text has no name"):
        understood(table)
