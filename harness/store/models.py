"""Fitted models, kept with skops so that opening one runs no stored code."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile

from harness.base.calls import paths_in
from harness.base.digest import digest
from harness.base.versions import packages_of, versions
from harness.recipe.recipe import Recipe
from harness.recipe.registry import Registry

# What the built-in estimators hold once fitted, beyond the classes that declarations name.
INTERNALS = [
    "collections.OrderedDict",
    "lightgbm.basic.Booster",
    "numpy.dtype",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.sparse._csr.csr_matrix",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.link.MultinomialLogit",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn._loss.loss.HalfMultinomialLoss",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "xgboost.core.Booster",
]


def model_path(run: Path, recipe: Recipe) -> Path:
    content = recipe.to_json()
    return run / "models" / f"{digest(content, versions(packages_of(paths_in(content))))}.skops"


def kept_or_fitted(path: Path, registry: Registry, fit: Callable[[], Any]) -> Any:
    """The model at `path` if it holds only trusted types; otherwise a fresh fit, which is kept."""
    import skops.io

    declared = [f"{each.__module__}.{each.__name__}" for each in registry.by_path.values()]
    if path.exists():
        with suppress(TypeError, ValueError, OSError, AttributeError, ImportError, BadZipFile):
            return skops.io.load(path, trusted=[*INTERNALS, *declared])
    model, draft = fit(), path.with_suffix(f".{uuid.uuid4().hex}")
    with suppress(OSError, TypeError):  # a read-only run, or a model that skops cannot store
        path.parent.mkdir(exist_ok=True)
        try:
            skops.io.dump(model, draft, compression=ZIP_DEFLATED, compresslevel=1)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return model
