"""Run one dataset's study on a back end and store it."""

import time
from contextlib import AbstractContextManager, closing
from dataclasses import asdict
from pathlib import Path

import optuna

from harness.backends.workers import Backend, Workers
from harness.base.blame import FamilyFault
from harness.config.studies import Request
from harness.data.dataset import load_dataset
from harness.data.tables import storable
from harness.errors import ClusterError, RunError, SettingsError
from harness.evaluate.request import Context
from harness.search.budget import Progress, search
from harness.search.engine import Engine
from harness.search.experiment import Experiment
from harness.search.records import Tables
from harness.search.testing import Testing
from harness.space.catalog import Catalog
from harness.space.files import own_declarations
from harness.space.instances import Inline
from harness.space.metrics import own_metric
from harness.store import runs, trust
from harness.store.evaluations import EvaluationStore
from harness.tasks.adopting import task_implied_by

# Of a time limit, what is kept back for writing the results.
RESERVED_SHARE = 0.03
RESERVED_SECONDS = 0.3


def prepare(request: Request) -> Experiment:
    """Read and check everything, fitting nothing."""
    settings, brought = request.settings, request.brought
    declared = own_declarations(settings.search_spaces, request.home)
    # A slip of the pen need not wait for the data.
    metric = own_metric(settings.metric, brought.metric, declared)
    inline = [Inline.of(name, given) for name, given in brought.families.items()]
    catalog = Catalog.load([*declared, *inline], settings.families)
    if metric:
        task = settings.task or task_implied_by(metric.source.load())
        settings = settings.model_copy(update={"task": task, "metric": None})
    keeps_cells = any(family.raw for family in catalog.families.values())
    dataset = load_dataset(request.data, settings, keeps_cells)
    return Experiment(dataset, settings, catalog, brought, metric)


def execute(
    name: str, experiment: Experiment, backend: Backend, deadline: float, progress: Progress
) -> Path:
    settings, started = experiment.settings, time.monotonic()
    trust.remember(experiment.catalog)
    if settings.time_limit:
        deadline -= RESERVED_SECONDS + RESERVED_SHARE * (deadline - started)

    def workers_for(context: Context) -> AbstractContextManager[Workers]:
        terms = experiment.versions, experiment.timeout, settings.device
        return closing(backend.workers(context, *terms))

    try:
        with closing(EvaluationStore(settings.out / runs.CACHE / experiment.key)) as store:
            with workers_for(experiment.context) as workers:
                finished = search(experiment, Engine(workers, store), deadline, progress)
            tested = {}
            if experiment.test:
                testing = Testing(experiment, experiment.test)
                with workers_for(testing.context) as workers:
                    tested = testing.scores(finished, Engine(workers, store))
        tables = Tables(name, experiment, finished, tested)
        return store_run(experiment, tables, time.monotonic() - started)
    except FamilyFault as fault:  # a family's own are outcomes, so this is the user's metric's
        raise SettingsError(f"The metric {settings.metric} raised {fault.reason}") from fault
    except (ConnectionError, TimeoutError) as error:
        raise ClusterError(
            f"Lost the Dask cluster ({error}). Run the same command to go on."
        ) from error
    except OSError as error:
        raise RunError(
            f"Cannot write to {settings.out}: {error.strerror or error}. Finished work is kept: "
            "make room or give another --out, and run the same command to go on."
        ) from error


def store_run(experiment: Experiment, tables: Tables, seconds: float) -> Path:
    dataset, plan, context = experiment.dataset, experiment.plan, experiment.context
    metadata = {
        "dataset": tables.name,
        "settings": experiment.settings.model_dump(mode="json"),
        "data_hash": dataset.hash,
        "versions": experiment.versions | {"optuna": optuna.__version__},
        "source": dataset.source and asdict(dataset.source),
        "schema": asdict(dataset.schema),
        "metric": experiment.adopted and asdict(experiment.adopted),
        "test_rows": experiment.test and int(experiment.test.y.size),
        "rows": int(dataset.y.size),
        "splitting": plan.description,
        "in_stretches": dataset.is_in_stretches,
        "test_share": tables.test_share,
        "notes": experiment.notes,
        "notes_on_ranking": experiment.notes_on_ranking,
        "trials_reached": tables.search.trials_reached,
        "trial_timeout": experiment.timeout,
        "declarations": [each.key for each in experiment.catalog.own],
        "objects": experiment.catalog.loose_objects,
        "seconds": round(seconds, 2),
    }
    settings, metric = experiment.settings, experiment.objective.metric
    kept = [settings.group, settings.split_column, settings.weight, *metric.columns, *context.table]
    frames = {}
    if not dataset.source:
        frames[runs.FRAME_FILE] = storable(dataset.table, dataset.schema, kept)
        frames |= runs.index_file(experiment.brought.index)
    return runs.write_run(experiment.settings.out, tables.build(), tables.target, metadata, frames)
