"""`predict`, a pipeline and a script read new data rightly, or say why they cannot."""

import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import understood
from test_export import run_script
from test_stored_runs import rewrite

import harness

CITIES = ["São Paulo", "Lyon", "Málaga"]
GERMAN = {"sep": ";", "decimal": ","}


def members(rows=90):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "dose": random.uniform(1, 5, rows).round(3),
            "city": random.choice(CITIES, rows),
            "joined": pd.to_datetime("2024-01-01") + pd.to_timedelta(np.arange(rows) * 4, "D"),
        }
    )
    signal = table["dose"] - 3 + 2 * (table["city"] == "Lyon") + random.normal(size=rows)
    return table.assign(y=(signal > 0.6).astype(int))


def save(table, name="new.csv", **options):
    table.to_csv(name, **{"index": False, "float_format": "%.3f"} | options)
    return name


@pytest.fixture(scope="module")
def train(run):
    def train(data, **options):
        return run(
            data, **{"target": "y", "families": "logistic", "trials": 1, "folds": 2} | options
        ).best

    return train


@pytest.fixture(scope="module")
def plain(train, tmp_path_factory):
    return train(save(members(), tmp_path_factory.mktemp("plain") / "t.csv"))


@pytest.fixture(scope="module")
def german(train, tmp_path_factory):
    path = tmp_path_factory.mktemp("german") / "t.csv"
    save(members(), path, encoding="cp1252", date_format="%d/%m/%Y", **GERMAN)
    return train(path, decimal=",", encoding="cp1252", date_order="dmy")


def script_of(model):
    script = {}
    exec(model.script(), script)
    return script


def by_script(model, path):
    script = script_of(model)
    fitted = script["build_pipeline"]().fit(*script["load_data"]())
    return fitted.predict_proba(script["read_table"](path))[:, 1]


def assert_read_rightly(model, path, table, **options):
    """`predict` reads the file as the typed frame; the script does too, or raises."""
    right = model.fitted.predict_proba(table)[:, 1]
    assert np.array_equal(model.predict(path, **options)["proba_1"], right)
    try:
        assert np.allclose(by_script(model, path), right, atol=1e-12)
    except ValueError:
        return "refused"
    return "read"


@pytest.mark.parametrize(
    "saved, script",
    [
        ({"encoding": "cp1252", "date_format": "%d/%m/%Y", **GERMAN}, "read"),
        ({"encoding": "utf-8", "date_format": "%d/%m/%Y", **GERMAN}, "read"),
        ({"encoding": "utf-16", "date_format": "%d/%m/%Y", **GERMAN}, "read"),
        ({"date_format": "%m/%d/%Y", **GERMAN}, "refused"),
        ({"date_format": "%d %b %Y", **GERMAN}, "refused"),
        ({}, "refused"),
        ({"sep": "\t"}, "refused"),
    ],
)
def test_trainings_options_do_not_misread_a_file_saved_another_way(german, saved, script):
    assert assert_read_rightly(german, save(members(), **saved), members()) == script


@pytest.mark.parametrize("blank_line", ["", "\n", ",,,\n"])
def test_a_note_below_the_table_is_no_record(plain, blank_line):
    Path("noted.csv").write_text(
        Path(save(members())).read_text("utf-8") + f"{blank_line}Source: the club\n", "utf-8"
    )
    assert plain.predict("noted.csv").equals(plain.predict("new.csv"))
    with pytest.warns(UserWarning, match="in the training data"):
        assert plain.score("noted.csv") == plain.score("new.csv")


def test_a_last_record_of_one_cell_gets_its_prediction(plain):
    Path("short.csv").write_text(Path(save(members())).read_text("utf-8") + "2.5,,,\n", "utf-8")
    assert len(plain.predict("short.csv")) == len(members()) + 1


