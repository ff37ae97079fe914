"""Distances between rows of numbers, categories and text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import HashingVectorizer

from harness.base.arrays import Floats, Ints, Mask
from harness.data.roles import UNSPACED

MOST_NUMBERS = 200
MOST_CATEGORIES = 30
MOST_TEXTS = 3
ROWS_FOR_SCALES = 2000
FARTHEST = 8.0  # in standard deviations
FEW_GAPS = 0.4  # of a row's numbers
BINS_A_SIDE = 5
TEXT_READ = 300  # characters from the middle of a text, clear of headers and signatures
WORD_BUCKETS = 256
COMMON_WORD = 100  # occurrences
TIED_WITHIN = 1e-8  # in squared distance
FINGERPRINT = 0.25  # a column's variance among related rows, as a share of that among others


def spread_evenly(names: Sequence[str], most: int) -> list[str]:
    return list(names[:: -(-len(names) // most) or 1])


@dataclass(frozen=True)
class Points:
    """Some rows. In each column, two rows drawn at random differ by about 2 when squared.

    A missing number is 0, the column's centre. `gaps` marks those of rows that have only a few.
    """

    numbers: Floats
    levels: Ints
    words: Floats
    gaps: Mask

    def distances_but_for_gaps(self, queries: Ints) -> Floats:
        """A blank cell must not set a row apart from its copies."""
        found = self.distances(queries)
        if self.gaps.any():
            parts, mirrored = [self.numbers**2, self.gaps], [self.gaps, self.numbers**2]
            found -= np.hstack(parts)[queries] @ np.hstack(mirrored).T
        return found

    def distances(self, queries: Ints, weights: Floats | None = None) -> Floats:
        """Squared, from each query to every row. Weights are for numbers, then categories."""
        count = self.numbers.shape[1]
        if weights is None:
            weights = np.ones(count + self.levels.shape[1])
        # A text is many features in one column, so it counts as much as all the others together.
        text_weight = np.maximum(weights.sum(), 0.01)
        vectors = np.hstack([self.numbers * weights[:count] ** 0.5, self.words * text_weight**0.5])
        lengths = np.einsum("ij,ij->i", vectors, vectors)
        found: Floats = (-2 * vectors[queries]) @ vectors.T
        found += lengths
        found += lengths[queries, None]
        if self.levels.size:
            found += self._mismatches(queries, weights[count:])
        return found

    def _mismatches(self, queries: Ints, weights: Floats) -> Floats:
        """Summed in bytes, which is several times faster than in floats."""
        step = max(float(weights.max() / 255), float(weights.sum() / 200), 1e-9)
        found = np.zeros((queries.size, len(self.levels)), dtype=np.uint8)
        for codes, weight in zip(self.levels.T.astype(np.int16), weights, strict=True):
            found += (codes[queries, None] != codes).view(np.uint8) * np.uint8(round(weight / step))
        return found * (2 * step)

    def binned(self) -> Ints:
        bins = np.rint(2 * self.numbers).clip(-BINS_A_SIDE, BINS_A_SIDE).astype(int) + BINS_A_SIDE
        return np.hstack([bins, self.levels])


class Ruler:
    """Puts the rows of one table on a common scale, reading a bounded number of its columns."""

    def __init__(self, prepared: pd.DataFrame, blocks: dict[str, list[str]]) -> None:
        self.numeric = spread_evenly(blocks["numeric"], MOST_NUMBERS)
        self.categorical = spread_evenly(blocks["categorical"], MOST_CATEGORIES)
        self.texts = blocks["text"][:MOST_TEXTS]
        self.names = self.numeric + self.categorical
        self.table = prepared[self.names + self.texts]
        self._number_columns = [prepared[name].to_numpy(dtype=float) for name in self.numeric]
        self._level_columns = [prepared[name].array for name in self.categorical]
        rows = np.random.default_rng(0).choice(
            len(prepared), min(len(prepared), ROWS_FOR_SCALES), replace=False
        )
        self._centres, self._scales = _centres_and_scales(self._numbers(rows))

    def _numbers(self, rows: Ints) -> Floats:
        columns = [column[rows] for column in self._number_columns]
        return np.array(columns).reshape(len(columns), rows.size).T

    def points(self, rows: Ints, with_text: bool = True) -> Points:
        numbers = (self._numbers(rows) - self._centres) / self._scales
        gaps = np.isnan(numbers)
        gaps &= gaps.sum(axis=1, keepdims=True) < FEW_GAPS * gaps.shape[1]
        codes = [column.take(rows).factorize()[0] for column in self._level_columns]
        levels = np.array(codes, dtype=int).reshape(len(codes), rows.size).T
        words: Floats = np.empty((rows.size, 0))
        if with_text and self.texts:
            words = _words(self.table[self.texts].iloc[rows])
        return Points(np.nan_to_num(numbers).clip(-FARTHEST, FARTHEST), levels, words, gaps)

    def differences(self, first: Ints, second: Ints) -> Floats:
        """For each pair of rows, the squared difference in each number and category."""
        points = self.points(np.concatenate([first, second]), with_text=False)
        numbers, levels = np.split(points.numbers, 2), np.split(points.levels, 2)
        are_known = ~np.logical_or(*np.split(points.gaps, 2))
        return np.hstack([are_known * (numbers[0] - numbers[1]) ** 2, levels[0] != levels[1]])

    def of_numbers(self, names: list[str]) -> Ruler:
        return Ruler(self.table, {"numeric": names, "categorical": [], "text": []})

    def sort_keys(self, random: np.random.Generator) -> pd.DataFrame:
        """The table with each text as a number, which texts of nearly the same words share."""
        keys = self.table.copy(deep=False)
        for name, (words, starts) in self._all_words.items():
            # Min-hashing. A common word would tie many texts, so it is unlikely to be the least.
            counts = np.bincount(words)
            luck = random.random(counts.size) * np.maximum(counts, COMMON_WORD)
            keys[name] = np.minimum.reduceat(luck[words], starts)
        return keys

    @cached_property
    def _all_words(self) -> dict[str, tuple[Ints, Ints]]:
        """For each text column, its words as numbers, and where each row's begin."""
        found = {}
        for name in self.texts:
            spaced = (
                self.table[name]
                .str[:TEXT_READ]
                .str.replace(f"({UNSPACED}{{2}})", r"\1 ", regex=True)
            )
            split = pc.utf8_split_whitespace(pa.array(spaced.to_numpy(), pa.large_string()))
            words = split.flatten().dictionary_encode().indices.to_numpy()
            found[name] = words, split.offsets.to_numpy()[:-1]
        return found


