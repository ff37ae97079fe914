import json
import shutil
import warnings
from pathlib import Path

import optuna
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import FAMILIES, ROOT, cli, declare_family, mixed_table, noise_table

import harness

CONTRACT = {
    "leaderboard": "dataset rank family status reason metric score score_std score_se trials "
    "cpu_seconds recipe",
    "folds": "family repeat fold score auc f1 precision recall specificity recipe",
    "trials": "family repeat fold number state value params",
    "splits": "row repeat fold",
    "predictions": "family row repeat fold actual predicted proba",
}


def rewrite(folder, name, change=lambda frame: frame, **metadata):
    path = Path(folder, f"{name}.parquet")
    table = pq.read_table(path)
    about = json.loads(table.schema.metadata[b"harness"]) | metadata
    changed = pa.Table.from_pandas(change(table.to_pandas()), table.schema)
    pq.write_table(changed.replace_schema_metadata({"harness": json.dumps(about)}), path)


@pytest.fixture
def stored(run):
    noise_table(60, 2).to_csv("t.csv", index=False)
    return run("t.csv", target="y", families="logistic", trials=1).folder


def test_the_files_are_plain_parquet(binary):
    for name, columns in CONTRACT.items():
        path = binary.folder / f"{name}.parquet"
        assert set(columns.split()) <= set(pd.read_parquet(path))
        about = json.loads(pq.read_schema(path).metadata[b"harness"])
        assert {"format_version", "settings", "data_hash", "versions"} <= set(about)
    assert sorted(binary.ranked) == sorted(FAMILIES)
    assert binary.table["rank"].isna().tolist() == [False] * 11 + [True] * 3
    assert binary.trials["fold"].isna().sum() > 0
    assert binary.table["untuned_score"].notna().sum() == 11


