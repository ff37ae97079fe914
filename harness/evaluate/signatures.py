"""Spare scikit-learn from working out the same constructors' signatures again and again."""

import inspect

from sklearn.base import BaseEstimator


def remember_signatures(kind: type[object] = BaseEstimator) -> None:
    """An ensemble asks five times for each member, which on a small table is much of its fit."""
    for each in kind.__subclasses__():
        init = vars(each).get("__init__")
        if each.__module__.startswith("sklearn.") and inspect.isfunction(init):
            vars(init)["__signature__"] = inspect.signature(init)  # where `inspect` looks first
        remember_signatures(each)