def test_a_short_file_in_trainings_code_page(train):
    table = members().replace(dict(zip(CITIES, ["Tromsø", "Århus", "Malmö"], strict=True)))
    model = train(save(table, "t.csv", encoding="cp1252"), encoding="cp1252")
    assert assert_read_rightly(model, save(table[:4], encoding="cp1252"), table[:4]) == "read"


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850"])
def test_a_wrongly_guessed_code_page_stops_before_it_changes_a_prediction(plain, german, encoding):
    table = members().replace("São Paulo", "Lyon")  # too few unseen levels for a note
    path = save(table, encoding=encoding)
    for model in (plain, german):
        for use in (model.predict, model.scores):
            with pytest.raises(harness.HarnessError, match=r"training had '[áã]+'.*--encoding"):
                use(path)
        assert_read_rightly(model, path, table, encoding=encoding)


def test_so_does_the_script_of_a_table_in_a_code_page(german, capsys):
    like_training = {"date_format": "%d/%m/%Y", **GERMAN}
    assert len(run_script(german, save(members(), encoding="cp1252", **like_training))) == 90
    with pytest.raises(SystemExit):
        run_script(german, save(members(), encoding="mac_roman", **like_training))
    assert "Save it as UTF-8" in capsys.readouterr().err


def test_the_words_of_a_text_show_a_wrong_code_page_too(train):
    random = np.random.default_rng(0)
    words = [["été", "génial", "très"], ["déçu", "raté", "bête"]]
    texts = [" ".join([*random.choice(words[n % 2], 3), f"w{n}"]) for n in range(60)]
    table = pd.DataFrame({"review": texts, "y": [0, 1] * 30})
    with pytest.raises(harness.HarnessError, match="an encoding may be wrong"):
        train(table).predict(save(table, encoding="mac_roman"))


def test_a_wrong_guess_for_the_training_file_shows_in_a_test_set(train):
    test = save(members(120)[90:], "test.csv")
    with pytest.raises(harness.HarnessError, match=r"has the letters '[áã]+' where"):
        train(save(members(), "t.csv", encoding="mac_roman"), test=test)
    assert train("t.csv", test=test, encoding="mac_roman").score(test) > 0.7


@pytest.mark.parametrize("guess", ["cp1250", "cp1251", "big5"])
def test_a_wrong_guess_for_the_training_file_stops_every_delivered_model(train, monkeypatch, guess):
    table = members().replace(dict(zip(CITIES, ["Lyon", "Logroño", "Coruña"], strict=True)))
    with monkeypatch.context() as patch:
        patch.setattr("chardet.detect", lambda *_, **__: {"encoding": guess})
        model = train(save(table, "t.csv", encoding="cp1252"))
        pickled = pickle.loads(model.save("best.pkl").read_bytes())
    row = table[table["city"] == "Logroño"].head(1)
    for predict in (model.fitted.predict, pickled.predict):
        with pytest.raises(ValueError, match=r"'ñ'.*again with --encoding"):
            predict(row)
    with pytest.raises(harness.HarnessError, match="again with --encoding"):
        model.predict(save(row), encoding="utf-8")
    assert assert_read_rightly(train("t.csv", encoding="cp1252"), save(row), row) == "read"


def test_so_does_a_text_in_a_wrongly_guessed_code_page(train, monkeypatch):
    words = ["ужасно плохо", "очень хорошо"]
    table = pd.DataFrame({"review": [f"{words[n % 2]} w{n}" for n in range(60)], "y": [0, 1] * 30})
    monkeypatch.setattr("chardet.detect", lambda *_, **__: {"encoding": "cp1252"})
    with pytest.raises(ValueError, match="again with --encoding"):
        train(save(table, "t.csv", encoding="cp1251")).fitted.predict(table)


def test_new_letters_beside_the_known_ones_or_in_unicode_are_only_new(plain, german):
    table = members().replace("Lyon", "Zürich")
    assert_read_rightly(german, save(table, encoding="cp1252"), table)
    table = members().replace("Málaga", "Mälaga")
    assert assert_read_rightly(plain, save(table), table) == "read"


