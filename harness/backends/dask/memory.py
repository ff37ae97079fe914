"""How much memory there is to use.

Dask's own figure takes a cgroup's soft limit, or even its guaranteed minimum, for a limit. It
reads only the root of the hierarchy, and so misses the limit of a SLURM job or a systemd unit.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest hard limit on this process's cgroups."""
    limits: list[int] = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # no such file, or "max"
            limits.append(int(file.read_text()))
    if hasattr(psutil, "RLIMIT_RSS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_RSS)[1])
    return min(limit for limit in limits if limit > 0)


def _limit_files(root: Path) -> Iterator[Path]:
    memberships, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    if not memberships.exists():
        return
    for line in memberships.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:  # version 2
                yield mount / group / "memory.max"
            elif "memory" in controllers.split(","):
                yield mount / "memory" / group / "memory.limit_in_bytes"


def private_bytes(pid: int | None) -> int:
    """A process's resident memory, less its libraries' files where the platform tells."""
    memory = psutil.Process(pid).memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))
