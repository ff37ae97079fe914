"""Give folds of whole units the table's mix of strata.

A fold with too much of a class leaves too little of it to train on, so every model leans the wrong
way just where it is scored: on pure noise, accuracy can fall to 0.2.
"""

import numpy as np

from harness.base.arrays import Floats, Ints

TOLERANCE = 0.02  # of a fold's rows
MOST_SWAPS = 200


def counts_in(parts: Ints, strata: Ints, count: int) -> Floats:
    """The rows of each stratum in each of so many parts."""
    width = strata.max() + 1
    counts = np.bincount(parts * width + strata, minlength=count * width)
    return counts.reshape(count, width).astype(float)


def is_balanced(counts: Floats, standard_errors: float = 1, tolerance: float = TOLERANCE) -> bool:
    """Whether the folds' mixes differ little, or within so many standard errors of random rows."""
    sizes, mix = counts.sum(axis=1, keepdims=True).clip(1), counts.sum(axis=0) / counts.sum()
    by_chance = standard_errors * np.sqrt(mix * (1 - mix) / sizes)
    return bool((np.abs(counts / sizes - mix) <= np.maximum(by_chance, tolerance)).all())


def swapped(folds: Ints, counts: Floats, shares: Floats) -> Ints:
    """Trade units between folds, best trade first, until they are balanced or none helps.

    For each unit, `folds` has its fold, `counts` its rows by stratum and `shares` what to even out.
    """
    count = folds.max() + 1
    # A trade with a fold's empty unit is a move.
    folds, shares = np.r_[folds, np.arange(count)], np.pad(shares, [(0, count), (0, 0)])
    products = shares @ shares.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    for _ in range(MOST_SWAPS):
        members = folds == np.arange(count)[:, None]
        if is_balanced(members[:, :-count] @ counts):
            break
        pulls = (products @ members.T)[:, folds]  # of each unit, by the fold of each other one
        reliefs = pulls.diagonal()[:, None] - pulls
        gains = reliefs + reliefs.T - distances  # half the fall in the folds' sums of squares
        gains = gains.round(12)  # so that equal ones tie on every processor
        one, other = np.unravel_index(gains.argmax(), gains.shape)
        if gains[one, other] <= 0:
            break
        folds[[one, other]] = folds[[other, one]]
        folds[-count:] = np.arange(count)
    return folds[:-count]