@pytest.mark.parametrize("then, now", [("%d/%m/%Y", "%-m/%-d/%Y"), ("%-m/%-d/%Y", "%d/%m/%Y")])
def test_other_leading_zeros_put_the_order_of_day_and_month_in_doubt(train, then, now):
    model, table = train(save(members(), "t.csv", date_format=then)), members()[:3]
    assert assert_read_rightly(model, save(table, date_format=then), table) == "read"
    with pytest.raises(harness.HarnessError, match="--date-order"):
        model.predict(save(table, date_format=now))
    order = "dmy" if now.startswith("%d") else "mdy"
    assert assert_read_rightly(model, "new.csv", table, date_order=order) == "refused"
    unpadded = then.replace("%d", "%-d").replace("%m", "%-m")  # whose later days show the order
    assert_read_rightly(model, save(members(), date_format=unpadded), members())


@pytest.mark.parametrize("columns", [["dose", "y"], ["dose", "joined", "y"]])
def test_a_column_of_yes_and_no_takes_no_other_number(train, columns):
    table = members()[columns].assign(member=members()["city"] == "Lyon")
    model = train(save(table, "t.csv"))
    assert assert_read_rightly(model, save(table.astype({"member": int})), table) == "read"
    path = save(table.assign(member=-table["member"].astype(int)))
    for use in (model.predict, lambda path: by_script(model, path)):
        with pytest.raises(
            (harness.HarnessError, ValueError), match=r"held yes or no.*(-1|other numbers)\."
        ):
            use(path)


def test_a_number_that_could_be_two_is_asked_about(plain, german):
    for model, saved, mark in [(german, {"sep": ";"}, "."), (plain, {"decimal": ","}, ",")]:
        path = save(members(), **saved)
        with pytest.raises(harness.DataError, match="--decimal"):
            model.predict(path)
        assert assert_read_rightly(model, path, members(), decimal=mark) == "refused"


def test_thousands_are_read_as_in_training_only_from_a_file_saved_alike(train):
    table = members().assign(dose=lambda rows: (rows["dose"] * 1000).round())
    spelled = table.assign(dose=table["dose"].map(lambda dose: f"{dose / 1000:.3f}"))
    model = train(save(spelled, "t.csv", sep=";"), decimal=",")
    assert assert_read_rightly(model, "t.csv", table) == "read"
    with pytest.raises(harness.DataError, match="--decimal"):
        model.predict(save(spelled))


@pytest.mark.parametrize(
    "saved", [{"date_format": "%m/%d/%Y"}, {"date_format": "%m/%d/%y", **GERMAN}]
)
def test_dates_that_could_be_two_are_asked_about_in_a_file_saved_another_way(german, saved):
    table = members()[lambda rows: rows["joined"].dt.day <= 12].reset_index(drop=True)
    path = save(table, **saved)
    with pytest.raises(harness.DataError, match="--date-order"):
        german.predict(path)
    right = german.fitted.predict_proba(table)[:, 1]
    assert np.array_equal(german.predict(path, date_order="mdy")["proba_1"], right)


def test_one_column_of_dates_tells_the_order_of_another(train):
    table = members().assign(
        paid=lambda rows: rows["joined"].map(lambda d: d.replace(day=d.day % 12 + 1))
    )
    model = train(save(table, "t.csv", date_format="%d/%m/%Y"), date_order="dmy")
    assert assert_read_rightly(model, save(table, date_format="%m/%d/%Y"), table) == "refused"


@pytest.mark.parametrize(
    "column, cell, value",
    [
        ("dose", "800,50", 800.5),
        ("dose", "3,095", None),
        ("dose", "40%", None),
        ("dose", "1 2", None),
        ("dose", "tall", None),
        ("joined", "16/10/2024", pd.Timestamp("2024-10-16")),
        ("joined", "01/02/2024", None),
        ("joined", 45321, None),
    ],
)
def test_a_pipeline_refuses_a_cell_that_it_would_misread(plain, column, cell, value):
    row = members()[:1].assign(**{column: cell})
    with pytest.raises(ValueError, match=f"Column '{column}' held"):
        plain.fitted.predict_proba(row)
    if value is None:
        with pytest.raises(harness.DataError, match=column):
            plain.predict(row)
    else:
        assert assert_read_rightly(plain, save(row), row.assign(**{column: value})) == "refused"


