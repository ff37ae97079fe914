"""The functions that start, open and compare runs."""

import gc
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.backends.choose import start_backend
from harness.base.logs import verbosely
from harness.config.brought import Brought
from harness.config.options import DEFAULT_MARGIN
from harness.config.signature import listing_options
from harness.config.studies import Request, requests_for
from harness.errors import SettingsError, quoted

if TYPE_CHECKING:
    from distributed import Client

    from harness.results.board import Leaderboard
    from harness.results.comparison import Comparison

TEST_NAME = re.compile(r"(?<![a-z])(test(ing|set)?|hold.?out|val(id(ation)?)?|eval|dev)(?![a-z])")
TRAIN_NAME = re.compile(r"(?<![a-z])train(ing|set)?(?![a-z])")


@listing_options
def run(data: Any, y: Any = None, **options: Any) -> "Leaderboard":
    """Tune and rank the model families on one dataset.

    `data` is a file, a dataset's name, a pandas or Polars frame or an Arrow table, with its target
    named by `target`. Given `y`, it holds the features alone, and may also be an array, a sparse
    matrix or a list of texts.

    Some options take objects here. `families` takes `(name, estimator)` and `(name, Family)`
    pairs among the names, `metric` a scorer or a `Metric`, `sampler` one of Optuna's, `test` a
    table or an `(X, y)` pair, and `scheduler` a `distributed.Client`. With data in memory, an
    option that names a column, such as `weight` or `group`, may be that column's values instead.
    """
    client, requests = _requests([data], options, y)
    if len(requests) > 1:
        raise SettingsError(f"{data} has {len(requests)} datasets. Use harness.run_all for those.")
    (board,) = _boards(requests, client)
    return board


@listing_options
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
    families: Any = (),
    metric: Any = None,
) -> "Leaderboard":
    """Open a run by its folder or its dataset's name; by default, the latest.

    `data` says where the training data is now, and `search_spaces` gives declarations that the run
    was made with by someone else. A run stores no code, so to fit or score again it may need the
    `families` and the `metric` that were given to `run` as objects.
    """
    from harness.results.board import Leaderboard
    from harness.store.runs import find_run
    from harness.store.stored import StoredRun

    _, brought = Brought.split({"families": families, "metric": metric})
    if not (data is None or isinstance(data, str | Path)):
        from harness.data.frames import as_frame

        data = as_frame(data)
    return Leaderboard(StoredRun(find_run(run, Path(out)), data, search_spaces, brought))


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
    data: Sequence[Any], options: dict[str, Any], y: Any = None
) -> "tuple[Client | None, list[Request]]":
    options = {name: value for name, value in options.items() if value is not None}
    is_client = hasattr(options.get("scheduler"), "submit")
    client = options.pop("scheduler") if is_client else None
    options, brought = Brought.split(options)
    requests = [request for each in data for request in _requests_for(each, y, options, brought)]
    names = [request.name for request in requests]
    if not names:
        raise SettingsError("Name at least one dataset.")
    if twice := {name for name in names if names.count(name) > 1}:
        raise SettingsError(f"Two datasets are called {quoted(twice)}. Give each its own `name`.")
    if len({(r.settings.workers, r.settings.scheduler) for r in requests}) > 1:
        raise SettingsError("Datasets run on one cluster: give workers and scheduler just once.")
    return client, requests


def _requests_for(data: Any, y: Any, options: dict[str, Any], brought: Brought) -> list[Request]:
    if not isinstance(data, str | Path):
        from harness.data.given import in_memory

        data, options, brought = in_memory(data, y, options, brought)
    elif y is not None:
        raise SettingsError("With a file or a dataset's name, name the target: target=...")
    return [replace(request, brought=brought) for request in requests_for(data, options)]


def _check_all(requests: list[Request]) -> None:
    """Refuse a mistake in any dataset before fitting the first."""
    from harness.search.execute import prepare

    columns: dict[frozenset[str], Path] = {}
    for request in requests:
        names = frozenset(prepare(request).dataset.table)
        if isinstance(request.data, Path) and not request.is_declared:
            _refuse_a_test_set(columns.setdefault(names, request.data), request.data)


def _refuse_a_test_set(first: Path, second: Path) -> None:
    """Two files with the same columns, of which one is named as a part of a split."""
    for train, test in ((first, second), (second, first)):
        is_test, is_train = (
            bool(name.search(this.name.lower()) and not name.search(other.name.lower()))
            for name, this, other in ((TEST_NAME, test, train), (TRAIN_NAME, train, test))
        )
        if is_test or is_train:
            raise SettingsError(
                f"{test.name} would be cross-validated by itself, which is no test score. To score "
                f"on it, use `harness run {train.name} --test {test.name}`. For a leaderboard of "
                "each, run them one at a time."
            )


def _boards(requests: list[Request], client: "Client | None") -> "Iterator[Leaderboard]":
    first, start = requests[0].settings, time.monotonic()
    with (
        verbosely(any(request.settings.verbose for request in requests)),
        start_backend(first.workers, client or first.scheduler) as backend,
    ):
        # Imported now, while the workers import too.
        from harness.present.terminal.progress import progress_bar
        from harness.present.terminal.summary import print_summary
        from harness.results.board import Leaderboard
        from harness.search.lanes import one_by_one, side_by_side
        from harness.store.stored import StoredRun

        if len(requests) > 1:
            _check_all(requests)
        is_timed = any(request.settings.time_limit for request in requests)
        if len(requests) == 1 or is_timed or first.workers == 0:
            turns = one_by_one(requests, backend, start)
        else:
            turns = side_by_side(requests, backend)
        with closing(turns):
            for request, experiment, see_through in turns:
                settings = request.settings
                if not settings.quiet:
                    print_summary(request.name, experiment, is_brief=True)
                # A live bar would take the terminal from the log, and from a debugger.
                is_hidden = settings.quiet or settings.verbose or settings.workers == 0
                with progress_bar(request.name, is_hidden) as progress:
                    folder = see_through(progress)
                if len(requests) > 1:
                    gc.collect()  # earlier datasets' tables, which lie in cycles
                yield Leaderboard(StoredRun(folder, brought=request.brought))
