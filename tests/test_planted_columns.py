"""Every kind of column, with a signal planted in it that the defaults must find."""

import datetime as dt
import json
import re
import runpy

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from helpers import cli, kinds, understood
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import harness
from harness import DataError

ROWS = 300
random = np.random.default_rng(0)
Z = random.normal(size=ROWS)
Y = np.where(3 * Z + random.logistic(size=ROWS) > 0, "yes", "no")
NOISE = random.normal(size=(ROWS, 3)).round(3)
SERIALS = random.choice(10**6, ROWS, replace=False)
IS_HIGH = Z > 0
BORN = pd.Series(pd.Timestamp("1970-01-01") + pd.to_timedelta((Z * 4000).round(), "D"))
ORDERED = pd.Series(pd.Timestamp("2015-01-01") + pd.to_timedelta(SERIALS % 3000, "D"))
WAIT = pd.Series(pd.to_timedelta((4000 + Z * 900).round(), "s"))
CLOCK = pd.Timestamp("2024-01-01 12:00") + pd.to_timedelta(pd.Series(Z * 150).round(), "min")
KILOS = (70 + 9 * Z).round(1)
GRADES = [f"g{n}" for n in random.permutation(40)]
BAND = pd.qcut(Z, 40, labels=False)
VECTORS = np.column_stack([NOISE[:, 0], Z.round(3), NOISE[:, 1]])
TAGS = [
    ["c++" if high else "c#", *random.choice(GRADES[:15], n % 3, replace=False).tolist()]
    for high, n in zip(IS_HIGH, SERIALS, strict=True)
]
RECORDS = [
    {"kind": "ab"[n % 2], "body": {"size": z, "pair": [1.5, n % 7]}}
    for z, n in zip(Z.tolist(), SERIALS.tolist(), strict=True)
]


def letters(alphabet, length):
    return ["".join(row) for row in random.choice(list(alphabet), (ROWS, length))]


def coded(high, low):
    return [(high if up else low).format(n) for up, n in zip(IS_HIGH, SERIALS, strict=True)]


