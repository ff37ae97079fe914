"""A file as people save it gives the same data as a clean one, or a message."""

import gzip
import io
import tracemalloc
import unicodedata
from hashlib import md5
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import kinds, shared, understood
from sklearn import datasets

from harness import DataError, SettingsError
from harness.config import limits
from harness.config.options import ReadOptions
from harness.config.studies import requests_for
from harness.data.content import RowCounter
from harness.data.read import Source, read_table
from harness.portable.readers import encoding_of


def clean():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "price": np.append(random.uniform(10, 9000, 39).round(2), np.nan),
            "city": random.choice(["Zürich", "Köln", "Besançon", "None"], 40),
            "member": random.random(40) < 0.5,
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, 40), "D"),
            "y": random.choice(["kept", "left"], 40),
        }
    )


def text(**options):
    return clean().to_csv(index=False, **options)


def ending_in(line_end):
    """The csv module refuses to write a line end that holds the delimiter."""
    return text(lineterminator="\r\n").replace("\r\n", line_end).encode()


def spelled(column, spell):
    return clean().assign(**{column: clean()[column].map(spell, na_action="ignore")})


def arff_text(gap=" ", comment="", sep=","):
    types = {"price": "integer [0,9000]", "city": "string", "member": "{True,False}"}
    types |= {"joined": "date 'yyyy-MM-dd'", "y": "{kept, left}"}
    heading = [f"@attribute{gap}{name}{gap}{kind}" for name, kind in types.items()]
    rows = text(na_rep="?", header=False, sep=sep).splitlines()
    return f"{comment}\n".join(["@relation t", *heading, "@data", *rows])


def zipped_by_finder(name, content):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
        archive.writestr("__MACOSX/", "")
        archive.writestr(f"__MACOSX/._{name}", b"\0\5\26\7")
    return packed.getvalue()


def as_arrow(new_writer):
    table = pa.Table.from_pandas(clean())
    with new_writer(sink := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=16)
    return sink.getvalue()


def json_lines(table):
    return table.to_json(orient="records", lines=True, date_format="iso")


