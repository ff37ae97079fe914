"""The trials that a search begins with, before its sampler has anything to go by."""

import inspect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from harness.base.calls import Plain, path_of, paths_in
from harness.fidelity import AtFullSize
from harness.space.candidate import Candidate
from harness.space.declarations import Params
from harness.space.nodes import Choice, Float, Int, Range, Step, When, branches, child, on_data
from harness.space.overrides import parameters
from harness.space.traversal import Ground

LINE = 6  # values of a range that one trial compares
# Their options change what a model can learn at all, so they come before the model's own.
URGENT_SLOTS = ("text", "target", "categorical", "coded")


class AtOnce(dict[str, object]):
    """An entry of a stage's `first` that is part of every family's very first trial."""


class Additional(dict[str, object]):
    """An entry of a stage's `first` that takes a turn of the sampler's, and no other opening's."""


@dataclass(frozen=True)
class Opening:
    """Changes to the best trial so far. `along` names a range to refit at several values."""

    changes: Params
    along: str | None = None

    def may_change(self, candidate: Candidate) -> bool:
        """False if it only names values that the candidate has, or ranges that it lacks."""
        picks = candidate.picks
        return bool(self.along) or any(picks.get(n, v) != v for n, v in self.changes.items())


@dataclass(frozen=True)
class Openings:
    """`middle` is the candidate with each range at its middle and each choice at its first."""

    ground: Ground
    middle: Candidate

    @property
    def _declared(self) -> Sequence[Params] | None:
        return cast(Sequence[Params] | None, on_data(self.ground.family.first, self.ground.facts))

    @cached_property
    def first(self) -> Params:
        ground = self.ground
        stages = ground.catalog.stages_of(ground.name).items()
        unset = (stage for name, stage in stages if name not in ground.overrides)
        at_once = [c for stage in unset for c in stage.first if isinstance(c, AtOnce)]
        parts: list[Params] = [self.library_defaults, *at_once, *(self._declared or ())[:1]]
        return {name: value for part in parts for name, value in self._on_data(part).items()}

    def in_order(self, first: Candidate) -> list[Opening]:
        """What the study has opened comes right after the first, so that a small budget sees it."""
        ground, ranges = self.ground, first.ranges.items()
        opened = [[{n: v} for v in _telling(node)] for n, node in ranges if n in ground.overrides]
        stages = ground.catalog.stages_of(ground.name).values()
        urgent = [self._on_data(c) for s in stages if s.on in URGENT_SLOTS for c in s.first]
        others = [self._on_data(c) for s in stages if s.on not in URGENT_SLOTS for c in s.first]
        early = [self.first, *_in_turns(opened), *urgent]
        if self._declared is None:
            return self._undeclared(early, others)
        own = [self._on_data(c) for c in self._declared[1:] if not isinstance(c, AtFullSize)]
        own = [changes for changes in own if changes]
        return [Opening(changes) for changes in (*early, *own[:2], *others, *own[2:])]

    def count_additional(self, first: Candidate) -> int:
        stages = self.ground.catalog.stages_of(self.ground.name).values()
        found = (c for stage in stages for c in stage.first if isinstance(c, Additional))
        return sum(changes.keys() <= first.ranges.keys() for changes in found)

    def at_full_size(self) -> list[Params]:
        """Of these changes, those that are on offer and that the study leaves to the family."""
        ranges, given = self.middle.ranges, self.ground.overrides
        found = (self._on_data(c) for c in self._declared or () if isinstance(c, AtFullSize))
        return [
            {n: v for n, v in changes.items() if n not in given and v in ranges.get(n, [v])}
            for changes in found
        ]

    def line(self, name: str, through: Plain) -> list[Plain]:
        """Values across a range, with the library's default and the one in hand."""
        node = self.middle.ranges[name]
        assert isinstance(node, Float)
        values = {through, self.library_defaults.get(name, through), *node.spread(LINE + 2)[1:-1]}
        numbers = sorted(value for value in values if isinstance(value, int | float))
        return [*values.difference(numbers), *numbers]

    @cached_property
    def library_defaults(self) -> dict[str, Plain]:
        """Of the model's open parameters, for a family that declares no openings.

        A list of values is kept to, and so is a study's range. A declared range may be left.
        """
        if self._declared is not None:
            return {}
        in_use = set(paths_in(self.middle.recipe.estimator))
        defaults = {
            child(name, param): default
            for name, node in branches(self.ground.family.model, "")
            if isinstance(node, Step) and path_of(node.constructor) in in_use
            for param, default in parameters(node.constructor).items()
            if default is not inspect.Parameter.empty and isinstance(default, Plain)
        }
        return {
            name: defaults[name]
            for name, node in self.middle.ranges.items()
            if name in defaults
            if defaults[name] in node or (_is_wide(node) and name not in self.ground.overrides)
        }

    def _undeclared(self, early: list[Params], others: list[Params]) -> list[Opening]:
        """The model's own parameters one by one, then the stages' options.

        With no sweep of its own, each trial follows a range, so as to compare as many settings.
        """
        stages, ranges = self.ground.catalog.stages, self.middle.ranges
        own = [name for name in ranges if name.partition(".")[0] not in stages]
        lines = [] if self.middle.sweeps else [name for name in own if _is_wide(ranges[name])]
        values = {n: [{n: v} for v in _telling(node)] for n, node in ranges.items()}
        late = [
            *_in_turns(values[name] for name in own if name not in lines),
            *others,
            *(change for name in ranges if name not in own for change in values[name]),
        ]
        along = next(iter(lines), None)
        return [
            *(Opening(changes, along) for changes in early),
            *(Opening({}, name) for name in lines[1:]),
            *(Opening(changes, along) for changes in late),
        ]

    def _on_data(self, changes: Params) -> Params:
        """A `When` that comes to nothing changes nothing."""
        found = {name: on_data(value, self.ground.facts) for name, value in changes.items()}
        return {n: v for n, v in found.items() if v is not None or not isinstance(changes[n], When)}


def _is_wide(node: Range) -> bool:
    """Whether it is a range and no short list, as a few whole numbers are."""
    return node.high - node.low >= LINE if isinstance(node, Int) else isinstance(node, Float)


def _in_turns(lists: Iterable[list[dict[str, Plain]]]) -> list[Params]:
    return [change for turn in itertools.zip_longest(*lists) for change in turn if change]


def _telling(node: Range) -> list[Plain]:
    """The values that tell most about a range: every choice, or one in each outer third."""
    if isinstance(node, Choice):
        return node.labels
    values = node.spread(6)
    return list(values) if len(values) < 4 else [values[1], values[-2]]
