"""How many digits to write, so that scores in any units line up and can be told apart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

SIGNIFICANT = 4
MOST_SIGNIFICANT = 6  # a number that would need more is written on a scale of its own
PLAIN_POWERS = range(-3, 7)  # of ten, which are written without an exponent


@dataclass(frozen=True)
class Digits:
    """Writes numbers to the same decimal place, as suits those of about 10 ** `power`.

    Intervals and gaps get one digit fewer than scores.
    """

    power: int = -1

    @classmethod
    def of(cls, numbers: Iterable[float], has_units: bool = True) -> Self:
        """For the first of them that has a size. Scores without units usually get four decimals."""
        size = next((abs(each) for each in numbers if each and math.isfinite(each)), None)
        if size is None or (size < 10 and not has_units):
            return cls()
        return cls(int(f"{size:.{SIGNIFICANT - 1}e}".partition("e")[2]))

    @property
    def _place(self) -> int:
        return self.power + 1 - SIGNIFICANT

    def _suiting(self, value: float) -> Digits:
        is_far_larger = abs(value) >= 10.0 ** (self._place + MOST_SIGNIFICANT)
        return self.of([value]) if is_far_larger else self

    def _written(self, value: float, place: int) -> str:
        if math.isinf(value):
            return str(value)
        if self.power in PLAIN_POWERS:
            return f"{round(float(value), -place):z,.{max(-place, 0)}f}"
        return f"{value / 10.0**self.power:z.{self.power - place}f}e{self.power}"

    def score(self, value: float | None) -> str:
        if value is None or pd.isna(value):
            return ""
        own = self._suiting(value)
        return own._written(value, own._place)

    def fixed(self, value: float) -> str:
        """To the same place however large, for values that differ only in their last digits."""
        return self._written(value, self._place)

    def gap(self, value: float) -> str:
        """With as many digits as it takes not to look like zero."""
        own = self._suiting(value)
        if not value or math.isinf(value) or round(value, -own._place - 1):
            return own._written(value, own._place + 1)
        return own._written(value, math.floor(math.log10(abs(value))))

    def _end(self, value: float, outwards: int) -> str:
        own = self._suiting(value)
        if math.isfinite(value):
            step = 10.0 ** (own._place + 1)
            value = outwards * math.ceil(round(outwards * value / step, 6)) * step
        return own._written(value, own._place + 1)

    def ends(self, low: float, high: float) -> tuple[str, str]:
        """Rounded outwards, so that they hold the score as it is written."""
        return self._end(low, -1), self._end(high, 1)

    def interval(self, low: float, high: float) -> str:
        return "" if pd.isna(low) else span(*self.ends(low, high))


def span(low: str, high: str) -> str:
    return f"{low} to {high}" if "-" in low + high else f"{low}-{high}"
