"""Figures that need the data, and a fit or two of stored recipes."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import chi2, f_classif
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, export_text, plot_tree

from harness.data.roles import UNSPACED
from harness.present.report.curves import HeldOut
from harness.present.report.style import BLUE, axes, class_colors, short, styled
from harness.recipe.recipe import Recipe, pipeline_call
from harness.store.stored import StoredRun

MOST_ROWS = 2000
MOST_COLUMNS = 40
MOST_BARS = 15
SHUFFLES = 3
WORDS_TRIED = 80
TEXTS_A_WORD = 15
# Two characters of an unspaced script stand in for a word.
TERMS = rf"{UNSPACED}{{2}}|[^\W\d_]\w+"


def _some(rows: Any, most: int = MOST_ROWS) -> Any:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _bars(title: str, label: str, values: pd.Series) -> Figure:
    top = values.nlargest(MOST_BARS)[::-1]
    figure, plot = axes(title, label)
    plot.barh(range(len(top)), top, color=BLUE, tick_label=[short(name, 34) for name in top.index])
    return figure


def _legend(figure: Figure, handles: list[Any], names: list[str]) -> None:
    figure.legend(
        handles[-11:], [short(name, 18) for name in names[-11:]], loc="outside right upper"
    )


class Explanation:
    """Of one family, by its recipe for the last outer fold, on rows that it did not train on."""

    def __init__(self, run: StoredRun, family: str) -> None:
        self.origin = run.origin
        self.dataset, self.schema = self.origin.dataset, self.origin.schema
        (repeat, fold), self.split = list(self.origin.outer_splits.items())[-1]
        self.recipe = Recipe.loads(run.fold_recipe(family, fold, repeat))
        self.scored = _some(self.split.score.index)

    @cached_property
    def fitted(self) -> Any:
        return self.origin.fit(self.recipe, self.split.train.index)

    def _proba(self, table: pd.DataFrame) -> Any:
        y = self.dataset.y[self.split.train.index]
        return self.schema.target.outputs(self.fitted, table, y)

    @cached_property
    def importances(self) -> pd.Series:
        """How much the score falls when a column is shuffled among held-out rows."""
        table = self.dataset.table.iloc[self.scored][self.schema.inputs].reset_index(drop=True)
        objective, y, random = (
            self.origin.objective,
            self.dataset.y[self.scored],
            np.random.default_rng(0),
        )

        def score(tables: list[pd.DataFrame]) -> float:
            proba = self._proba(pd.concat(tables)).reshape(len(tables), y.size, -1)
            values = objective.score(y, proba, self.recipe.threshold)
            return objective.sign * float(values.mean())

        def shuffled(name: str) -> pd.DataFrame:
            return table.assign(**{name: table[name].take(random.permutation(y.size)).array})

        intact = score([table])
        return pd.Series(
            {
                n: intact - score([shuffled(n) for _ in range(SHUFFLES)])
                for n in self._worth_shuffling()
            }
        )

    def _worth_shuffling(self) -> list[str]:
        numeric, rows = self.schema.names("numeric"), _some(self.split.train.index)
        others = [name for name in self.schema.inputs if name not in set(numeric)]
        if len(numeric) > MOST_COLUMNS:
            values = self.dataset.prepared[numeric].iloc[rows]
            strength = f_classif(values.fillna(values.median()).fillna(0), self.dataset.y[rows])[0]
            numeric = list(pd.Series(strength, numeric).nlargest(MOST_COLUMNS).index)
        return numeric + others[:MOST_COLUMNS]

    @styled
    def importance(self) -> Figure | None:
        if len(self.schema.inputs) < 2:
            return None
        label = f"loss of held-out {self.origin.objective.metric.name} when shuffled"
        return _bars("Which columns matter", label, self.importances)

    @styled
    def words(self) -> Figure | None:
        """Candidates come from the training rows; each is then deleted from held-out texts."""
        if not self.schema.blocks["text"] or "text" in self.recipe.dropped:
            return None
        name, train, y = (
            self.schema.blocks["text"][0],
            _some(self.split.train.index, 5000),
            self.dataset.y,
        )
        counter, texts = (
            CountVectorizer(token_pattern=TERMS, binary=True),
            self.dataset.prepared[name],
        )
        if not any(re.search(TERMS, text) for text in texts.iloc[train]):
            return None
        strength = chi2(counter.fit_transform(texts.iloc[train]), y[train])[0]
        tried = np.argsort(-strength)[:WORDS_TRIED]
        holds = counter.transform(texts.iloc[self.scored])[:, tried].tocsc()
        table, y = self.dataset.table.iloc[self.scored], y[self.scored]
        intact, effects = self._proba(table), {}
        for column, word in enumerate(counter.get_feature_names_out()[tried]):
            if (having := holds[:, column].indices).size:
                rows, edge = having[:TEXTS_A_WORD], "" if re.search(UNSPACED, word) else r"\b"
                pattern = re.compile(edge + re.escape(word) + edge, re.IGNORECASE)
                cut = table.iloc[rows].assign(
                    **{
                        name: table[name]
                        .iloc[rows]
                        .astype(object)
                        .str.replace(pattern, " ", regex=True)
                    }
                )
                fall = intact[rows] - self._proba(cut)
                favoured = short(self.schema.target.names[fall.mean(axis=0).argmax()], 18)
                own = fall[np.arange(rows.size), y[rows]].mean()
                effects[f"{word} → {favoured}"] = own * having.size / y.size
        label = "loss of the true class's probability when deleted"
        return _bars("Which words matter", label, pd.Series(effects, dtype=float))

    def _matrix(self, rows: Any) -> Any:
        table, blocks = self.dataset.prepared.iloc[rows], self.schema.blocks
        numbers = table[blocks["numeric"]]
        parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0).clip(-5, 5).to_numpy()]
        if blocks["categorical"]:
            parts.append(
                OneHotEncoder(max_categories=20).fit_transform(table[blocks["categorical"]])
            )
        words = TfidfVectorizer(token_pattern=TERMS + r"|\S", max_features=2000, sublinear_tf=True)
        parts += [words.fit_transform(table[name]) for name in blocks["text"]]
        return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])

    @styled
    def error_map(self, held: HeldOut) -> Figure | None:
        shown = _some(np.arange(held.y.size))
        matrix = self._matrix(self.dataset.table.index.get_indexer(held.rows[shown]))
        if min(matrix.shape) < 2:
            return None
        points, y = PCA(2, random_state=0).fit_transform(matrix), held.y[shown]
        figure, plot = axes(
            "Where the errors are", "first principal component", "second", (5.1, 3.8)
        )
        dots = self._scatter(plot, points, y)
        wrong = points[y != held.predicted[shown]]
        crosses = plot.scatter(*wrong.T, s=16, marker="x", color="black", lw=0.7, rasterized=True)
        _legend(figure, [*dots, crosses], [*held.classes, "error"])
        return figure

    def _scatter(self, plot: Any, points: Any, y: Any) -> list[Any]:
        colors = enumerate(class_colors(len(self.schema.target.classes)))
        style = {"s": 10, "alpha": 0.7, "lw": 0, "rasterized": True}
        return [
            plot.scatter(*points[y == label].T, color=color, **style) for label, color in colors
        ]

    @styled
    def boundary(self) -> Figure | None:
        """The same recipe, refitted on its two most important numeric columns alone."""
        prepared, numeric = self.dataset.prepared, self.schema.names("numeric")
        if len(numeric) < 2:
            return None
        ranked = [name for name in self.importances.sort_values().index[::-1] if name in numeric]
        pair = sorted(ranked, key=lambda name: prepared[name].nunique() < 5)[:2]
        schema = replace(
            self.schema, roles=[r for r in self.schema.roles if r.name in pair], features={}
        )
        recipe, train = self.recipe, _some(self.split.train.index, 5000)
        steps = {"numeric": recipe.steps.get("numeric", [])}
        calls = pipeline_call(replace(recipe, steps=steps, sparse=False, rebalance=None), schema)
        model = self.origin.catalog.registry.build(calls)
        model.fit(prepared[pair].iloc[train], self.dataset.labels.iloc[train])
        lows, highs = prepared[pair].quantile([0.005, 0.995]).to_numpy()
        x, y = np.meshgrid(
            *np.linspace(lows - (highs - lows) / 20, highs + (highs - lows) / 20, 100).T
        )
        called = model.predict(pd.DataFrame(np.column_stack([x.ravel(), y.ravel()]), columns=pair))
        classes = self.schema.target.classes
        figure, plot = axes(
            "Decision boundary, refitted on two columns",
            short(pair[0]),
            short(pair[1]),
            size=(5.1, 3.8),
        )
        regions = pd.Index(classes).get_indexer(called).reshape(x.shape)
        palette = ListedColormap(class_colors(len(classes)))
        plot.pcolormesh(
            x,
            y,
            regions,
            cmap=palette,
            vmin=-0.5,
            vmax=len(classes) - 0.5,
            alpha=0.18,
            rasterized=True,
        )
        shown = _some(self.scored, 800)
        dots = self._scatter(plot, prepared[pair].iloc[shown].to_numpy(), self.dataset.y[shown])
        plot.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
        _legend(figure, dots, self.schema.target.names)
        return figure


@styled
def tuned_tree(run: StoredRun) -> tuple[str, Figure] | None:
    """The top of the final tree, as rules and as a picture."""
    families = run.origin.catalog.families
    trees = [name for name in run.ranked if name in families and families[name].is_one_tree]
    if not trees:
        return None
    fitted = run.origin.fit(Recipe.loads(run.row(trees[0])["recipe"]))
    pipeline = getattr(fitted, "estimator_", fitted)
    tree = pipeline[-1]
    while hasattr(tree, "estimator_"):
        tree = tree.estimator_
    if not isinstance(tree, DecisionTreeClassifier):
        return None
    try:
        features = [
            short(n.partition("__")[2] or n, 30) for n in pipeline[1:-1].get_feature_names_out()
        ]
    except AttributeError:  # a step that does not name its output
        features = [f"feature {number}" for number in range(tree.n_features_in_)]
    names = {"feature_names": features, "class_names": [short(c, 16) for c in run.target.names]}
    figure, plot = axes("", size=(11, 4.4))
    for box in plot_tree(
        tree,
        max_depth=2,
        ax=plot,
        filled=True,
        impurity=False,
        fontsize=8,
        proportion=True,
        **names,
    ):
        box.set_text(re.sub(r"value = \[[^\]]*\]\n", "", box.get_text()))
    plot.set_title("The top of the tuned tree")
    return export_text(tree, max_depth=4, **names), figure
