"""Rank tuned model families with nested validation, and get the winner as scikit-learn code."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.base.versions import RELEASE as __version__  # noqa: F401

if TYPE_CHECKING:
    from harness import fidelity, sweeps
    from harness.api import compare, load, run, run_all, write_report
    from harness.backends.dask.connect import local_cluster
    from harness.errors import ClusterError, DataError, HarnessError, RunError, SettingsError
    from harness.results.board import Leaderboard
    from harness.results.model import Model
    from harness.space.declarations import Family, Option, Stage
    from harness.space.facts import Facts
    from harness.space.nodes import SEED, ByTask, Choice, Float, FromData, Int, Step, Sweep, When
    from harness.tasks.own import Metric

# Imported on first use, so that `harness --help` does not wait for scikit-learn.
_HOMES = {
    "api": "compare load run run_all write_report",
    "backends.dask.connect": "local_cluster",
    "errors": "ClusterError DataError HarnessError RunError SettingsError",
    "results.board": "Leaderboard",
    "results.model": "Model",
    "space.declarations": "Family Option Stage",
    "space.facts": "Facts",
    "tasks.own": "Metric",
    "space.nodes": "SEED ByTask Choice Float FromData Int Step Sweep When",
}

__all__ = [
    "SEED",
    "ByTask",
    "Choice",
    "ClusterError",
    "DataError",
    "Facts",
    "Family",
    "Float",
    "FromData",
    "HarnessError",
    "Int",
    "Leaderboard",
    "Metric",
    "Model",
    "Option",
    "RunError",
    "SettingsError",
    "Stage",
    "Step",
    "Sweep",
    "When",
    "compare",
    "fidelity",
    "load",
    "local_cluster",
    "run",
    "run_all",
    "sweeps",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name in ("fidelity", "sweeps"):
        return import_module(f"harness.{name}")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"harness.{home}"), name)
    raise AttributeError(f"module 'harness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
