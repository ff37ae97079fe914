"""One dataset's study, made ready to run."""

import itertools
from contextlib import suppress
from functools import cached_property

import pandas as pd

from harness.base.blame import FamilyFault
from harness.base.calls import Call, paths_in
from harness.base.digest import digest, seed_from
from harness.base.versions import packages_of, versions
from harness.config.brought import Brought
from harness.config.options import REFERENCE_ROWS, Settings
from harness.data.dataset import Dataset
from harness.data.frames import notes_on_index
from harness.data.labelled import read_test, truth_of
from harness.data.raw import entry_step, raw_hash, raw_roles
from harness.data.splits.plan import make_plan
from harness.errors import SettingsError
from harness.evaluate.request import Context
from harness.evaluate.signatures import remember_signatures
from harness.recipe.recipe import Recipe
from harness.search.notes import notes_on
from harness.search.own_models import notes_on_fitted_parts, require_its_columns
from harness.search.samplers import require_sampler
from harness.space.catalog import EVERY_FAMILY, Catalog
from harness.space.facts import Facts, facts_by_fold
from harness.space.metrics import OwnMetric
from harness.space.nodes import Step
from harness.space.overrides import flattened, overrides_by_family
from harness.space.space import Space
from harness.space.traversal import NotApplicable
from harness.tasks.adopting import Adopted, adopt, columns_read_by
from harness.tasks.choose import objective_for
from harness.tasks.fitting import estimators_for, finisher_for

NOTHING = Brought()
LARGEST_GRID = 10_000
SHORTEST_TIMEOUT = 300
CELLS_A_SECOND = 10_000  # a slow fit's pace, for the default timeout


