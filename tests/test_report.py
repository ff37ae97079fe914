"""What the report says and draws. test_report_in_browser.py has how it behaves and fits."""

import ast
import base64
import gzip
import html
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, mixed_table, noise_table
from sklearn import metrics

import harness
from harness.errors import RunError
from harness.present.report import methods, page, tuning
from harness.present.report.choose import examiner_for
from harness.present.report.classification import threshold
from harness.present.report.classification.held_out import HeldOut
from harness.present.report.wording import for_others
from harness.store.scored import scored_folds

MARKUP = "<script>document.title='ran'</script>$x^$"
PLOTS = (
    *("scores", "cost", "roc", "precision_recall", "thresholds", "calibration", "lift"),
    *("confusion", "error_map", "boundary", "importance", "words", "parameters", "history"),
    *("parameter_importance", "tree"),
)


def quick(data, **options):
    defaults = {"target": "y", "families": "tree", "trials": 1, "folds": 3, "untuned": False}
    return harness.run(data, workers=0, quiet=True, **defaults | options)


def whole(boards, path="r.html"):
    """A report with its packed panels unpacked."""
    text = harness.write_report(boards, path).read_text("utf-8")
    packed = r'<script type="application/gzip">(.*?)</script>'
    return re.sub(packed, lambda found: gzip.decompress(base64.b64decode(found[1])).decode(), text)


def methods_of(board):
    return " ".join(methods.paragraphs(board.run, examiner_for(board.run)))


def branches(branch):
    yield branch
    for child in branch.children:
        yield from branches(child)


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    table = mixed_table(classes=("好评", MARKUP)).rename(columns={"a": "<img src=x>"})
    out = tmp_path_factory.mktemp("out")
    return quick(table, families="logistic,tree", trials=2, name="=1+1|<b>_%", out=out)


@pytest.fixture(scope="module")
def binary_page(binary, tmp_path_factory):
    return whole(binary, tmp_path_factory.mktemp("report") / "r.html")


@pytest.fixture
def released():
    return harness.load(shutil.copytree(ROOT / "tests/fixtures/format-1", "released"))


def test_every_row_has_its_figures_and_code_but_no_path(binary, binary_page):
    text = binary_page
    panels = re.findall(r"<article.*?</article>", text, re.DOTALL)
    assert len(panels) == len(binary.table)
    for family, panel in zip(binary, panels, strict=True):
        for part in (f"<b>{family}</b>", "ROC curve", "Moving the threshold", "Confusion matrix"):
            assert part in panel
        script = html.unescape(re.search(r'<pre class="copied">(.*?)</pre>', panel, re.DOTALL)[1])
        assert ast.get_docstring(ast.parse(script)).startswith(f"{family} on mixed")
        assert 'DATA = "mixed.csv"' in script
    assert str(Path(binary.metadata["source"]["location"]).parent) not in text
    assert not re.search(r'(src|href)="(?!#)', text)


def test_a_moved_run_still_gets_a_report(tmp_path):
    mixed_table().to_csv("t.csv", index=False)
    board = quick("t.csv")
    Path("t.csv").unlink()
    text = whole(board)
    assert "ROC curve" in text and "def build_pipeline" in text
    assert "Parts that need the data are left out" in text and str(tmp_path) not in text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("cannot open /home/ann lee/t.csv: gone", "cannot open t.csv: gone"),
        (r"no file 'C:\Users\ann\t.csv'", "no file 't.csv'"),
        ("at https://ann:secret@host/data/t.csv.", "at t.csv."),
        ("3/4 of yes/no rows, a / b / c", "3/4 of yes/no rows, a / b / c"),
        ("2 rows are copies (--copies split overrides).", "2 rows are copies."),
    ],
)
def test_messages_lose_their_folders_and_flags(message, shown):
    assert for_others(message) == shown