def count_fingerprints(within: Floats, between: Floats, limit: float) -> int:
    """How many columns vary in related pairs, but under `limit` times as much as in others.

    A column that related rows share exactly is only an attribute, as a region is of a shop.
    """
    varies = np.count_nonzero(within, axis=0) >= len(within) / 4
    return int((varies & (within.mean(axis=0) < limit * between.mean(axis=0))).sum())


def _centres_and_scales(values: Floats) -> tuple[Floats, Floats]:
    """Outliers do not stretch a scale, and a rare indicator's step is no longer than any other."""
    table = pd.DataFrame(values)
    values = table.fillna(table.mean()).fillna(0).to_numpy() if np.isnan(values).any() else values
    ordered = np.sort(values, axis=0)
    tail = len(values) // 100
    usual = values.clip(ordered[tail], ordered[-1 - tail])
    steps = np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    is_flat = (steps <= 1) | (ordered[tail] == ordered[-1 - tail])
    scales = np.where(is_flat, ordered[-1] - ordered[0], usual.std(axis=0))
    return usual.mean(axis=0), np.where(scales > 0, scales, 1.0)


def _words(texts: pd.DataFrame) -> Floats:
    """A unit vector for each row, of the words in its texts."""
    documents = [" ".join(map(_middle, row)) for row in texts.to_numpy(dtype=object)]
    hasher = HashingVectorizer(
        token_pattern=rf"{UNSPACED}|[^\W{UNSPACED[1:]}+", n_features=WORD_BUCKETS
    )
    found: Floats = hasher.transform(documents).toarray()
    return found


def _middle(text: str) -> str:
    start = max(0, len(text) - TEXT_READ) // 2
    return text[start : start + TEXT_READ]


def nearest(distances: Floats, count: int) -> tuple[Ints, Floats]:
    """For each query, its nearest rows and their distances, the closest first.

    Fixed lots settle ties, which would otherwise follow the file or the processor's rounding.
    """
    width = distances.shape[1]
    count = min(count, width - 1)
    drawn = distances + np.random.default_rng(0).permutation(width) * (TIED_WITHIN / width)
    rows = np.argpartition(drawn, count, axis=1)[:, :count]
    order = np.argsort(np.take_along_axis(drawn, rows, axis=1), axis=1)
    rows = np.take_along_axis(rows, order, axis=1)
    return rows, np.sort(np.take_along_axis(distances, rows, axis=1))
