"""No finished work is lost, and no fault changes a number."""

import errno
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import (
    HARNESS,
    assert_same_results,
    declare_counting_family,
    declare_family,
    noise_table,
    wait_until,
)
from test_cli import output

import harness
from harness.search.journal import write_journal
from harness.store import evaluations

TABLE = noise_table(80, 3)
OPTIONS = {"target": "y", "families": "counted", "trials": 4, "out": "out", "workers": 0}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hear_ctrl_c():
    """A shell starts background jobs, and so their children, ignoring it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_only_new_work_is_done(run):
    fits = declare_counting_family()
    first = run(TABLE, **OPTIONS)
    once = fits()
    assert_same_results(first, run(TABLE, **OPTIONS))
    run(TABLE, **OPTIONS | {"families": "counted,tree"})
    assert fits() == once
    longer = run(TABLE, **OPTIONS | {"trials": 7})
    extra = fits() - once
    assert_same_results(longer, run(TABLE, **OPTIONS | {"trials": 7, "out": "cold"}))
    assert 0 < extra < fits() - once - extra
    assert len(list(Path("out/data").iterdir())) == 4  # nothing was overwritten


def test_changes_never_reuse_stale_results(run, monkeypatch):
    fits = declare_counting_family()

    def is_all_fitted_again(table):
        before = fits()
        run(table, **OPTIONS | {"trials": 1})
        again = fits() - before
        run(table, **OPTIONS | {"trials": 1, "out": f"cold{before}"})
        return again == fits() - before - again

    assert is_all_fitted_again(TABLE) and not is_all_fitted_again(TABLE)
    assert is_all_fitted_again(TABLE.assign(x0=TABLE["x0"].mask(TABLE.index == 5, 9)))
    declare_counting_family(pause=1e-9)
    assert is_all_fitted_again(TABLE)
    monkeypatch.setattr("sklearn.__version__", "9.9")
    assert is_all_fitted_again(TABLE)


def test_a_torn_record_and_a_full_disk_are_harmless(run, monkeypatch):
    fits = declare_counting_family()
    expected, cold = run(TABLE, **OPTIONS | {"out": "cold"}), fits()
    put = evaluations.EvaluationStore.put

    def put_until_full(store, key, outcome):
        put(store, key, outcome)
        if fits() > 1.5 * cold:
            store._file.truncate(store._file.tell() - 9)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(harness.RunError, match="No space left"):
        patch.setattr(evaluations.EvaluationStore, "put", put_until_full)
        run(TABLE, **OPTIONS)
    assert not Path("out/data").exists()
    before = fits()
    assert_same_results(expected, run(TABLE, **OPTIONS))
    assert fits() - before < cold


def test_killing_workers_and_the_driver_changes_nothing(run):
    fits = declare_counting_family(pause=0.03)
    TABLE.to_csv("t.csv", index=False)
    expected, cold = run("t.csv", **OPTIONS | {"out": "cold", "trials": 8}), fits()
    command = [
        *HARNESS,
        "run",
        "t.csv",
        "--target=y",
        "--families=counted",
        "--trials=8",
        "--no-untuned",
    ]
    for ending, status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)):
        driver = psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c)
        before = fits()
        wait_until(lambda before=before: fits() > before + cold / 8)
        descendants = driver.children(recursive=True)
        max(descendants, key=lambda process: process.pid).kill()
        wait_until(lambda before=before: fits() > before + cold / 3)
        descendants += driver.children(recursive=True)
        driver.send_signal(ending)
        assert "Traceback" not in driver.communicate()[1]
        assert driver.returncode == status
        wait_until(lambda descendants=descendants: all(map(is_gone, descendants)), 10)
    before = fits()
    rivals = [subprocess.Popen(command) for _ in range(2)]  # two processes on one run
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert fits() - before < 1.6 * cold
    folders = list(Path("leaderboards/t").iterdir())
    assert len(folders) == 2
    for folder in folders:
        assert_same_results(expected, harness.load(folder))


@pytest.mark.parametrize(
    "fault, reason",
    [
        ("raise ValueError('bad C')", "ValueError: bad C"),
        ("self.coef_ *= np.nan", "NaN"),
        ("np.ones(2**50)", "MemoryError"),
        ("ctypes.string_at(0)", "crashed its process"),
    ],
)
def test_a_bad_trial_costs_that_trial_alone(run, fault, reason):
    declare_family("odd", f"if self.C == 2: {fault}")
    table = TABLE.assign(part=["train"] * 60 + ["test"] * 20)
    options = {
        "target": "y",
        "split_column": "part",
        "inner_folds": 2,
        "out": "out",
    }
    board = run(table, families="odd,tree", on_dask=True, **options)
    failed = board.trials[board.trials["state"] == "failed"]
    assert list(failed["family"] + failed["number"].astype(str)) == ["odd1"]
    assert reason in failed["reason"].iloc[0]
    assert sorted(board.ranked) == ["odd", "tree"]
    assert_same_results(board, run(table, families="odd,tree", on_dask=True, **options))


def test_a_hang_costs_one_timeout_for_each_assignment_and_no_worker(client):
    log = Path("hangs").resolve()
    hang = (
        f"print(X.sum(), file=open({str(log)!r}, 'a'), flush=True); ctypes.PyDLL(None).sleep(600)"
    )
    declare_family("odd", f"if self.C == 2: {hang}")
    table = TABLE.assign(part=["train"] * 60 + ["test"] * 20)
    options = {"target": "y", "split_column": "part", "inner_folds": 2, "trial_timeout": 2}
    client.wait_for_workers(2)
    workers = client.nthreads()
    board = harness.run(table, families="odd,tree", scheduler=client, quiet=True, **options)
    (reason,) = board.trials.query("state == 'failed'")["reason"]
    assert "timed out after 2 s" in reason
    hangs = log.read_text().split()
    assert len(hangs) == len(set(hangs)) > 0
    assert client.nthreads() == workers


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_each_refit_of_a_trial_has_the_whole_timeout(run, is_wrapped):
    file = declare_family("odd", "time.sleep(0.4)", '{"C": Float(0.01, 100, log=True)}')
    if is_wrapped:  # so that each value makes a recipe of its own
        file.write_text(file.read_text().partition("family =")[0] + WRAPPED)
    table = TABLE.assign(part=["train"] * 60 + ["test"] * 20)
    options = {"target": "y", "split_column": "part", "inner_folds": 2, "trials": 1}
    board = run(table, families="odd", trial_timeout=2, on_dask=True, **options)
    assert list(board.trials["state"]) == ["complete"]
    assert board.table.set_index("family").loc["odd", "settings"] >= 6


WRAPPED = """
from sklearn.multiclass import OneVsRestClassifier
from harness import Step

