import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from helpers import mixed_table

import harness

MARKUP = "<script>document.title='ran'</script>$x^$"


@pytest.fixture(scope="module")
def marked_up(run):
    table = mixed_table(classes=("好评", MARKUP)).rename(columns={"a": "<img src=x>"})
    return run(table, target="y", families="logistic,tree", trials=2, name="=1+1|<b>_%")


def test_one_page_has_every_part_and_needs_nothing_else(binary, multiclass):
    page = harness.write_report([binary, multiclass], "r.html").read_text("utf-8")
    for part in (
        *("Score against cost", "ROC curve", "Moving the threshold", "Calibration", "Lift"),
        *("Confusion matrix", "Where the errors are", "Decision boundary", "Which columns matter"),
        *("Search history", "n_neighbors", "The top of the tuned tree", "def build_pipeline"),
        *("Nadeau and Bengio", "different metrics"),
    ):
        assert part in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


def test_a_moved_run_still_gets_a_report(run):
    mixed_table().to_csv("t.csv", index=False)
    board = run("t.csv", target="y", families="tree", trials=1)
    Path("t.csv").unlink()
    page = harness.write_report(board, "r.html").read_text("utf-8")
    assert "ROC curve" in page and "Parts that need the data are left out" in page


def test_in_a_browser_markup_stays_text_and_tables_sort(marked_up):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    page = harness.write_report(marked_up, "r.html")
    click = """<script>document.querySelectorAll("th")[1].click();
        const rows = [...document.querySelector("tbody").rows];
        document.body.dataset.order = rows.map(row => row.cells[1].textContent[0]).join("");
        document.body.dataset.planted = document.querySelectorAll("img, h1 b").length;</script>"""
    page.write_text(page.read_text("utf-8") + click, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        "--user-data-dir=profile",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, "--dump-dom", page.resolve().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert 'data-order="abblt" data-planted="0"' in dom
    assert "<title>ran" not in dom
    assert "好评</text>" in dom


def test_text_formats_keep_users_text_as_text(marked_up):
    rows = pd.read_csv(io.StringIO(marked_up.format("csv")))
    assert rows["dataset"][0] == "'=1+1|<b>_%"
    assert rows["score"].tolist() == marked_up.table["score"].tolist()
    assert json.loads(marked_up.format("json"))[0]["recipe"]["family"] == marked_up.best.family
    assert r"=1+1\|\<b\>\_%" in marked_up.format("markdown")
    assert r"\_\%" in marked_up.format("latex")
    assert "<b>_" not in marked_up._repr_html_()


def test_plots_are_available_from_python(marked_up):
    assert marked_up.plots.roc("tree").axes[0].get_xlabel() == "false positive rate"
    words = [
        label.get_text() for label in marked_up.plots.words("logistic").axes[0].get_yticklabels()
    ]
    assert words and all(word.startswith("w") for word in words)