def test_a_run_of_format_1_opens_whole():
    board = harness.load(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", "run"))
    assert board.metadata["format_version"] == 1
    assert len(board.predictions) == 60 * len(board.table)
    assert "logistic" in board.format()
    for family in board.table["family"]:
        assert board[family].reproduce()
        assert "def build_pipeline" in board[family].script()
    assert len(board.best.predict(mixed_table(9, awkward=True))) == 9
    assert (
        board.study("logistic").best_value
        == board.table["search_score"][board.ranked.index("logistic")]
    )
    assert harness.load("example", out=ROOT / "leaderboards").name == "example"


@pytest.mark.parametrize("name", ["format-1-grouped", "format-1-hold-out", "format-2"])
def test_earlier_runs_give_the_numbers_that_their_release_gave(name):
    """Between them: text, dates, groups, thresholds, rebalancing, calibration and blends."""
    fixture, new = ROOT / "tests" / "fixtures" / name, mixed_table(8, seed=1, awkward=True)
    board, then = harness.load(shutil.copytree(fixture, "run")), pd.read_csv(f"{fixture}.csv")
    page = harness.write_report(board, "report.html").read_text("utf-8")
    for family, score in pd.read_parquet(fixture / "leaderboard.parquet")[
        ["family", "score"]
    ].values:
        assert f"{score:.4f}" in board.format() and f"{score:.4f}" in page
        assert board[family].reproduce()
        expected = then[then["family"] == family].drop(columns=["family", "row"])
        pd.testing.assert_frame_equal(board[family].predict(new), expected.reset_index(drop=True))
        script = {"__name__": "best"}
        exec(board[family].script(), script)
        model = script["build_pipeline"]().fit(*script["load_data"]())
        assert model.predict_proba(new)[:, 1] == pytest.approx(expected["proba_yes"].to_numpy())


def test_a_moved_run_takes_the_datas_new_place(stored):
    folder = shutil.move(stored, "elsewhere")
    noise_table(60, 2).to_parquet("moved.parquet")
    Path("t.csv").unlink()
    with pytest.raises(harness.RunError, match="--data"):
        harness.load(folder).best.reproduce()
    assert harness.load(folder, data="moved.parquet").best.reproduce()


def test_changed_data_changed_versions_and_a_true_mismatch_are_told_apart(stored):
    rewrite(stored, "predictions", lambda rows: rows.assign(proba=rows["proba"] * 0.999))
    mismatch = harness.load(stored).best.reproduce()
    assert not mismatch
    assert "although the data and the library versions are the same" in mismatch.conclusion
    rewrite(stored, "leaderboard", versions={"sklearn": "0.1"})
    assert "instead of 0.1" in harness.load(stored).best.reproduce().conclusion
    pd.read_csv("t.csv").assign(x0=lambda table: table["x0"] + 1e-9).to_csv("t.csv", index=False)
    with pytest.raises(harness.RunError, match="data has changed"):
        harness.load(stored).best.reproduce()


def test_delivery_names_a_changed_library_only_for_the_models_that_use_it(run):
    noise_table(60, 2).to_csv("t.csv", index=False)
    board = run("t.csv", target="y", families="tree,xgboost", trials=1)
    then = board.metadata["versions"] | {"xgboost": "0.1", "numpy": "0.1", "python": "3.1"}
    rewrite(board.folder, "leaderboard", versions=then)
    with warnings.catch_warnings(action="error"):
        harness.load(board.folder)["tree"].predict("t.csv")
    for _ in ("fitted", "kept"):
        with pytest.warns(UserWarning, match=r"^With xgboost [\d.]+ instead of 0\.1, the same"):
            harness.load(board.folder)["xgboost"].predict("t.csv")
    assert cli("export", board.folder, "--family", "xgboost").stderr.startswith("Note: With xgb")


def test_a_recipe_can_name_only_what_declarations_use(stored):
    recipe = json.dumps(
        {"family": "logistic", "model": {"call": "os.mkdir", "params": {"path": "made"}}}
    )
    rewrite(stored, "leaderboard", lambda rows: rows.assign(recipe=recipe))
    model = harness.load(stored).best
    for use in (model.pipeline, model.script, lambda: model.predict("t.csv")):
        with pytest.raises(harness.RunError, match="no installed declaration uses"):
            use()
    assert not Path("made").exists()


@pytest.mark.parametrize(
    "step",
    [
        {"call": "sklearn.pipeline.Pipeline", "params": {"steps": [], "memory": "cache"}},
        {"call": "harness.portable.given.with_params", "params": {"inner__memory": "cache"}},
    ],
)
def test_a_recipe_cannot_point_a_pipeline_at_stored_pickles(stored, step):
    recipe = json.dumps({"family": "logistic", "model": step})
    rewrite(stored, "leaderboard", lambda rows: rows.assign(recipe=recipe))
    with pytest.raises(harness.RunError, match="memory"):
        harness.load(stored).best.pipeline()


def test_someone_elses_declarations_run_only_when_given(run, monkeypatch, tmp_path):
    declare_family("theirs", "pass")
    folder = run(noise_table(60, 2), target="y", families="theirs", trials=1).folder
    monkeypatch.setattr("harness.store.trust._folder", lambda: tmp_path / "another user")
    with pytest.raises(harness.RunError, match="--search-spaces"):
        harness.load(folder).best.pipeline()
    assert harness.load(folder, search_spaces="search_spaces").best.reproduce()


def test_a_newer_format_is_refused(stored):
    rewrite(stored, "leaderboard", format_version=99)
    with pytest.raises(harness.RunError, match="format version 99"):
        harness.load(stored)


@pytest.mark.parametrize("name", ["../up", "..", ".cache", "a/../../b"])
def test_a_name_cannot_steer_a_write(run, name):
    board = run(noise_table(30, 2), target="y", families="tree", trials=1, name=name, out="out")
    assert board.folder.parents[1] == Path("out").resolve()
    assert harness.load(name, out="out").folder == board.folder


def test_studies_are_real_optuna_studies(binary):
    for family in FAMILIES:
        chosen = binary[family].trials().query("chosen").iloc[0]
        best = binary.study(family).best_trial
        assert (best.number, best.value) == (chosen["number"], chosen["value"])
    path = binary.write_journal("journal.log").resolve()
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))
    assert sum(study.n_trials for study in optuna.get_all_study_summaries(storage)) == len(
        binary.trials
    )
