"""The files of a run. The Parquet layout is known here and nowhere else."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from harness.errors import RunError, unknown
from harness.tasks.metrics import reported
from harness.tasks.target import Target

FORMAT_VERSION = 3
METADATA_KEY = b"harness"
CACHE = ".cache"
FRAME_FILE = "data.parquet"
INDEX_FILE = "index.parquet"

type Content = list[dict[str, Any]] | pa.Table | Iterable[pa.Table]

TEXT, WHOLE, REAL = pa.string(), pa.int64(), pa.float64()
PLACE = {"family": TEXT, "repeat": WHOLE, "fold": WHOLE}
MEASURES = dict.fromkeys(
    ["threshold", "untuned_score", "group_score", "fit_seconds", "predict_seconds"], REAL
)
COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "leaderboard": {
        "dataset": TEXT,
        "rank": WHOLE,
        "family": TEXT,
        "status": TEXT,
        "reason": TEXT,
        "metric": TEXT,
        "score": REAL,
        "score_std": REAL,
        "score_se": REAL,
        "trials": WHOLE,
        "settings": WHOLE,
        "cpu_seconds": REAL,
        "search_score": REAL,
        **MEASURES,
        "test_score": REAL,
        "best_trial": WHOLE,
        "recipe": TEXT,
        "untuned_reason": TEXT,
        "test_reason": TEXT,
        "traceback": TEXT,
        "resampled": pa.list_(REAL),
    },
    "folds": {
        **PLACE,
        "score": REAL,
        **MEASURES,
        "groups": pa.list_(TEXT),
        "recipe": TEXT,
        "jackknife": pa.list_(REAL),
        "resolution": REAL,
    },
    "trials": {
        **PLACE,
        "number": WHOLE,
        "state": TEXT,
        "value": REAL,
        "params": TEXT,
        "reason": TEXT,
        "chosen": pa.bool_(),
        "sampler": TEXT,
        "is_rough": pa.bool_(),
        "inner_folds": WHOLE,
        "partial_value": REAL,
        "estimate": REAL,
        "cpu_seconds": REAL,
        **dict.fromkeys(["recipe", "sweep", "search", "distributions", "traceback"], TEXT),
    },
    "splits": {"row": WHOLE, "repeat": WHOLE, "fold": WHOLE, "unit": WHOLE},
    "predictions": {"family": TEXT, "row": WHOLE, "repeat": WHOLE, "fold": WHOLE},
    "plan": {
        "repeat": WHOLE,
        "fold": WHOLE,
        "inner": WHOLE,
        "train": pa.binary(),
        "score": pa.binary(),
    },
}


def _columns(name: str, target: Target) -> dict[str, pa.DataType]:
    """With those that depend on the task. Its metrics stand before the threshold."""
    if name == "predictions":
        return COLUMNS[name] | target.stored_columns | ({"weight": REAL} if target.weight else {})
    names = list(COLUMNS[name])
    if "threshold" in names:
        place = names.index("threshold")
        names[place:place] = reported(target.task)
    return {column: COLUMNS[name].get(column, REAL) for column in names}


def folder_name(name: str) -> str:
    """A dataset's name as one harmless path component."""
    return re.sub(r"[^\w\-. ]+", "_", name).strip(". ")[:80] or "data"


def write_run(
    out: Path,
    tables: Mapping[str, Content],
    target: Target,
    metadata: dict[str, Any],
    frames: Mapping[str, pd.DataFrame],
) -> Path:
    """Write a new run folder, which appears whole or not at all."""
    now, unique = datetime.now(UTC), uuid.uuid4().hex
    metadata = {"format_version": FORMAT_VERSION, "created": now.isoformat(), **metadata}
    draft = out / CACHE / f"draft-{unique}"
    folder = out / folder_name(metadata["dataset"]) / f"{now:%Y%m%d-%H%M%S-%f}"
    draft.mkdir(parents=True)
    try:
        for name, content in tables.items():
            _write_table(draft / f"{name}.parquet", _columns(name, target), content, metadata)
        for file, frame in frames.items():
            frame.to_parquet(draft / file)
        for path in draft.iterdir():
            with path.open("rb+") as written:
                os.fsync(written.fileno())
        folder.parent.mkdir(exist_ok=True)
        return draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_table(
    path: Path, columns: dict[str, pa.DataType], content: Content, metadata: dict[str, Any]
) -> None:
    schema = pa.schema(columns, metadata={METADATA_KEY: json.dumps(metadata)})
    if isinstance(content, list):
        content = pa.Table.from_pylist(content, schema)
    batches: Iterable[pa.Table] = [content] if isinstance(content, pa.Table) else content
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(batch.cast(schema))


def index_file(index: pd.Index | None) -> dict[str, pd.DataFrame]:
    """The caller's index, unless it is the rows' positions. Parquet takes mixed labels as text."""
    if index is None or index.identical(pd.RangeIndex(len(index))):
        return {}
    frame = pd.DataFrame({"row": range(len(index))}, index)
    try:
        pa.Table.from_pandas(frame)
    except pa.ArrowException, ValueError:
        frame = frame.set_axis(index.map(str))
    return {INDEX_FILE: frame}


def read_index(folder: Path) -> pd.Index | None:
    path = folder / INDEX_FILE
    return pd.read_parquet(path).index if path.exists() else None


def is_run(folder: Path) -> bool:
    return (folder / "leaderboard.parquet").is_file()


def find_run(run: str | Path | None, out: Path) -> Path:
    """A run's folder, the latest run of a dataset, or the latest run of all."""
    if run is not None and is_run(Path(run)):
        return Path(run)
    homes = list(out.glob("[!.]*")) if run is None else [out / folder_name(str(run)), Path(run)]
    runs = [each for home in homes for each in home.glob("*") if is_run(each)]
    if runs:
        return max(runs, key=lambda folder: folder.name if folder.name[0].isdigit() else "")
    names = sorted({path.parents[1].name for path in out.glob("[!.]*/*/leaderboard.parquet")})
    if not names:
        wanted = "" if run is None else f" {str(run)!r}"
        raise RunError(f"There is no run{wanted} in {out}. Use `harness run`, or give --out.")
    raise RunError(unknown("run", str(run), names))


def open_table(folder: Path, name: str) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(folder / f"{name}.parquet")
    except (OSError, pa.ArrowException) as error:
        raise RunError(f"{folder} is incomplete or damaged: {name}.parquet ({error}).") from error


def read_metadata(folder: Path) -> dict[str, Any]:
    found = open_table(folder, "leaderboard").schema_arrow.metadata or {}
    if METADATA_KEY not in found:
        raise RunError(f"{folder} was not written by harness, or its metadata was removed.")
    metadata: dict[str, Any] = json.loads(found[METADATA_KEY])
    if metadata["format_version"] > FORMAT_VERSION:
        raise RunError(
            f"{folder} has format version {metadata['format_version']}, but this release reads up "
            f"to version {FORMAT_VERSION}. Upgrade automl-harness."
        )
    return metadata


def read_table(folder: Path, name: str, family: str | None = None) -> pd.DataFrame:
    table = open_table(folder, name).read()
    if family is not None:
        import pyarrow.compute as pc

        table = table.filter(pc.field("family") == family)
    for column, kind in COLUMNS[name].items():
        if column not in table.column_names:  # added since the run's format
            table = table.append_column(column, pa.nulls(len(table), kind))
    frame = table.to_pandas()
    nullable = [c for c, kind in COLUMNS[name].items() if kind == WHOLE and frame[c].hasnans]
    return frame.astype(dict.fromkeys(nullable, "Int64"))
