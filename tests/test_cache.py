"""The cache gives back what was put in it or nothing, and stays within bounds."""

import os
import random
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from harness.base.digest import digest
from harness.cli.cache import cache as cache_command
from harness.evaluate.request import Outcome
from harness.store import cache
from harness.store.evaluations import EvaluationStore

CACHE = Path("leaderboards/.cache")
OUTCOMES = {
    digest(n): Outcome(np.arange(n, n + 9), np.random.default_rng(n).random((40, 2), np.float32))
    for n in range(50)
}


def filled(name="a", days_ago=0):
    folder = CACHE / digest(name)
    with closing(EvaluationStore(folder)) as store:
        for key, outcome in OUTCOMES.items():
            store.put(key, outcome)
    (log,) = folder.iterdir()
    for path in (log, folder):
        os.utime(path, (time.time() - days_ago * 86400,) * 2)
    return log


def sound_keys(store):
    """The keys that the store answers, each with exactly what was put."""
    found = {key: outcome for key in OUTCOMES if (outcome := store.get(key))}
    for key, outcome in found.items():
        np.testing.assert_array_equal(outcome.evidence, OUTCOMES[key].evidence, strict=True)
        np.testing.assert_array_equal(outcome.outputs, OUTCOMES[key].outputs, strict=True)
    return list(found)


def test_damage_anywhere_costs_only_the_records_that_it_touches():
    log, dice = filled(), random.Random(0)
    whole = log.read_bytes()
    assert sound_keys(EvaluationStore(log.parent)) == list(OUTCOMES)
    for _ in range(100):
        at, length = dice.randrange(len(whole) - 99), dice.choice([1, 1, 99])
        junk = dice.choice([b"", bytes(length), dice.randbytes(length), b"9" * length])
        log.write_bytes(whole[:at] + junk + whole[at + length :])
        assert len(sound_keys(EvaluationStore(log.parent))) >= len(OUTCOMES) - 2


def test_a_log_cut_anywhere_keeps_its_whole_records():
    log = filled()
    whole = log.read_bytes()
    ends = [whole.index(f"\n{key} ".encode()) for key in list(OUTCOMES)[1:4]]
    for cut in range(0, ends[-1], 7):
        log.write_bytes(whole[:cut])
        assert len(sound_keys(EvaluationStore(log.parent))) == sum(end <= cut for end in ends)


@pytest.mark.parametrize("harm", [Path.unlink, lambda log: log.write_bytes(bytes(10**5))])
def test_a_log_that_is_harmed_during_a_run_is_a_miss(harm):
    log = filled()
    store = EvaluationStore(log.parent)
    harm(log)
    assert sound_keys(store) == []
    assert not any(key in store for key in OUTCOMES)


def test_the_longest_unused_go_first_and_the_last_days_never(monkeypatch):
    logs = {days: filled(days, days) for days in (9, 7, 5, 3, 0.5)}
    monkeypatch.setattr(cache, "MOST_BYTES", 3 * logs[9].stat().st_size)
    EvaluationStore(logs[9].parent)
    assert [days for days, log in logs.items() if log.parent.exists()] == [9, 3, 0.5]
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    EvaluationStore(CACHE / digest("new"))
    assert [days for days, log in logs.items() if log.exists()] == [9, 0.5]


def test_the_command_shows_and_clears_only_our_own_files():
    logs = [filled(name) for name in "abcd"]
    size = f"{sum(log.stat().st_size for log in logs) / 1e6:.1f} MB"
    foreign = CACHE / "pip" / logs[0].name
    foreign.parent.mkdir()
    foreign.write_bytes(bytes(10**6))
    running = EvaluationStore(logs[0].parent)
    assert f"holds {size}" in CliRunner().invoke(cache_command).output
    assert f"Deleted {size}" in CliRunner().invoke(cache_command, ["--clear"]).output
    assert sorted(CACHE.rglob("*")) == [foreign.parent, foreign]
    with closing(running):
        running.put("key", Outcome(error="kept"))
    assert EvaluationStore(logs[0].parent).get("key").error == "kept"
