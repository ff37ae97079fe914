"""Every command as a fresh process, beside its twin in a Python session that has its imports.

python benchmarks/commands.py [DATASET ...]
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
from common import HARNESS, TARGETS, print_table, table, timed

import harness

# By dataset: the options of its run, and a column for subgroups.
CASES = {
    "titanic": ({}, "Sex"),
    "flights_delay": ({"families": "logistic,lightgbm", "trials": 1}, "carrier"),
}


def reading_twins(run, data, by, home):
    """Each command's arguments and its twin, which gets the loaded run."""
    script, page, journal = (home / name for name in ("best.py", "page.html", "journal.log"))
    yield "show", ["show", run], lambda board: board.format()
    yield "show --by", ["show", run, "--by", by], lambda board: board.by(by, board.best.family)
    yield "export", ["export", run, "-o", script], lambda board: board.best.export(script)
    for name in ("predict, which fits", "predict again"):
        arguments = ["predict", run, data, "-o", home / "predicted.csv"]
        yield name, arguments, lambda board: board.best.predict(data)
    yield "score", ["score", run, data], lambda board: board.best.scores(data)
    yield "reproduce", ["reproduce", run], lambda board: board.best.reproduce()
    yield "report", ["report", run, "-o", page], lambda board: harness.write_report(board, page)
    yield "journal", ["journal", run, "-o", journal], lambda board: board.write_journal(journal)


def by_command(name, data, home):
    options, by = CASES[name]
    flags = [f"--{key}={value}" for key, value in (options | {"target": TARGETS[name]}).items()]
    seconds = {"inspect": timed(*HARNESS, "inspect", data, "--target", TARGETS[name]).seconds}
    seconds["run"] = timed(*HARNESS, "run", data, "--out", home, *flags).seconds
    seconds["run again"] = timed(*HARNESS, "run", data, "--out", home, *flags).seconds
    for what, arguments, _ in reading_twins(harness.load(out=home).folder, data, by, home):
        seconds[what] = timed(*HARNESS, *arguments).seconds
    return seconds


def by_python(name, data, home):
    (options, by), seconds = CASES[name], {}
    for what in ("run", "run again"):
        start = time.perf_counter()
        run = harness.run(data, target=TARGETS[name], out=home, quiet=True, **options).folder
        seconds[what] = time.perf_counter() - start
    for what, _, twin in reading_twins(run, data, by, home):
        start = time.perf_counter()
        twin(harness.load(run))
        seconds[what] = time.perf_counter() - start
    return seconds


def other_commands(home):
    """Those that read no table, and a comparison of three runs."""
    names = ["iris", "wine", "breast_cancer"]
    timed(*HARNESS, "run", *names, "--trials=1", "--out", home)
    commands = [["compare", *names, "--out", home], ["cache", "--out", home], ["list"], ["check"]]
    seconds = {arguments[0]: timed(*HARNESS, *arguments).seconds for arguments in commands}
    start = time.perf_counter()
    harness.compare(*names, out=home).format()
    return seconds | {"compare, in Python": time.perf_counter() - start}


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # that the scored rows were trained on
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:

        def measured(name, way):
            home = Path(tempfile.mkdtemp(dir=scratch))
            table(name).to_csv(data := home / f"{name}.csv", index=False)
            return way(name, data, home)

        measured("titanic", by_python)  # for the imports
        for name in sys.argv[1:] or CASES:
            columns[f"{name}: command"] = measured(name, by_command)
            columns[f"{name}: Python"] = measured(name, by_python)
        others = other_commands(Path(tempfile.mkdtemp(dir=scratch)))
    print_table({"Command": name, "Time": f"{each:.2f} s"} for name, each in others.items())
    cells = pd.DataFrame(columns).map("{:.2f} s".format, na_action="ignore")
    print_table(cells.rename_axis("Command").reset_index().to_dict("records"))