def test_real_numbers_among_text_ignore_the_decimal_mark(german):
    row = members()[:2].assign(dose=[3.095, np.nan])
    right = german.fitted.predict_proba(row)
    mixed = row.assign(dose=[3.095, "N/A"])
    assert np.array_equal(german.fitted.predict_proba(mixed), right)
    assert np.array_equal(german.predict(mixed)["proba_1"], right[:, 1])


def test_a_lenient_column_loses_words_but_not_numbers(train):
    table = members().astype({"dose": str})
    table.loc[:3, "dose"] = "ask"
    model = train(save(table, "t.csv"), numeric="dose")
    assert (
        assert_read_rightly(model, "t.csv", members().assign(dose=members()["dose"][4:])) == "read"
    )
    row = members()[:1].assign(dose=2.5)
    assert assert_read_rightly(model, save(row.assign(dose="2,5")), row) == "refused"
    table.loc[4, "dose"] = "2,5"
    with pytest.raises(harness.DataError, match="but also '2,5'"):
        understood(table, numeric="dose")


def test_a_mark_or_a_blank_is_one_level_however_it_is_spelled(train):
    table = members().assign(dose=lambda rows: np.where(rows["y"].shift().bfill(), 1.5, np.nan))
    model = train(save(table, "t.csv", **GERMAN), decimal=",")
    assert assert_read_rightly(model, save(table, na_rep="N/A", **GERMAN), table) == "read"


def test_a_level_outside_a_declared_order_is_refused(train):
    model, row = train(members(), ordinal={"city": CITIES}), members()[:1].assign(city="Oslo")
    with pytest.raises(harness.DataError, match="but has 'Oslo'"):
        model.predict(row)
    with pytest.raises(ValueError, match="but has 'Oslo'"):
        model.fitted.predict(row)


def test_a_spelling_of_missing_holds_in_any_format(train):
    gaps = members().assign(dose=members()["dose"][20:])
    model = train(save(gaps, "t.csv", na_rep="-999"), missing="-999")
    gaps.fillna({"dose": -999}).to_parquet("new.parquet")
    assert assert_read_rightly(model, "new.parquet", gaps) == "refused"
    raw = pd.read_parquet("new.parquet")
    assert np.array_equal(model.fitted.predict_proba(raw), model.fitted.predict_proba(gaps))
    assert understood(raw, missing="-999").hash == model.run.metadata["data_hash"]


def test_a_file_with_no_header_may_lack_the_target(train):
    table = members()[["y", "dose", "city"]].assign(spare=1.0)
    table.columns = [f"column_{number}" for number in range(1, 5)]
    model = train(save(table, "t.csv", header=False), target="column_1", header=False)
    for new in (table, table.drop(columns="column_1")):
        assert assert_read_rightly(model, save(new, header=False), table) == "read"


@pytest.mark.parametrize(
    "first, message", [("3,5,Lyon,2024-01-01", "more cells"), ('3.5,"Lyon,2024-01-01', "quotation")]
)
def test_a_script_refuses_rows_that_would_shift_or_run_together(plain, first, message):
    Path("new.csv").write_text(f'dose,city,joined\n{first}\n2.5,"Lyon",2024-01-02\n')
    for read in (plain.predict, script_of(plain)["read_table"]):
        with pytest.raises(ValueError, match=message):
            read("new.csv")