def test_methods_claim_only_what_was_done():
    table = mixed_table(text=False).assign(site=np.arange(160) // 4)
    plain = methods_of(quick(table, group="site"))
    assert "in 1 trial on" in plain and "“site” (used to group the rows)" in plain
    assert "Of 4 trials in all, 4 came from a fixed list of opening candidates." in plain
    for claim in ("TPE", "reduced", "stopped", "samples", "calibrated", "threshold", "--"):
        assert claim not in plain

    options = {"families": "tree,extra_trees", "trials": 3, "metric": "f1", "calibrate": True}
    board = quick(
        table.drop(columns="site"), space={"extra_trees": {"n_estimators": 24}}, **options
    )
    trials = board.run.trials
    trials["sampler"] = np.where(trials["number"] < 2, "opening", "tpe")
    full, sampled = methods_of(board), (trials["number"] >= 2).sum()
    assert f"{sampled} came from Optuna's TPE sampler" in full
    assert "Trials of extra_trees were compared at a reduced" in full
    assert "threshold was tuned" in full and "Probabilities were calibrated" in full


def test_methods_tell_of_row_samples():
    assert "samples of up to 5,000 training rows" in methods_of(
        quick(noise_table(19_000, 1), families="gaussian_nb")
    )


def test_methods_of_a_released_run_do_not_guess_its_sampler(released):
    assert "TPE" not in methods_of(released) and "trials" in methods_of(released)
    assert "def build_pipeline" in whole(released)


def test_search_spaces_are_whole(binary, binary_page):
    spaces = binary_page.partition("Search spaces")[2].partition("</table>")[0]
    assert "…" not in spaces
    for text in binary.trials["distributions"].unique():
        assert all(f"{name}: " in spaces for name in json.loads(text))


def test_only_choices_that_varied_get_importance():
    """Leaves of a third of the rows ruin a tree; the criterion barely matters."""
    table = noise_table(300, 2).assign(y=lambda t: (t["x0"].abs() < 0.4).astype(int))
    space = {"tree": {"min_samples_leaf": [2, 70], "max_depth": 4, "min_samples_split": 2}}
    board = quick(table, space=space, exhaustive=True)
    trials = board.run.trials
    offered = json.loads(trials["distributions"][0])
    trials["distributions"] = json.dumps(offered | {"still": offered["criterion"]})
    trials["params"] = [json.dumps(json.loads(t) | {"still": "gini"}) for t in trials["params"]]
    chart = tuning.parameter_importance(board.run, "tree")
    assert chart.y.names[0] == "min_samples_leaf"
    assert "still" not in chart.y.names and "still" in chart.note


@pytest.mark.parametrize("columns", [4, 60])
def test_the_planted_column_matters_most_and_limits_are_told_only_when_met(columns):
    table = noise_table(200, columns)
    table["x3"] += 3 * table["y"]
    chart = examiner_for(quick(table, metric="log_loss").run).reliance("tree").columns()
    assert chart.y.names[0] == "x3" and chart.series[0].x.iloc[0] > 0
    assert ("Of 60 numeric columns" in chart.note) == (columns == 60)
    assert ("40" in chart.note) == (columns == 60)


@pytest.mark.parametrize("encode", ["onehot", "ordinal"])
def test_a_tree_speaks_of_the_tables_own_values(encode):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "sex": random.choice(["Female", "Male"], 400),
            "age": random.choice([4.0, 7, 12, 30, 55], 400),
            "member": random.choice(["yes", "no"], 400),
        }
    )
    is_female = table["sex"] == "Female"
    table["y"] = np.where(is_female, table["member"] == "yes", table["age"] <= 9)
    table.loc[~table["y"] & ~is_female & (table.index < 40), "age"] = np.nan
    board = quick(table, space={"tree": {"encode": encode, "min_samples_leaf": 1, "max_depth": 4}})
    found = {each.condition: each.outcome for each in branches(examiner_for(board.run).tree[1])}
    assert {"sex is Female", "sex is Male", "member is yes", "member is no"} <= set(found)
    assert {"age ≤ 9.5", "age > 9.5 or missing"} <= set(found)
    assert not any("0.5" in condition for condition in found)
    assert found["all rows"].startswith("400 rows")


def test_a_page_over_the_limit_sheds_detail_and_then_refuses(monkeypatch):
    board = quick(noise_table(40, 1))
    sizes = [harness.write_report(board, "r.html").stat().st_size]
    for _ in range(2):
        monkeypatch.setattr(page, "MOST_BYTES", sizes[-1])
        sizes.append(harness.write_report(board, "r.html").stat().st_size)
    assert sizes[0] > sizes[1] > sizes[2]
    assert "only the first row is shown" in Path("r.html").read_text("utf-8")
    monkeypatch.setattr(page, "MOST_BYTES", sizes[-1])
    with pytest.raises(RunError, match="Report on fewer"):
        harness.write_report(board, "r.html")


