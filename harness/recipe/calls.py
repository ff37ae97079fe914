"""Constructor calls as JSON, and the only way from there to running code."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.errors import RunError, SettingsError
from harness.portable import columns, models

Call = dict[str, Any]
DECLARED_PREFIX = "harness_declared_"
STRUCTURE = (
    *(ColumnTransformer, DummyClassifier, FixedThresholdClassifier, FunctionTransformer),
    *(Pipeline, make_pipeline, VotingClassifier),
    *(models.LabelEncoded, models.Rebalanced, models.Recalibrated),
    *(columns.prepare, columns.as_numbers, columns.as_levels, columns.as_ranks, columns.as_texts),
    *(columns.as_date_parts, columns.as_log, columns.as_ratio, columns.as_bins),
)


@cache
def path_of(target: Any) -> str:
    """The shortest public path of a class or function: `sklearn.tree.DecisionTreeClassifier`."""
    name, home = getattr(target, "__name__", ""), getattr(target, "__module__", None) or "numpy"
    if getattr(sys.modules.get(home), name, None) is not target or home == "__main__":
        raise SettingsError(
            f"A recipe cannot name {target!r}. Use a class or function defined at the top level "
            "of a module or of the declaration, and write an instance as Step(Class, ...)."
        )
    if home.startswith(DECLARED_PREFIX):
        return f"{sys.modules[home].__declaration__}:{name}"
    parts = home.split(".")
    homes = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    return f"{next(h for h in homes if vars(sys.modules[h]).get(name) is target)}.{name}"


def call(constructor: Any, /, *args: Any, **params: Any) -> Call:
    return {"call": path_of(constructor), "params": params} | ({"args": [*args]} if args else {})


def encode(value: Any) -> Any:
    """A parameter's value as JSON."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple):
        return {"tuple": [encode(each) for each in value]}
    if isinstance(value, list):
        return [encode(each) for each in value]
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(each)] for key, each in value.items()]}
    return {"ref": path_of(value)}


def arguments(node: Call) -> tuple[list[Any], dict[str, Any]]:
    if "memory" in node["params"]:  # a Pipeline would load pickles from there
        raise RunError("A recipe may not set `memory`.")
    return node.get("args", []), node["params"]


def paths_in(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("call", "ref") if isinstance(node.get(key), str))
        node = list(node.values())
    if isinstance(node, list):
        for each in node:
            yield from paths_in(each)


class Registry:
    """The classes and functions that declarations use. A recipe can name nothing else."""

    def __init__(self, allowed: Iterable[Any]) -> None:
        self.by_path = {path_of(each): each for each in (*STRUCTURE, *allowed)}

    def __getitem__(self, path: str) -> Any:
        if path not in self.by_path:
            raise RunError(
                f"The recipe names {path!r}, which no installed declaration uses. If you trust "
                "the declarations that it was made with, give their folder with --search-spaces."
            )
        return self.by_path[path]

    def build(self, node: Any) -> Any:
        """The object that a JSON node describes."""
        if isinstance(node, list):
            return [self.build(each) for each in node]
        if not isinstance(node, dict):
            return node
        if "call" in node:
            args, params = arguments(node)
            built = {name: self.build(value) for name, value in params.items()}
            return self[node["call"]](*self.build(args), **built)
        if "ref" in node:
            return self[node["ref"]]
        if "tuple" in node:
            return tuple(self.build(node["tuple"]))
        if "dict" in node:
            return dict(self.build(node["dict"]))
        return self.build(node["value"])
