"""Fitted models, kept with skops so that opening someone else's runs no stored code."""

import hashlib
import json
import logging
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED

import pandas as pd
from platformdirs import user_data_path
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer

from harness.base.calls import given_in, paths_in
from harness.base.digest import digest
from harness.base.versions import packages_of, versions
from harness.data.doubts import letters_of, levels_of, with_levels, worded
from harness.data.schema import Schema
from harness.errors import RunError
from harness.recipe.recipe import Recipe, pipeline_call
from harness.store.origin import Origin

# What any fitted pipeline may hold, beyond the classes that its recipe names.
CONTAINERS = [
    "collections.OrderedDict",
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.utils._bunch.Bunch",
]

log = logging.getLogger(__name__)


def kept_or_fitted(
    origin: Origin, recipe: Recipe, refit: bool, fit: Callable[[], BaseEstimator]
) -> BaseEstimator:
    """The run's kept model if it can be trusted; otherwise a fresh fit, which is kept."""
    if given_in(recipe.to_json()):  # it holds code that only this process has
        return fit()
    code = versions(origin.catalog.packages_for(recipe))
    path = _path(origin, refit, recipe.to_json(), code).with_suffix(".skops")
    # Another release's code made the second, so it serves only when the data is gone.
    named = versions(packages_of(paths_in(recipe.to_json())))
    then = named | {"harness": origin.metadata["versions"]["harness"]}
    earlier = _path(origin, refit, recipe.to_json(), then).with_suffix(".skops")
    if path.exists():
        try:
            return _load(path, origin, recipe)
        except RunError as error:
            log.info("Fitting again. %s", error)
    try:
        model = fit()
    except RunError as no_data:
        if not (kept := [each for each in (path, earlier) if each.exists()]):
            raise
        try:
            return _load(kept[0], origin, recipe)
        except RunError as error:
            raise RunError(f"{error} {no_data}") from error
    _keep(model, path)
    return model


def kept_levels(origin: Origin, refit: bool) -> dict[str, list[str]]:
    return _kept(origin, refit, "levels", levels_of) if with_levels(origin.schema) else {}


def kept_letters(origin: Origin, refit: bool) -> dict[str, int]:
    return _kept(origin, refit, "letters", letters_of) if worded(origin.schema) else {}


def _kept[T](
    origin: Origin, refit: bool, name: str, find: Callable[[pd.DataFrame, Schema], dict[str, T]]
) -> dict[str, T]:
    """What is found in the delivered rows; nothing if it was never kept and the data is gone."""
    path = _path(origin, refit, name).with_suffix(".json")
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    try:
        found = find(origin.dataset.table.iloc[origin.delivered_rows(refit)], origin.schema)
    except RunError:
        return {}
    with suppress(OSError):  # a read-only run
        _write(path, json.dumps(found).encode())
    return found


def _path(origin: Origin, refit: bool, *key: object) -> Path:
    rows = ["without the test rows"] if origin.holds_out and not refit else []
    return origin.folder / "models" / digest(*key, *rows)


def _receipt(content: bytes) -> Path:
    """A file that exists only if this user made a model with these very bytes."""
    return user_data_path("automl-harness") / "models" / hashlib.sha256(content).hexdigest()


def _load(path: Path, origin: Origin, recipe: Recipe) -> BaseEstimator:
    import skops.io

    try:
        content = path.read_bytes()
        held = skops.io.get_untrusted_types(data=content)
        refused = set() if _receipt(content).exists() else set(held) - _trusted(origin, recipe)
        if not refused:
            return skops.io.loads(content, trusted=held)
    except Exception as error:  # a damaged file can fail in any class's own code
        raise RunError(f"The kept model does not load: {error!r}.") from error
    raise RunError(
        f"The kept model is not known to be yours, and holds {min(refused)}, which is not safe "
        "to load from others."
    )


def _trusted(origin: Origin, recipe: Recipe) -> set[str]:
    """What someone else's model may hold. skops lists types whose contents can crash a process."""
    from skops.io.exceptions import UNTRUSTED_TYPE_REASONS

    registry = origin.catalog.registry
    named = [registry[path] for path in paths_in(pipeline_call(recipe, origin.schema))]
    types = {f"{each.__module__}.{each.__name__}" for each in named}
    return {*CONTAINERS, *types} - set(UNTRUSTED_TYPE_REASONS)


def _keep(model: BaseEstimator, path: Path) -> None:
    import skops.io

    try:
        _make_vocabularies_plain(model)
        content = skops.io.dumps(model, compression=ZIP_DEFLATED, compresslevel=1)
        _write(path, content)
        _write(_receipt(content), b"")
    except (OSError, TypeError, RecursionError) as error:
        message = f"The model cannot be kept, so each use may need the training data: {error}"
        warnings.warn(message, stacklevel=1)


def _make_vocabularies_plain(part: object) -> None:
    """skops makes a file of each NumPy integer, in a time that grows with their number squared."""
    if isinstance(part, CountVectorizer) and hasattr(part, "vocabulary_"):
        part.vocabulary_ = {term: int(column) for term, column in part.vocabulary_.items()}
    elif isinstance(part, BaseEstimator):
        _make_vocabularies_plain(list(vars(part).values()))
    elif isinstance(part, list | tuple):
        for each in part:
            _make_vocabularies_plain(each)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