PLANTED = {
    "birth_date": BORN.dt.strftime("%Y-%m-%d"),
    "two_digit_years": BORN.dt.strftime("%d/%m/%y"),
    "quarter": BORN.dt.to_period("Q"),
    "sas_date": BORN.dt.strftime("%d%b%Y"),
    "wait": WAIT,
    "slurm_wait": [f"{n // 86400}-{n // 3600 % 24:02}:00:00" for n in (4e5 + Z * 1e5).astype(int)],
    "mass": [f"{g:.0f} g" if g < 1000 else f"{g / 1000:.3f} kg" for g in 1000 + 200 * Z],
    "rent": [f"${each}/mo" for each in KILOS],
    "roughly": [f"~{each}" for each in KILOS],
    "pressure": [f"{120 + 15 * z:.0f}/{60 + n % 30}" for z, n in zip(Z, SERIALS, strict=True)],
    "map": pd.array(
        [[("p", z), ("q", n % 7)] for z, n in zip(Z, SERIALS, strict=True)],
        pd.ArrowDtype(pa.map_(pa.string(), pa.float64())),
    ),
    "zip_code": [f"{each % 10**5:05}" for each in SERIALS[BAND // 4]],
    "clock": CLOCK.dt.strftime("%I:%M %p"),
    "weight": [f"{each} kg" for each in KILOS],
    "level": [("<60" if k < 60 else ">80" if k > 80 else str(k)) for k in KILOS],
    "embedding": list(VECTORS),
    "readings": [[z + 0.5] * (1 + n % 4) for z, n in zip(Z, SERIALS, strict=True)],
    "record": RECORDS,
    "tags": TAGS,
    "joined_tags": ["|".join(each) for each in TAGS],
    "grade": pd.Categorical.from_codes(BAND, GRADES, ordered=True),
    "postcode": pd.Categorical(SERIALS[BAND // 4]),
    "link": coded("http://login{0}.example/{0}", "http://shop{0}.example/{0}"),
    "code": coded("EU-{}-X", "US-{}-X"),
    "numbered_code": [
        f"{['EU', 'US'][n % 2]}-{10 + band // 7}-{n:06}"
        for band, n in zip(BAND, SERIALS, strict=True)
    ],
    "dna": [
        each[: n % 12] + "GATTACA" * int(high) + each[n % 12 + 7 * high :]
        for each, high, n in zip(letters("ACGT", 20), IS_HIGH, SERIALS, strict=True)
    ],
    "arrow": pd.array(Z, pd.ArrowDtype(pa.float64())),
    "arrow_list": pd.array(VECTORS.tolist(), pd.ArrowDtype(pa.list_(pa.float64()))),
    "sparse": pd.arrays.SparseArray(Z.clip(0), fill_value=0.0),
}
QUICK = {"families": "logistic", "trials": 1, "folds": 2, "workers": 0}


def table_of(**columns):
    return pd.DataFrame({**columns, "other": NOISE[:, 2], "y": Y})


def quick_run(data, **options):
    return harness.run(data, target="y", quiet=True, untuned=False, **QUICK | options)


def assert_found(board, signal=Z):
    assert board.best.score > roc_auc_score(Y, signal) - 0.04


@pytest.mark.parametrize("name", PLANTED)
def test_the_signal_in_a_column_is_found(name):
    is_flag = name in ("tags", "joined_tags", "link", "code", "dna", "sparse")
    assert_found(quick_run(table_of(**{name: PLANTED[name]})), IS_HIGH if is_flag else Z)


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d %H:%M:%S UTC", "%Y%m%dT%H%M%SZ", "%d%b%Y:%H:%M:%S", "%d/%b/%Y:%H:%M:%S +0000"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y", "%a %b %d %H:%M:%S +0000 %Y"),
        *("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)", "%Y/%m/%d %H:%M:%S+00:00"),
        *("%d/%m/%Y %H:%M:%S +0000", "%m/%d/%Y %H:%M:%S +0000", "%A, %B %d, %Y %H:%M:%S"),
    ],
)
def test_a_time_stamp_gives_the_same_features_however_it_is_spelled(pattern):
    moments = ORDERED + WAIT * 9
    found = understood(table_of(at=[each.strftime(pattern) for each in moments])).prepared
    pd.testing.assert_frame_equal(found, understood(table_of(at=moments)).prepared)


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize("pattern", ["%d%b%Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y"])
def test_a_months_name_is_read_in_any_case(pattern, case):
    days = ORDERED.dt.normalize()
    found = understood(table_of(at=[case(each.strftime(pattern)) for each in days])).prepared
    pd.testing.assert_frame_equal(found, understood(table_of(at=days)).prepared)


def test_a_stamp_that_could_be_day_or_month_first_is_asked_about():
    table = table_of(at=[f"0{1 + n % 9}/0{1 + n % 7}/2024 10:00 +0100" for n in SERIALS])
    with pytest.raises(DataError, match="--date-order"):
        understood(table)
    months = understood(table, date_order="mdy").prepared["at month"]
    assert months.tolist() == (1 + SERIALS % 9).tolist()


@pytest.mark.parametrize("space", ["", " "])
def test_sizes_in_powers_of_two_and_of_ten_are_bytes(space):
    sizes = {"B": 1, "KiB": 1024, "MB": 10**6, "MiB": 1024**2, "GiB": 1024**3}
    cells = list(zip(SERIALS % 900 + 1, list(sizes) * (ROWS // 5), strict=True))
    found = understood(table_of(size=[f"{n}{space}{unit}" for n, unit in cells])).prepared
    assert found["size"].tolist() == [n * sizes[unit] for n, unit in cells]


def test_several_units_are_converted_and_a_new_cell_needs_one():
    table = table_of(mass=PLANTED["mass"])
    assert np.allclose(understood(table).prepared["mass"], 1000 + 200 * Z, atol=0.5)
    best = quick_run(table).best
    for cells in (["1.2"], [1.2], ["1.2 km"]):
        with pytest.raises((DataError, ValueError), match="mass"):
            best.predict(pd.DataFrame({"mass": cells, "other": 0}))


@pytest.mark.parametrize(
    "name, cells",
    [
        ("x", [f"{1 + n % 28}/{1 + n % 11}" for n in SERIALS]),
        ("x", [f"{1 + n % 50}{'M' * (1 + n % 2)}" for n in SERIALS]),
        ("case_no", [f"{1 + n % 9973}/{13 + n % 89}" for n in SERIALS]),
    ],
)
def test_days_of_a_month_millions_and_case_numbers_are_no_pairs_or_lengths(name, cells):
    assert list(understood(table_of(**{name: cells})).schema.blocks["numeric"]) == ["other"]


def test_what_cannot_be_used_is_named():
    table = table_of(x=[f"{n % 700}q{n % 3}" for n in SERIALS])
    assert any("Most values of 'x' occur once" in note for note in understood(table).notes)
    with pytest.raises(DataError, match="none of its cells is a number"):
        understood(table, numeric="x")
    with pytest.raises(DataError, match=r"--time needs dates or numbers.*\dq\d"):
        understood(table, time="x")
    for index, is_noted in ((BORN, True), (pd.Index(Z, name="z"), True), (SERIALS, False)):
        notes = quick_run(table_of().set_index(index)).metadata["notes"]
        assert any("reset_index" in note for note in notes) == is_noted


def test_the_gap_between_two_dates_is_found():
    shipped = ORDERED + pd.to_timedelta((20 + 5 * Z).round(), "D")
    assert_found(quick_run(table_of(shipped=shipped.dt.strftime("%d %b %Y"), ordered=ORDERED)))


def test_a_measurement_is_found_in_a_file_that_is_sorted_by_it():
    table = table_of(income=(5e6 + 1e6 * Z).round()).sort_values("income")
    assert_found(quick_run(table))


def test_the_hour_is_found_in_a_file_of_every_hour():
    hour = np.arange(ROWS) % 24
    is_busy = (hour > 14) ^ (NOISE[:, 0] > 1.6)
    board = quick_run(table_of(hour=hour).assign(y=is_busy))
    assert board.best.score > roc_auc_score(is_busy, hour) - 0.04


def test_a_quantity_is_predicted_from_the_same_readings():
    table = table_of(weight=PLANTED["weight"], wait=WAIT.sample(frac=1, random_state=0).array)
    table["y"] = KILOS + table["wait"].dt.total_seconds() / 100
    assert quick_run(table, families="linear", metric="r2").best.score > 0.99


def test_dates_that_advance_with_time_give_gaps_but_no_position():
    shipped = ORDERED + pd.to_timedelta(SERIALS % 9, "D")
    table = table_of(ordered=ORDERED, shipped=shipped, born=BORN)
    made = set(understood(table, time="ordered").prepared)
    assert {"born position", "ordered since born", "shipped since ordered"} <= made
    assert not {"ordered position", "shipped position"} & made
    table["part"] = np.where(ORDERED.quantile(0.75) < ORDERED, "test", "train")
    assert "ordered position" not in understood(table, split_column="part").prepared


def test_a_label_that_drifts_with_a_date_is_noted_under_shuffled_folds():
    table = table_of(born=BORN, ordered=ORDERED)
    (note,) = understood(table).notes
    assert "--time 'born'" in note and "ordered" not in note
    assert not understood(table, time="ordered").notes


SECONDS = WAIT.dt.total_seconds().astype(int)
OF_DAY = (CLOCK - CLOCK.dt.normalize()).dt.total_seconds()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([f"{k}kg" for k in KILOS], KILOS),
        ([f"{k} °C".replace(".", ",") for k in KILOS], KILOS),
        ([f"USD {k * 100:,.0f}.50" for k in KILOS], (KILOS * 100).round() + 0.5),
        ([f"{n} year{'s' * (n != 1)}" for n in BAND.tolist()], BAND),
        ([f"{k} sq ft" for k in KILOS], KILOS),
        ([f"{abs(z):.2f}{'-' * int(z < 0)}" for z in Z], Z.round(2)),
        ([f"{-k} m²" for k in KILOS], -KILOS),
        ([str(dt.timedelta(seconds=s * 30)) for s in SECONDS], SECONDS * 30),
        ((WAIT - pd.Timedelta(hours=1)).astype(str), SECONDS - 3600),
        ([each.isoformat() for each in WAIT], SECONDS),
        ([f"{s // 3600}h {s // 60 % 60}m {s % 60}s" for s in SECONDS], SECONDS),
        ([str(dt.timedelta(seconds=s)).removeprefix("0:") for s in SECONDS], SECONDS),
        ([f"{s // 60}:{s % 60:02}.25" for s in SECONDS], SECONDS + 0.25),
        (CLOCK.dt.strftime("%H:%M"), OF_DAY),
        (CLOCK.dt.strftime("%I:%M:%S%p").str.lower(), OF_DAY),
        (CLOCK.dt.time, OF_DAY),
    ],
)
def test_spellings_give_their_numbers(cells, values):
    column = pd.Series(cells, dtype=object).mask(np.arange(ROWS) == 5)
    expected = np.where(np.arange(ROWS) == 5, np.nan, values)
    np.testing.assert_allclose(understood(table_of(x=column)).prepared["x"], expected)


def test_a_stray_unit_stops_the_run_unless_it_is_to_be_missing():
    table = table_of(x=["11 st", *PLANTED["weight"][1:]])
    with pytest.raises(DataError, match="11 st"):
        understood(table)
    np.testing.assert_allclose(understood(table, numeric="x").prepared["x"], [np.nan, *KILOS[1:]])


def test_options_reach_unpacked_and_converted_columns():
    weights = ["-999 kg", *PLANTED["weight"][1:]]
    table = table_of(r=RECORDS, w=weights, wait=WAIT)
    options = {"features": {"rate": {"ratio": ["w", "wait"]}}, "missing": "-999"}
    read = understood(table, columns="r", drop="r.kind", **options).prepared
    assert list(read) == ["r.body.size", "r.body.pair[1]", "rate"]
    np.testing.assert_allclose(read["rate"], [np.nan, *(KILOS / SECONDS)[1:]])


def test_a_bound_sorts_just_beyond_its_number():
    rising = [
        "<0",
        "0",
        "< 1 year",
        "1 year",
        "9 years",
        "10 years",
        "10+ years",
        ">20 years",
        "21 years",
    ]
    read = understood(table_of(x=np.resize(rising, ROWS))).prepared["x"].head(len(rising))
    assert read.is_monotonic_increasing and read.is_unique


@pytest.mark.parametrize(
    ("frequency", "pattern"),
    [
        *(("M", each) for each in (None, "%m/%Y", "%b-%y", "%B %Y", "%Y年%m月")),
        *(("Q", each) for each in (None, "Q%q %Y")),
        ("W", None),
    ],
)
def test_periods_keep_their_place_in_time(frequency, pattern):
    periods = BORN.dt.to_period(frequency)
    cells = periods.dt.strftime(pattern) if pattern else periods.astype(str)
    years = 2000 + (periods.dt.start_time - pd.Timestamp("2000-01-01")).dt.days / 365.25
    read = understood(table_of(x=cells)).prepared["x position"]
    np.testing.assert_allclose(read, years, atol=0.01)


@pytest.mark.parametrize(
    "write",
    [
        lambda row: json.dumps(row.tolist()),
        lambda row: str(row),
        lambda row: str(list(row)),
        lambda row: str(tuple(row.tolist())),
        lambda row: "{" + ",".join(map(str, row)) + "}",
        lambda row: json.dumps(list(map(str, row))),
        lambda row: " ".join(map(str, row)),
    ],
)
def test_vectors_are_read_from_their_text(write):
    read = understood(table_of(v=[None, *map(write, VECTORS[1:])])).prepared
    assert read.loc[0, ["v[0]", "v[1]", "v[2]"]].isna().all()
    np.testing.assert_allclose(read.loc[1:, ["v[0]", "v[1]", "v[2]"]], VECTORS[1:])


def test_one_odd_cell_does_not_turn_vectors_into_text():
    rest = VECTORS[2:].tolist()
    read = understood(table_of(v=[[1.5, "N/A", 2.5], [0.5], *rest])).prepared.iloc[:, :3]
    np.testing.assert_allclose(read, [[1.5, np.nan, 2.5], [0.5, np.nan, np.nan], *rest])
    table = table_of(v=["failed", "failed", *map(str, rest)])
    with pytest.raises(DataError, match="'failed'"):
        understood(table)
    assert "v[2]" in understood(table, missing="failed").prepared


def counter(rate):
    return np.cumsum(random.geometric(rate, ROWS))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("seat", [f"{n % 30}{'ABC'[n % 3]}" for n in SERIALS], "categorical"),
        ("network", [f"{3 + n % 3}G" for n in SERIALS], "categorical"),
        ("place", [["1st", "2nd", "3rd"][n % 3] for n in SERIALS], "categorical"),
        ("power", [f"{n % 5} {['mW', 'MW'][n % 2]}" for n in SERIALS], "categorical"),
        ("mass", [f"{n % 5} {['kg', 'cm'][n % 2]}" for n in SERIALS], "categorical"),
        ("staff", [["<10", "10-49", "50-99", "100+"][n % 4] for n in SERIALS], "categorical"),
        ("pay", [["<=50K", ">50K"][n % 2] for n in SERIALS], "categorical"),
        ("age", [["[0-10)", "[10-20)"][n % 2] for n in SERIALS], "categorical"),
        ("state", [["[open]", "[shut]"][n % 2] for n in SERIALS], "categorical"),
        ("screen", [["4:3", "16:9", "16:10"][n % 3] for n in SERIALS], "categorical"),
        ("part", [f"{4000 + n % 9}-0{1 + n % 7}" for n in SERIALS], "categorical"),
        ("town", [f"{GRADES[n % 9]}, {GRADES[n % 7]}" for n in SERIALS], "categorical"),
        ("loss", [f"({n:,}.50)" for n in SERIALS], "numeric"),
        ("x", [f"{n}K" for n in SERIALS], "identifier"),
        ("x", [random.bytes(16).hex() for _ in SERIALS], "identifier"),
        ("x", letters("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 8), "identifier"),
        ("x", letters("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 14), "identifier"),
        ("x", [f"https://shop.example/item/{n}" for n in SERIALS], "identifier"),
        ("x", coded("cat_{}.jpg", "dog_{}.jpg"), "identifier"),
        ("order_id", coded("EU-{}", "US-{}"), "identifier"),
        ("x", pd.Categorical(SERIALS.argsort()), "identifier"),
        ("x", pd.Categorical([f"r{n}" for n in SERIALS], ordered=True), "identifier"),
        ("x", counter(0.01), "identifier"),
        ("x", counter(np.geomspace(0.05, 0.01, ROWS)), "identifier"),
        ("x", counter(0.1) + np.arange(ROWS) // 70 * 10**5, "identifier"),
        ("x", np.r_[0:60, 0:24, 0:60, 0:40, 0:60, 0:56], "identifier"),
        ("x", [str(dt.timedelta(seconds=n)) for n in range(ROWS)], "identifier"),
        ("year", 1990 + np.arange(ROWS) % 30, "numeric"),
    ],
)
def test_look_alikes_are_not_misread(name, cells, kind):
    assert kinds(understood(table_of(**{name: cells}), rows="independent"))[name] == kind


@pytest.mark.parametrize(
    "make",
    [
        lambda y: [
            f"{label}-{n}-{GRADES[n % 40][:1] * (1 + n % 40)}"
            for label, n in zip(y, SERIALS, strict=True)
        ],
        lambda y: ORDERED.sort_values().array,
        lambda y: np.sort((5e6 + 1e6 * Z).round()),
    ],
)
def test_a_code_a_date_or_a_count_that_gives_the_label_away_stops_the_run(make):
    table = table_of().sort_values("y")
    with pytest.raises(DataError, match="--drop 'x'"):
        understood(table.assign(x=make(table["y"])))


def test_the_numbers_in_a_code_do_not_reach_the_model():
    cells = [f"{['EU', 'US'][n % 2]}-{n}" for n in range(ROWS)]
    dataset = understood(table_of().sort_values("y").assign(x=cells))
    assert dataset.prepared["x"].nunique() == 2


EVERYTHING = table_of(**PLANTED, ordered=ORDERED).drop(
    columns=["sparse", "arrow_list", "dna", "two_digit_years"]
)
EVERYTHING.loc[7, ["weight", "wait", "embedding", "record", "tags", "grade", "clock"]] = None


def saved(table, path):
    if path.endswith("parquet"):
        table.set_index(["weight", "birth_date"]).to_parquet(path)
    elif path.endswith("jsonl"):
        table = table.astype({"quarter": "str"})
        table.to_json(path, orient="records", lines=True, date_format="iso")
    elif path.endswith("xlsx"):  # pandas would write durations as plain numbers
        book = openpyxl.Workbook()
        for row in [list(table), *table.to_numpy(dtype=object, na_value=None)]:
            kept = float | int | dt.date | dt.timedelta | None
            book.active.append([cell if isinstance(cell, kept) else str(cell) for cell in row])
        book.save(path)
    else:
        table.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["frame", "csv", "parquet", "jsonl", "xlsx"])
def test_a_run_its_predictions_and_its_script_read_alike(suffix, model):
    is_frame, new = suffix == "frame", EVERYTHING.head(12).drop(columns="y")
    if not is_frame:
        model = quick_run(saved(EVERYTHING, f"train.{suffix}"), rows="independent").best
    dataset = model.run.origin.dataset
    prepared = dataset.prepared.drop(index=7)
    truths = {
        "weight": KILOS,
        "clock": OF_DAY,
        "embedding[1]": VECTORS[:, 1],
        "record.body.size": Z,
    }
    for name, values in truths.items():
        np.testing.assert_allclose(prepared[name], np.delete(values, 7), atol=1e-9)
    assert suffix != "frame" or model.reproduce()

    expected = model.fitted.predict_proba(dataset.table.head(12))[:, 1]
    path = saved(new, "new.csv" if is_frame else f"new.{suffix}")
    np.testing.assert_allclose(model.predict(path)["proba_yes"], expected, atol=1e-6)
    np.testing.assert_allclose(model.predict(new[3:4])["proba_yes"], expected[3], atol=1e-6)

    script = runpy.run_path(str(model.export("best.py")))
    trained = script["build_pipeline"]().fit(*script["load_data"]())
    proba = trained.predict_proba(script["read_table"](path))
    np.testing.assert_allclose(proba[:, 1], expected, atol=1e-6)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return quick_run(EVERYTHING, out=tmp_path_factory.mktemp("out")).best


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("weight", "11 st"),
        ("level", "high"),
        ("wait", "1:09"),
        ("wait", "90"),
        ("clock", "noon"),
        ("embedding", "[1.5, 2.5]"),
        ("record", "none given"),
        ("tags", "a|b"),
        ("grade", "g99"),
        ("birth_date", "Mar 1970"),
    ],
)
def test_a_cell_that_cannot_be_read_is_refused(model, name, cell):
    new = EVERYTHING.head(1).assign(**{name: cell})
    with pytest.raises(DataError, match=name):
        model.predict(new)
    with pytest.raises(ValueError, match=name):
        model.fitted.predict(new)


def test_a_spreadsheets_two_digit_year_is_put_in_trainings_century(model):
    new = EVERYTHING.head(1)
    short, full = (model.predict(new.assign(birth_date=d)) for d in ("3/21/66", "1966-03-21"))
    pd.testing.assert_frame_equal(short, full)


def test_a_users_pipeline_gets_the_cells_as_written():
    names = ["weight", "clock", "joined_tags", "two_digit_years"]
    table = table_of(**{name: PLANTED[name] for name in names})
    levels = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), names))
    mine = make_pipeline(levels, LogisticRegression())
    model = quick_run(table, families=[("mine", mine)])["mine"]
    expected = mine.fit(table, Y).predict_proba(table)[:, 1]
    np.testing.assert_allclose(model.predict(table)["proba_yes"], expected)
    np.testing.assert_allclose(model.fitted.predict_proba(table)[:, 1], expected)


