import gc
import os

import pytest
from helpers import mixed_table

import harness

gc.set_threshold(50_000)  # as the command does, or collecting takes a twentieth of the time


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a process, as do all that read the two costly runs below."""
    readers = {item.path for item in items if {"binary", "multiclass"} & {*item.fixturenames}}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("runs" if item.path in readers else item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def client():
    with harness.local_cluster(2) as started:
        yield started


@pytest.fixture(scope="session")
def run(request, tmp_path_factory):
    """`harness.run` with a cold cache unless `out` is given: here, or on two real workers."""

    def run(data, on_dask=False, **options):
        defaults = {"out": tmp_path_factory.mktemp("out"), "quiet": True, "untuned": False}
        where = {"scheduler": request.getfixturevalue("client")} if on_dask else {"workers": 0}
        return harness.run(data, **defaults | options | where)

    return run


@pytest.fixture(scope="session")
def binary(run, tmp_path_factory):
    """Every family on a CSV file with awkward columns, under a metric that tunes a threshold."""
    path = tmp_path_factory.mktemp("data") / "mixed.csv"
    mixed_table(awkward=True).to_csv(path, index=False)
    return run(path, target="y", metric="f1", folds=4, trials=3, untuned=True, on_dask=True)


@pytest.fixture(scope="session")
def multiclass(run):
    """Every family on a frame with the labels 1 to 4 and a class of one row."""
    table = mixed_table(classes=[1, 2, 3], awkward=True, text=False)
    table.loc[7, "y"] = 4
    return run(table, target="y", folds=4, trials=2, on_dask=True)
