"""Time whole processes, and find the public datasets."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import harness
from harness.config.options import Settings
from harness.data.dataset import load_dataset
from harness.data.splits.plan import make_plan

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("HARNESS_SHARED", ROOT.parent / "shared"))
HARNESS = [sys.executable, "-m", "harness"]
LARGE = ["flights_delay"]
TARGETS = {
    **dict.fromkeys(LARGE, "target"),
    **dict.fromkeys(["car", "credit_g", "mammography", "phoneme", "segment", "spambase"], "class"),
    **dict.fromkeys(["newsgroups3", "newsgroups20"], "newsgroup"),
    **dict.fromkeys(["sms_spam", "waimai_10k"], "label"),
    "adult": "income",
    "bank_marketing": "y",
    "dry_bean": "Class",
    "kc1": "defects",
    "khan_srbct": "tumor_type",
    "telco_churn": "Churn",
    "titanic": "Survived",
    "vehicle": "Class",
}


def table(name):
    """A dataset with no column that only one side would know what to do with."""
    folder = "corpus/large" if name in LARGE else "data"
    frame = pd.read_parquet(SHARED / folder / f"{name}.parquet")
    if name == "telco_churn":
        frame["TotalCharges"] = pd.to_numeric(frame["TotalCharges"], errors="coerce")
    return frame.drop(
        columns=["customerID", "subset", "PassengerId", "Name", "Ticket", "Cabin"], errors="ignore"
    )


@dataclass
class Cost:
    seconds: float
    gigabytes: float


def _memory(process):
    """Of a process and its descendants, counting shared pages once where the system can tell."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                used = each.memory_full_info()
                total += getattr(used, "pss", used.rss)
    return total


def timed(*command, watch_memory=False):
    with tempfile.TemporaryFile() as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=errors)
        while watch_memory and process.poll() is None:
            peak = max(peak, _memory(process))
            with suppress(psutil.TimeoutExpired):
                process.wait(1)  # each look takes about a twentieth of a second
        if process.wait():
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()[-2000:]}")
        return Cost(time.perf_counter() - start, peak / 1e9)


def timed_run(data, scratch, *options, watch_memory=False):
    """`harness run` with a cold cache: its leaderboard and its cost."""
    out = tempfile.mkdtemp(dir=scratch)
    cost = timed(*HARNESS, "run", data, "--out", out, *options, watch_memory=watch_memory)
    return harness.load(out=out), cost


def like_the_peers(path, target):
    """Options under which a fold trains on all other rows, which is all that the peers can do.

    In stretches, harness leaves out the copies of scored rows, and the peers would learn from them.
    """
    settings = Settings.parse({"target": target})
    dataset = load_dataset(path, settings)
    used = {f.train.index.size + f.score.index.size for f in make_plan(dataset, settings).outer}
    return [] if used == {dataset.y.size} else ["--rows=independent"]


def saved(frame, scratch, name):
    frame.to_parquet(path := Path(scratch, f"{name}.parquet"))
    return path


def geometric_mean(values):
    return float(np.exp(np.log(list(values)).mean()))


def print_table(rows):
    done = []
    for row in rows:
        print(*row.values(), sep="; ", file=sys.stderr)  # as they come
        done.append(row)
    rows = pd.DataFrame(done).fillna("")
    for cells in (rows.columns, ["---"] * rows.shape[1], *rows.to_numpy()):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()
