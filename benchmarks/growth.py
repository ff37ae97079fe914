"""Time and peak memory at ten times the size, the large datasets, and the driver's own cost."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pandas as pd
from common import HARNESS, TARGETS, print_table, saved, table, timed, timed_run

import harness
from harness.config.options import Settings
from harness.config.studies import requests_for
from harness.data.read import read_table
from harness.search.engine import Engine
from harness.search.execute import prepare
from harness.store.evaluations import EvaluationStore

BAYES = "gaussian_nb,multinomial_nb,bernoulli_nb"
FAMILIES = "gaussian_nb,knn,logistic,tree,lightgbm"


def generated(rows=2000, columns=12, classes=2, levels=10, words=0):
    random = np.random.default_rng(0)
    y = random.integers(0, classes, rows)
    centres = random.normal(0, 1.5 / columns**0.5, (classes, columns))
    frame = pd.DataFrame(random.normal(centres[y])).add_prefix("x")
    frame["level"] = [f"v{level}" for level in (y + random.integers(0, levels, rows))]
    if words:
        drawn = random.zipf(1.3, (rows, words)) % 20_000 + y[:, None]
        frame["text"] = [" ".join(f"w{word}" for word in each) for each in drawn]
    return frame.assign(y=y)


STEPS = {
    "rows": [{"rows": n} for n in (5_000, 50_000, 500_000)],
    "columns": [{"rows": 200, "columns": n} for n in (230, 2_300)],
    "classes": [{"classes": n} for n in (3, 30)],
    "levels": [{"rows": 10_000, "levels": n} for n in (300, 3_000)],
    "words": [{"rows": 1_000, "words": n} for n in (400, 4_000)],
}


def growth(scratch):
    for what, sizes in STEPS.items():
        for size in sizes:
            path = saved(generated(**size), scratch, "generated")
            options = ["--target=y", "--task=classification", f"--families={FAMILIES}"]
            board, cost = timed_run(path, scratch, *options, watch_memory=True)
            assert (board.table["status"] == "ok").all(), board
            yield {"Case": f"{size[what]:,} {what}", **described(cost)}


def described(cost):
    return {"Time": f"{cost.seconds:.1f} s", "Peak memory": f"{cost.gigabytes:.1f} GB"}


def large(scratch):
    for name, options in (("adult", []), ("newsgroups20", [f"--families={BAYES},knn,logistic"])):
        path = saved(table(name), scratch, name)
        board, cost = timed_run(
            path, scratch, "--target", TARGETS[name], *options, watch_memory=True
        )
        yield {"Case": f"{name}: {board.best.family} {board.best.score:.4f}", **described(cost)}
        if name == "adult":
            cost = timed(
                *HARNESS,
                "report",
                board.folder,
                "-o",
                page := board.folder / "r.html",
                watch_memory=True,
            )
            yield {"Case": f"its report ({page.stat().st_size / 1e6:.1f} MB)", **described(cost)}


def many(scratch):
    paths = [saved(generated(20_000 + n, columns=40), scratch, f"part{n}") for n in range(20)]
    for count in (2, 20):
        options = [
            "--target=y",
            "--families=gaussian_nb",
            "--trials=1",
            "--out",
            f"{scratch}/{count}",
        ]
        cost = timed(*HARNESS, "run", *paths[:count], *options, watch_memory=True)
        yield {"Case": f"{count} datasets in one command", **described(cost)}


def small(scratch):
    board, cost = timed_run("breast_cancer", scratch)
    yield {"Case": "breast_cancer, all families", "Time": f"{cost.seconds:.1f} s"}
    for command in (["--help"], ["show", board.folder]):
        seconds = min(timed(*HARNESS, *command).seconds for _ in range(3))
        yield {"Case": f"harness {command[0]}", "Time": f"{seconds:.2f} s"}
    generated(1_000_000).round(4).to_csv(path := f"{scratch}/million.csv", index=False)
    readers = {
        "pandas": pd.read_csv,
        "harness": lambda path: read_table(path, Settings()),
        "with roles, checks and folds": lambda path: prepare(*requests_for(path, {"target": "y"})),
    }
    for name, read in readers.items():
        start = time.perf_counter()
        read(path)
        yield {
            "Case": f"reading a million rows: {name}",
            "Time": f"{time.perf_counter() - start:.2f} s",
        }


def workers(scratch):
    path = saved(table("phoneme"), scratch, "phoneme")

    def seconds_with(count):
        return timed_run(path, scratch, "--target=class", f"--workers={count}")[1].seconds

    for _ in range(2):
        for count in (1, 2):
            yield {"Case": f"phoneme, --workers {count}", "Time": f"{seconds_with(count):.1f} s"}
    # Two runs that share nothing show how much the machine itself gains from its second core.
    with ThreadPoolExecutor(2) as pool:
        seconds = max(pool.map(seconds_with, (1, 1)))
    yield {"Case": "two runs with --workers 1 at once", "Time": f"{seconds:.1f} s"}


@contextmanager
def cpu_seconds_of(owner, method):
    """Collects this process's CPU seconds during each call."""
    original, spent = getattr(owner, method), []

    def counted(*arguments):
        start = time.process_time()
        result = original(*arguments)
        spent.append(time.process_time() - start)
        return result

    with mock.patch.object(owner, method, counted):
        yield spent


def driver(scratch):
    phoneme = table("phoneme")
    with harness.local_cluster(2) as client:
        options = {"scheduler": client, "out": scratch, "quiet": True}
        harness.run("iris", trials=1, **options)  # so that every process has its imports
        with (
            cpu_seconds_of(Engine, "run") as search,
            cpu_seconds_of(EvaluationStore, "put") as puts,
        ):
            start, cpu = time.perf_counter(), time.process_time()
            board = harness.run(phoneme, target="class", **options)
            wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    work = board.table["cpu_seconds"].sum()
    yield {"Case": "phoneme through Python, on a running cluster", "Time": f"{wall:.1f} s"}
    for part, seconds in (("the whole run", cpu), ("the search", sum(search))):
        yield {
            "Case": f"the driver in {part}, which would feed {work / seconds:.0f} workers",
            "Time": f"{1000 * seconds / len(puts):.1f} ms an evaluation",
        }
    yield {"Case": f"storing evaluations: {sum(puts) / wall:.2%} of the run"}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, workers, driver, growth, many, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(parts[name](scratch))
