"""Make sure that a worker will compute what the driver would."""

import os
import socket
from collections.abc import Callable
from typing import Any

from harness.base.versions import differences
from harness.errors import ClusterError


def probe() -> Callable[[list[str], str], dict[str, Any]]:
    """A function that travels by value: one from a module that a worker lacks would end it."""

    def describe(packages: list[str], device: str) -> dict[str, Any]:
        import os
        import socket

        found: dict[str, Any] = {"process": (socket.gethostname(), os.getpid())}
        try:
            from harness.backends.dask.admission import why_no_gpu
            from harness.base.versions import versions
        except ImportError as error:
            return found | {"problem": f"cannot import harness ({error})"}
        problem = why_no_gpu() if device == "cuda" else None
        return found | {"versions": versions(packages), "problem": problem}

    return describe


def why_no_gpu() -> str | None:
    """XGBoost falls back to the CPU with a mere warning, so ask it where it trained."""
    import json
    import warnings

    import xgboost

    with warnings.catch_warnings(action="ignore"):
        try:
            booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix([[0], [1]], [0, 1]), 1)
            used = json.loads(booster.save_config())["learner"]["generic_param"]["device"]
        except xgboost.core.XGBoostError:
            used = "cpu"
    return (
        None if used.startswith("cuda") else "has no GPU that XGBoost can use: drop --device cuda"
    )


def check_worker(address: str, found: dict[str, Any], versions: dict[str, str]) -> None:
    if found["problem"]:
        raise ClusterError(f"Worker {address} {found['problem']}.")
    if tuple(found["process"]) == (socket.gethostname(), os.getpid()):
        raise ClusterError(
            "The workers are threads of this process, where a fit could not be stopped. "
            "Start the cluster with processes=True."
        )
    if different := differences(versions, found["versions"]):
        raise ClusterError(
            f"Worker {address} has {'; '.join(different)}. Scores would depend on which worker ran "
            "them: install the same versions everywhere."
        )
