"""This checkout beside the released version: whole commands with default settings and cold caches.

python benchmarks/release.py [DATASET ...]
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from common import LARGE, ROOT, TARGETS, geometric_mean, print_table, saved, table, timed_run

RELEASED = "188857b"
# None of these was used to choose the default search spaces.
REPORTED = ["titanic", "segment", "telco_churn", "mammography", "sms_spam"]


def unpacked(scratch):
    (folder := Path(scratch, "released")).mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "harness"], cwd=folder, check=True)
    return folder


def described(cost):
    return f"{cost.seconds:.1f} s" + (f", {cost.gigabytes:.1f} GB" if cost.gigabytes else "")


def measure(name, released, scratch):
    path, options = saved(table(name), scratch, name), ["--target", TARGETS[name], "--workers", 2]
    is_large = name in LARGE  # watching memory would slow a short run
    with chdir(scratch):  # or Python would find the package in the current folder first
        now, cost = timed_run(path, scratch, *options, watch_memory=is_large)
        with patch.dict(os.environ, PYTHONPATH=str(released)):
            then, old_cost = timed_run(path, scratch, *options, watch_memory=is_large)
    assert now.metadata["versions"]["harness"] != then.metadata["versions"]["harness"]
    ours, theirs = (each.table.set_index("family")["score"][now.ranked] for each in (now, then))
    gains = ours - theirs
    return {
        "Dataset": name,
        "Rows": f"{now.metadata['rows']:,}",
        "0.1.0": described(old_cost),
        "Now": described(cost),
        "Times faster": round(old_cost.seconds / cost.seconds, 2),
        "Mean AUC gain": f"{gains.mean():+.4f}",
        "Least gain": f"{gains.min():+.4f} ({gains.idxmin()})",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        released = unpacked(scratch)
        rows = [measure(name, released, scratch) for name in sys.argv[1:] or REPORTED]
    print_table(rows)
    print(f"Times faster: {geometric_mean(row['Times faster'] for row in rows):.2f}")
