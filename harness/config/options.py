"""Every option, defined once for the command line, study files and Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from harness.errors import SettingsError, unknown

DEFAULT_TRIALS = 5
DEFAULT_MARGIN = 0.01
CLASS_OPTIONS = (
    *("positive", "label_case", "threshold", "min_recall"),
    *("beta", "cost_fp", "cost_fn", "calibrate"),
)
BASELINE = "baseline"
REFERENCE_ROWS = ("auto", "blend", BASELINE)

# What other libraries call our options.
SYNONYMS = {
    **dict.fromkeys(["cv", "n_splits", "n_folds"], "folds"),
    **dict.fromkeys(["scoring", "eval_metric"], "metric"),
    **dict.fromkeys(["n_trials", "n_iter"], "trials"),
    **dict.fromkeys(["time_budget", "timeout"], "time_limit"),
    **dict.fromkeys(["sample_weight", "weights"], "weight"),
    **dict.fromkeys(["models", "estimators", "estimator_list"], "families"),
    **dict.fromkeys(["param_grid", "param_distributions"], "space"),
    "n_jobs": "workers",
    "random_state": "seed",
    "n_repeats": "repeats",
    "groups": "group",
    "label": "target",
    "pos_label": "positive",
}


def called_here(name: str) -> str | None:
    """The message for an option by another library's name."""
    ours = SYNONYMS.get(name.lstrip("-").replace("-", "_"))
    if ours is None:
        return None
    ours = f"--{ours.replace('_', '-')}" if name.startswith("-") else ours
    return f"Unknown option {name!r}. Here it is called {ours!r}."


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | Path) else value


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, bool) or hasattr(value, "dtype") else value


TaskName = Literal["classification", "regression"]
Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]


def option(default: Any, metavar: str, description: str, **limits: Any) -> Any:
    """A field with what `--help` and the docs say of it. No metavar means a flag or a table."""
    return Field(default, title=metavar, description=description, **limits)


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate options, turning the first fault into one plain message."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            owner = cls if len(fault["loc"]) == 1 else Feature
            name = str(fault["loc"][-1])
            raise SettingsError(called_here(name) or unknown("option", name, owner.model_fields))
        if fault["type"] == "value_error":
            reason = str(fault["ctx"]["error"])
            raise SettingsError(f"{name}: {reason}" if len(fault["loc"]) > 1 else reason)
        raise SettingsError(f"{name}: {fault['msg'].lower()}, but got {fault['input']!r}.")


class Feature(Options):
    """A column constructed from others in the same row."""

    ratio: tuple[Name, Name] | None = None
    log: Name | None = None
    bins: Name | None = None
    edges: list[float] = []
    labels: Names = []

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if [self.ratio, self.log, self.bins].count(None) != 2:
            raise ValueError("give exactly one of ratio, log and bins.")
        rising = self.edges == sorted(set(self.edges))
        if self.bins and not (self.edges and rising and len(self.labels) == len(self.edges) + 1):
            raise ValueError("bins needs rising edges, and one more label than edges.")
        return self


class ReadOptions(Options):
    """Reading"""

    header: bool = option(True, "", "Without a header, columns are column_1, column_2, ...")
    skip_rows: int | None = option(None, "N", "Rows above the header, if guessed wrongly.", ge=0)
    delimiter: str | None = option(None, "CHAR", "What separates cells; 'tab' for a tab.")
    decimal: Literal[".", ","] | None = option(None, "CHAR", "The decimal mark: '.' or ','.")
    date_order: Literal["dmy", "mdy"] | None = option(None, "ORDER", "dmy or mdy, for 01/02/2024.")
    encoding: str | None = option(None, "NAME", "The text encoding, such as gbk or cp1252.")
    sheet: Name | None = option(None, "NAME", "The sheet of an Excel file.")
    missing: Names = option([], "TEXT", "Another spelling of a missing value.")


class ColumnOptions(Options):
    """Columns"""

    target: Name | None = option(None, "COL", "The column to predict.")
    task: TaskName | None = option(
        None, "KIND", "classification or regression, for whole numbers that could be either."
    )
    weight: Name | None = option(None, "COL", "How much each row counts, in fits and in scores.")
    positive: Name | None = option(
        None, "LABEL", "The positive class (default: 1, yes or true, else the rarer)."
    )
    columns: Names = option([], "COL", "Use only these columns as features.")
    drop: Names = option([], "COL", "Leave a column out.")
    keep: Names = option([], "COL", "Use a column that looks like an identifier or a leak.")
    text: Names = option([], "COL", "Treat a column as free text.")
    categorical: Names = option([], "COL", "Treat a column as categories.")
    numeric: Names = option([], "COL", "Treat a column as numbers; other cells are missing.")
    label_case: Literal["merge", "keep"] | None = option(
        None, "HOW", "merge or keep labels that differ only in case."
    )
    ordinal: dict[Name, Names] = option({}, "", "Categories with an order, lowest first.")
    features: dict[Name, Feature] = option({}, "", "Constructed columns: ratios, logs and bins.")


