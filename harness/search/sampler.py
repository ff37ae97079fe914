"""Which candidate to try next: the openings, then what Optuna draws."""

import copy
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    distribution_to_json,
)
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from harness.base.calls import Plain
from harness.base.digest import digest
from harness.errors import SettingsError
from harness.search.samplers import DEFAULT, sampler_for
from harness.space.candidate import Candidate
from harness.space.nodes import Choice, Int, Range
from harness.space.space import ContinuousRange, Space

OPENINGS_IN_A_ROW = 4
REDRAWS = 5

type Source = Literal["opening", "tpe", "sampler", "grid"]


@dataclass(frozen=True)
class Proposal:
    """`drawn` is Optuna's own trial, if its sampler drew the candidate."""

    candidate: Candidate
    source: Source
    drawn: optuna.Trial | None = None


def distribution(node: Range) -> BaseDistribution:
    if isinstance(node, Choice):
        return CategoricalDistribution(node.labels)
    if isinstance(node, Int):
        return IntDistribution(int(node.low), int(node.high), log=node.log)
    return FloatDistribution(node.low, node.high, log=node.log)


def distributions_json(candidate: Candidate) -> dict[str, str]:
    return {name: distribution_to_json(distribution(n)) for name, n in candidate.ranges.items()}


_verbosity_lock = threading.Lock()  # Optuna has one level for all threads


def quiet_study(**options: Any) -> optuna.Study:
    with _verbosity_lock:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            return optuna.create_study(**options)
        finally:
            optuna.logging.set_verbosity(verbosity)


class Sampler:
    """Proposes the declared opening trials, then TPE's, and never the same recipe twice.

    A sampler that the user chose takes over after the first opening.
    It is asked and told in strict turns, so a rerun with more trials begins with the same ones.
    """

    def __init__(self, space: Space, seed: int, given: str | BaseSampler = DEFAULT) -> None:
        self._space, self._is_default = space, given == DEFAULT
        self._optuna = quiet_study(
            direction="maximize",
            sampler=sampler_for(given, seed),
            pruner=optuna.pruners.NopPruner(),
        )
        openings = space.openings.in_order(space.opening)
        self._openings = iter(openings if self._is_default else openings[:1])
        self._in_a_row = OPENINGS_IN_A_ROW + space.openings.count_additional(space.opening)
        # A list's iterator can be copied, to look ahead.
        self._grid = iter(list(space.grid())) if space.is_exhaustive else space.grid()
        self._seen: set[str] = set()
        self._last: Source = "opening"

    def ask(self, best: Candidate | None) -> Proposal | None:
        """The next candidate, or None when the space is used up."""
        proposal = self._declared(best)
        if not self._space.is_exhaustive:
            proposal = proposal or self._from_optuna(best)
        if proposal:
            self._last = proposal.source
        return proposal

    def foresee(self, best: Candidate, turns: int) -> Iterator[Proposal]:
        """The next turns' proposals if `best` stays so, less those that Optuna has yet to draw."""
        ahead = copy.copy(self)
        ahead._seen, ahead._openings = set(self._seen), copy.copy(self._openings)
        if self._space.is_exhaustive:
            ahead._grid = copy.copy(self._grid)
        for _ in range(turns):
            proposal = ahead._declared(best)
            ahead._last = proposal.source if proposal else "tpe"
            if proposal:
                yield proposal

    def tell(self, proposal: Proposal, value: float | None, position: int = 0) -> None:
        """`value` is None for a failure, and an estimate for a trial that was dropped early.

        `position` is that of the best swept point.
        """
        state = TrialState.FAIL if value is None else TrialState.COMPLETE
        if proposal.drawn:
            self._optuna.tell(proposal.drawn, value, state)
        elif not self._space.is_exhaustive:
            picks, nodes = (
                proposal.candidate.with_picks_at(position).picks,
                proposal.candidate.ranges,
            )
            params = {name: picks[name] for name, node in nodes.items() if picks[name] in node}
            ranges = {name: distribution(nodes[name]) for name in params}
            self._optuna.add_trial(
                optuna.trial.create_trial(
                    state=state, value=value, params=params, distributions=ranges
                )
            )

    def _declared(self, best: Candidate | None) -> Proposal | None:
        if self._space.is_exhaustive:
            return self._from_grid()
        # After the first few, TPE takes every other turn, so that small budgets reach it too.
        is_openings_turn = len(self._seen) < self._in_a_row or self._last != "opening"
        return self._from_openings(best) if is_openings_turn else None

    def _from_openings(self, best: Candidate | None) -> Proposal | None:
        so_far = best.picks if best else {}
        openings = (each for each in self._openings if not best or each.may_change(best))
        candidates = (self._space.opened(opening, so_far) for opening in openings)
        return self._first_new(candidates, "opening")

    def _from_grid(self) -> Proposal | None:
        return self._first_new(map(self._space.at, self._grid), "grid")

    def _from_optuna(self, best: Candidate | None) -> Proposal | None:
        """A repeat suggests a small space. Openings come next, then the rest if it has an end."""
        for _ in range(REDRAWS):
            if proposal := self._draw() or self._from_openings(best):
                return proposal
            try:
                return self._from_grid()
            except ContinuousRange:
                self._grid = self._space.grid()
        return None

    def _draw(self) -> Proposal | None:
        try:
            trial = self._optuna.ask()
            candidate = self._space.resolve(lambda name, node: _suggest(trial, name, node))
        except ImportError as error:  # Optuna imports a sampler's library at its first draw
            raise SettingsError(f"The sampler needs a library that is absent: {error}") from error
        if self._claim(candidate):
            return Proposal(candidate, "tpe" if self._is_default else "sampler", trial)
        self._optuna.tell(trial, state=TrialState.FAIL)
        return None

    def _first_new(self, candidates: Iterable[Candidate], source: Source) -> Proposal | None:
        return next((Proposal(each, source) for each in candidates if self._claim(each)), None)

    def _claim(self, candidate: Candidate) -> bool:
        """Mark a candidate as tried, and say whether it was new."""
        key = digest(candidate.recipe.fitted_parts, candidate.grid)
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _suggest(trial: optuna.Trial, name: str, node: Range) -> Plain:
    if isinstance(node, Choice):
        return trial.suggest_categorical(name, node.labels)
    if isinstance(node, Int):
        return trial.suggest_int(name, int(node.low), int(node.high), log=node.log)
    return trial.suggest_float(name, node.low, node.high, log=node.log)
