"""What the driver asks of a worker, and what comes back."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from harness.base.arrays import Floats, Ints
from harness.base.calls import Node
from harness.base.digest import digest
from harness.data.dataset import Dataset
from harness.data.labelled import truth_of
from harness.data.raw import raw_roles
from harness.data.schema import Schema
from harness.data.splits.rows import Rows
from harness.evaluate.sample import sample_rows
from harness.recipe.recipe import Recipe
from harness.space.catalog import Catalog
from harness.tasks.objective import Evidence, Objective
from harness.tasks.truth import Truth


@dataclass(frozen=True)
class Context:
    """All that the evaluations of one dataset share. Each worker gets it once."""

    table: pd.DataFrame
    truth: Truth
    groups: Ints | None
    schema: Schema
    objective: Objective
    catalog: Catalog
    seed: int
    test: pd.DataFrame | None = None  # its rows are numbered on from the table's

    @classmethod
    def of(cls, dataset: Dataset, objective: Objective, catalog: Catalog, seed: int) -> Context:
        names = dataset.schema.inputs
        if any(family.raw for family in catalog.families.values()):
            names = list(dict.fromkeys([*names, *(role.name for role in raw_roles(dataset))]))
        table, truth = dataset.table[names], truth_of(dataset, objective.metric.columns)
        return cls(table, truth, dataset.groups, dataset.schema, objective, catalog, seed)

    def rows(self, rows: Rows) -> pd.DataFrame:
        index, size = rows.index, len(self.table)
        if self.test is not None and index[0] >= size:
            return self.test.iloc[index - size]
        return self.table.iloc[index]

    def sample(self, rows: Rows, size: int | None) -> Rows:
        if size is None or len(rows) <= size:
            return rows
        strata = np.full(len(self.truth), -1)  # bands of a quantity must not depend on other rows
        strata[rows.index] = self.objective.target.strata(self.truth.y[rows.index])
        return sample_rows(rows, size, strata, self.groups, self.seed)


@dataclass(frozen=True)
class Shortcut:
    """How a search fit differs from an ordinary one.

    `grid` holds changes to the model, one for each candidate that the fit answers for. `sample`
    caps the rows that it trains on and scores. Where the swept values lie deeper than the model's
    own parameters, `variants` has each candidate's whole recipe, as JSON. `stand_in` names the
    library that `via` fits in the model's place.
    """

    grid: list[dict[str, Node]]
    via: str | None = None
    patience: int = 0
    sample: int | None = None
    variants: list[dict[str, Any]] = field(default_factory=list)
    stand_in: str | None = None


@dataclass(frozen=True)
class Fit:
    """`salt` stands for the declarations and libraries behind the recipe."""

    recipe: Recipe
    train: Rows
    salt: str = ""
    shortcut: Shortcut | None = None

    @cached_property
    def key(self) -> str:
        return digest(
            self.recipe.fitted_parts,
            self.train.key,
            self.salt,
            self.shortcut and vars(self.shortcut),
        )


@dataclass(frozen=True)
class Evaluation:
    """A fit, scored on some rows.

    `keep` asks for the outputs of one candidate. `twin` names rows that another tuning is
    likely to want scored on the same fit; the result on `rows` never depends on it.
    """

    fit: Fit
    rows: Rows
    keep: int | None = None
    twin: Rows | None = None

    @property
    def key(self) -> str:
        return f"{self.fit.key}.{self.rows.key}.{self.keep}"


@dataclass(frozen=True)
class Outcome:
    """What came of an evaluation: evidence and outputs, or else an error.

    `is_fatal` marks a crash and `is_timeout` an overrun. `token` is shared by the outcomes of one
    physical fit, whose cost they each state.
    """

    evidence: Evidence = field(default_factory=lambda: np.empty(0))
    outputs: Floats = field(default_factory=lambda: np.empty(0))
    error: str | None = None
    traceback: str | None = None
    is_fatal: bool = False
    is_timeout: bool = False
    token: str = ""
    cpu_seconds: float = 0.0
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0

    def without_outputs(self) -> Outcome:
        return replace(self, outputs=np.empty(0))


@dataclass
class Assignment:
    """A fit with all the row sets to score on it. One that `is_alone` is joined with no other."""

    fit: Fit
    parts: list[Rows] = field(default_factory=list)
    is_alone: bool = False
