"""Run one dataset's study on a back end and store it."""

import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import optuna

from harness.backends.workers import Backend
from harness.config.studies import Request
from harness.data.dataset import load_dataset
from harness.data.tables import storable
from harness.errors import ClusterError, RunError
from harness.search.budget import Progress, search
from harness.search.engine import Engine
from harness.search.experiment import Experiment
from harness.search.products import FinishedSearch
from harness.search.records import Tables
from harness.space.catalog import Catalog, own_declarations
from harness.store import runs, trust
from harness.store.evaluations import EvaluationStore
from harness.tasks.metrics import metric_named

# Of a time limit, what is kept back for writing the results.
RESERVED_SHARE = 0.03
RESERVED_SECONDS = 0.3


def prepare(request: Request) -> Experiment:
    """Read and check everything, fitting nothing."""
    settings = request.settings
    if settings.metric:  # a slip of the pen need not wait for the data
        metric_named(settings.metric)
    catalog = Catalog.load(
        own_declarations(settings.search_spaces, request.home), settings.families
    )
    return Experiment(load_dataset(request.data, settings), settings, catalog)


def execute(
    name: str, experiment: Experiment, backend: Backend, deadline: float, progress: Progress
) -> Path:
    settings, started = experiment.settings, time.monotonic()
    trust.remember(experiment.catalog.own)
    if settings.time_limit:
        deadline -= RESERVED_SECONDS + RESERVED_SHARE * (deadline - started)
    workers = backend.workers(
        experiment.context, experiment.versions, experiment.timeout, settings.device
    )
    try:
        with (
            closing(EvaluationStore(settings.out / runs.CACHE / experiment.key)) as store,
            closing(workers),
        ):
            finished = search(experiment, Engine(workers, store), deadline, progress)
        return store_run(name, experiment, finished, time.monotonic() - started)
    except (ConnectionError, TimeoutError) as error:
        raise ClusterError(
            f"Lost the Dask cluster ({error}). Run the same command to go on."
        ) from error
    except OSError as error:
        raise RunError(
            f"Cannot write to {settings.out}: {error.strerror or error}. Finished work is kept: "
            "make room or give another --out, and run the same command to go on."
        ) from error


def store_run(name: str, experiment: Experiment, finished: FinishedSearch, seconds: float) -> Path:
    dataset, plan, tables = experiment.dataset, experiment.plan, Tables(name, experiment, finished)
    metadata = {
        "dataset": name,
        "settings": experiment.settings.model_dump(mode="json"),
        "data_hash": dataset.hash,
        "versions": experiment.versions | {"optuna": optuna.__version__},
        "source": dataset.source and asdict(dataset.source),
        "schema": asdict(dataset.schema),
        "rows": int(dataset.y.size),
        "splitting": plan.description,
        "test_share": tables.test_share,
        "notes": experiment.notes,
        "trials_reached": finished.trials_reached,
        "trial_timeout": experiment.timeout,
        "declarations": [each.key for each in experiment.catalog.own],
        "seconds": round(seconds, 2),
    }
    settings, metric = experiment.settings, experiment.objective.metric
    kept = [settings.group, settings.split_column, settings.weight, *metric.columns]
    frame = None if dataset.source else storable(dataset.table, dataset.schema, kept)
    return runs.write_run(experiment.settings.out, tables.build(), tables.target, metadata, frame)
