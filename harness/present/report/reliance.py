"""The columns and words that a model relies on."""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2, f_classif

from harness.base.arrays import Floats, Ints, Ys
from harness.data.roles import UNSPACED
from harness.data.schema import Schema
from harness.portable.columns import BLANK_WORD
from harness.present.report.charts import Chart, bars
from harness.present.report.refit import Refit
from harness.present.report.wording import counted, quote, sentences

MOST_COLUMNS = 40  # of numbers, and as many again of other kinds
MOST_TEXTS = 5000
WORDS_TRIED = 80
TEXTS_A_WORD = 15
# Two characters of an unspaced script stand in for a word.
TERMS = rf"{UNSPACED}{{2}}|[^\W\d_]\w+"


def worded_columns(schema: Schema) -> list[str]:
    """A sparse matrix passes for a text, but has no words."""
    return [role.name for role in schema.roles if role.kind == "text" and role.form != "sparse"]


class Reliance(ABC):
    """Candidates are picked by the target's strata, which serve for either task."""

    word_effect: ClassVar[str]  # the growth of `_row_losses`, in words
    word_arrow: ClassVar[str]  # how to read `_favoured`

    def __init__(self, refit: Refit) -> None:
        self.refit, self.dataset, self.schema = refit, refit.dataset, refit.schema
        self.numeric = [n for n in self.schema.names("numeric") if n in self.dataset.prepared]
        self.others = pd.Index(self.schema.inputs).difference(self.numeric, sort=False).tolist()

    @abstractmethod
    def _row_losses(self, y: Ys, outputs: Floats) -> Floats: ...

    @abstractmethod
    def _favoured(self, shift: Floats) -> str:
        """What a word speaks for, from how it shifts the outputs on average."""

    def _strata(self, rows: Ints) -> Ints:
        return self.schema.target.strata(self.dataset.y[rows])

    @property
    def _on_weights(self) -> str:
        return "Rows count by their weights." if self.schema.target.weight else ""

    @cached_property
    def losses(self) -> pd.Series:
        return self.refit.losses(self._promising_numbers() + self.others[:MOST_COLUMNS])

    def _promising_numbers(self) -> list[str]:
        if len(self.numeric) <= MOST_COLUMNS:
            return self.numeric
        rows = self.refit.sample(self.refit.train)
        values = self.dataset.prepared.iloc[rows][self.numeric].to_numpy()
        filled = np.where(np.isnan(values), np.nan_to_num(np.nanmean(values, axis=0)), values)
        strength = pd.Series(f_classif(filled, self._strata(rows))[0], self.numeric)
        return list(strength.nlargest(MOST_COLUMNS).index)

    def columns(self) -> Chart | None:
        if len(self.schema.inputs) < 2 or self.losses.isna().all():
            return None
        notes = [f"Each column is shuffled among {counted(self.refit.y.size, 'held-out row')}."]
        if len(self.numeric) > MOST_COLUMNS:
            notes.append(
                f"Of {len(self.numeric):,} numeric columns, the {MOST_COLUMNS} most related to the "
                "target in training were tried."
            )
        if len(self.others) > MOST_COLUMNS:
            notes.append(f"Of {len(self.others):,} other columns, the first {MOST_COLUMNS} were.")
        label = f"worsening of {self.refit.origin.objective.metric.name} when shuffled"
        return bars(
            "Which columns matter", label, self.losses.dropna(), sentences(*notes, self._on_weights)
        )

    def words(self) -> Chart | None:
        """Candidates come from the training rows; each is then deleted from held-out texts."""
        column = next(iter(worded_columns(self.schema)), None)
        if column is None or "text" in self.refit.recipe.dropped:
            return None
        if not (telling := self._telling_words(column)):
            return None
        intact, truth, effects = self.refit.outputs(self.refit.table), self.refit.truth, {}
        for word, having in telling.items():
            rows = having[:TEXTS_A_WORD]
            own, without = truth[rows], self._outputs_without(word, column, rows)
            favoured = self._favoured(own.mean((intact[rows] - without).T))
            rise = self._row_losses(own.y, without) - self._row_losses(own.y, intact[rows])
            share = truth.mean(np.isin(np.arange(len(truth)), having).astype(float))
            effects[f"{word} → {favoured}"] = float(own.mean(rise) * share)
        note = f"Each word is deleted from held-out texts of {quote(column)}."
        note = sentences(note, self.word_arrow, self._on_weights)
        return bars("Which words matter", self.word_effect, pd.Series(effects, dtype=float), note)

    def _telling_words(self, column: str) -> dict[str, Ints]:
        """The words most related to the target, each with the scored rows that have it."""
        train, texts = (
            self.refit.sample(self.refit.train, MOST_TEXTS),
            self.dataset.prepared[column].replace(BLANK_WORD, ""),
        )
        if not any(re.search(TERMS, text) for text in texts.iloc[train]):
            return {}
        counter = CountVectorizer(token_pattern=TERMS, binary=True)
        strength = chi2(counter.fit_transform(texts.iloc[train]), self._strata(train))[0]
        tried = np.argsort(-strength, kind="stable")[:WORDS_TRIED]
        holds = counter.transform(texts.iloc[self.refit.scored])[:, tried].tocsc()
        words = enumerate(counter.get_feature_names_out()[tried])
        return {word: holds[:, n].indices for n, word in words if holds[:, n].nnz}

    def _outputs_without(self, word: str, column: str, rows: Ints) -> Floats:
        edge = "" if re.search(UNSPACED, word) else r"\b"
        pattern = re.compile(edge + re.escape(word) + edge, re.IGNORECASE)
        table = self.refit.table.iloc[rows].copy()
        table[column] = table[column].astype(object).str.replace(pattern, " ", regex=True)
        return self.refit.outputs(table)