SAVED = {
    "semicolons.csv": text(sep=";", decimal=",").encode(),
    "tabs.tsv": text(sep="\t").encode(),
    "no_extension": text(sep="|").encode(),
    "zipped.csv.gz": gzip.compress(text().encode()),
    "title.csv": ("Members, 2024\n\n" + text()).encode(),
    "padded_title.csv": ("Members,,,,\n,,,,\n" + text()).encode(),
    "sep_line.csv": ("sep=;\n" + text(sep=";")).encode(),
    "empty_rows.csv": ending_in("\n,,,,\n\n"),
    "footer.csv": (text() + "\nExported today\n").encode(),
    "padded.csv": text().replace(",", " , ").encode(),
    "trailing_comma.csv": ending_in(",\r\n"),
    "decomposed.csv": unicodedata.normalize("NFD", text()).encode(),
    "upper_case.csv": text().replace("Köln", "KÖLN", 3).encode(),
    "bom.csv": text().encode("utf-8-sig"),
    "utf16.txt": text(sep="\t").encode("utf-16"),
    "windows.csv": text(lineterminator="\r\n").encode("cp1252"),
    "not_available.csv": text(na_rep="N/A").encode(),
    "dash.csv": text(na_rep="-").encode(),
    "day_first.csv": text(date_format="%d/%m/%Y").encode(),
    "month_first.csv": text(date_format="%m/%d/%y").encode(),
    "month_names.csv": text(date_format="%d %b %Y").encode(),
    "thousands.csv": spelled("price", "${:,.2f}".format).to_csv(index=False).encode(),
    "german.csv": spelled("price", lambda v: f"{v:_.2f}".replace(".", ",").replace("_", "."))
    .to_csv(index=False, sep=";")
    .encode(),
    "yes_no.csv": spelled("member", ["No", "YES"].__getitem__).to_csv(index=False).encode(),
    "lines.jsonl": json_lines(clean()).encode(),
    "finder.jsonl.zip": zipped_by_finder("t.jsonl", json_lines(clean())),
    "finder.csv.zip": zipped_by_finder("t.csv", text()),
    "finder.zip": zipped_by_finder("t.arff", arff_text()),
    "weka.arff": arff_text().encode(),
    "weka.arff.gz": gzip.compress(arff_text().encode()),
    "tabs.arff": arff_text(gap="\t").encode(),
    "tabbed.arff": arff_text(sep="\t").encode(),
    "comments.arff": arff_text(comment=" % it's 5% off").encode(),
    "file.arrow": as_arrow(pa.ipc.new_file),
    "stream.arrow": as_arrow(pa.ipc.new_stream),
    "table.parquet": clean().to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_same_data_however_saved(name):
    Path(name).write_bytes(SAVED[name])
    found = understood(name)
    pd.testing.assert_frame_equal(found.prepared, understood(clean()).prepared)
    assert found.labels.tolist() == clean()["y"].tolist()
    assert list(found.table.index) == list(range(40))


def test_feather_and_a_chosen_sheet():
    clean().to_feather("table.feather")
    with pd.ExcelWriter("book.xlsx") as book:
        clean().head(20).to_excel(book, sheet_name="old")
        clean().to_excel(book, sheet_name="new", startrow=2, index=False)
        book.sheets["new"]["A1"] = "Members"
    assert (
        understood("table.feather").hash
        == understood("book.xlsx", sheet="new").hash
        == understood(clean()).hash
    )
    with pytest.raises(DataError, match=r"'old', 'new'.*--sheet"):
        understood("book.xlsx")


def test_a_column_has_one_type_throughout_a_long_file():
    codes = ["007", "008", "008"] * 200_000 + ["A1", "007"]
    pd.DataFrame({"code": codes, "y": [0, 1] * 300_001}).to_csv("long.csv", index=False)
    assert set(understood("long.csv").prepared["code"]) == {"007", "008", "A1"}


def test_chinese_encodings():
    table = clean().assign(
        city=["北京市朝阳区", "上海市浦东新区", "广州市天河区", "深圳市南山区"] * 10
    )
    table.to_csv("gbk.csv", index=False, encoding="gbk")
    assert (
        understood("gbk.csv").hash
        == understood("gbk.csv", encoding="gbk").hash
        == understood(table).hash
    )
    with pytest.raises(DataError, match="--encoding"):
        understood("gbk.csv", encoding="utf-8")


@pytest.mark.parametrize(
    "encoding, cities, labels",
    [
        ("cp1250", "Kraków Łódź Gdańsk Poznań", "spłacił zaległość"),
        ("cp1251", "Москва Казань Омск Пермь", "да нет"),
        ("cp1253", "Αθήνα Πάτρα Βόλος Χανιά", "ναι όχι"),
        ("cp1254", "İstanbul İzmir Muğla Eskişehir", "gecikmiş ödedi"),
        ("cp1257", "Rīga Liepāja Šiauliai Klaipėda", "jā nē"),
    ],
)
def test_windows_code_pages(encoding, cities, labels):
    table = clean().assign(city=cities.split() * 10, y=np.repeat(labels.split(), 20))
    table.to_csv("t.csv", index=False, encoding=encoding)
    assert understood("t.csv").schema.target.classes == labels.split()
    assert understood("t.csv").hash == understood(table).hash


def test_a_folder_of_texts():
    for number in range(12):
        path = Path("posts", ["ham", "spam"][number % 2], f"{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"message número {number}", "utf-8")
    Path("posts/.DS_Store").write_bytes(b"\0\1")
    found = understood("posts", target=None)
    assert kinds(found) == {"file": "identifier", "text": "text"}
    assert found.labels.tolist() == ["ham"] * 6 + ["spam"] * 6
    assert found.prepared["text"][0] == "message número 0"


def test_named_sources_online_and_offline(monkeypatch):
    from sklearn.utils import Bunch

    posts = Bunch(
        data=[f"post number {n}" for n in range(20)], target=[0, 1] * 10, target_names="ab"
    )
    monkeypatch.setattr(datasets, "fetch_20newsgroups", lambda **_: posts)
    assert understood("newsgroups:all", target=None).schema.target.classes == ["a", "b"]

    def offline(*_, **__):
        raise OSError("no route")

    monkeypatch.setenv("SCIKIT_LEARN_DATA", "cache")
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", offline)
    with pytest.raises(DataError, match="Cannot download openml:31"):
        understood("openml:31")


def recorded(monkeypatch, data_id):
    """Answer from the responses of OpenML that come with scikit-learn."""
    from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(Path("cache").resolve()))
    _monkey_patch_webbased_functions(monkeypatch, data_id, gzip_response=True)
    return read_table(f"openml:{data_id}", ReadOptions())[0]


@pytest.mark.parametrize(
    "data_id, shape, target, column, first",
    [
        (2, (11, 39), "class", "formability", None),
        (62, (101, 17), "type", "hair", "true"),
        (40945, (1309, 14), "survived", "name", "Allen, Miss. Elisabeth Walton"),
    ],
)
def test_openml(monkeypatch, data_id, shape, target, column, first):
    table = recorded(monkeypatch, data_id)
    assert (table.shape, table.attrs["target"]) == (shape, target)
    assert table[column][0] == first if first else pd.isna(table[column][0])


def test_openml_keeps_the_fractions_of_an_integer_column(monkeypatch):
    recorded(monkeypatch, 61)
    (data,), (about,) = (
        list(Path("cache").rglob(pattern)) for pattern in ("*.arff.gz", "json/data/61.gz")
    )
    before = gzip.decompress(data.read_bytes())
    after = before.replace(b"REAL", b"INTEGER")
    assert after != before
    sums = (md5(content).hexdigest().encode() for content in (before, after))
    about.write_bytes(gzip.compress(gzip.decompress(about.read_bytes()).replace(*sums)))
    data.write_bytes(gzip.compress(after))
    assert recorded(monkeypatch, 61).iloc[0, :4].tolist() == [5.1, 3.5, 1.4, 0.2]


@pytest.mark.parametrize(
    "raw, twin, target",
    [
        ("titanic.csv", "titanic", "Survived"),
        ("Telco-Customer-Churn.csv", "telco_churn", "Churn"),
        ("bank-additional-full.csv", "bank_marketing", "y"),
        ("waimai_10k.csv", "waimai_10k", "label"),
        ("credit-g.arff", "credit_g", "class"),
        ("Dry_Bean_Dataset.xlsx", "dry_bean", "Class"),
    ],
)
def test_raw_files_equal_their_parquet_twins(raw, twin, target):
    ours, theirs = (
        understood(shared(name), target=target) for name in (f"raw/{raw}", f"{twin}.parquet")
    )
    assert kinds(ours) == kinds(theirs)
    assert ours.hash == theirs.hash


def test_a_file_with_no_header_and_unbalanced_quotes():
    found = understood(shared("raw/SMSSpamCollection"), target="column_1", header=False)
    twin = understood(shared("sms_spam.parquet"), target="label")
    assert found.prepared["column_2"].tolist() == twin.prepared["text"].tolist()
    with pytest.raises(SettingsError, match="--no-header"):
        understood(shared("raw/SMSSpamCollection"), target="label")


def lines(header, cell):
    return "\n".join([header, *(cell(n) for n in range(30))])


@pytest.mark.parametrize(
    "content, message, remedy, first",
    [
        (
            lines("x,y", lambda n: f"0{n % 9 + 1}/02/2024,{n % 2}"),
            "day-first or month-first",
            {"date_order": "mdy"},
            1,
        ),
        (lines("x\ty", lambda n: f"1,{n * n + 100}\t{n % 2}"), "--decimal", {"decimal": "."}, 1100),
        (lines("x;y", lambda n: f"1.{n * n + 100};{n % 2}"), "--decimal", {"decimal": ","}, 1100),
        (
            lines("x,y", lambda n: f"{'ask' if n == 9 else n + 0.5},{n % 2}"),
            "also 'ask'",
            {"missing": "ask"},
            0.5,
        ),
    ],
)
def test_ambiguity_gets_a_message_and_an_option(content, message, remedy, first):
    Path("t.csv").write_text(content)
    with pytest.raises(DataError, match=message):
        understood("t.csv")
    assert understood("t.csv", keep="x", **remedy).prepared.iloc[0, 0] == first


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "is empty"),
        (text() + "1,2,3,4,5,6,7\n", "line 42"),
        (text().replace("Köln", '"Köln', 2), "quotation mark that is not closed"),
    ],
)
def test_damaged_files_are_refused(content, message):
    Path("t.csv").write_text(content, "utf-8")
    with pytest.raises(DataError, match=message):
        understood("t.csv")