inner = Step(Odd, C=Float(0.01, 100, log=True))
family = Family(OneVsRestClassifier, {"estimator": inner}, ["impute", "encode"])
"""


def test_a_family_with_no_success_is_failed_for_its_gravest_fault(run):
    declare_family("odd", "1 / 0 if self.C == 1 else os._exit(3)", '{"C": Choice(1.0, 2.0)}')
    table = TABLE.assign(part=["train"] * 60 + ["test"] * 20)
    options = {"target": "y", "split_column": "part", "inner_folds": 2}
    board = run(table, families="odd,tree", on_dask=True, **options)
    assert "ZeroDivisionError" in board.trials.query("family == 'odd'")["reason"].iloc[0]
    assert "crashed" in board.table.set_index("family").loc["odd", "reason"]


def test_a_journal_needs_no_symbolic_links(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    board = harness.run(TABLE, target="y", families="tree", trials=1, workers=0, quiet=True)
    monkeypatch.setattr("os.symlink", refuse)
    path = write_journal(Path("trials.log"), board.name, board.run.metric, board.trials)
    assert "tree final" in path.read_text()


def test_a_journal_that_fails_halfway_leaves_no_file():
    board = harness.run(TABLE, target="y", families="tree", trials=1, workers=0, quiet=True)
    damaged = board.trials.assign(params=[*board.trials["params"][:-1], "{"])
    with pytest.raises(ValueError, match="Expecting"):
        write_journal(Path("trials.log"), board.name, board.run.metric, damaged)
    assert not Path("trials.log").exists()


def test_a_family_that_always_fails_is_given_up_early(run):
    log = Path("fits").resolve()
    declare_family("odd", f"open({str(log)!r}, 'a').write('.'); 1 / 0", '{"C": Float(1, 9)}')
    board = run(TABLE, target="y", families="odd,tree", trials=40)
    assert board.ranked == ["tree"]
    assert log.stat().st_size < 9 * 6 * 5


def set_the_searchs_clock(monkeypatch, clock):
    """So that a limit comes at the same point of the work on a machine of any speed."""
    for module in ("api", "search.lanes", "search.execute", "search.budget", "search.engine"):
        monkeypatch.setattr(f"harness.{module}.time", SimpleNamespace(monotonic=clock))


def test_a_time_limit_gives_a_run_that_trials_alone_would_give(run, monkeypatch):
    fits = declare_counting_family()
    set_the_searchs_clock(monkeypatch, lambda: 0.03 * fits())
    options = {"target": "y", "families": "counted,tree", "workers": 0}
    limited = run(TABLE, trials=10_000, time_limit=6, **options)
    reached = limited.metadata["trials_reached"]
    assert 1 < reached < 10_000
    assert 0.03 * fits() <= 6
    assert f"up to {reached} trial" in " ".join(limited.format().split())
    assert_same_results(limited, run(TABLE, trials=reached, **options))


def test_a_time_limit_is_not_blamed_where_the_space_ran_out(run):
    declare_family("few", "pass", '{"C": Choice(1, 2)}')
    board = run(TABLE, target="y", families="few", trials=10_000, time_limit=60)
    assert board.metadata["trials_reached"] == 10_000
    assert "time limit" not in board.format()


def test_a_time_limit_too_short_for_a_family_skips_it(monkeypatch):
    began = Path("began").resolve()
    declare_family("unending", f"open({str(began)!r}, 'w'); time.sleep(600)")
    set_the_searchs_clock(monkeypatch, lambda: 10 if began.exists() else 0)
    TABLE.to_csv("t.csv", index=False)
    options = ["--target=y", "--families=tree,unending", "--time-limit=10", "--trials=1"]
    assert "unending skipped: the time limit" in output("run", "t.csv", *options)
    assert harness.load("t").ranked == ["tree"]
