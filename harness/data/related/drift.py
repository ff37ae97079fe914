"""Find the time of a shuffled table, whatever its name, by the measurements that drift along it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from harness.base.arrays import Floats
from harness.data.related.clocks import FEWEST_TICKS, NARROW, WIDE, Clock, within
from harness.data.related.order import SHORTEST_REACH
from harness.data.related.probe import CLEAR, GLARING
from harness.data.related.ruler import Ruler

ROWS_READ = 3000
COLUMNS_READ = 30
FEWEST_DRIFTING = 2
DRIFT = 0.75  # the step to the next row, as a share of that to a later one
ROUGH = 1.5  # a path's length in short steps, over that in long ones
DISTINCT = 0.9  # of rows
EVEN = 0.95  # a time's correlation with its rank: it has no long tail


def unnamed_clocks(ruler: Ruler) -> Iterator[Clock]:
    """The one along which most others drift, if any."""
    size, width = len(ruler.table), len(ruler.numeric)
    if width <= FEWEST_DRIFTING or size < 2 * FEWEST_TICKS:
        return
    rows = np.random.default_rng(0).choice(size, min(size, ROWS_READ), replace=False)
    # A fixed step would read as few as half as many, and often miss the last.
    columns = np.unique(np.linspace(0, width - 1, COLUMNS_READ).astype(int))
    numbers = ruler.points(rows, with_text=False).numbers[:, columns]
    drifting = [_count_drifting(numbers, place) for place in range(columns.size)]
    if max(drifting) >= FEWEST_DRIFTING:
        name = ruler.numeric[columns[np.argmax(drifting)]]
        moments = ruler.table[name]
        # Rows beyond the nearest can give a row away too. But a column with many ties may be a
        # quantity, and holding out a wide range of one lowers any score.
        shares = (WIDE, NARROW) if moments.nunique() > DISTINCT * size else (NARROW,)
        relations = (within(moments, share) for share in shares)
        questions = [(replace(each, ignoring=[name]), CLEAR) for each in relations]
        yield Clock([name], questions, stops_at=GLARING)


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