@pytest.mark.parametrize("what", list(limits.LIMITS))
@pytest.mark.parametrize("name", ["zipped.csv.gz", "table.parquet"])
def test_limits(monkeypatch, what, name):
    Path(name).write_bytes(SAVED[name])
    monkeypatch.setitem(limits.LIMITS, what, 1)
    with pytest.raises(DataError, match=f"more than 1 {what}"):
        understood(name)


@pytest.mark.parametrize("what, most", [("cells", 3_000_000), ("bytes", 40_000_000)])
def test_an_oversized_file_is_refused_before_it_is_held(monkeypatch, what, most):
    row = b",".join([b"1234567890"] * 100) + b"\n"
    Path("t.csv.gz").write_bytes(gzip.compress(row * 1000) * 45)
    monkeypatch.setitem(limits.LIMITS, what, most)
    monkeypatch.setattr("harness.data.content.START_BYTES", 100_000)
    monkeypatch.setattr("harness.data.content.MOST_KEPT_BYTES", 1_000_000)
    encoding_of(row)  # loads the detector's tables
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=f"more than {most:,} {what}"):
            read_table("t.csv.gz", ReadOptions())
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_rows_are_counted_as_they_are_parsed(size):
    saved = b'a,b\r\n\r\n1,"x\ny"\n\n\n2,""""\n3,"\n\n"\r\n4,z\n'
    counter = RowCounter(quoting=True)
    for start in range(0, len(saved), size):
        counter.add(saved[start : start + size])
    assert counter.rows == len(pd.read_csv(io.BytesIO(saved), header=None)) == 5


