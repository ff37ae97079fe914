"""Published figures, reached through studies and declarations alone."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, declare, shared
from sklearn.datasets import load_digits, load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import harness

GRID = {
    "exhaustive": True,
    "split_column": "split",
    "inner_folds": 5,
    "inner_shuffle": False,
    "copies": "split",
}
WORDS = {
    "token_pattern": r"(?u)\b\w\w+\b",
    "min_df": 1,
    "ngram_range": [[1, 1]],
    "stop_words": None,
    "max_features": None,
}
TFIDF = {"text": "words", "weighting": "tfidf", "weighting.tfidf.sublinear_tf": False}
PLAIN_KNN = {"scale": "none", "weights": "uniform", "metric": "euclidean"}


def text_space(**words):
    return TFIDF | {f"text.words.{name}": value for name, value in (WORDS | words).items()}


def errors(board, family):
    own = board.predictions[board.predictions["family"] == family]
    return (own["actual"] != own["predicted"]).sum(), len(own)


def held_out(load):
    table = load(as_frame=True).frame
    train, test = train_test_split(table, test_size=0.2, random_state=42, stratify=table["target"])
    return pd.concat([train.assign(split="train"), test.assign(split="test")])


def test_four_messages(run):
    messages = pd.DataFrame(
        {"text": ["中奖", "中奖 链接", "通知 开会", "通知"], "y": ["spam"] * 2 + ["ham"] * 2}
    )
    space = {"multinomial_nb": text_space() | {"weighting": "counts", "alpha": 1}}
    board = run(
        pd.concat([messages] * 5),
        target="y",
        text="text",
        families="multinomial_nb",
        space=space,
        copies="split",
    )
    model = board.best.pipeline().fit(messages, messages["y"])
    assert model.predict_proba(pd.DataFrame({"text": ["中奖"]}))[0, 1] == pytest.approx(0.75)


def test_two_newsgroups(run):
    posts = pd.read_parquet(shared("newsgroups3.parquet")).query(
        "newsgroup != 'talk.politics.misc'"
    )
    space = {"multinomial_nb": text_space() | {"alpha": 1}}
    board = run(
        posts, target="newsgroup", split_column="subset", families="multinomial_nb", space=space
    )
    assert errors(board, "multinomial_nb") == (6, 791)


def test_three_newsgroups_example(client):
    posts = pd.read_parquet(shared("newsgroups3_holdout.parquet")).query("split == 'train'")
    study = ROOT / "docs" / "examples" / "newsgroups.toml"
    boards = harness.run_all(study, scheduler=client, untuned=False, out="out", quiet=True)
    table = boards["untuned"].table.set_index("family").loc[["multinomial_nb", "knn", "logistic"]]
    assert table["accuracy"].round(4).tolist() == [0.9837, 0.9565, 0.9873]
    # Words tie for the last places of the vocabulary, and processors sort ties differently.
    assert table["f1_macro"].tolist() == pytest.approx([0.9834, 0.9564, 0.9868], abs=4e-4)
    smoothing = boards["smoothing"]
    assert smoothing.best.params["alpha"] == 0.01
    found = smoothing.table.loc[0]
    assert found["accuracy"] == pytest.approx(0.9819, abs=5e-5)
    words = TfidfVectorizer(max_features=5000, stop_words="english")
    plain = make_pipeline(words, MultinomialNB(alpha=0.01))
    folds = cross_val_score(plain, posts["text"], posts["newsgroup"], scoring="f1_macro")
    assert found["search_score"] == pytest.approx(folds.mean())
    assert found["search_score"] == pytest.approx(0.9843, abs=2e-3)


def test_iris(run):
    space = {"knn": PLAIN_KNN | {"n_neighbors": {"low": 1, "high": 30}}}
    board = run(
        held_out(load_iris), target="target", families="knn", metric="accuracy", space=space, **GRID
    )
    assert board.best.params["n_neighbors"] == 6
    assert board.table.loc[0, ["search_score", "score"]].astype(float).round(4).tolist() == [
        0.9833,
        0.9667,
    ]
    assert len(board.trials) == 30


def test_digits(run):
    space = {"knn": PLAIN_KNN | {"n_neighbors": 6}}
    board = run(held_out(load_digits), target="target", families="knn", space=space, **GRID)
    assert errors(board, "knn") == (7, 360)


def test_iris_selection(run):
    def selector(**space):
        board = run("iris", families="knn", trials=1, space={"knn": {"scale": "none", **space}})
        return board.best.fit()["features"]

    assert selector(select="anova").scores_.round(1).tolist() == [119.3, 49.2, 1180.2, 960.0]
    forest = selector(select="forest", **{"select.forest.estimator.random_state": 42}).estimator_
    assert forest.feature_importances_.round(3).tolist() == [0.106, 0.022, 0.436, 0.436]
    declare(
        "select",
        """
        from sklearn.feature_selection import SelectFromModel
        from sklearn.linear_model import Lasso
        from harness import Stage, Step
        lasso = Step(SelectFromModel, estimator=Step(Lasso, alpha=0.1))
        stage = Stage("features", {"lasso": lasso})
        """,
        "preprocessing",
    )
    table = load_iris(as_frame=True).frame  # Lasso needs the labels as numbers
    board = run(table, target="target", families="knn", trials=1, space={"knn": {"scale": "none"}})
    assert board.best.fit()["features"].get_support().tolist() == [False, False, True, False]


def test_titanic_mini(run):
    board = run("titanic_mini", families="tree", trials=1)
    rates = board.run.origin.dataset.labels.groupby(
        [board.run.origin.dataset.table[c] for c in ("Sex", "FirstClass")]
    ).mean()
    assert [round(rates[1, 1], 3), round(rates[0, 0], 3)] == [0.972, 0.197]
    assert board.run.origin.schema.blocks["numeric"][board.best.fit()[-1].tree_.feature[0]] == "Sex"
    assert np.ptp(board.splits["fold"].value_counts()) <= 1
    assert board.best.score > 0.72


def test_cancer_mini_is_a_tie(run):
    families = ["random_forest", "gradient_boosting", "lightgbm", "xgboost"]
    board = run(
        "cancer_mini",
        families=families,
        folds=10,
        inner_folds=2,
        trials=1,
        metric="accuracy",
        threshold=0.5,
        untuned=True,
    )
    untuned = board.table.set_index("family").loc[families, "untuned_score"]
    assert list(untuned) == pytest.approx([0.940, 0.939, 0.944, 0.953], abs=0.012)
    assert board.comparisons()["tied"].sum() == 4
