"""What a local cluster makes of the machine's memory and GPUs."""

import os
import subprocess
import sys

import psutil
import pytest

from harness.backends.dask.memory import memory_limit
from harness.backends.devices import take_one_gpu

LIMIT = 2**28


@pytest.mark.parametrize(
    "membership, files",
    [
        ("0::/", {"memory.max": LIMIT, "memory.high": 5, "memory.low": 4}),
        (
            "0::/slurm/job_7/step_0",
            {"slurm/job_7/memory.max": LIMIT, "slurm/job_7/step_0/memory.max": "max"},
        ),
        (
            "5:cpu:/other\n4:memory:/slurm/job_7\n0::/",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/other/memory.limit_in_bytes": 5,
                "memory/slurm/job_7/memory.limit_in_bytes": LIMIT,
                "memory/slurm/job_7/memory.soft_limit_in_bytes": 5,
            },
        ),
        ("4:memory:/docker/unmounted", {"memory/memory.limit_in_bytes": LIMIT}),
    ],
)
def test_the_memory_limit_is_the_tightest_hard_one_on_our_cgroups(tmp_path, membership, files):
    assert LIMIT < memory_limit(tmp_path) <= psutil.virtual_memory().total
    written = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **written}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_limit(tmp_path) == LIMIT


WATCHED = """
import subprocess, sys
from harness.backends.dask.host import Watchdog

def holding(megabytes):
    code = f"held = b'x' * {megabytes} * 2**20; print(flush=True); input()"
    child = subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1, stderr=-3)
    child.stdout.readline()
    return child

watchdog = Watchdog(200 * 2**20)
small, large = holding(40), holding(80)
Watchdog(watchdog.limit).look(set())
print(small.poll() is None, large.poll() is None)
scheduler = holding(150)
watchdog.look({scheduler.pid})
print(small.poll() is None, large.poll() is None, scheduler.poll() is None)
"""


def test_the_watchdog_counts_the_scheduler_but_ends_the_largest_fitter():
    done = subprocess.run([sys.executable, "-c", WATCHED], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True True\nTrue False True\n", "")


def test_local_workers_take_the_visible_gpus_in_turn(monkeypatch):
    taken = []
    for seat in range(3):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
        take_one_gpu(seat)
        take_one_gpu(seat)  # as for a second dataset
        taken.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert taken == ["2", "5", "2"]
