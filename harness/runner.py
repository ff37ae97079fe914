"""Run one dataset's study on a cluster and store it."""

import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import optuna
import pandas as pd

from harness.cluster.connect import Cluster
from harness.cluster.pool import Pool
from harness.data.dataset import Dataset, load_dataset
from harness.errors import ClusterError, RunError
from harness.rank.tables import Tables
from harness.search.engine import Engine
from harness.search.protocol import Findings, Protocol
from harness.show.progress import progress_bar
from harness.show.summary import print_summary
from harness.space.catalog import Catalog, own_declarations
from harness.store import runs, trust
from harness.store.evaluations import EvaluationStore
from harness.studies import Request

# Of a time limit, what is kept back for writing the results.
RESERVED_SHARE = 0.03
RESERVED_SECONDS = 0.3


def prepare(request: Request) -> Protocol:
    """Read and check everything, fitting nothing."""
    settings = request.settings
    catalog = Catalog.load(
        own_declarations(settings.search_spaces, request.home), settings.families
    )
    return Protocol(load_dataset(request.data, settings), settings, catalog)


def execute(name: str, protocol: Protocol, cluster: Cluster, deadline: float) -> Path:
    settings, started = protocol.settings, time.monotonic()
    if not settings.quiet:
        print_summary(name, protocol, is_brief=True)
    trust.remember(protocol.catalog.own)
    if settings.time_limit:
        deadline -= RESERVED_SECONDS + RESERVED_SHARE * (deadline - started)
    pool = Pool(cluster, protocol.context, protocol.versions, protocol.timeout, settings.device)
    try:
        with (
            closing(EvaluationStore(settings.out / runs.CACHE / protocol.key)) as store,
            closing(pool),
            progress_bar(name, settings.quiet) as progress,
        ):
            findings = protocol.run(Engine(pool, store), deadline, progress)
        return store_run(name, protocol, findings, time.monotonic() - started)
    except (ConnectionError, TimeoutError) as error:
        raise ClusterError(
            f"Lost the Dask cluster ({error}). Run the same command to go on."
        ) from error
    except OSError as error:
        raise RunError(
            f"Cannot write to {settings.out}: {error.strerror or error}. Finished work is kept: "
            "make room or give another --out, and run the same command to go on."
        ) from error


def store_run(name: str, protocol: Protocol, findings: Findings, seconds: float) -> Path:
    dataset, plan, tables = protocol.dataset, protocol.plan, Tables(name, protocol, findings)
    metadata = {
        "dataset": name,
        "settings": protocol.settings.model_dump(mode="json"),
        "data_hash": dataset.hash,
        "versions": protocol.versions | {"optuna": optuna.__version__},
        "source": dataset.source and asdict(dataset.source),
        "schema": asdict(dataset.schema),
        "rows": int(dataset.y.size),
        "splitting": plan.description,
        "test_share": tables.test_share,
        "notes": dataset.notes + plan.notes,
        "trials_reached": findings.trials,
        "trial_timeout": protocol.timeout,
        "declarations": [each.key for each in protocol.catalog.own],
        "seconds": round(seconds, 2),
    }
    frame = None if dataset.source else _storable(dataset, protocol.settings.group)
    return runs.write_run(protocol.settings.out, tables.build(), metadata, frame)


def _storable(dataset: Dataset, group: str | None) -> pd.DataFrame:
    """A frame has no file to go back to, so the run keeps the columns that it used."""
    schema = dataset.schema
    used = {*schema.inputs, *schema.names("identifier"), schema.target.column, group}
    table = dataset.table[[name for name in dataset.table if name in used]]
    for name in table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz", "str"]):
        table[name] = table[name].astype(object).map(str, na_action="ignore").astype("str")
    table.attrs = {}
    return table
