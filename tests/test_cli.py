import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import FAMILIES, ROOT, cli, mixed_table

from harness.cli import cli as commands


def output(*arguments):
    done = CliRunner().invoke(commands, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_main_job():
    mixed_table(awkward=True).to_csv("people.csv", index=False)
    done = cli(
        "run",
        "people.csv",
        "--target",
        "y",
        "--metric",
        "f1",
        "--families",
        "knn,tree",
        "--trials",
        2,
    )
    assert done.returncode == 0
    assert "id (an identifier)" in done.stderr and "\x1b" not in done.stderr
    assert done.stdout == output("show", "people") == output("show")
    assert "f1 (positive: yes)" in done.stdout
    assert "Reproduced tree" in output("reproduce", "people", "--family", "tree", "--trial", "1")
    output("export", "people", "-o", "best.py")
    subprocess.run([sys.executable, "best.py", "people.csv", "-o", "theirs.csv"], check=True)
    output("predict", "people", "people.csv", "-o", "ours.csv")
    pd.testing.assert_frame_equal(pd.read_csv("ours.csv"), pd.read_csv("theirs.csv"))
    assert len(json.loads(output("show", "--format", "json"))) == 5


def test_everything_printed_fits_80_columns(binary):
    shown = output("show", str(binary.folder), "--details") + output("list") + output("list", "knn")
    shown += output("inspect", binary.metadata["source"]["location"], "--target", "y")
    assert max(map(len, shown.splitlines())) <= 80
    assert all(name in output("list") for name in [*FAMILIES, "titanic_mini", "resample"])


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["run", "irsi"], "Did you mean 'iris'"),
        (["run", "iris", "--folds", "one"], "folds"),
        (["run", "iris", "--metirc", "f1"], "--metric"),
        (["run", "missing.csv"], "no file"),
        (["show", "iris"], "no run"),
    ],
)
def test_a_mistake_exits_2_with_one_line(arguments, message):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, harness.cli; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_wheel_has_every_file_and_runs_by_itself():
    folders = ["harness", "search_spaces", "datasets"]
    for folder in folders:
        shutil.copytree(
            ROOT / folder, Path("source", folder), ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    tree = {
        p.relative_to("source").as_posix() for f in folders for p in Path("source", f).rglob("*.*")
    }
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "source"],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(Path("source/dist").iterdir())) as wheel:
        assert {
            n.removeprefix("harness/_builtin/") for n in wheel.namelist() if "dist-info" not in n
        } == tree
        wheel.extractall("site")
    done = cli("run", "titanic_mini", "--families", "tree", "--trials", 1, PYTHONPATH="site")
    assert done.returncode == 0, done.stderr
    assert "_builtin" in cli("export", "titanic_mini", PYTHONPATH="site").stdout


def test_the_generated_docs_are_current():
    subprocess.run([sys.executable, ROOT / "docs" / "generate.py", "."], check=True)
    for page in ("options.md", "spaces.md", "python.md"):
        assert Path(page).read_text("utf-8") == (ROOT / "docs" / page).read_text("utf-8")
