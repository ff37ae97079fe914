"""A recipe that was scored on a GPU is never refitted on the CPU in silence."""

from pathlib import Path

import pytest
from helpers import declare_family, noise_table

import harness


def test_refitting_needs_the_device_that_the_run_had():
    file, gpu = declare_family("odd", "pass"), Path("gpu").resolve()
    hook = f"why_not_on=lambda _: None if os.path.exists({str(gpu)!r}) else 'no GPU.', stages="
    file.write_text(file.read_text().replace("stages=", hook))
    gpu.touch()
    table, options = noise_table(60, 3), {"trials": 1, "workers": 0, "quiet": True}
    board = harness.run(table, target="y", families="odd,tree", device="cuda", **options)
    gpu.unlink()
    for refit in (board["odd"].reproduce, board["odd"].fit, board["blend"].fit):
        with pytest.raises(harness.RunError, match="--device cuda, but no GPU"):
            refit()
    with pytest.raises(harness.RunError, match="no GPU"):
        board["odd"].predict(table)
    assert board["tree"].reproduce()
