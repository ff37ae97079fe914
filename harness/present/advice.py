"""The answer in plain words, from a leaderboard with its comparisons."""

import json

import pandas as pd

from harness.config.options import BASELINE
from harness.stats.digits import Digits

MOST_SETTINGS = 4
MOST_NAMED = 4
FASTER_TIMES = 2
FASTER_SECONDS = 0.05  # a fold; below this, timings are noise and nobody waits


def sentences(rows: pd.DataFrame, margin: float, digits: Digits) -> str:
    """`margin` is in the units of the scores."""
    ranked = rows[rows["rank"].notna()]
    if ranked.empty:
        return "No family has a score."
    leader = ranked.iloc[0]
    if not beats_baseline(rows):
        is_behind = (rows.loc[rows["family"] == BASELINE, "difference"] > 0).any()
        return (
            f"{leader['family']} leads the families, but "
            f"{'scores worse than' if is_behind else 'is not shown to beat'} the baseline, which "
            "ignores the features. Rely on none of these models yet: they need more rows or better "
            "columns."
        )
    if leader.get("r2", 0) < 0:
        return (
            f"{leader['family']} leads and beats the baseline, but its R² is below zero: it is "
            "further off than the scored rows' own mean. Where the target drifts, compare it with "
            "the last known value before you rely on it."
        )
    parts = [f"Use {leader['family']}{_settings(leader)}.", _others(ranked)]
    return " ".join([*parts, *_better_blend(rows, digits), *_faster(ranked, margin, digits)])


def beats_baseline(rows: pd.DataFrame) -> bool:
    baseline = rows[rows["family"] == BASELINE]
    return bool(rows["rank"].notna().any() and not (baseline["difference_high"] >= 0).any())


def is_undecided(rows: pd.DataFrame) -> bool:
    """Whether there are several families and every one may be the best."""
    tied = rows.loc[rows["rank"].notna(), "tied"]
    return len(tied) > 1 and bool(tied.all())


def on_auto(rows: pd.DataFrame) -> str:
    """The final search picks from its own scores, and may contradict the outer folds."""
    recipes = rows.loc[rows["family"] == "auto", "recipe"].dropna()
    if recipes.empty:
        return ""
    picked, ranked = json.loads(recipes.iloc[0])["family"], rows[rows["rank"].notna()]
    if picked in set(ranked.loc[ranked["tied"], "family"]):
        return ""
    return (
        f"auto's final recipe is that of {picked}, which is shown not to be the best. "
        f"Prefer {ranked['family'].iloc[0]}."
    )


def on_stars_out_of_order(rows: pd.DataFrame) -> str:
    ranked = rows[rows["rank"].notna()]
    later = list(ranked.loc[ranked["tied"] & ~ranked["tied"].cummin(), "family"])
    if not later:
        return ""
    return (
        f"{listed(later)} scored below {ranked.loc[~ranked['tied'], 'family'].iloc[0]} but may "
        "still be the best: a gap that varies more from row to row is less certain."
    )


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _settings(row: pd.Series) -> str:
    """The model's own choices before its preprocessing; swept ones, which come last, above all."""
    recipe = json.loads(row["recipe"])
    own = (recipe.get("model") or {}).get("params", {})
    chosen = sorted(recipe["params"], key=lambda name: (name in own, "." not in name))[::-1]
    words = [f"{name}={recipe['params'][name]}" for name in chosen[:MOST_SETTINGS]]
    words += finishing_steps(row)
    return f" ({', '.join(words)})" if words else ""


def finishing_steps(row: pd.Series) -> list[str]:
    """What follows the model. The threshold is one of calibrated probabilities, if they are."""
    steps = ["calibrated"] if json.loads(row["recipe"]).get("calibration") else []
    if pd.notna(row["threshold"]) and row["threshold"] != 0.5:
        steps.append(f"threshold {row['threshold']:.3g}")
    return steps


def _others(ranked: pd.DataFrame) -> str:
    others = list(ranked.loc[ranked["tied"], "family"])[1:]
    if len(ranked) == 1:
        return "It is the only family with a score, and it beats the baseline."
    if not others:
        return "It is shown to be better than every other family."
    if is_undecided(ranked):
        lead = "shares the best score, and" if ranked["rank"].iloc[1] == 1 else "scored best, but"
        return (
            f"It {lead} this data cannot tell the {len(ranked)} families apart: "
            "any may be the best."
        )
    if len(others) <= MOST_NAMED:
        return f"{listed(others)} may be as good; the rest are not the best."
    return (
        f"This data cannot tell it from {len(others)} others, down to {others[-1]}: "
        "they may be as good."
    )


def _better_blend(rows: pd.DataFrame, digits: Digits) -> list[str]:
    blend = rows[rows["family"] == "blend"]
    return [
        f"The blend is shown to be better still, by {digits.score(row.difference)}: "
        "give --family blend."
        for row in blend.itertuples()
        if row.difference_low > 0
    ]


def _faster(ranked: pd.DataFrame, margin: float, digits: Digits) -> list[str]:
    """The fastest family that scored within the margin, if it saves much."""
    near = ranked[ranked["difference"] >= -margin]
    seconds = near["fit_seconds"] + near["predict_seconds"]
    fastest, slow, quick = near.loc[seconds.idxmin()], seconds.iloc[0], seconds.min()
    if slow < max(FASTER_TIMES * quick, quick + FASTER_SECONDS):
        return []
    gap = digits.score(-fastest["difference"])
    score = "the same" if gap == digits.score(0) else f"only {gap} worse"
    return [f"{fastest['family']} is {slow / quick:,.0f} times faster and scored {score}."]
