"""The nested protocol for one dataset: a study for every family and fold."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from harness.base.calls import path_of
from harness.base.digest import digest, seed_from
from harness.base.versions import packages_of, versions
from harness.config.options import REFERENCE_ROWS, Settings
from harness.data.dataset import Dataset
from harness.data.splits.plan import make_plan
from harness.data.splits.rows import Fold
from harness.errors import SettingsError
from harness.evaluate.request import Context, Evaluation, Fit
from harness.recipe.recipe import BASELINE, Recipe
from harness.search import references
from harness.search.engine import Engine, FamilyFailed, Harvest, Job, JobId
from harness.search.tuning import Result, Study
from harness.space.catalog import Catalog
from harness.space.facts import Facts, measure
from harness.space.overrides import overrides_by_family
from harness.space.resolve import NotApplicable, Space
from harness.tasks.classification.estimators import FREQUENCIES
from harness.tasks.classification.objective import Objective

LARGEST_GRID = 10_000
SHORTEST_TIMEOUT = 300
CELLS_A_SECOND = 10_000  # a slow fit's pace, for the default timeout

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Findings:
    """Each row's results, in the order of the plan's studies, or why it has none."""

    results: dict[str, list[Result]]
    failures: dict[str, FamilyFailed]
    cpu_seconds: dict[str, float]
    trials: int


class Experiment:
    """Building one checks everything that can be checked without a fit."""

    def __init__(self, dataset: Dataset, settings: Settings, catalog: Catalog) -> None:
        self.dataset, self.settings, self.catalog = dataset, settings, catalog
        if taken := [name for name in catalog.families if name in (*REFERENCE_ROWS, "all")]:
            raise SettingsError(f"The name {taken[0]!r} is reserved. Rename that family's file.")
        self.objective = Objective.of(settings, dataset.schema.target)
        self.overrides = overrides_by_family(settings.space, catalog)
        self.plan = make_plan(dataset, settings)
        self.facts: list[Facts] = [
            measure(dataset, fold.train, settings.device) for fold in self.plan.folds
        ]
        self.salts = {
            name: digest(catalog.fingerprint(name), versions(self._packages(name)))
            for name in catalog.families
        }
        self.budget = LARGEST_GRID if settings.exhaustive else settings.trials
        self.grid_sizes = [self._check_space(name) for name in catalog.families]

    def _packages(self, family: str) -> set[str]:
        return packages_of(map(path_of, self.catalog.callables_of(family)))

    @cached_property
    def versions(self) -> dict[str, str]:
        return versions(name for family in self.catalog.families for name in self._packages(family))

    @cached_property
    def context(self) -> Context:
        return Context.of(self.dataset, self.objective, self.catalog, self.settings.seed)

    @property
    def key(self) -> str:
        """What all evaluations here depend on, beyond their own fit and rows."""
        groups = self.dataset.groups
        grouping = None if groups is None else groups.astype("<i8").tobytes()
        return digest(
            self.dataset.hash, grouping, self.objective.identity, self.settings.seed, versions([])
        )

    @property
    def timeout(self) -> float:
        facts = self.facts[-1]
        cells = self.dataset.y.size * (facts.width + facts.text_length / 10) * facts.classes / 2
        return self.settings.trial_timeout or float(max(SHORTEST_TIMEOUT, cells // CELLS_A_SECOND))

    def space(self, family: str, study: int) -> Space:
        seed = seed_from(self.settings.seed, family) % 100_000
        overrides, is_exhaustive = self.overrides[family], self.settings.exhaustive
        return Space(self.catalog, family, self.facts[study], seed, overrides, is_exhaustive)

    def _check_space(self, family: str) -> int:
        space = self.space(family, 0)
        try:
            space.at({})
            grid = space.grid() if self.settings.exhaustive else []
            size = sum(1 for _ in itertools.islice(grid, LARGEST_GRID + 1))
        except SettingsError as error:
            if isinstance(error, NotApplicable):
                return 0
            raise
        except Exception:  # a fault in a declaration's own code fails that family alone
            return 0
        if size > LARGEST_GRID:
            raise SettingsError(f"{family}'s grid has over {LARGEST_GRID:,} points. Narrow it.")
        return size

    def run(self, engine: Engine, deadline: float, progress: Progress) -> Findings:
        """Under a deadline, whole passes with ever more trials; the last to finish stands."""
        names = [BASELINE, *self.catalog.families]
        if deadline == math.inf:
            harvest = self._pass(engine, names, self.budget, deadline, progress)
            return self._findings(harvest, self.budget)
        start = time.monotonic()

        def by_clock(_: float) -> None:
            progress((time.monotonic() - start) / (deadline - start))

        harvest = Harvest()
        for tier in range(3):  # quick families first, so that a short limit leaves some complete
            own = [name for name in names if self._slowness(name) == tier]
            latest = self._pass(engine, own, 1, deadline, by_clock)
            harvest.results |= latest.results
            harvest.failures |= latest.failures
            harvest.costs |= latest.costs
            if not latest.is_complete:
                return self._findings(harvest, 1)
        most = max(self.grid_sizes, default=1) if self.settings.exhaustive else self.budget
        reached, seconds_a_trial = 1, time.monotonic() - start
        while reached < most:
            began = time.monotonic()
            affordable = int(0.8 * (deadline - began) / seconds_a_trial)
            trials = min(most, 4 * reached, reached + max(affordable, 1))
            latest = self._pass(engine, names, trials, deadline, by_clock)
            if not latest.is_complete:
                break
            seconds_a_trial = (time.monotonic() - began) / (trials - reached)
            harvest, reached = latest, trials
        return self._findings(harvest, reached)

    def _slowness(self, name: str) -> int:
        """Simple built-in families, then the ensembles, then those of unknown cost."""
        if name == BASELINE:
            return 0
        if not self.catalog.declarations["models", name].is_builtin:
            return 2
        return int(self.catalog.families[name].cheap is not None)

    def _pass(
        self, engine: Engine, names: list[str], trials: int, deadline: float, progress: Progress
    ) -> Harvest:
        ids: list[JobId] = list(itertools.product(names, range(len(self.plan.folds))))
        if trials > 1:  # fold by fold, which makes progress even and preprocessing shared
            ids.sort(key=lambda id: id[1])
        expected = min(trials, max(self.grid_sizes, default=0) or trials)
        done = dict.fromkeys(ids, 0.0)

        def job(id: JobId) -> Job[Result]:
            def on_trial() -> None:
                done[id] += 0.7 / expected

            try:
                return (yield from self._study(*id, trials, on_trial))
            finally:
                done[id] = 1.0

        jobs = {id: job(id) for id in ids}
        return engine.run(jobs, deadline, lambda: progress(sum(done.values()) / len(done)))

    def _study(
        self, name: str, number: int, trials: int, on_trial: Callable[[], None]
    ) -> Job[Result]:
        fold = self.plan.folds[number]
        if name == BASELINE:
            return (yield from self._baseline(fold))
        try:
            skip = self.catalog.families[name].skip
            if reason := skip and skip(self.facts[number]):
                raise NotApplicable(reason)
            space, y = self.space(name, number), self.dataset.y
            study = Study(space, fold, y, self.objective, self.settings, self.salts[name])
            return (yield from study.run(trials, on_trial))
        except NotApplicable as error:
            raise FamilyFailed(str(error), "skipped") from error
        except FamilyFailed:
            raise
        except Exception as error:
            raise FamilyFailed(f"{type(error).__name__}: {error}") from error

    def _baseline(self, fold: Fold) -> Job[Result]:
        recipe = Recipe(BASELINE, model=FREQUENCIES)
        if not fold.score:
            return Result(recipe)
        (scored,) = yield [Evaluation(Fit(recipe, fold.train), fold.score, keep=0)]
        if scored.error:
            raise FamilyFailed(scored.error)
        return Result(recipe, scored=scored)

    def _findings(self, harvest: Harvest, trials: int) -> Findings:
        studies = range(len(self.plan.folds))
        failures = {name: FamilyFailed(why) for name, why in self.catalog.broken.items()}
        results: dict[str, list[Result]] = {}
        for name in (*self.catalog.families, BASELINE):
            if name in harvest.failures:
                failures[name] = harvest.failures[name]
            elif all((name, number) in harvest.results for number in studies):
                results[name] = [harvest.results[name, number] for number in studies]
            else:
                failures[name] = FamilyFailed("the time limit came before one trial", "skipped")
        ranked = [name for name in results if name != BASELINE]
        if len(ranked) > 1 and all(fold.inner for fold in self.plan.folds):
            by_study = [{name: results[name][number] for name in ranked} for number in studies]
            results["auto"] = [references.auto(each) for each in by_study]
            results["blend"] = [
                references.blend(e, self.dataset.y, self.objective) for e in by_study
            ]
        cpu_seconds = {name: sum(costs.values()) for name, costs in harvest.costs.items()}
        return Findings(results, failures, cpu_seconds, trials)