def test_text_formats_keep_users_text_as_text(marked_up):
    rows = pd.read_csv(io.StringIO(marked_up.format("csv")))
    assert rows["dataset"][0] == "'=1+1|<b>_%"
    assert rows["score"].tolist() == pytest.approx(marked_up.table["score"].tolist(), rel=1e-14)
    assert json.loads(marked_up.format("json"))[0]["recipe"]["family"] == marked_up.best.family
    assert r"=1+1\|\<b\>\_%" in marked_up.format("markdown")
    assert r"\_\%" in marked_up.format("latex")
    assert "<b>_" not in marked_up._repr_html_()


@pytest.mark.parametrize("name", PLOTS)
def test_each_documented_plot_is_a_figure_that_saves(name, marked_up):
    figure = getattr(marked_up.plots, name)()
    figure.savefig("figure.png", dpi=30)
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_plots_show_what_scikit_learn_computes(marked_up):
    own = marked_up.predictions.query("family == 'logistic'")
    proba = np.stack(own["proba"])[:, marked_up.classes.index(marked_up.positive)]
    is_positive = own["actual"] == marked_up.positive
    roc = marked_up.plots.roc("logistic").axes[0]
    assert roc.get_xlabel() == "false positive rate"
    area = metrics.auc(*roc.lines[1].get_data())
    assert area == pytest.approx(metrics.roc_auc_score(is_positive, proba), abs=2e-3)
    recall, precision = marked_up.plots.precision_recall("logistic").axes[0].lines[0].get_data()
    expected = metrics.average_precision_score(is_positive, proba)
    assert np.trapezoid(precision, recall) == pytest.approx(expected, abs=2e-3)

    texts = marked_up.plots.confusion("logistic").axes[0].texts
    cells = {text.get_position()[::-1]: int(text.get_text()) for text in texts}
    matrix = metrics.confusion_matrix(own["actual"], own["predicted"], labels=marked_up.classes)
    assert cells == {place: count for place, count in np.ndenumerate(matrix) if count}

    words = marked_up.plots.words("logistic").axes[0].get_yticklabels()
    assert words and all(word.get_text().startswith("w") for word in words)


def test_an_empty_text_is_no_word():
    pool = np.array([f"word{letter}{other}" for letter in "ab" for other in "uvw"])
    texts = [" ".join(each) for each in np.random.default_rng(0).choice(pool, (150, 5))]
    table = noise_table(150, 2).assign(note=texts, y=["wordau" in text for text in texts])
    table.loc[::10, ["note", "y"]] = "", True
    options = {"families": "logistic", "trials": 1, "workers": 0, "quiet": True}
    board = harness.run(table, target="y", text="note", **options)
    shown = examiner_for(board.run).reliance("logistic").words().y.names
    assert shown and {name.split()[0] for name in shown} <= set(pool)


def test_a_plot_shows_in_a_fresh_notebook_kernel(marked_up):
    from jupyter_client.manager import run_kernel

    shown = {}
    with run_kernel(kernel_name="python3") as kernel:
        kernel.execute_interactive(
            f"import harness; harness.load({str(marked_up.folder)!r}).plots.roc()",
            output_hook=lambda message: shown.update(message["content"].get("data", {})),
            timeout=120,
        )
    assert base64.b64decode(shown["image/png"]).startswith(b"\x89PNG")


def dial_of(board):
    run, folds = board.run, scored_folds(board.run)
    held = HeldOut.of(run.target, folds, "knn")
    return threshold.dial(run, "knn", held, threshold.OwnMetricCurves(run))


def test_the_threshold_panel_counts_ties_as_the_model_does_and_charts_a_cost():
    table = mixed_table(classes=(0, 1), text=False)
    options = {"families": "knn", "space": {"knn": {"n_neighbors": 2, "weights": "uniform"}}}
    board = quick(table, positive="1", **options)
    dial, rows = dial_of(board), board.predictions.query("family == 'knn'")
    hits = rows[rows["actual"] == "1"]
    assert (hits["proba"].str[1] == 0.5).any()
    found = next(each for each in dial.readings if each.name.startswith("found"))
    assert found.values[dial.stops.index(0.5)] == str((hits["predicted"] == "1").sum())
    assert "cost by threshold" in whole([quick(table, metric="cost", cost_fn=5, name="cost")])
