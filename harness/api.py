"""The functions that start, open and compare runs."""

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from harness.backends.choose import start_backend
from harness.base.logs import verbosely
from harness.config.options import DEFAULT_MARGIN
from harness.config.studies import Request, requests_for
from harness.errors import SettingsError, quoted

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

    from harness.results.board import Leaderboard
    from harness.results.comparison import Comparison

Data: TypeAlias = "str | Path | pd.DataFrame"


def run(data: Data, **options: Any) -> "Leaderboard":
    """Tune and rank the model families on one dataset.

    `data` is a DataFrame, a file or a dataset's name. The options are those of `harness run`, with
    underscores; `scheduler` may also be a `distributed.Client`.
    """
    client, requests = _requests([data], options)
    if len(requests) > 1:
        raise SettingsError(f"{data} has {len(requests)} datasets. Use harness.run_all for those.")
    (board,) = _boards(requests, client)
    return board


def run_all(*data: Data, **options: Any) -> "dict[str, Leaderboard]":
    """Run several datasets, or study files, on one cluster; returns the leaderboards by name."""
    return {board.name: board for board in run_each(*data, **options)}


def run_each(*data: Data, **options: Any) -> "Iterator[Leaderboard]":
    client, requests = _requests(data, options)
    return _boards(requests, client)


def load(
    run: str | Path | None = None,
    *,
    out: str | Path = "leaderboards",
    data: "Data | None" = None,
    search_spaces: str | Path | None = None,
) -> "Leaderboard":
    """Open a run by its folder or its dataset's name; by default, the latest.

    `data` says where the training data is now, and `search_spaces` gives declarations that the run
    was made with by someone else.
    """
    from harness.results.board import Leaderboard
    from harness.store.runs import find_run
    from harness.store.stored import StoredRun

    return Leaderboard(StoredRun(find_run(run, Path(out)), data, search_spaces))


def compare(
    *runs: "Leaderboard | str | Path", mixed: bool = False, out: str | Path | None = None
) -> "Comparison":
    """Rank the families that all of the runs have, by one run a dataset.

    Each is a leaderboard, a run's folder, a dataset's name or a study file. `mixed` allows runs
    with unequal budgets or folds.
    """
    from harness.results.comparison import compared

    return compared(runs, mixed, out)


def write_report(
    boards: "Leaderboard | Sequence[Leaderboard]", path: str | Path, margin: float = DEFAULT_MARGIN
) -> Path:
    """Write one HTML file that works offline. It reads stored runs and repeats no search."""
    from harness.present.report.page import write_page

    several = boards if isinstance(boards, Sequence) else [boards]
    return write_page([board.run for board in several], Path(path), margin)


def _requests(
    data: Sequence[Data], options: dict[str, Any]
) -> "tuple[Client | None, list[Request]]":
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


def _boards(requests: list[Request], client: "Client | None") -> "Iterator[Leaderboard]":
    first, start = requests[0].settings, time.monotonic()
    with (
        verbosely(any(request.settings.verbose for request in requests)),
        start_backend(first.workers, client or first.scheduler) as backend,
    ):
        # Imported now, while the workers import too.
        from harness.present.terminal.progress import progress_bar
        from harness.present.terminal.summary import print_summary
        from harness.search.execute import execute, prepare

        for request in requests[1:]:  # refuse a mistake in any before fitting the first
            prepare(request)
        for request in requests:
            name, settings, experiment = request.name, request.settings, prepare(request)
            if not settings.quiet:
                print_summary(name, experiment, is_brief=True)
            deadline = start + (settings.time_limit or math.inf)
            # A live bar would take the terminal from the log, and from a debugger.
            is_hidden = settings.quiet or settings.verbose or settings.workers == 0
            with progress_bar(name, is_hidden) as progress:
                folder = execute(name, experiment, backend, deadline, progress)
            yield load(folder)
            start = time.monotonic()
