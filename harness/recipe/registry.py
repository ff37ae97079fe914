"""The only way from a call tree to running code."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness import sweeps
from harness.base.calls import GIVEN, Constructor, Node, arguments, imported, path_of
from harness.errors import RunError, SettingsError
from harness.portable import columns, entry, frames, given
from harness.portable.weights import WeightedPipeline
from harness.tasks import fitting

# What holds a recipe's parts together.
STRUCTURE = (
    *(ColumnTransformer, FunctionTransformer, Pipeline, WeightedPipeline, make_pipeline),
    *(frames.Categories, frames.Framed, frames.as_array, frames.with_frames),
    *(entry.Prepare, given.with_params, *given.ENTRIES.values()),
    *fitting.STRUCTURE,
    *columns.CONVERTERS,
)
# A stored trial may name one that the built-in families have since left for another.
SWEEPS = tuple(getattr(sweeps, name) for name in sweeps.__all__ if name.islower())


class Registry:
    """The classes and functions that declarations use, and scikit-learn's own estimators.

    A recipe can name nothing else.
    """

    def __init__(
        self, allowed: Iterable[Constructor | str], given: Mapping[str, Any] | None = None
    ) -> None:
        """One that is given by its path is imported only when a recipe uses it."""
        self.by_path: dict[str, Any] = dict(given or {})
        self._deferred: set[str] = set()
        self._copies: dict[tuple[str, str], Constructor] = {}
        every: list[Any] = [*STRUCTURE, *SWEEPS, *allowed]
        for each in every:
            if isinstance(each, str):
                self._deferred.add(each)
                continue
            path = path_of(each)
            if path.startswith(GIVEN):  # on a worker, so is the copy of what the driver can import
                self._copies[_ends(f"{each.__module__}.{each.__name__}")] = each
            if self.by_path.setdefault(path, each) is not each and path.startswith(GIVEN):
                raise SettingsError(
                    f"Two different classes or functions are called {path.removeprefix(GIVEN)}. "
                    "Give each its own name."
                )

    def __getitem__(self, path: str) -> Constructor:
        if path not in self.by_path:
            self.by_path[path] = self._copies.get(_ends(path)) or self._imported(path)
        found: Constructor = self.by_path[path]
        return found

    def _imported(self, path: str) -> Constructor:
        if path.startswith(GIVEN):
            raise RunError(
                f"This model uses {path.removeprefix(GIVEN)!r}, an object that was given in "
                "Python, and a run stores no code. Give it again, as you did for the run: "
                "harness.load(run, families=[(name, model)])."
            )
        if path not in self._deferred and not _is_estimator_of_sklearn(path):
            raise RunError(
                f"The recipe names {path!r}, which no installed declaration uses. If you trust "
                "the declarations that it was made with, give their folder with --search-spaces, "
                "or give a model from Python again with harness.load(run, families=[...])."
            )
        try:
            return imported(path)
        except Exception as error:  # a broken install raises whatever its code happens to
            is_absent = isinstance(error, ModuleNotFoundError)
            remedy = ". Install it, or put its folder on PYTHONPATH." if is_absent else ""
            reason = f"{type(error).__name__}: {error}{remedy}"
            raise RunError(f"{path} does not load: {reason}") from error

    def build(self, node: Node) -> Any:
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


def _ends(path: str) -> tuple[str, str]:
    return path.partition(".")[0], path.rpartition(".")[2]


def _is_estimator_of_sklearn(path: str) -> bool:
    if not re.fullmatch(r"sklearn(\.[a-z_]+){1,2}\.[A-Z]\w+", path) or ".test" in path:
        return False
    with suppress(ImportError, AttributeError):
        return isinstance(found := imported(path), type) and issubclass(found, BaseEstimator)
    return False
