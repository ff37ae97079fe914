"""Stored trials as real Optuna studies."""

import json
from pathlib import Path

import optuna
import pandas as pd
from optuna.distributions import (
    BaseDistribution,
    CategoricalChoiceType,
    CategoricalDistribution,
    json_to_distribution,
)
from optuna.storages import BaseStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from harness.errors import RunError
from harness.search.sampler import quiet_study
from harness.tasks.metric import AnyMetric

STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def _is_within(value: object, declared: BaseDistribution) -> bool:
    """Optuna's own judgement, which it offers only by refusing a trial."""
    try:
        optuna.trial.create_trial(value=0, params={"": value}, distributions={"": declared})
    except ValueError:
        return False
    return True


def _frozen(row: pd.Series, swept: dict[str, list[CategoricalChoiceType]]) -> FrozenTrial:
    params = json.loads(row.params)
    ranges = {
        name: json_to_distribution(text) for name, text in json.loads(row.distributions).items()
    }
    ranges = {name: CategoricalDistribution(values) for name, values in swept.items()} | ranges
    # A library's default can lie outside, as can what replaced a stage that another ruled out.
    ranges = {
        name: each
        for name, each in ranges.items()
        if name in params and _is_within(params[name], each)
    }
    return optuna.trial.create_trial(
        state=STATES[row.state],
        value={"complete": row.value, "pruned": row.partial_value}.get(row.state),
        params={name: params[name] for name in ranges},
        distributions=ranges,
        user_attrs={"inner_folds": int(row.inner_folds), "settings": params}
        | ({"reason": row.reason} if row.state == "failed" else {}),
    )


def rebuild_study(
    dataset: str, metric: AnyMetric, trials: pd.DataFrame, storage: BaseStorage | None = None
) -> optuna.Study:
    if trials.empty:
        raise RunError("There is no such search: reference rows have none, and folds count from 0.")
    first = trials.iloc[0]
    part = "final" if pd.isna(first["fold"]) else f"repeat {first['repeat']} fold {first['fold']}"
    study = quiet_study(
        study_name=f"{dataset} {first['family']} {part}",
        direction="minimize" if metric.is_lower_better else "maximize",
        storage=storage,
    )
    swept: dict[str, list[CategoricalChoiceType]] = {}
    for point in (point for sweep in trials["sweep"].dropna() for point in json.loads(sweep)):
        for name, value in point["params"].items():
            if value not in swept.get(name, []) and not isinstance(value, dict):
                swept.setdefault(name, []).append(value)
    study.add_trials([_frozen(row, swept) for _, row in trials.iterrows()])
    return study


def write_journal(path: Path, dataset: str, metric: AnyMetric, trials: pd.DataFrame) -> Path:
    if path.exists():
        raise RunError(f"{path} exists already. Remove it, or name another file.")
    file = str(path.resolve())
    # The default lock is a symbolic link, which SMB shares and Windows refuse.
    storage = JournalStorage(JournalFileBackend(file, JournalFileOpenLock(file)))
    try:
        for _, own in trials.groupby(["family", "repeat", "fold"], dropna=False, sort=False):
            rebuild_study(dataset, metric, own, storage)
    except BaseException:
        path.unlink()  # half a journal would pass for a whole one
        raise
    return path
