"""Keep the cache of evaluations from growing without end.

It has a folder of logs for each experiment. Nothing but those logs is ever deleted: with `--out ~`,
the cache is in a `.cache` that other programs use.
"""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MOST_BYTES = 2 * 10**9
SPARED_SECONDS = 24 * 3600  # such work may belong to a run that is going, or about to be resumed
OWN_LOG = re.compile(r"[0-9a-f]{32}/[0-9a-f]{32}\.log")


@dataclass(frozen=True)
class Entry:
    """The logs of one experiment."""

    folder: Path
    logs: list[Path]
    size: int
    used_at: float

    def delete(self) -> None:
        for log in self.logs:
            log.unlink(missing_ok=True)
        with suppress(OSError):  # a run has just begun a log
            self.folder.rmdir()


def entries(cache: Path) -> list[Entry]:
    """The longest unused first."""
    logs: dict[Path, list[Path]] = defaultdict(list)
    for log in cache.glob("*/*.log"):
        if OWN_LOG.fullmatch(f"{log.parent.name}/{log.name}"):
            logs[log.parent].append(log)
    found = []
    for folder, own in logs.items():
        with suppress(OSError):  # another run has deleted it
            stats = [log.stat() for log in own]
            used_at = max(each.st_mtime for each in (folder.stat(), *stats))
            found.append(Entry(folder, own, sum(each.st_size for each in stats), used_at))
    return sorted(found, key=lambda entry: entry.used_at)


def mark_used(folder: Path) -> None:
    with suppress(OSError):  # another user's
        os.utime(folder)


def trim(cache: Path) -> None:
    """Delete the longest unused experiments until the rest fit, sparing the last day's."""
    found = entries(cache)
    excess = sum(entry.size for entry in found) - MOST_BYTES
    for entry in found:
        if excess <= 0 or time.time() - entry.used_at < SPARED_SECONDS:
            return
        with suppress(OSError):  # another user's
            entry.delete()
            excess -= entry.size
