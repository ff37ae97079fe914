"""The allowance for the variance of training.

Every scored row also trained the other folds' models, which a jackknife of fixed predictions cannot
see. Where models learn only noise, that about doubles the variance of a gap; where they learn a
signal, it adds less. The factors here are checked against known truths by benchmarks/verdicts.py.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

UNINFORMED = 2.25  # Nadeau and Bengio's factor for five folds
WITH_SIGNAL = 1.6
CLEAR_SIGNAL = 5  # standard errors by which the leader beats the baseline
USUAL_RATIO = 0.9  # the median variance over folds to that within them, for stable learners
BY_EXCESS = 5  # steep, since five folds show only part of a small excess
MOST_BY_RATIO = 3
FEWEST_GAPS = 10  # of five families, so that one erratic family is in a minority of them


@dataclass(frozen=True)
class Inflation:
    """Factors for the variance that the rows explain, and for that seen over folds."""

    of_rows: float = UNINFORMED
    of_folds: float = 1.75
    extra: float = 0
    typical_within: float = math.inf

    @classmethod
    def pooled(cls, variances: Sequence[tuple[float, float]], lead: float) -> Self:
        """From the variances within and between folds of every gap between two families.

        Gaps that vary more over folds than their rows explain show that training varies much.
        A few folds say little of one gap, so the typical gap speaks for all.
        `lead` is the leader's over the baseline, in standard errors.
        """
        known = np.array([pair for pair in variances if pair[0] > 0 and not math.isnan(pair[1])])
        if len(known) < FEWEST_GAPS:
            return cls()
        within, between = known.T
        ratio = float(np.median(between / within))
        least = WITH_SIGNAL if lead > CLEAR_SIGNAL else UNINFORMED
        wanted = min(WITH_SIGNAL + BY_EXCESS * (ratio - USUAL_RATIO), MOST_BY_RATIO * ratio)
        return cls(least, 1, max(wanted - least, 0), float(np.median(within)))

    @classmethod
    def of_part(cls, share: float) -> Self:
        """For a share of the rows, whose models were mostly trained on the others."""
        return cls(of_rows=1 + (UNINFORMED - 1) * math.sqrt(share))

    def by_rows(self, within: float) -> float:
        return self.of_rows * within + self.extra * min(within, self.typical_within)
