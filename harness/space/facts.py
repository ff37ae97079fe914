"""What a declaration may ask about the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.config.options import TaskName
from harness.data.copies import firsts
from harness.data.dataset import Dataset
from harness.data.roles import UNSPACED
from harness.data.splits.plan import Plan
from harness.data.splits.rows import Fold, Split
from harness.space.coded import coded_columns

TEXT_SAMPLE = 500
SKEW_SAMPLE = 5000
ONE_HOT_LEVELS = 32


@dataclass(frozen=True)
class Facts:
    """Measured on one fold's training rows alone, so what is offered cannot leak.

    `rows` and `classes` are the same for every fold, so that all of them search the same models.
    """

    rows: int  # in the largest training set of an outer fold
    numeric: int  # numbers of columns
    categorical: int
    text: int
    width: int  # about how many features the numbers and one-hot categories make
    most_levels: int
    has_gaps: bool  # among numbers
    has_blank_levels: bool
    is_skewed: bool
    is_nonnegative: bool
    is_unspaced: bool  # text in a script such as Chinese
    text_length: float  # mean characters a row
    has_dependent_rows: bool  # groups, copies or time order
    is_wordless: bool = False  # text that is mostly links, codes or sequences
    is_matrix: bool = False  # the one "text" is a sparse matrix
    task: TaskName = "classification"
    classes: int = 0
    minority_share: float = 1  # the smallest class's share of an equal one: 1 when balanced
    is_target_skewed: bool = False  # a quantity that is never negative, with a long upper tail
    is_weighted: bool = False
    device: str = "cpu"
    takes_weights: bool = True  # of the family in hand
    takes_sparse: bool = False
    has_own_loss: bool = False  # which may need the target in its own units, as Poisson's does
    is_sorted: bool = False  # like labels come in runs
    coded: tuple[str, ...] = ()  # numeric columns in which each value has an effect of its own

    @property
    def outputs(self) -> int:
        """How many numbers a model has to learn for each row."""
        return max(self.classes - 1, 1)


def facts_by_fold(dataset: Dataset, plan: Plan, device: str) -> list[Facts]:
    """The final tuning gets a middling outer fold's, so that it delivers what was scored."""
    size = max(len(fold.train) for fold in plan.outer)
    found = [_measure(dataset, fold, size, device) for fold in plan.outer]
    by_extent = sorted(found, key=lambda each: (each.width, each.text_length, each.most_levels))
    return [*found, by_extent[len(found) // 2]] if plan.final else found


def _measure(dataset: Dataset, fold: Fold, size: int, device: str) -> Facts:
    index, blocks, target = fold.train.index, dataset.schema.blocks, dataset.schema.target
    table = dataset.prepared.iloc[index]
    numbers = table[blocks["numeric"]].to_numpy(dtype=float)
    levels = table[blocks["categorical"]].nunique()
    texts = [table[name].iloc[:: 1 + len(table) // TEXT_SAMPLE] for name in blocks["text"]]
    forms = {role.name: role.form for role in dataset.schema.roles}
    length = sum(text.str.len().mean() for text in texts)
    wordless = sum(text.str.len().mean() for text in texts if forms[text.name] == "shape")
    unspaced = sum(text.str.count(UNSPACED).mean() for text in texts)
    sample = table[blocks["numeric"]].iloc[:: 1 + len(table) // SKEW_SAMPLE]
    strata = target.strata(dataset.y[index])
    return Facts(
        rows=size,
        numeric=numbers.shape[1],
        categorical=len(levels),
        text=len(texts),
        width=numbers.shape[1] + int(np.minimum(levels, ONE_HOT_LEVELS).sum()),
        most_levels=int(max(levels, default=0)),
        has_gaps=bool(np.isnan(numbers).any()),
        has_blank_levels=bool((table[blocks["categorical"]] == "").any(axis=None)),
        is_skewed=bool((sample.skew().abs() > 1).any()),
        is_nonnegative=not (numbers < 0).any(),
        is_unspaced=bool(unspaced > 0.1 * length),
        text_length=float(length),
        has_dependent_rows=dataset.has_related_rows,
        is_wordless=bool(wordless > length / 2),
        is_matrix="sparse" in forms.values(),
        is_sorted=_come_in_runs(strata),
        coded=_coded(dataset, fold, numbers, strata),
        task=target.task,
        is_weighted=target.weight is not None,
        device=device,
        **target.facts_for_spaces(dataset.y[index]),
    )


def _coded(dataset: Dataset, fold: Fold, numbers: Floats, strata: Ints) -> tuple[str, ...]:
    """Copies count once, or every value would seem to decide its rows' label."""
    schema, copies = dataset.schema, dataset.copies
    if schema.target.task == "regression":  # bands would hide that high values lie together
        strata = 2 * strata // (strata.max() + 1)
    plain = {r.name for r in schema.roles if r.kind == "numeric" and not (r.form or r.is_lenient)}
    rows = slice(None) if copies is None else firsts(copies[fold.train.index])
    names = (schema.blocks["numeric"][n] for n in coded_columns(numbers[rows], strata[rows]))
    return tuple(
        name for name in names if name in plain and _recurs(dataset.prepared[name], fold.inner)
    )


def _recurs(column: pd.Series, splits: Sequence[Split]) -> bool:
    """A value's effect is of no use if the folds hold that value out, as they may a day."""
    seen = (column.iloc[s.score.index].isin(column.iloc[s.train.index]).mean() for s in splits)
    return bool(sum(seen) > len(splits) / 2)


def _come_in_runs(strata: Ints) -> bool:
    """Whether a row shares the next one's stratum three standard errors more than by chance."""
    shares = np.bincount(strata) / strata.size
    chance = (shares**2).sum()
    variance = (chance + chance**2 - 2 * (shares**3).sum()) / strata.size
    return bool(np.mean(strata[1:] == strata[:-1]) > chance + 3 * np.sqrt(max(variance, 0)))
