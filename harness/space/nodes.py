"""What a declaration is written with: ranges and calls, where the values would be."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.base.blame import family_code
from harness.base.calls import Constructor, Plain
from harness.errors import SettingsError
from harness.space.facts import Facts
from harness.sweeps.data import SweepFunction
from harness.sweeps.stand_ins import StandIn

type Test = Callable[[Facts], object]
LONGEST_GRID = 1000


class Step:
    """A constructor call, not yet made: `Step(SimpleImputer, strategy="median")`.

    A constructor given as "package.module.Name" is imported only by the trials that use it.
    """

    def __init__(self, constructor: Constructor | str, /, **params: object) -> None:
        self.constructor, self.params = constructor, params

    def __repr__(self) -> str:
        if isinstance(self.constructor, str):
            return self.constructor.rpartition(".")[2]
        return self.constructor.__name__


class Choice:
    """One of several values or steps. The first is tried first."""

    def __init__(self, *values: object) -> None:
        if not values:
            raise SettingsError(f"{type(self).__name__} needs at least one value.")
        self.values = values

    @property
    def labels(self) -> list[Plain]:
        """How trials name the values: plain ones by themselves, others in words."""
        labels = [label_of(value) for value in self.values]
        if len(set(labels)) == len(labels):
            return labels
        return [f"{position}: {label}" for position, label in enumerate(labels)]

    @property
    def default(self) -> Plain:
        return self.labels[0]

    def grid(self) -> Sequence[Plain] | None:
        return self.labels

    def __contains__(self, label: object) -> bool:
        return label in self.labels

    def __repr__(self) -> str:
        return ", ".join(map(str, self.labels))


class Sweep(Choice):
    """Values that every trial tries all of, because one fit can answer for them all.

    `via` is a function of `harness.sweeps`, or one like them. With `patience`, a fold stops after
    that many values in a row have brought it no improvement. A `stand_in` takes the place of `via`
    in rough fits, unless rows have weights or the study sets any of the model's parameters.
    """

    def __init__(
        self,
        *values: object,
        via: SweepFunction | None = None,
        patience: int = 0,
        stand_in: StandIn | None = None,
    ) -> None:
        super().__init__(*values)
        self.via, self.patience, self.stand_in = via, patience, stand_in


@dataclass(frozen=True, repr=False)
class Float:
    """A real number from `low` to `high`."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not self.low <= self.high or (self.log and self.low <= 0):
            raise SettingsError(
                f"A range needs low <= high, and low > 0 on a log scale, but got {self}."
            )

    @property
    def default(self) -> float:
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        return float(min(max(float(f"{middle:.3g}"), self.low), self.high))

    def grid(self) -> Sequence[Plain] | None:
        return None

    def spread(self, count: int) -> list[float]:
        """Up to `count` values from end to end, evenly spaced on the range's scale."""
        ends = self.low, self.high
        values = np.geomspace(*ends, count) if self.log else np.linspace(*ends, count)
        return sorted({self.low, *(self.rounded(value) for value in values[1:-1]), self.high})

    def rounded(self, value: float) -> float:
        """To three digits, so that recipes are easy to read."""
        short = float(f"{value:.3g}")
        return short if short in self else float(value)

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def __repr__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + (" (log)" if self.log else "")


class Int(Float):
    """A whole number from `low` to `high`, both included."""

    @property
    def default(self) -> int:
        return round(super().default)

    def grid(self) -> Sequence[Plain] | None:
        values = range(int(self.low), int(self.high) + 1)
        return values if len(values) <= LONGEST_GRID else None

    def rounded(self, value: float) -> int:
        return round(value)


@dataclass(frozen=True)
class When:
    """`value` where the training rows pass the test, else `otherwise`."""

    test: Test
    value: object
    otherwise: object = None


class ByTask(When):
    """One value for a target of classes, and another for a quantity."""

    def __init__(self, classification: object, regression: object) -> None:
        super().__init__(_has_classes, classification, regression)


def _has_classes(facts: Facts) -> bool:
    return facts.task == "classification"


@dataclass(frozen=True)
class FromData:
    """A plain value computed from the training rows' facts."""

    compute: Test

    def __repr__(self) -> str:
        return "from the data"


class _Seed:
    def __repr__(self) -> str:
        return "SEED"


SEED = _Seed()
"""The family's seed, for a `random_state` that is not filled in by itself."""

Range = Choice | Float


def label_of(value: object) -> Plain:
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__name__", None) or repr(value)


def ask(test: Test, facts: Facts) -> object:
    with family_code():
        return test(facts)


def on_data(node: object, facts: Facts) -> object:
    """Settle the parts of a node that depend on the data."""
    while isinstance(node, When):
        node = node.value if ask(node.test, facts) else node.otherwise
    return ask(node.compute, facts) if isinstance(node, FromData) else node


def branches(node: object, name: str) -> Iterator[tuple[str, object]]:
    """Every node that could be reached, on any data, with the name that trials know it by."""
    yield name, node
    if isinstance(node, Step):
        for param, value in node.params.items():
            yield from branches(value, child(name, param))
    elif isinstance(node, When):
        yield from branches(node.value, name)
        yield from branches(node.otherwise, name)
    elif isinstance(node, Choice):
        for label, value in zip(node.labels, node.values, strict=True):
            yield from branches(value, child(name, label))
    elif isinstance(node, list):
        for value in node:
            yield from branches(value, name)


def child(name: str, part: object) -> str:
    return f"{name}.{part}" if name else str(part)