def test_a_file_at_the_limits_is_read(monkeypatch):
    Path("t.csv").write_bytes(SAVED["title.csv"])
    monkeypatch.setitem(limits.LIMITS, "rows", 40)
    monkeypatch.setitem(limits.LIMITS, "cells", 200)
    monkeypatch.setattr("harness.data.content.MOST_KEPT_BYTES", 100)
    assert understood("t.csv").hash == understood(clean()).hash


def test_numbers_are_read_to_the_last_digit():
    table = clean().assign(price=np.random.default_rng(0).random(40))
    table.to_csv("t.csv", index=False)
    table.to_csv("comma.csv", index=False, sep=";", decimal=",")
    assert understood("t.csv").hash == understood("comma.csv").hash == understood(table).hash


def test_a_stored_run_reads_an_arff_file_as_it_did():
    Path("t.arff").write_text("@relation t\n@attribute a integer\n@data\n2.06\n")
    assert read_table("t.arff", ReadOptions())[0]["a"][0] == 2.06
    assert Source("arff", "t.arff", {"encoding": "utf-8"}).read()["a"][0] == 2
    assert read_table("t.arff", ReadOptions(), like={"encoding": "utf-8"})[0]["a"][0] == 2


def test_a_study_file_in_capitals():
    Path("study.TOML").write_text('data = "iris"\nfolds = 3')
    assert requests_for("study.TOML", {})[0].settings.folds == 3


def test_a_corrupt_page_names_its_file():
    saved = bytearray(clean().to_parquet(compression=None))
    for damage in (slice(4, 40), slice(at := saved.index("Köln".encode()) + 1, at + 1)):
        damaged = saved.copy()
        damaged[damage] = b"\xff" * (damage.stop - damage.start)
        Path("t.parquet").write_bytes(damaged)
        with pytest.raises(DataError, match=r"t\.parquet"):
            understood("t.parquet")


def test_many_whole_numbers_are_classes_only_if_someone_says_so():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.random(900), "y": random.integers(18, 78, 900)})
    with pytest.raises(DataError, match=r"a quantity.*60 values.*--task classification"):
        understood(table)
    assert len(understood(table, task="classification").schema.target.classes) == 60
    assert len(understood(table.astype({"y": "category"})).schema.target.classes) == 60


@pytest.mark.parametrize("slip", ["kept.", "ｋｅｐｔ"])
def test_a_label_with_a_slip_is_not_silently_a_class(slip):
    table = clean()
    table.loc[0, "y"] = slip
    with pytest.raises(DataError, match="--label-case"):
        understood(table)
    assert understood(table, label_case="merge").schema.target.classes == ["kept", "left"]
