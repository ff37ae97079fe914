"""harness beside the hand-written Optuna loop and FLAML, on harness's own outer folds."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from common import (
    SHARED,
    TARGETS,
    geometric_mean,
    like_the_peers,
    print_table,
    saved,
    table,
    timed,
    timed_run,
)

from harness.base.digest import digest

# None of these was used to choose the default search spaces.
REPORTED = ["kc1", "segment", "telco_churn", "mammography", "car", "titanic", "newsgroups3"]
FLAML = ["knn", "logistic", "random_forest", "lightgbm", "xgboost"]
FAMILIES = {"optuna": ["gaussian_nb", "tree", *FLAML], "flaml": FLAML}
TEXT_FAMILIES = {"optuna": ["multinomial_nb", "knn", "logistic"]}


def run_peer(peer, path, options, board, kept, scratch):
    key = digest(board.metadata["data_hash"], board.splits["fold"].tolist())[:8]
    record = Path(kept or scratch, f"{path.stem}.{peer}.{key}.json")
    if not record.exists():
        folds, scores = board.folder / "splits.parquet", Path(scratch, "scores.json")
        script = SHARED / "yardstick" / "yardstick.py"
        cost = timed(
            sys.executable, script, peer, path, *options, "--folds", folds, "--out", scores
        )
        record.write_text(json.dumps(json.loads(scores.read_text()) | {"wall_s": cost.seconds}))
    return json.loads(record.read_text())


def measure(name, kept, scratch):
    frame = table(name)
    path, is_text = saved(frame, scratch, name), "text" in frame
    options = ["--target", TARGETS[name], "--workers", 2, *(["--text", "text"] * is_text)]
    folds = like_the_peers(path, TARGETS[name])
    for peer, families in (TEXT_FAMILIES if is_text else FAMILIES).items():
        if peer == "flaml" and frame.drop(columns=TARGETS[name]).select_dtypes("number").empty:
            continue  # its KNN fails without a numeric column
        own = [*options, *folds, "--families", ",".join(families)]
        board, before = timed_run(path, scratch, *own)
        theirs = run_peer(peer, path, options, board, kept, scratch)
        _, after = timed_run(path, scratch, *own)  # the machine's speed drifts during a peer's run
        seconds, ours = (before.seconds + after.seconds) / 2, board.table.set_index("family")
        print(f"{name}: {seconds:.1f} s, {peer} {theirs['wall_s']:.1f} s", file=sys.stderr)
        for family, result in theirs["families"].items():
            yield {
                "dataset": name,
                "rows": len(frame),
                "is_text": is_text,
                "peer": peer,
                "family": family,
                "seconds": seconds,
                "peer_seconds": theirs["wall_s"],
                "gain": ours.loc[family, "score"] - result["auc"],
                "cpu_ratio": result["cpu_s"] / ours.loc[family, "cpu_seconds"],
            }


def report(results):
    results["ratio"] = results["peer_seconds"] / results["seconds"]
    walls = results.drop_duplicates(["dataset", "peer"])
    gains = results.groupby(["is_text", "dataset", "family"])["gain"].min()  # the better peer
    print_table(
        {"Dataset": name, "Rows": f"{own['rows'].iloc[0]:,}"}
        | {
            r.peer: f"{r.peer_seconds:.0f} s / {r.seconds:.1f} s = {r.ratio:.1f}x"
            for r in own.itertuples()
        }
        | {"AUC gain": f"{gains[:, name].mean():+.4f}"}
        for name, own in walls.groupby("dataset", sort=False)
    )
    loop = results[results["peer"] == "optuna"]
    print_table(
        {
            "Family": family + " (text)" * is_text,
            "CPU time against the loop": f"{geometric_mean(own['cpu_ratio']):.1f}x",
            "AUC gain": f"{gains[is_text, :, family].mean():+.4f}",
        }
        for (is_text, family), own in loop.groupby(["is_text", "family"])
    )
    tables = walls[~walls["is_text"]]
    for label, chosen in (
        ("the Optuna loop, 2,000 rows and more", tables.query("peer == 'optuna' and rows >= 2000")),
        ("FLAML", tables.query("peer == 'flaml'")),
    ):
        if len(chosen):
            print(f"Against {label}: {geometric_mean(chosen['ratio']):.1f}x")
    if len(tables):
        print(f"Mean AUC gain on tables: {gains[False].mean():+.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=REPORTED)
    parser.add_argument(
        "--keep-peers", metavar="DIR", help="save the peers' results, or reuse them"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for name in args.datasets for row in measure(name, args.keep_peers, scratch)]
    report(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
