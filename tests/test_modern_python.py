"""Users' code in today's syntax: annotations that are evaluated late, and lazy imports."""

import pickle
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from helpers import declare, noise_table, run_script
from sklearn.linear_model import LogisticRegression

from harness import Metric

SOURCE = f"""
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sklearn.base import BaseEstimator, ClassifierMixin
{"lazy " * (sys.version_info >= (3, 15))}from sklearn.linear_model import LogisticRegression

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

type Pair[T] = tuple[T, T]


@dataclass
class Held[T]:
    model: T
    rows: ArrayLike | None = None
    later: Later | None = None


class Later: ...


class Mine(ClassifierMixin, BaseEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike, spare: Pair[int] = (0, 0)) -> Mine:
        self.held_ = Held(LogisticRegression(C=0.01).fit(X, y))
        self.classes_ = self.held_.model.classes_
        return self

    def predict_proba(self, X: ArrayLike) -> ArrayLike:
        return self.held_.model.predict_proba(X)

    def predict(self, X: ArrayLike) -> ArrayLike:
        return self.held_.model.predict(X)


def share_right(y: ArrayLike, predicted: ArrayLike) -> float:
    return float((y == predicted).mean())
"""


def declared(_):
    declare("mine", f"{SOURCE}\nfrom harness import Family\nfamily = Family(Mine, stages=[])")
    return {"families": "mine"}


def imported(monkeypatch):
    Path("modern.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "modern", raising=False)
    return given(vars(import_module("modern")))


def in_a_notebook(_):
    exec(SOURCE, names := {"__name__": "__main__"})
    return given(names)


def given(names):
    metric = Metric(names["share_right"], needs="labels")
    return {"families": [("mine", names["Mine"]())], "metric": metric, "threshold": 0.5}


@pytest.mark.parametrize("options", [declared, imported, in_a_notebook])
def test_a_model_is_scored_and_delivered(run, monkeypatch, options):
    table = noise_table(80, 3)
    X, y = table.drop(columns="y"), table["y"]
    plain = LogisticRegression(C=0.01).fit(X, y).predict_proba(X)[:, 1]
    on_dask = options is not imported  # the shared workers' path lacks that module
    model = run(table, target="y", folds=2, trials=1, on_dask=on_dask, **options(monkeypatch)).best
    X.to_csv("new.csv", index=False)
    np.testing.assert_allclose(model.predict(X)["proba_1"], plain)
    np.testing.assert_allclose(run_script(model, "new.csv")["proba_1"], plain)
    saved = pickle.loads(model.save("saved.pkl").read_bytes())
    np.testing.assert_allclose(saved.predict_proba(X)[:, 1], plain)
