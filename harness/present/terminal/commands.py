"""Commands that a reader can paste."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from rich.cells import cell_len

from harness.config.options import Settings
from harness.errors import RunError
from harness.present.terminal.console import WIDTH
from harness.store.runs import find_run
from harness.store.stored import StoredRun

INDENT = "      "


def next_command(run: StoredRun, command: str, options: str) -> str:
    """It names the run as briefly as it can, and goes on over lines as a shell allows."""
    start, name = f"Next: harness {command}", shlex.quote(_shortest_name(run))
    if not name.isprintable() or cell_len(f"{INDENT}{name} \\") > WIDTH:
        return f"{start} RUN {options}, where RUN is this run's folder"
    line = f"{start} {name} {options}"
    return line if cell_len(line) <= WIDTH else f"{start} {options} \\\n{INDENT}{name}"


def _shortest_name(run: StoredRun) -> str:
    with suppress(RunError):
        is_latest = find_run(run.name, Settings().out).resolve() == run.folder
        if is_latest and not run.name.startswith("-"):
            return run.name
    with suppress(ValueError):  # on another drive
        return min(str(Path(os.path.relpath(run.folder))), str(run.folder), key=len)
    return str(run.folder)
