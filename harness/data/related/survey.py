"""Ask about each way in which rows may be related, and split honestly or stop."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from harness.base.arrays import Ints, Ys
from harness.config.options import Settings
from harness.data.copies import EqualRows, cell_codes, repeats, share_labels
from harness.data.related import near, order, synthetic
from harness.data.related.attributes import unnamed_subjects
from harness.data.related.clocks import Clock, possible_clocks
from harness.data.related.drift import unnamed_clocks
from harness.data.related.islands import (
    FEWEST_ISLANDS,
    Islands,
    are_the_classes,
    find_islands,
    make_up_classes,
)
from harness.data.related.probe import CLEAR, GLARING, MATERIAL, Effect, Probe, Relation
from harness.data.related.ruler import Ruler
from harness.data.related.stretches import stretches
from harness.data.related.subjects import Subjects, possible_subjects
from harness.data.schema import Schema
from harness.errors import DataError, quoted

FEWEST_ROWS = 20
MOST_QUESTIONS = 3  # of each kind
WORTH_A_NOTE = 0.02  # of rows
INDEPENDENT = "--rows independent"
NEAR_COPIES = "Some rows have near copies"
NOT_FORECASTS = "A stretch is scored by models of later ones too; to score forecasts, use --time."


def _is_fixed_within(keys: Ints, units: Ints) -> bool:
    return bool(pd.Series(keys).groupby(units).nunique().max() == 1)


@dataclass
class Survey:
    """Fills in `copies`, `stretches` and `notes`, or raises if the user has to choose.

    `y` is each row's stratum: its class, or a band of a quantity.
    """

    table: pd.DataFrame
    prepared: pd.DataFrame
    y: Ints
    schema: Schema
    settings: Settings
    groups: Ints | None
    times: Ints | None
    copies: Ints | None = None
    stretches: Ints | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def _is_quantity(self) -> bool:
        return self.schema.target.task == "regression"

    @cached_property
    def _labels(self) -> Ys:
        """Classes as whole numbers, or a quantity's ranks as floats."""
        target = self.schema.target
        return rankdata(target.encode(target.labels(self.table))) if self._is_quantity else self.y

    @cached_property
    def _equal(self) -> EqualRows:
        """Under folds that the user gave, no label may change anything."""
        settings = self.settings
        values = pd.factorize(self._labels, sort=True)[0]
        return EqualRows(self.prepared, None if settings.gives_folds else values, settings.folds)

    def ask(self) -> None:
        """Call `settle_copies` first."""
        settings, equal = self.settings, self._equal
        if settings.rows == "independent":
            return
        ruler = Ruler(self.prepared, self.schema.blocks)
        if settings.rows == "ordered":
            self.stretches = stretches(ruler, self.y, settings.folds, np.arange(self.y.size))
            self.notes.append(NOT_FORECASTS)
        if self.y.size >= FEWEST_ROWS:
            with threadpool_limits(1):
                self._ask(ruler, equal)

    @cached_property
    def _clocks(self) -> list[Clock]:
        found = possible_clocks(self.table, self.schema, self.settings.date_order)
        others = (clock for clock in found if clock.names != [self.settings.group])
        return list(islice(others, MOST_QUESTIONS))

    def settle_copies(self) -> None:
        equal = self._equal
        if self.settings.copies == "split" or not repeats(equal.codes):
            return
        self.copies = equal.codes if self.settings.copies == "together" else equal.copies()
        ordinary = self._equal_by_chance(equal)
        if ordinary > max(1, WORTH_A_NOTE * self.y.size):
            is_asked = self.settings.rows != "independent" and self.schema.target.is_resampled
            if is_asked and equal.is_one_class_repeated():
                raise DataError(
                    "One class is a few rows, each many times over, as oversampling makes it. If "
                    "they are copies, give the table as it was before, or use --copies together. "
                    f"If they were recorded one by one, use {INDEPENDENT}."
                )
            self.notes.append(
                f"{ordinary:,} repeated rows are very common or equal by chance, so they get "
                "ordinary folds (--copies together overrides)."
            )

    def _equal_by_chance(self, equal: EqualRows) -> int:
        return repeats(equal.codes) - (0 if self.copies is None else repeats(self.copies))

    def _probe(self, ruler: Ruler) -> Probe:
        units = [each for each in (self.groups, self.stretches, self.copies) if each is not None]
        periods = None if self.times is None else order.periods(self.times, self.settings.folds + 1)
        if column := self.settings.fold_column or self.settings.split_column:
            units.append(pd.factorize(self.table[column])[0])
        return Probe(ruler, self.y, units, periods, self.copies, self._is_quantity)

    def _ask(self, ruler: Ruler, equal: EqualRows) -> None:
        settings = self.settings
        named = possible_subjects(self.table, self.prepared, self.schema.roles, self._labels, ruler)
        is_answered = self._ask_subjects(self._probe(ruler), named)
        if is_answered:
            return
        if settings.gives_folds or settings.time:
            self._note_near_copies(ruler, equal)
            return
        if self.stretches is None:
            likely = [clock for clock in self._clocks if not clock.may_be_measured]
            self._ask_times(self._probe(ruler), likely)
        is_time_open = self.stretches is None
        if settings.copies != "split" and equal.are_few_possible:
            self._refuse_synthetic(ruler, [])
        elif settings.copies != "split":
            self._ask_near_copies(self._probe(ruler), equal.codes)
            self._ask_subjects(self._probe(ruler), unnamed_subjects(ruler, self._labels))
        # A table of few possible rows is often written out one combination after another.
        is_counted = self._equal_by_chance(equal) > self.y.size / 2
        if self.stretches is None and self.groups is None and not is_counted:
            self._ask_file_order(self._probe(ruler))
        # Last, as copies and subjects also lie side by side in the order of any measurement.
        if is_time_open:
            doubtful = [clock for clock in self._clocks if clock.may_be_measured]
            self._ask_times(self._probe(ruler), doubtful)
        if self.stretches is None and settings.copies != "split":
            self._ask_times(self._probe(ruler), self._clocks_by_drift(ruler))

    def _clocks_by_drift(self, ruler: Ruler) -> Iterator[Clock]:
        """A part of a date goes by the date's own name, which is what the options take."""
        dates = {part: sources[0] for part, sources in self.schema.from_dates.items()}
        for clock in unnamed_clocks(ruler):
            if (date := dates.get(clock.names[0])) not in self.settings.keep:
                yield replace(clock, names=[date]) if date else clock

    def _ask_subjects(self, probe: Probe, found: Iterable[Subjects]) -> bool:
        """True if rows are related by a column that the user has called fair."""
        taken = [self.settings.group, self.settings.time]
        taken += [name for clock in self._clocks for name in clock.names]
        others = list(islice((each for each in found if each.name not in taken), MOST_QUESTIONS))
        fair: list[Ints] = []
        for subjects in sorted(others, key=lambda each: each.name not in self.settings.keep):
            keys = subjects.relation.keys
            if any(_is_fixed_within(keys, each) for each in fair):  # as a car's power by its model
                continue
            if not (effect := probe.ask(subjects.relation, subjects.margin)):
                continue
            if subjects.name in self.settings.keep:
                fair.append(keys)
            else:
                self._object_to_subjects(subjects, effect)
        return bool(fair)

    def _object_to_subjects(self, subjects: Subjects, effect: Effect) -> None:
        name, shared = subjects.name, subjects.shared or repr(subjects.name)
        if not self._may_group_by(subjects):
            self.notes.append(
                f"These folds score {shared} values that were trained on, so the scores do not "
                f"hold for new ones. Rows of one value are related: {effect}."
            )
            return
        remedy = f"use --group {name!r}"
        if subjects.shared:
            is_constant = _is_fixed_within(cell_codes(self.table[name]), subjects.relation.keys)
            remedy = "give --group a column that names them" + f", or {remedy}" * is_constant
        is_category = not subjects.shared and name in self.schema.names("categorical")
        raise DataError(
            f"Rows with the same {shared} are related, like a subject measured several times: "
            f"{effect}. If the model is for new ones, {remedy}. If it is for more rows of the same "
            f"ones, use {f'--keep {name!r} or ' if is_category else ''}{INDEPENDENT}."
        )

    def _may_group_by(self, subjects: Subjects) -> bool:
        if self.settings.gives_folds:
            return False
        if self.groups is not None:  # only larger groups keep the user's own together as well
            return _is_fixed_within(subjects.relation.keys, self.groups)
        # Subjects come back in the future as they did in the past, but a fixed label is no news.
        return self.times is None or subjects.have_one_label

    def _ask_times(self, probe: Probe, clocks: Iterable[Clock]) -> None:
        for clock in clocks:
            is_fair = any(name in self.settings.keep for name in clock.names)
            swings = [(clock.swings, CLEAR)] if clock.swings and not is_fair else []
            for relation, least in [*clock.questions, *swings]:
                if effect := probe.ask(relation, least):
                    self._object_to_time(clock, effect, may_be_fair=relation is clock.swings)
                    self._keep_stretches(probe, relation, quoted(clock.names), effect)
                    return
            if clock.cycle and (effect := probe.ask(clock.cycle, MATERIAL)):
                self.notes.append(
                    f"Rows close in {quoted(clock.names)} are alike: {effect}. The scores hold for "
                    "more rows of these days. For other days, add a full date and use --time."
                )

    def _object_to_time(self, clock: Clock, effect: Effect, may_be_fair: bool) -> None:
        """Stop, unless stretches will do. They cannot stay together if groups or others must."""
        is_free = self.groups is None and self.stretches is None
        if is_free and (clock.is_pieced or effect.flattery <= clock.stops_at):
            return
        names = quoted(clock.names)
        remedy = "give --time a column of full dates" if clock.is_pieced else f"use --time {names}"
        fair = f" For a date such as one of birth, use --keep {clock.names[0]!r}." * may_be_fair
        raise DataError(
            f"Rows close in {names} are related: {effect}. If the model is for later rows, "
            f"{remedy}. If it is for more rows of the same period, use {INDEPENDENT}.{fair}"
        )

    def _keep_stretches(self, probe: Probe, relation: Relation, along: str, effect: Effect) -> None:
        self.stretches = stretches(probe.ruler, self.y, self.settings.folds, relation.keys)
        self.notes.append(
            f"Rows close in {along} are related: {effect}. Stretches of them stay in one fold "
            f"({INDEPENDENT} overrides). {NOT_FORECASTS}"
        )

    def _ask_near_copies(self, probe: Probe, equal: Ints) -> None:
        search = near.Search(probe.ruler, equal)
        cells = search.sample(self.y)
        self._refuse_synthetic(probe.ruler, cells)
        self._keep_near_copies(probe, search, cells)
        if narrower := search.in_steady_columns(cells):
            self._keep_near_copies(self._probe(narrower.ruler), narrower, narrower.sample(self.y))

    def _note_near_copies(self, ruler: Ruler, equal: EqualRows) -> None:
        """The user's folds stand, and later rows that echo earlier ones may go on doing so."""
        if self.settings.copies == "split" or equal.are_few_possible:
            return
        search = near.Search(ruler, equal.codes)
        cells = search.sample(self.y)
        effect = self._flattery_by_near_copies(search, cells)
        if not effect and (narrower := search.in_steady_columns(cells)):
            effect = self._flattery_by_near_copies(narrower, narrower.sample(self.y))
        if effect:
            self.notes.append(
                f"These folds score near copies of rows that were trained on: {effect}. The scores "
                "do not hold for rows that have none."
            )

    def _flattery_by_near_copies(
        self, search: near.Search, cells: list[near.Cell]
    ) -> Effect | None:
        if not search.look_copied(cells, self._labels) or search.is_a_grid(cells):
            return None
        sets = search.sets(search.all_links(cells), self.copies)
        return self._probe(search.ruler).ask(Relation(sets), MATERIAL)

    def _keep_near_copies(self, probe: Probe, search: near.Search, cells: list[near.Cell]) -> None:
        islands = find_islands(search, cells, self.copies)
        look_copied = search.look_copied(cells, self._labels)
        if not (islands or look_copied) or search.is_a_grid(cells):
            return
        if (islands and self._ask_islands(probe, islands)) or not look_copied:
            return
        sets = search.sets(np.hstack([cell.links for cell in cells]), self.copies)
        sampled = np.unique(np.hstack([cell.rows for cell in cells]))
        if probe.ask(Relation(sets), MATERIAL, sampled):  # so worth a whole search
            self._keep_if_flattering(probe, search.sets(search.all_links(cells), self.copies))

    def _ask_islands(self, probe: Probe, islands: Islands) -> bool:
        """True if they are kept together."""
        # Many a table has dense spots, whose rows draw their own labels.
        is_regular = islands.fill_the_table or islands.are_even
        if not (is_regular or (islands.count and share_labels(islands.sets, self._labels))):
            return False
        if not islands.are_surely_copies and self._ask_clusters(probe, islands):
            return True
        return islands.look_augmented and self._keep_if_flattering(probe, islands.small)

    def _ask_clusters(self, probe: Probe, islands: Islands) -> bool:
        """Sets that may be copies or a population's clusters. True if the user has said copies."""
        sets = islands.sets
        if islands.count < FEWEST_ISLANDS:
            return False
        if not self._is_quantity and are_the_classes(sets, self.y):
            return False
        if not (effect := probe.ask(Relation(sets), GLARING)):
            return False
        found = f"The rows form {islands.count:,} large sets of close relatives: {effect}."
        if self.settings.copies != "together":
            raise DataError(
                f"{found} If each is one subject, or one row copied with small changes, use "
                "--copies together, or give --group a column that names them. If they are "
                f"clusters that new rows will fall in too, use {INDEPENDENT}."
            )
        self.copies = sets
        self.notes.append(f"{found} They count as copies.")
        return True

    def _keep_if_flattering(self, probe: Probe, sets: Ints) -> bool:
        if not self._is_quantity and make_up_classes(sets, self.y):
            return False
        if not (effect := probe.ask(Relation(sets), MATERIAL)):
            return False
        self.copies = sets
        self.notes = [note for note in self.notes if not note.startswith(NEAR_COPIES)]
        self.notes.append(
            f"{NEAR_COPIES}: {effect}. They count as copies. If they are clusters "
            f"that new rows will fall in too, use {INDEPENDENT}."
        )
        return True

    def _refuse_synthetic(self, ruler: Ruler, cells: list[near.Cell]) -> None:
        is_resampled = self.schema.target.is_resampled
        if is_resampled and synthetic.look_oversampled(ruler, cells, self.y, self.copies):
            raise DataError(
                "Many rows of one class lie close between others of it, as SMOTE makes them, so "
                "every fold would be scored on its own training rows. Give the table as it was "
                "before oversampling: the search resamples inside each fold. If the rows are "
                f"real, use {INDEPENDENT}."
            )

    def _ask_file_order(self, probe: Probe) -> None:
        relation, reaches = order.file_relation(probe.ruler, self.y, self._labels)
        if not reaches or not (effect := probe.ask(relation, MATERIAL, reaches=reaches)):
            return
        if effect.flattery > GLARING:
            raise DataError(
                f"Rows close in the file are related, like readings in time order: {effect}. "
                "If the model is for later rows, give --time a column of dates or row numbers. For "
                "other subjects, use --group or, if no column names them, --rows ordered. If it "
                f"is for more rows of the same ones, use {INDEPENDENT}."
            )
        self._keep_stretches(probe, relation, "the file", effect)
