"""What the driver asks of a worker, and what comes back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from harness.data.schema import Schema
from harness.digest import digest
from harness.objective import Objective
from harness.recipe.recipe import Recipe
from harness.space.catalog import Catalog
from harness.splits.rows import Rows


@dataclass(frozen=True)
class Context:
    """All that the evaluations of one dataset share. Each worker gets it once."""

    table: pd.DataFrame
    y: Any
    groups: Any | None
    schema: Schema
    objective: Objective
    catalog: Catalog
    seed: int


@dataclass(frozen=True)
class Shortcut:
    """How a search fit differs from an ordinary one.

    `grid` holds changes to the model, one for each candidate that the fit answers for. `sample`
    caps the rows that it trains on and scores.
    """

    grid: list[dict[str, Any]]
    via: str | None = None
    patience: int = 0
    sample: int | None = None


@dataclass(frozen=True)
class Fit:
    """`salt` stands for the declarations and libraries behind the recipe."""

    recipe: Recipe
    train: Rows
    salt: str = ""
    shortcut: Shortcut | None = None

    @cached_property
    def key(self) -> str:
        built = {k: v for k, v in vars(self.recipe).items() if k not in ("params", "threshold")}
        return digest(built, self.train.key, self.salt, self.shortcut and vars(self.shortcut))


@dataclass(frozen=True)
class Evaluation:
    """A fit, scored on some rows.

    `keep` asks for the probabilities of one candidate. `twin` names rows that another study is
    likely to want scored on the same fit; the result on `rows` never depends on it.
    """

    fit: Fit
    rows: Rows
    keep: int | None = None
    twin: Rows | None = None

    @cached_property
    def key(self) -> str:
        return digest(self.fit.key, self.rows.key, self.keep)


@dataclass(frozen=True)
class Outcome:
    """`token` is shared by the outcomes of one physical fit, whose cost they each state."""

    evidence: Any = None
    proba: Any = None
    error: str | None = None
    is_fatal: bool = False
    token: str = ""
    cpu_seconds: float = 0.0
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0


@dataclass
class Task:
    """A fit with all the row sets to score on it."""

    fit: Fit
    parts: list[Rows] = field(default_factory=list)
