"""The examples of the manual run, in order, as a reader would paste them."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT
from jupyter_client.manager import run_kernel

import harness


def blocks_of(page):
    return re.findall(r"```(python|sh)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def in_shell(commands):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", commands], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def follow(page):
    """The names that its Python defines, and what its commands print."""
    names, printed = {}, ""
    for language, code in blocks_of(page):
        if language == "sh":
            printed += in_shell(code)
        else:
            exec(code, names)
    return names, printed


def made_up_newsgroups(subset, categories):
    """Tests have no network."""
    random = np.random.default_rng(len(subset))
    target = np.arange(90) % 3
    topics = [["bat", "pitch", "run"], ["orbit", "launch", "shuttle"], ["tax", "vote", "law"]]
    common = [f"w{number}" for number in range(30)]
    texts = [" ".join([*random.choice(topics[n], 3), *random.choice(common, 9)]) for n in target]
    return SimpleNamespace(data=texts, target=target, target_names=categories)


def test_the_tutorial(monkeypatch, capsys):
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", made_up_newsgroups)
    names, printed = follow("tutorial.md")
    assert names["board"].best.predict(["orbit launch"])["predicted"][0] == "sci.space"
    assert float(capsys.readouterr().out.split()[-1]) > 0.9
    assert "Reproduced" in printed and Path("best.pkl").exists() and Path("report.html").exists()


def test_deploying():
    names, printed = follow("deploying.md")
    model, X = names["model"], names["X"]
    assert list(names["pipeline"].predict(X)) == list(model.predict(X)["predicted"])
    margins = np.log(model.fitted.predict_proba(X[:100])) @ [-1, 1]
    assert names["contributions"].sum(axis=1) == pytest.approx(margins)
    assert "lightgbm on 200 rows of labelled.csv" in printed


def test_your_own_model_in_a_notebook_kernel():
    cells = [code for language, code in blocks_of("own-models.md") if language == "python"]
    for seed, name in enumerate(["train", "test", "later"]):
        cells.append(f"make_loans(150, {seed}).to_csv('{name}.csv', index=False)")
    with run_kernel(kernel_name="python3") as kernel:
        for cell in cells:
            reply = kernel.execute_interactive(cell, output_hook=lambda _: None, timeout=300)
            assert reply["content"]["status"] == "ok", "\n".join(reply["content"]["traceback"])
    first, second = map(harness.load, sorted(Path("leaderboards/data").iterdir()))
    assert first.ranked == ["mine", "lightgbm"] and first.table["test_score"][0] > 0.75
    assert second.metric == "profit" and second.best.score > second["baseline"].score
    (commands,) = (code for language, code in blocks_of("own-models.md") if language == "sh")
    quick = "--test test.csv --families tree --trials 1 --workers 0"
    assert "rows of later.csv" in in_shell(commands.replace("--test test.csv", quick))
