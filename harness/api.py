"""The functions that start and open runs."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.cluster.connect import Cluster
from harness.errors import SettingsError, quoted
from harness.studies import Request, requests_for

if TYPE_CHECKING:
    from harness.results.board import Leaderboard


def run(data: Any, **options: Any) -> "Leaderboard":
    """Tune and rank the model families on one dataset.

    `data` is a DataFrame, a file or a dataset's name. The options are those of `harness run`, with
    underscores; `scheduler` may also be a `distributed.Client`.
    """
    client, requests = _requests([data], options)
    if len(requests) > 1:
        raise SettingsError(f"{data} has {len(requests)} datasets. Use harness.run_all for those.")
    (board,) = _boards(requests, client)
    return board


def run_all(*data: Any, **options: Any) -> "dict[str, Leaderboard]":
    """Run several datasets, or study files, on one cluster; returns the leaderboards by name."""
    return {board.name: board for board in run_each(*data, **options)}


def run_each(*data: Any, **options: Any) -> "Iterator[Leaderboard]":
    client, requests = _requests(data, options)
    return _boards(requests, client)


def load(
    run: str | Path | None = None,
    *,
    out: str | Path = "leaderboards",
    data: Any = None,
    search_spaces: str | Path | None = None,
) -> "Leaderboard":
    """Open a run by its folder or its dataset's name; by default, the latest.

    `data` says where the training data is now, and `search_spaces` gives declarations that the run
    was made with by someone else.
    """
    from harness.results.board import Leaderboard
    from harness.store.runs import find_run

    return Leaderboard(find_run(run, Path(out)), data, search_spaces)


def _requests(data: Any, options: dict[str, Any]) -> tuple[Any, list[Request]]:
    options = {name: value for name, value in options.items() if value is not None}
    is_client = hasattr(options.get("scheduler"), "submit")
    client = options.pop("scheduler") if is_client else None
    requests = [request for each in data for request in requests_for(each, options)]
    names = [request.name for request in requests]
    if not names:
        raise SettingsError("Name at least one dataset.")
    if twice := {name for name in names if names.count(name) > 1}:
        raise SettingsError(f"Two datasets are called {quoted(twice)}. Give each its own `name`.")
    if len({(r.settings.workers, r.settings.scheduler) for r in requests}) > 1:
        raise SettingsError("Datasets run on one cluster: give workers and scheduler just once.")
    return client, requests


def _boards(requests: list[Request], client: Any) -> "Iterator[Leaderboard]":
    first, start = requests[0].settings, time.monotonic()
    with Cluster(first.workers, client or first.scheduler) as cluster:
        # Imported now, while the workers import too.
        from harness.results.board import Leaderboard
        from harness.runner import execute, prepare

        for request in requests[1:]:  # refuse a mistake in any before fitting the first
            prepare(request)
        for request in requests:
            deadline = start + (request.settings.time_limit or math.inf)
            yield Leaderboard(execute(request.name, prepare(request), cluster, deadline))
            start = time.monotonic()