class Experiment:
    """Building one checks everything that can be checked without a fit."""

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        catalog: Catalog,
        brought: Brought = NOTHING,
        metric: OwnMetric | None = None,
    ) -> None:
        self.brought, self.own_metric = brought, metric
        self.dataset, target = dataset, dataset.schema.target
        if taken := [name for name in catalog.families if name in (*REFERENCE_ROWS, EVERY_FAMILY)]:
            raise SettingsError(f"The name {taken[0]!r} is reserved. Rename that family.")
        self.adopted = metric and _adopted(metric, dataset)
        own = self.adopted.metric(metric.source) if metric and self.adopted else None
        self.objective = objective_for(settings, target, own)
        self.settings = settings.model_copy(update={"metric": self.objective.metric.name})
        self.catalog = catalog = catalog.suiting(target.task, settings.families)
        self.estimators, self.finisher = estimators_for(target), finisher_for(self.objective)
        self.sampler = settings.sampler if brought.sampler is None else brought.sampler
        require_sampler(self.sampler)
        self.overrides = overrides_by_family(settings.space, catalog)
        for name in catalog.families:
            require_its_columns(name, catalog, dataset)
        remember_signatures()  # each candidate's model is asked for its parameters
        self.plan = make_plan(dataset, settings)
        self.facts = facts_by_fold(dataset, self.plan, settings.device)
        self._spaces: dict[tuple[str, Facts], Space] = {}
        self.test, self._test_notes = read_test(dataset, settings, brought.test)
        if self.test:  # refuses one without the metric's columns
            truth_of(self.test, self.objective.metric.columns)
        grid_sizes = [self._check_space(name) for name in catalog.families]
        self.budget = max([1, *grid_sizes]) if settings.exhaustive else settings.trials

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of all the code that the study's fits may run."""
        families = self.catalog.families
        late = map(self._packages_imported_late, families)
        judging = self.own_metric.source.packages if self.own_metric else set()
        return versions(judging.union(*map(self.catalog.packages_in_search, families), *late))

    @cached_property
    def _declared(self) -> dict[str, str]:
        return {
            name: digest(
                [each.key for each in self.catalog.declarations_of(name)],
                {each: self.versions.get(each) for each in self.catalog.packages_in_search(name)},
                self.catalog.families[name].raw and raw_hash(self.dataset),
            )
            for name in self.catalog.families
        }

    @property
    def notes(self) -> list[str]:
        on_index = notes_on_index(self.brought.index, self.dataset.table.columns)
        return on_index + self.dataset.notes + self.plan.notes + self.notes_on_ranking

    @cached_property
    def notes_on_ranking(self) -> list[str]:
        return self._test_notes + self._notes_on_families()

    def _notes_on_families(self) -> list[str]:
        """Only weights and users' own estimators call for any."""
        families, openings = self.catalog.families, []
        for name, family in families.items():
            if self.dataset.weights is not None or family.raw or family.as_given:
                with suppress(NotApplicable, FamilyFault):  # that family's own tuning will say so
                    openings.append(self.space(name, 0).opening.recipe)
        return notes_on(openings, self.objective) + notes_on_fitted_parts(self.catalog)

    def space(self, family: str, fold: int) -> Space:
        """`fold` is a position among the plan's folds. Those with equal facts share a space."""
        key = family, self.facts[fold]
        if key not in self._spaces:
            self._spaces[key] = self._space(*key)
        return self._spaces[key]

    def _space(self, family: str, facts: Facts) -> Space:
        seed, overrides = self.seed_of(family), self.overrides[family]
        is_exhaustive, entry = self.settings.exhaustive, self._entries.get(family)
        return Space(
            self.catalog, family, facts, self.estimators, seed, overrides, is_exhaustive, entry
        )

    @cached_property
    def _entries(self) -> dict[str, Call]:
        raw = [name for name, family in self.catalog.families.items() if family.raw]
        return {name: self._entry(name) for name in raw}

    def _entry(self, family: str) -> Call:
        written = self.catalog.written_in(family)
        named = {word for each in written for word in each.words}
        is_lone = len(raw_roles(self.dataset)) == 1 and any(each.reads_texts for each in written)
        form = "column" if is_lone else self.brought.form
        return entry_step(self.dataset, named, form, self.settings.missing)

    def seed_of(self, family: str) -> int:
        return seed_from(self.settings.seed, family) % 100_000

    @cached_property
    def context(self) -> Context:
        return Context.of(self.dataset, self.objective, self.catalog, self.settings.seed)

    @property
    def key(self) -> str:
        """What all evaluations here depend on, beyond their own fit and rows."""
        groups = self.dataset.groups
        grouping = None if groups is None else groups.astype("<i8").tobytes()
        columns = self.context.truth.columns
        read = None if columns is None else pd.util.hash_pandas_object(columns, index=False)
        identity = [*self.objective.identity, read is None or digest(read.to_numpy().tobytes())]
        return digest(self.dataset.hash, grouping, identity, self.settings.seed, versions([]))

    def salt(self, recipe: Recipe) -> str:
        """Stands for the declarations behind a recipe, and all the code that they import."""
        named = sorted(packages_of(paths_in(recipe.fitted_parts)))  # some are imported only late
        return digest(self._declared[recipe.family], [self.versions.get(name) for name in named])

    @property
    def timeout(self) -> float:
        facts, outputs = self.facts[-1], max(self.objective.target.width, 2)
        cells = self.dataset.y.size * (facts.width + facts.text_length / 10) * outputs / 2
        return self.settings.trial_timeout or float(max(SHORTEST_TIMEOUT, cells // CELLS_A_SECOND))

    def _packages_imported_late(self, family: str) -> set[str]:
        """Those that steps name by path, in the options that this study may try."""
        rechosen = {*self.overrides[family], *self.catalog.families[family].options}
        idle = tuple(
            f"{name}.{option}."
            for name, stage in self.catalog.stages_of(family).items()
            for option in stage.options
            if name not in rechosen and stage.default and option not in stage.default
        )
        return packages_of(
            node.constructor
            for name, node in self.catalog.nodes_of(family)
            if isinstance(node, Step) and isinstance(node.constructor, str)
            if not f"{name}.".startswith(idle)
        )

    def _check_space(self, family: str) -> int:
        """Raise a mistake in the study's space now; return the size of an exhaustive grid."""
        sizes = [0]
        for fold in range(len(self.facts) if self.settings.exhaustive else 1):
            space = self.space(family, fold)
            try:
                space.require_in_force(flattened(self.settings.space.get(family, {})))
                grid = space.grid() if self.settings.exhaustive else [{}]
                sizes.append(sum(1 for _ in itertools.islice(grid, LARGEST_GRID + 1)))
            except NotApplicable, FamilyFault:  # that family's own tuning will say so
                continue
            if sizes[-1] > LARGEST_GRID:
                raise SettingsError(f"{family}'s grid has over {LARGEST_GRID:,} points. Narrow it.")
        return max(sizes)


def _adopted(metric: OwnMetric, dataset: Dataset) -> Adopted:
    given = metric.source.load()
    columns = columns_read_by(given, [role.name for role in raw_roles(dataset)])
    return adopt(given, metric.name, metric.code, dataset.schema.target, truth_of(dataset, columns))
