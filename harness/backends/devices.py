"""The processors that a process fits on."""

import os
import subprocess
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.space.catalog import Catalog

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # macOS's Accelerate, which threadpoolctl cannot limit
    "ARROW_IO_THREADS": "1",
}


def why_not_on(device: str, catalog: Catalog) -> str | None:
    """Libraries tend to fall back to the CPU in silence, so each family is asked."""
    if device == "cpu":
        return None
    for family in catalog.families.values():
        if family.why_not_on and (reason := family.why_not_on(device)):
            return reason
    return None


def take_one_gpu(seat: int) -> None:
    """Libraries use the first GPU that they see, so show each local worker another, in turn.

    CUDA reads the variable once, so this must precede the process's first use of it.
    """
    if gpus := _visible_gpus():
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[seat % len(gpus)]


def _visible_gpus() -> list[str]:
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return chosen.replace(",", " ").split()
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    except OSError, subprocess.CalledProcessError:
        return []