def test_empty_columns_and_unseen_levels_are_told_even_without_the_training_data(train):
    folder = train(save(members(), "t.csv")).run.folder
    with warnings.catch_warnings(action="error"):
        harness.load(folder).best.predict(members())
    Path("t.csv").unlink()
    model = harness.load(folder).best
    with pytest.warns(UserWarning, match="Every row is empty in 'dose', 'joined'"):
        model.predict(members().assign(dose=None, joined=None))
    with pytest.warns(UserWarning, match="'city', 90 of 90 values are unseen in training: 'oslo'"):
        model.predict(members().assign(city="Oslo"))


@pytest.mark.parametrize("kind", ["file", "frame"])
def test_a_hold_out_run_delivers_the_model_that_was_scored(train, kind):
    table = members().assign(part=["train", "train", "test"] * 30)
    model = train(save(table, "t.csv") if kind == "file" else table, split_column="part")
    test = table[table["part"] == "test"]
    scored = np.stack(model.run.predictions("logistic")["proba"])[:, 1]
    on_all = model.pipeline().fit(table, table["y"]).predict_proba(test)[:, 1]
    assert np.abs(scored - on_all).max() > 0.01
    old = shutil.copytree(model.run.folder, "old")
    rewrite(old, "leaderboard", format_version=1)
    save(test)
    for each, right in [
        (model, scored),
        (model.refit(), on_all),
        (harness.load(old).best, on_all),
    ]:
        assert np.allclose(each.predict("new.csv")["proba_1"], right)
        assert np.allclose(each.fitted.predict_proba(test)[:, 1], right)
        assert np.allclose(run_script(each, "new.csv")["proba_1"], right)
    assert np.allclose(run_script(model, "new.csv", "--refit")["proba_1"], on_all)


def test_a_lone_column_may_hold_any_delimiter(train):
    table = members().assign(text=lambda rows: rows["city"] + " on " + rows["joined"].astype(str))
    model = train(table[["text", "y"]])
    for cell in ("Lyon; then home", "Lyon, then home"):
        Path("new.csv").write_text(f"text\n{cell}\n")
        assert model.predict("new.csv").equals(model.predict(pd.DataFrame({"text": [cell]})))


def test_a_dropped_column_that_a_feature_reads_keeps_its_decimal_mark(train):
    table = members().assign(dose=members()["dose"][1:].round(1))
    path = save(table, "t.csv", na_rep="N/A", float_format="%.1f", **GERMAN)
    model = train(path, drop="dose", features={"size": {"log": "dose"}})
    sizes = model.run.origin.dataset.prepared["size"]
    assert np.allclose(sizes, np.log1p(table["dose"]), equal_nan=True)
    assert assert_read_rightly(model, path, table) == "read"
    points = save(table, na_rep="N/A", float_format="%.1f")
    assert assert_read_rightly(model, points, table) == "refused"


def test_lists_and_truth_values_reach_the_model_as_in_training(train):
    table = members().assign(tags=[["a"], ["a", "b"], None] * 30, seen=[True, None, False] * 30)
    table.to_parquet("t.parquet")
    model = train("t.parquet", missing="0", target="city", drop="y")
    trained_on = model.run.origin.dataset.prepared
    assert trained_on["seen"].sum() == 30 and trained_on["seen"].count() == 60
    right = model.fitted.predict_proba(model.run.origin.dataset.table)
    assert np.array_equal(model.predict("t.parquet").filter(like="proba_"), right)
    assert np.array_equal(model.fitted.predict_proba(pd.read_parquet("t.parquet")), right)


def test_a_code_that_lost_its_leading_zero_is_the_same_code(train):
    table = members().replace(dict(zip(CITIES, ["1A", "01", "10"], strict=True)))
    model = train(save(table, "codes.csv"))
    new = table[table["city"] != "1A"].reset_index(drop=True)
    right, stripped = model.predict(new)["proba_1"], new.astype({"city": int})
    assert np.array_equal(model.fitted.predict_proba(stripped)[:, 1], right)
    assert np.array_equal(model.predict(save(stripped))["proba_1"], right)
    assert not np.allclose(model.fitted.predict_proba(new.assign(city="77"))[:, 1], right)
