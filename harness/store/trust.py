"""Remember which of a user's own declarations they have run.

A stored run names its declarations by hash and never carries their code. Looking the hash up here
finds only code that this user has already chosen to execute. Of a family that was given in Python,
only the paths of the importable classes and functions that it names are kept.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from harness.base.calls import path_of
from harness.base.digest import digest
from harness.space.catalog import Catalog
from harness.space.files import Declaration


def _folder() -> Path:
    return user_data_path("automl-harness") / "declarations"


def remember(catalog: Catalog) -> None:
    with suppress(OSError):  # without a home folder, --search-spaces does the job
        for each in catalog.own:
            _folder().mkdir(parents=True, exist_ok=True)
            if isinstance(each, Declaration):
                (_folder() / f"{each.key}.json").write_text(json.dumps(vars(each)))
            else:
                paths = sorted({path_of(named) for named in catalog.callables_of(each.name)})
                (_folder() / f"{digest(each.key)}.paths").write_text(json.dumps(paths))


def _kept(suffix: str, names: set[str]) -> Iterator[Any]:
    for path in _folder().glob(f"*{suffix}"):
        with suppress(OSError, ValueError):
            if path.stem in names:
                yield json.loads(path.read_text())


def recall(keys: Iterable[str]) -> list[Declaration]:
    return [Declaration(**each) for each in _kept(".json", set(keys))]


def recall_paths(keys: Iterable[str]) -> list[str]:
    return [path for each in _kept(".paths", set(map(digest, keys))) for path in each]
