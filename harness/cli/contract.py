"""The contract that every family and stage must meet, on small generated tables."""

import ast
import traceback
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from harness.base.blame import FamilyFault
from harness.base.calls import Call, Plain
from harness.config.options import Settings, TaskName
from harness.config.paths import builtin_folder
from harness.data.dataset import Dataset, load_dataset
from harness.errors import HarnessError, SettingsError
from harness.evaluate.evaluator import Evaluator
from harness.evaluate.request import Assignment, Fit
from harness.recipe.recipe import Recipe, pipeline_call
from harness.recipe.registry import Registry
from harness.recipe.source import SourceWriter
from harness.search.experiment import Experiment
from harness.search.shortcuts import search_form
from harness.space.candidate import Candidate
from harness.space.catalog import Catalog
from harness.space.declarations import Family
from harness.space.files import FOLDERS, Declaration, declarations_in, own_declarations
from harness.space.metrics import own_metric
from harness.space.nodes import Choice, branches
from harness.space.overrides import parameter_names
from harness.space.space import Space
from harness.space.traversal import NotApplicable, Picker
from harness.tasks.adopting import adopt, columns_read_by, names_classes, task_implied_by
from harness.tasks.classification.target import Classes

ROWS = 150
NEEDS_DATA = (
    "it names your own columns or classes: try it with `harness run --trials 1 --workers 0`"
)
# A sweep may differ from a refit by ties and by the order of random draws, but not by much.
SWEEP_TOLERANCE = 0.08
PICKERS: dict[str, Picker] = {
    "its first values": lambda _, node: node.default,
    "its lowest values": lambda _, node: node.default if isinstance(node, Choice) else node.low,
    "its highest values": lambda _, node: (
        node.labels[-1] if isinstance(node, Choice) else node.high
    ),
}


class Breach(Exception):
    """A promise that a declaration does not keep."""


class Unchecked(Exception):
    """Why a declaration cannot be checked here."""


def require(holds: object, promise: str) -> None:
    if not holds:
        raise Breach(promise)


@cache
def sample(kind: str, task: TaskName) -> Dataset:
    """`mixed` has three classes, categories and gaps; `text` two classes and short texts.

    `coded` has numbers that act as codes. For regression the label is a skewed quantity that
    follows those classes.
    """
    random = np.random.default_rng(0)
    y = np.arange(ROWS) % 3 if kind == "mixed" else (np.arange(ROWS) % 4 == 0).astype(int)
    table = pd.DataFrame(random.normal(y[:, None], 1, (ROWS, 4)), columns=list("abcd"))
    table["label"] = np.array(["low", "mid", "top"])[y]
    if task == "regression":
        table["label"] = np.exp(random.normal(y / 2, 0.4))
    if kind == "mixed":
        table["a"] = table["a"].mask(random.random(ROWS) < 0.1)
        table["level"] = random.choice(np.array([*"pqrs", None]), ROWS)
    elif kind == "coded":
        is_high = table["label"].rank(pct=True) > 0.5
        table["shop"] = 2 * random.integers(0, 8, ROWS) + (is_high ^ (random.random(ROWS) < 0.05))
    else:
        words = [random.integers(8 * label, 8 * label + 70, 8) for label in y]
        table["note"] = [" ".join(f"w{word}" for word in each) for each in words]
    return load_dataset(table, Settings.parse({"target": "label"}))


def _check_candidate(
    experiment: Experiment, space: Space, candidate: Candidate, is_thorough: bool
) -> None:
    dataset, registry, fold = experiment.dataset, space.catalog.registry, experiment.plan.outer[0]
    assert fold.score
    train, unseen = dataset.table.iloc[fold.train.index], dataset.table.iloc[fold.score.index]
    target, y = dataset.schema.target, dataset.y[fold.train.index]
    position = len(candidate.grid) // 2
    calls = pipeline_call(Recipe.loads(candidate.at(position).dumps()), dataset.schema)
    model = registry.build(calls).fit(train, train["label"])
    for holds, promise in experiment.estimators.promises(model, unseen):
        require(holds, promise)
    odd = target.outputs(model, unseen.assign(b=np.nan, level="never seen", note=None), y)
    require(np.isfinite(odd).all(), "gaps or new levels give no prediction")
    if not is_thorough:
        return
    outputs = target.outputs(model, unseen, y)
    again = target.outputs(_from_source(calls, registry).fit(train, train["label"]), unseen, y)
    require(np.array_equal(outputs, again), "a second fit, from exported code, gives other numbers")
    form = search_form(candidate, space, sample=None, may_be_rough=False)
    assert form.shortcut
    fit = Fit(form.recipe, fold.train, shortcut=replace(form.shortcut, patience=0))
    (outcome,) = Evaluator(experiment.context).run(Assignment(fit, [fold.score]))
    require(not outcome.error, f"its sweep fails: {outcome.error}")
    gap = np.abs(outcome.outputs[position] - outputs).mean() / max(
        np.ptp(target.ideal_outputs(y)), 1
    )
    require(gap < SWEEP_TOLERANCE, f"its sweep differs from a plain fit by {gap:.2f} on average")


