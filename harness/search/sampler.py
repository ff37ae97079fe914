"""Optuna, and nothing else in the search knows of it: which candidate to try next."""

from collections.abc import Iterator
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    distribution_to_json,
)
from optuna.trial import TrialState

from harness.base.digest import digest
from harness.space.nodes import Choice, Int, Range
from harness.space.resolve import Candidate, ContinuousRange, Space

STARTUP_TRIALS = 3
OPENINGS_IN_A_ROW = 4
REDRAWS = 5


def distribution(node: Range) -> BaseDistribution:
    if isinstance(node, Choice):
        return CategoricalDistribution(node.labels)
    if isinstance(node, Int):
        return IntDistribution(int(node.low), int(node.high), log=node.log)
    return FloatDistribution(node.low, node.high, log=node.log)


def distributions_json(candidate: Candidate) -> dict[str, str]:
    return {name: distribution_to_json(distribution(n)) for name, n in candidate.ranges.items()}


def quiet_study(**options: Any) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(**options)
    finally:
        optuna.logging.set_verbosity(verbosity)


class Sampler:
    """Proposes the declared opening trials, then TPE's, and never the same recipe twice.

    It is asked and told in strict turns, so a rerun with more trials begins with the same ones.
    """

    def __init__(self, space: Space, seed: int, is_exhaustive: bool) -> None:
        self.space, self.is_exhaustive = space, is_exhaustive
        self.study = quiet_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS),
            pruner=optuna.pruners.NopPruner(),
        )
        self.changes = iter([] if is_exhaustive else space.changes_to_try())
        self.grid: Iterator[dict[str, Any]] = space.grid()
        self.seen: set[str] = set()
        self.trial: optuna.Trial | None = None
        self.is_opening = True

    def ask(self, best: Candidate | None) -> Candidate | None:
        """The next candidate, or None when the space is used up."""
        self.trial = None
        so_far = best.picks if best else {}
        # After the first few, TPE takes every other turn, so that small budgets reach it too.
        is_turn = len(self.seen) < OPENINGS_IN_A_ROW or not self.is_opening
        for change in self.changes if is_turn else ():
            self.is_opening = True
            if self._is_new(candidate := self.space.at({**so_far, **change})):
                return candidate
        self.is_opening = self.is_exhaustive
        for _ in range(0 if self.is_exhaustive else REDRAWS):
            self.trial = self.study.ask()
            if self._is_new(candidate := self.space.resolve(self._suggest)):
                return candidate
            self.study.tell(self.trial, state=TrialState.FAIL)
            self.trial = None
            try:  # a small space: walk what is left of it
                return self._next_in_grid()
            except ContinuousRange:
                self.grid = self.space.grid()
        return self._next_in_grid() if self.is_exhaustive else None

    def _next_in_grid(self) -> Candidate | None:
        return next(filter(self._is_new, map(self.space.at, self.grid)), None)

    def _is_new(self, candidate: Candidate) -> bool:
        key = digest(candidate.recipe.to_json() | {"params": None}, candidate.grid)
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new

    def _suggest(self, name: str, node: Range) -> Any:
        assert self.trial
        if isinstance(node, Choice):
            return self.trial.suggest_categorical(name, node.labels)
        if isinstance(node, Int):
            return self.trial.suggest_int(name, int(node.low), int(node.high), log=node.log)
        return self.trial.suggest_float(name, node.low, node.high, log=node.log)

    def tell(self, candidate: Candidate, value: float | None) -> None:
        """`value` is None for a failure, and an estimate for a trial that was dropped early."""
        state = TrialState.FAIL if value is None else TrialState.COMPLETE
        if self.trial:
            self.study.tell(self.trial, value, state)
        elif not self.is_exhaustive:
            ranges = {name: distribution(node) for name, node in candidate.ranges.items()}
            self.study.add_trial(
                optuna.trial.create_trial(
                    state=state, value=value, params=candidate.picks, distributions=ranges
                )
            )
