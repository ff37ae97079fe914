"""Published scores on the small checking tables, beside the released version's on the same folds.

python benchmarks/release_scores.py CACHE [OPTIONS OF run]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from candidates import STUDY
from common import HARNESS, print_table
from leaderboard import SCORES, small_checking_tables
from release import unpacked

import harness
from harness.data.dataset import load_dataset
from harness.data.splits.plan import make_plan


def entry(request, cache):
    """A table's line in the release's study."""
    settings, frame = request.settings, pd.read_parquet(request.data)
    options = {"label_case": settings.label_case, "time": settings.time}
    dataset = load_dataset(request.data, settings)
    # The release stops at a bound such as >20, unless it may count those as missing.
    options["numeric"] = [role.name for role in dataset.schema.roles if role.form == "amount"]
    if not settings.time:
        folds, options["fold_column"] = np.zeros(len(frame), dtype=int), "given_fold"
        for fold in make_plan(dataset, settings).outer:
            folds[fold.score.index] = fold.fold
            if fold.train.index.size + fold.score.index.size < len(frame):
                sys.exit(f"The release would train on copies that {request.name} leaves out.")
        frame["given_fold"] = folds
    frame.to_parquet(path := cache / f"{request.name}.parquet")
    given = {"data": path.name} | {key: value for key, value in options.items() if value}
    line = ", ".join(f"{key} = {json.dumps(value)}" for key, value in given.items())
    return f"{{ {line} }}"


def released_scores(cache, options):
    names = small_checking_tables()
    lines = ",\n".join(entry(STUDY[name], cache) for name in names)
    (cache / "study.toml").write_text(f'target = "target"\ndatasets = [\n{lines}\n]\n')
    with tempfile.TemporaryDirectory() as scratch:
        command = [*HARNESS, "run", "study.toml", "--out", "runs", "--no-untuned", *options]
        environment = os.environ | {"PYTHONPATH": str(unpacked(scratch))}
        subprocess.run(command, cwd=cache, env=environment, stdout=sys.stderr, check=True)
    return pd.concat(harness.load(name, out=cache / "runs").table for name in names)


def mean_and_error(gains):
    return f"{gains.mean():+.4f} ± {gains.sem():.4f}"


if __name__ == "__main__":
    (cache := Path(sys.argv[1]).resolve()).mkdir(exist_ok=True)
    then = released_scores(cache, sys.argv[2:])
    now = pd.read_csv(SCORES).dropna(subset="rank")
    both = now.merge(then, on=["dataset", "family"], suffixes=("", "_then"))
    both["gain"] = both["score"] - both["score_then"]
    print_table(
        {"Family": family, "Mean AUC gain": mean_and_error(own["gain"])}
        for family, own in both.groupby("family")
    )
