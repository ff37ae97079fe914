"""What import-linter cannot see."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import FAMILIES, ROOT

from harness.tasks import metrics
from harness.tasks.classification.measures import Counts

PACKAGE = ROOT / "harness"


def words_in(path):
    """The names and whole strings of a file's code, without its comments and prose."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        for field in ("id", "attr", "name", "module", "arg", "value"):
            if isinstance(word := getattr(node, field, None), str) and " " not in word:
                yield word


def files_with(pattern, *folders):
    return {
        path.relative_to(PACKAGE).as_posix()
        for folder in folders
        for path in (PACKAGE / folder).rglob("*.py")
        if any(re.search(pattern, word) for word in words_in(path))
    }


def test_only_declarations_and_sweeps_name_a_family_or_its_library():
    named = "|".join(name for name in FAMILIES if name != "tree")
    found = files_with(rf"^({named}|imblearn)(\.|$)", "")
    assert {name.partition("/")[0] for name in found} == {"sweeps"}


def test_the_machinery_knows_nothing_of_classes():
    machinery = ("search", "backends", "store", "evaluate", "recipe")
    pattern = r"(^|_)(proba|classes|positive)(_|$)|Classifier"
    assert not files_with(pattern, *machinery)
    assert len(files_with(pattern, "tasks")) > 5


@pytest.mark.parametrize(
    "file, changes", [("evaluate/anything_new.py", True), ("present/anything_new.py", False)]
)
def test_the_codes_version_covers_any_file_that_could_compute(file, changes):
    shutil.copytree(PACKAGE, "harness", ignore=shutil.ignore_patterns("__pycache__"))
    code = "from harness.base.versions import code_version; print(code_version())"
    before = subprocess.check_output([sys.executable, "-c", code])
    Path("harness", file).write_text("x = 1")
    assert (subprocess.check_output([sys.executable, "-c", code]) != before) == changes


def test_a_new_metric_is_one_row_of_the_table(run, monkeypatch):
    def errors(counts):
        return 1 - counts.right.sum(axis=-1) / counts.total[..., 0]

    new = metrics.Metric("error", Counts, errors, "the share that is wrong", is_lower_better=True)
    monkeypatch.setitem(metrics.METRICS, "error", new)
    monkeypatch.setattr(metrics, "OBJECTIVES", [*metrics.OBJECTIVES, "error"])
    board = run("wine", metric="error", families="tree,logistic", trials=1, workers=0)
    assert list(board.table["score"]) == pytest.approx(list(1 - board.table["accuracy"]))
    assert board.ranked == ["logistic", "tree"]
    assert "wine: error, lower is better" in board.format()
