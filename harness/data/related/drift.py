"""Find the time of a shuffled table, whatever its name, by the measurements that drift along it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.base.arrays import Floats
from harness.data.related.clocks import FEWEST_TICKS, NARROW, Clock, within
from harness.data.related.order import SHORTEST_REACH
from harness.data.related.probe import CLEAR, GLARING
from harness.data.related.ruler import Ruler, spread_evenly

ROWS_READ = 3000
COLUMNS_READ = 30
FEWEST_DRIFTING = 2
DRIFT = 0.75  # the step to the next row, as a share of that to a later one
ROUGH = 1.5  # a path's length in short steps, over that in long ones
EVEN = 0.95  # a time's correlation with its rank: it has no long tail


def unnamed_clocks(ruler: Ruler) -> Iterator[Clock]:
    """The one along which most others drift, if any."""
    size, names = len(ruler.table), spread_evenly(ruler.numeric, COLUMNS_READ)
    if len(names) <= FEWEST_DRIFTING or size < 2 * FEWEST_TICKS:
        return
    rows = np.random.default_rng(0).choice(size, min(size, ROWS_READ), replace=False)
    numbers = ruler.points(rows, with_text=False).numbers[:, np.isin(ruler.numeric, names)]
    drifting = [_count_drifting(numbers, place) for place in range(len(names))]
    if max(drifting) >= FEWEST_DRIFTING:
        name = names[np.argmax(drifting)]
        relation = replace(within(ruler.table[name], NARROW), ignoring=[name])
        yield Clock([name], [(relation, CLEAR)], stops_at=GLARING)


def _count_drifting(numbers: Floats, place: int) -> int:
    """In one column's order, how many others are far closer to the next row than to a later one."""
    ticks = np.unique(numbers[:, place])
    if ticks.size < len(numbers) / 2 or np.corrcoef(ticks, np.arange(ticks.size))[0, 1] < EVEN:
        return 0
    ordered = np.delete(numbers, place, axis=1)[np.argsort(numbers[:, place], kind="stable")]
    lags = 1, max(SHORTEST_REACH, int(2 * NARROW * len(ordered)))
    near, far = (np.abs(ordered[lag:] - ordered[:-lag]).mean(axis=0) for lag in lags)
    # A column that merely restates this one goes one way, or curves smoothly.
    spans = np.abs(ordered[-1] - ordered[0])
    wanders = (near * lags[1] > ROUGH * far) & (far * len(ordered) / lags[1] > ROUGH * spans)
    return int(np.count_nonzero(wanders & (near < DRIFT * far)))