def test_files_keep_their_declared_categories(tmp_path):
    table = table_of(postcode=PLANTED["postcode"], rank=pd.Categorical(BAND**2, ordered=True))
    table.to_parquet("t.parquet")
    table.set_index("other").to_feather("t.feather")
    for path in ("t.parquet", "t.feather"):
        found = kinds(understood(path))
        assert found == {"postcode": "categorical", "rank": "ordinal", "other": "numeric"}
    rows = "".join(f"{n % 3},{z},{y}\n" for n, z, y in zip(SERIALS, Z, Y, strict=True))
    heading = "@relation t\n@attribute a {0,1,2}\n@attribute b real\n@attribute y {no,yes}\n@data\n"
    (tmp_path / "t.arff").write_text(heading + rows)
    assert kinds(understood("t.arff")) == {"a": "categorical", "b": "numeric"}


@pytest.mark.parametrize("gap", ["", "NA", "null", "?"])
def test_inspect_counts_the_gaps_of_every_kind_of_column(gap):
    rows = np.arange(60)
    days = pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d")
    levels = np.array([*"abc"])[rows % 3]
    table = pd.DataFrame({"number": rows % 7 / 2, "level": levels, "day": days, "dropped": levels})
    table[rows % 10 == 0] = None
    table.assign(y=rows // 2 % 2).to_csv("t.csv", index=False, na_rep=gap)
    shown = cli("inspect", "t.csv", "--target", "y", "--drop", "dropped").stdout
    for name, cells in table.items():
        assert re.search(rf"^{name} .* 6 +{cells.nunique()} ", shown, re.MULTILINE), shown


def test_inspect_shows_each_reading():
    shown = cli("inspect", saved(EVERYTHING, "t.parquet"), "--target", "y").stdout
    for reading in ("in kg", "in seconds", "position", "since", "text: tags", "(vectors)"):
        assert reading in shown
    assert re.search(r"quarter +date", shown)  # though nothing has loaded pandas' Arrow types
