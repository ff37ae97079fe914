"""A paragraph that says what was done, fit for a paper."""

import json
import re

import pandas as pd

from harness.present.terminal.leaderboard import heading
from harness.store.stored import StoredRun


def methods(run: StoredRun) -> str:
    about, settings = run.metadata, run.metadata["settings"]
    schema, table = about["schema"], run.table
    left_out = [f"{r['name']} ({r['reason']})" for r in schema["roles"] if r["reason"]]
    used = len(schema["roles"]) - len(left_out) + len(schema["features"])
    failures = table[table["status"] != "ok"].itertuples()
    sentences = [
        f"We compared {len(run.ranked)} model families ({', '.join(run.ranked)}) at predicting "
        f"{schema['target']['column']} ({len(run.target.names)} classes) from {used} feature(s) of "
        f"{about['rows']:,} rows.",
        f"Excluded columns: {', '.join(left_out[:20])}." if left_out else "",
        *(re.sub(r" \(--[^)]*\)", "", note) for note in about["notes"]),
        f"Scores are {heading(run).removeprefix(f'{run.name}: ')} under nested validation with "
        f"{about['splitting']} (seed {settings['seed']}), the same for every family.",
        _search(run),
        _threshold(run),
        "Probabilities were calibrated on inner predictions." if settings["calibrate"] else "",
        "The chosen pipeline was refitted on the outer training rows and scored once.",
        "Intervals and comparisons with the leader use "
        + (
            "a paired bootstrap of the scored rows, kept together where they are grouped"
            if table["resampled"].notna().any()
            else "the corrected resampled t-test of Nadeau and Bengio (2003)"
        )
        + ", with Holm's correction over all pairs, at the 5% level.",
        *(f"{row.family} {row.status}: {row.reason}." for row in failures),
        f"Software: {', '.join(map(' '.join, about['versions'].items()))}.",
    ]
    return " ".join(filter(None, sentences))


def _search(run: StoredRun) -> str:
    opening = "Within each outer training set, preprocessing and parameters were chosen jointly"
    folds, trials = (
        run.trials.dropna(subset="fold")["inner_folds"].max(),
        run.table["trials"].max(),
    )
    if run.metadata["settings"]["exhaustive"]:
        return f"{opening} by a grid of up to {trials} points on {folds} inner folds."
    return (
        f"{opening} on up to {folds} inner folds, in up to {trials} trials a family: fixed opening "
        "candidates, then Optuna's TPE sampler, over the spaces listed below. Trials that trailed "
        "the best were stopped early, and ensembles were compared at reduced size."
    )


def _threshold(run: StoredRun) -> str:
    settings = run.metadata["settings"]
    if run.target.positive_name is None:
        return "The most probable class was predicted."
    if settings["threshold"] or (run.folds["threshold"] == 0.5).all():
        return f"The decision threshold was {settings['threshold'] or 0.5:g}."
    floor = f", subject to a recall of {settings['min_recall']}" if settings["min_recall"] else ""
    return f"The decision threshold was tuned on inner out-of-fold predictions{floor}."


def spaces(run: StoredRun) -> pd.DataFrame:
    """The ranges that each family's trials drew from, as the run recorded them."""
    rows = []
    for family, trials in run.trials.groupby("family", sort=False):
        ranges: dict[str, str] = {}
        for text in trials["sweep"].dropna().unique():
            points = pd.DataFrame([point["params"] for point in json.loads(text)], dtype=object)
            ranges |= {name: ", ".join(dict.fromkeys(map(str, points[name]))) for name in points}
        for text in trials["distributions"].unique():
            for name, described in json.loads(text).items():
                own = json.loads(described)["attributes"]
                ranges[name] = (
                    ", ".join(map(str, own["choices"]))
                    if "choices" in own
                    else f"{own['low']:g} to {own['high']:g}{', log' * own['log']}"
                )
        rows.append((family, "; ".join(f"{name}: {text}" for name, text in ranges.items())))
    return pd.DataFrame(rows, columns=["Family", "Searched"])