class SplitOptions(Options):
    """Splitting"""

    folds: int = option(5, "K", "Outer folds.", ge=2, le=100)
    repeats: int = option(1, "R", "Repeats of the outer folds.", ge=1, le=100)
    fold_column: Name | None = option(None, "COL", "Take the outer folds from a column.")
    split_column: Name | None = option(None, "COL", "Take one train/test split from a column.")
    test: Path | None = option(None, "FILE", "Also score each final model on this labelled file.")
    group: Name | None = option(None, "COL", "Keep rows with the same value in one fold.")
    time: Name | None = option(None, "COL", "Train only on rows earlier than those scored.")
    rows: Literal["auto", "ordered", "independent"] = option(
        "auto",
        "HOW",
        "auto looks for related rows; ordered keeps stretches of the file together; "
        "independent says that there are none beyond those named.",
    )
    copies: Literal["auto", "together", "split"] = option(
        "auto", "HOW", "Keep copied rows in one fold: auto, together or split."
    )
    inner_folds: int | None = option(
        None, "K", "Split each search's own rows, instead of reusing outer folds.", ge=2, le=100
    )
    inner_shuffle: bool = option(True, "", "Shuffle rows for those inner folds.")
    seed: int = option(0, "N", "Seeds the folds, the sampler and the models.", ge=0, lt=2**31)

    @property
    def gives_folds(self) -> bool:
        return bool(self.fold_column or self.split_column)


class SearchOptions(Options):
    """Search"""

    metric: str | None = option(
        None,
        "NAME",
        "What to optimise (default: auc or rmse): {metrics}, a scorer's name, or your own.",
    )
    families: Names = option(
        [], "A,B", "The families to rank (default: the quick usual ones), or all."
    )
    trials: int = option(DEFAULT_TRIALS, "N", "Trials for each family and fold.", ge=1, le=100_000)
    sampler: str = option(
        "tpe",
        "NAME",
        "Optuna's sampler: tpe, after the declared first trials; random; qmc; gp, with PyTorch.",
    )
    exhaustive: bool = option(False, "", "Try every combination, with no shortcuts.")
    threshold: float | None = option(None, "P", "Fix the decision threshold.", gt=0, lt=1)
    min_recall: float | None = option(None, "R", "Tune the threshold to keep recall.", gt=0, le=1)
    beta: float = option(2.0, "B", "For fbeta: the weight of recall over precision.", gt=0)
    cost_fp: float = option(1.0, "C", "For cost: the price of a false positive.", ge=0)
    cost_fn: float = option(1.0, "C", "For cost: the price of a false negative.", ge=0)
    calibrate: bool = option(False, "", "Calibrate probabilities on inner predictions.")
    untuned: bool = option(True, "", "Also score each family at its library's defaults.")
    space: dict[str, dict[str, Any]] = option({}, "", "Parameters to narrow or fix, by family.")
    search_spaces: Path | None = option(
        None, "DIR", "Your own declarations (default: search_spaces beside the study)."
    )

    @field_validator("families")
    @classmethod
    def _split_commas(cls, names: list[str]) -> list[str]:
        return [name.strip() for text in names for name in text.split(",") if name.strip()]

    @field_validator("space")
    @classmethod
    def _is_plain(cls, value: Any) -> Any:
        """A study's space is data, so that it can be stored."""
        if isinstance(value, Mapping):
            return {str(key): cls._is_plain(each) for key, each in value.items()}
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | range | tuple):
            return (tuple if isinstance(value, tuple) else list)(map(cls._is_plain, value))
        if value is None or isinstance(value, str | int | float):
            return value
        raise ValueError(f"In space, give a value, a list, or low and high, not {value!r}.")


class RunOptions(Options):
    """Running"""

    name: Name | None = option(None, "NAME", "The dataset's name (default: the file's).")
    out: Path = option(Path("leaderboards"), "DIR", "Where runs are stored.")
    workers: int | None = option(
        None, "N", "Local workers (default: one a core); 0 fits in this process.", ge=0, le=1024
    )
    scheduler: str | None = option(None, "ADDRESS", "Use a running Dask scheduler.")
    device: Literal["cpu", "cuda"] = option("cpu", "NAME", "cpu, or cuda for XGBoost on a GPU.")
    time_limit: float | None = option(None, "SECONDS", "Stop by then, with fewer trials.", gt=0)
    trial_timeout: float | None = option(
        None, "SECONDS", "Stop any one fit after this (default: 300, more for large data).", gt=0
    )
    quiet: bool = option(False, "", "Print neither the data summary nor progress.")
    verbose: bool = option(False, "", "Log each trial, each worker and every traceback.")


GROUPS = (ColumnOptions, SearchOptions, SplitOptions, ReadOptions, RunOptions)


class Settings(RunOptions, ReadOptions, SplitOptions, SearchOptions, ColumnOptions):
    """Everything about one dataset's study."""

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        fixing = [name for name in ("fold_column", "split_column", "time") if getattr(self, name)]
        if self.fold_column and len(fixing) > 1:
            raise ValueError(f"{' and '.join(fixing)} each decide the folds. Give only one.")
        if fixing and self.repeats > 1:
            raise ValueError(f"{fixing[0]} fixes the folds, so they cannot be repeated.")
        if self.rows == "ordered" and (fixing or self.group):
            other = fixing[0] if fixing else "group"
            raise ValueError(f"{other} and rows = ordered each decide the folds. Give only one.")
        if self.threshold is not None and self.min_recall is not None:
            raise ValueError("threshold and min_recall each decide the threshold. Give only one.")
        return self
