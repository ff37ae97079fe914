"""Remember which of a user's own declarations they have run.

A stored run names its declarations by hash and never carries their code. Looking the hash up here
finds only code that this user has already chosen to execute.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from harness.space.catalog import Declaration


def _folder() -> Path:
    return user_data_path("automl-harness") / "declarations"


def remember(declarations: Iterable[Declaration]) -> None:
    with suppress(OSError):  # without a home folder, --search-spaces does the job
        for each in declarations:
            _folder().mkdir(parents=True, exist_ok=True)
            (_folder() / f"{each.key}.json").write_text(json.dumps(vars(each)))


def recall(keys: Iterable[str]) -> list[Declaration]:
    found = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError):
            if path.stem in keys:
                found.append(Declaration(**json.loads(path.read_text())))
    return found
