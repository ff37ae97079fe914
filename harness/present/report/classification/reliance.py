"""The columns and words that a classifier relies on."""

import re
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2, f_classif

from harness.base.arrays import Floats, Ints
from harness.data.roles import UNSPACED
from harness.present.report.charts import Chart, bars
from harness.present.report.refit import Refit
from harness.present.report.wording import counted, quote, sentences, short

MOST_COLUMNS = 40  # of numbers, and as many again of other kinds
MOST_TEXTS = 5000
WORDS_TRIED = 80
TEXTS_A_WORD = 15
# Two characters of an unspaced script stand in for a word.
TERMS = rf"{UNSPACED}{{2}}|[^\W\d_]\w+"


class Reliance:
    def __init__(self, refit: Refit) -> None:
        self.refit, self.dataset, self.schema = refit, refit.dataset, refit.schema
        self.numeric = self.schema.names("numeric")
        self.others = pd.Index(self.schema.inputs).difference(self.numeric, sort=False).tolist()

    @cached_property
    def losses(self) -> pd.Series:
        return self.refit.losses(self._promising_numbers() + self.others[:MOST_COLUMNS])

    def _promising_numbers(self) -> list[str]:
        if len(self.numeric) <= MOST_COLUMNS:
            return self.numeric
        rows = self.refit.sample(self.refit.train)
        values = self.dataset.prepared.iloc[rows][self.numeric].to_numpy()
        filled = np.where(np.isnan(values), np.nan_to_num(np.nanmean(values, axis=0)), values)
        strength = pd.Series(f_classif(filled, self.dataset.y[rows])[0], self.numeric)
        return list(strength.nlargest(MOST_COLUMNS).index)

    def columns(self) -> Chart | None:
        if len(self.schema.inputs) < 2:
            return None
        notes = [f"Each column is shuffled among {counted(self.refit.y.size, 'held-out row')}."]
        if len(self.numeric) > MOST_COLUMNS:
            notes.append(
                f"Of {len(self.numeric):,} numeric columns, the {MOST_COLUMNS} most related to the "
                "label in training were tried."
            )
        if len(self.others) > MOST_COLUMNS:
            notes.append(f"Of {len(self.others):,} other columns, the first {MOST_COLUMNS} were.")
        label = f"worsening of {self.refit.origin.objective.metric.name} when shuffled"
        return bars("Which columns matter", label, self.losses, sentences(*notes))

    def words(self) -> Chart | None:
        """Candidates come from the training rows; each is then deleted from held-out texts."""
        if not self.schema.blocks["text"] or "text" in self.refit.recipe.dropped:
            return None
        column, y = self.schema.blocks["text"][0], self.refit.y
        if not (telling := self._telling_words(column)):
            return None
        intact, effects = self.refit.outputs(self.refit.table), {}
        for word, having in telling.items():
            rows = having[:TEXTS_A_WORD]
            fall = intact[rows] - self._outputs_without(word, column, rows)
            favoured = short(self.schema.target.names[fall.mean(axis=0).argmax()], 18)
            own = fall[np.arange(rows.size), y[rows]].mean()
            effects[f"{word} → {favoured}"] = own * having.size / y.size
        note = (
            f"Each word is deleted from held-out texts of {quote(column)}. "
            "The arrow points to the class that it favours."
        )
        label = "fall in the true class's probability"
        return bars("Which words matter", label, pd.Series(effects, dtype=float), note)

    def _telling_words(self, column: str) -> dict[str, Ints]:
        """The words most related to the label, each with the scored rows that have it."""
        train, texts = (
            self.refit.sample(self.refit.train, MOST_TEXTS),
            self.dataset.prepared[column],
        )
        if not any(re.search(TERMS, text) for text in texts.iloc[train]):
            return {}
        counter = CountVectorizer(token_pattern=TERMS, binary=True)
        strength = chi2(counter.fit_transform(texts.iloc[train]), self.dataset.y[train])[0]
        tried = np.argsort(-strength)[:WORDS_TRIED]
        holds = counter.transform(texts.iloc[self.refit.scored])[:, tried].tocsc()
        words = enumerate(counter.get_feature_names_out()[tried])
        return {word: holds[:, n].indices for n, word in words if holds[:, n].nnz}

    def _outputs_without(self, word: str, column: str, rows: Ints) -> Floats:
        edge = "" if re.search(UNSPACED, word) else r"\b"
        pattern = re.compile(edge + re.escape(word) + edge, re.IGNORECASE)
        table = self.refit.table.iloc[rows].copy()
        table[column] = table[column].astype(object).str.replace(pattern, " ", regex=True)
        return self.refit.outputs(table)
