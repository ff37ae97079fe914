"""The rows of `trials.parquet`."""

import json
from typing import Any

from harness.data.splits.plan import Plan
from harness.search.products import FinishedSearch, Trial
from harness.search.sampler import distributions_json

type Record = dict[str, Any]


def trial_records(search: FinishedSearch, plan: Plan, sign: int) -> list[Record]:
    return [
        {"family": family, "repeat": fold.repeat, "fold": fold.fold, "number": number}
        | {"chosen": trial is tuned.best}
        | _record(trial, sign)
        for family, by_fold in search.by_row.items()
        for fold, tuned in zip(plan.folds, by_fold, strict=True)
        for number, trial in enumerate(tuned.trials)
    ]


def _record(trial: Trial, sign: int) -> Record:
    candidate, form = trial.candidate, trial.form
    record: Record = {
        "state": trial.state,
        "sampler": trial.source,
        "is_rough": form.is_rough,
        "inner_folds": len(trial.evidence),
        "cpu_seconds": trial.cpu_seconds,
        "distributions": json.dumps(distributions_json(candidate)),
    }
    if trial.fault:
        fault = {"reason": trial.fault.error, "traceback": trial.fault.traceback}
        return record | fault | {"params": json.dumps(candidate.recipe.params)}
    assert trial.estimate is not None
    recipe = trial.recipe or candidate.at(trial.position)  # its tuning failed before finishing it
    search = {
        "recipe": form.recipe.to_json(),
        "shortcut": form.shortcut and vars(form.shortcut),
        "position": trial.position,
    }
    curve = zip(candidate.grid, (sign * trial.curve).tolist(), strict=False)
    return record | {
        "value" if trial.state == "complete" else "partial_value": sign * trial.value,
        "estimate": sign * trial.estimate,
        "params": json.dumps(recipe.params),
        "recipe": recipe.dumps(),
        "sweep": json.dumps([{"params": point, "value": value} for point, value in curve]),
        "search": json.dumps(search),
    }
