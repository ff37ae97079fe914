"""Rougher, faster fits for comparing trials. Pass a function as a family's `cheap`."""

from collections.abc import Mapping
from typing import Any, Protocol

SMALL_ROWS = 1_500
LARGE_ROWS = 12_000
FASTEST_RATE = 0.25
COARSE_BINS = 63
FURTHER = 1.3  # with short steps and all the rows, a model can go further before it overfits


class _Table(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def task(self) -> str: ...

    @property
    def text(self) -> int: ...


def is_small_classification(data: _Table) -> bool:
    """Whether it is like the tables that the learned openings come from."""
    return data.task == "classification" and data.rows < SMALL_ROWS and not data.text


def is_large(data: _Table) -> bool:
    """Whether trials are compared on samples of the rows."""
    return data.rows > LARGE_ROWS


class AtFullSize(dict[str, Any]):
    """An entry of a family's `first` that only a search on row samples tries, last, on all rows.

    A sample favours small models, so this is where a family offers its large one.
    """


def fewer_trees(params: Mapping[str, Any]) -> dict[str, Any]:
    """An eighth of a forest."""
    trees = params["n_estimators"]
    return {"n_estimators": max(trees // 8, min(trees, 16))}


def longer_steps(params: Mapping[str, Any]) -> dict[str, Any]:
    """Boosting in about a quarter of the rounds, on coarser bins."""
    bins = {key: min(params[key], COARSE_BINS) for key in ("max_bin", "max_bins") if key in params}
    name = "max_iter" if "max_iter" in params else "n_estimators"
    factor = min(3, max(1, FASTEST_RATE / params["learning_rate"]))
    return bins | {
        "learning_rate": params["learning_rate"] * factor,
        name: max(1, round(params[name] / factor / FURTHER)),
    }