def _from_source(calls: Call, registry: Registry) -> BaseEstimator:
    writer, namespace = SourceWriter(registry), dict[str, Any]()
    function = writer.function("build", calls)
    parts = [
        writer.names.import_lines(),
        *chain(*writer.names.definitions()),
        *writer.constants.values(),
    ]
    exec("\n".join([*parts, function]), namespace)
    return namespace["build"]()


def _faults(
    catalog: Catalog,
    family: str,
    kind: str,
    space: dict[str, Plain],
    picker: str,
    is_thorough: bool,
) -> Iterator[str]:
    for task in catalog.families[family].tasks:
        settings = Settings.parse({"space": {family: space}, "families": family})
        if reason := _fault(sample(kind, task), settings, catalog, picker, is_thorough):
            yield f"in {task} on {kind} data, with {space or picker}: {reason}"


def _fault(
    dataset: Dataset, settings: Settings, catalog: Catalog, picker: str, is_thorough: bool
) -> str | None:
    try:
        experiment, (family,) = Experiment(dataset, settings, catalog), settings.families
        own = experiment.space(family, 0)
        own.require_applicable()
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            _check_candidate(experiment, own, own.resolve(PICKERS[picker]), is_thorough)
    except NotApplicable:
        return None
    except Exception as error:
        is_plain = isinstance(error, Breach | FamilyFault | HarnessError)
        reason = str(error) if is_plain else traceback.format_exception_only(error)[-1]
        return " ".join(reason.split())[:300]
    return None


def family_faults(own: list[Declaration], name: str) -> list[str]:
    catalog = Catalog.load(own, [name])
    if name in catalog.broken:
        return [catalog.broken[name]]
    if library := catalog.families[name].absent_library:
        raise Unchecked(f"{library} is not installed")
    if catalog.families[name].raw:
        raise Unchecked(NEEDS_DATA)
    first = (node for _, node in branches(catalog.families[name].first, ""))
    lists = (node for node in first if isinstance(node, Sequence))
    named = {key for changes in lists for change in changes for key in change}
    faults = [
        f"`first` sets {key!r}, which it lacks" for key in named - parameter_names(catalog, name)
    ]
    for picker in PICKERS:
        faults += _faults(catalog, name, "mixed", {}, picker, picker == "its first values")
    return [*faults, *_faults(catalog, name, "text", {}, "its first values", False)]


def _slowness(family: Family) -> tuple[bool, int]:
    return family.pace != "quick", len(family.stages)


def stage_faults(own: list[Declaration], name: str) -> list[str]:
    """Every option, in front of each task's quickest family that uses the stage."""
    catalog = Catalog.load(own)
    users = [family for family in catalog.families if name in catalog.stages_of(family)]
    if not users:
        return ["no family uses it: name it in a family's `stages`, or give it `families`"]
    users.sort(key=lambda each: _slowness(catalog.families[each]))
    quickest = {task: each for each in reversed(users) for task in catalog.families[each].tasks}
    stage, catalog = catalog.stages[name], Catalog.load(own, quickest.values())
    kind = stage.on if stage.on in ("text", "coded") else "mixed"
    return [
        fault
        for family in dict.fromkeys(quickest.values())
        for option in stage.options
        for fault in _faults(catalog, family, kind, {name: option}, "its first values", True)
    ]


def metric_faults(own: list[Declaration], name: str) -> list[str]:
    metric = own_metric(name, None, own)
    assert metric
    given = metric.source.load()
    if columns_read_by(given, ["any"]) or names_classes(given):
        raise Unchecked(NEEDS_DATA)
    dataset = sample("text", task_implied_by(given) or "classification")
    target = dataset.schema.target
    if isinstance(target, Classes):  # scorers take the label 1 for positive
        target = replace(target, classes=[0, 1])
    try:
        adopt(given, name, "", target, dataset.truth())
    except SettingsError as error:
        return [str(error)]
    return []


def _declaration_of(file: Path) -> Declaration:
    declaration = Declaration.read(file, "models")
    try:
        nodes = ast.walk(ast.parse(declaration.source))
    except SyntaxError as error:
        raise SettingsError(f"{file} is not valid Python: {error}") from error
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    folders = [folder for folder, (variable, _) in FOLDERS.items() if variable in names]
    return replace(declaration, folder=folders[0]) if folders else declaration


def checks_for(file: Path | None) -> Iterator[tuple[str, list[str] | str]]:
    """Each declaration's name and faults, or why it cannot be checked.

    That is a file's, else the user's own, else the built-in ones.
    """
    home = file.resolve().parents[1] if file else Path("search_spaces")
    own = own_declarations(None, home.parent) if home.name == "search_spaces" else []
    chosen: list[Declaration]
    if file:
        chosen = [_declaration_of(file)]
        own += chosen
    else:
        chosen = own or declarations_in(builtin_folder("search_spaces"), is_builtin=True)
    checks = {"models": family_faults, "preprocessing": stage_faults, "metrics": metric_faults}
    for each in chosen:
        try:
            yield f"{each.folder}/{each.name}.py", checks[each.folder](own, each.name)
        except Unchecked as reason:
            yield f"{each.folder}/{each.name}.py", str(reason)
