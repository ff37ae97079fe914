"""What the page shows for one row of the leaderboard."""

import ast
from dataclasses import dataclass, field

from harness.data.dataset import Dataset
from harness.errors import RunError
from harness.present.report import spaces, tuning
from harness.present.report.blocks import Block, Code, Section, Text
from harness.present.report.classification.examiner import Examiner
from harness.present.report.overview import REFERENCES
from harness.present.report.wording import for_others, sentences
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun


@dataclass(frozen=True)
class Panel:
    family: str
    summary: str
    warning: str = ""
    sections: list[Section] = field(default_factory=list)


def panel(run: StoredRun, examiner: Examiner, family: str, dataset: Dataset | None) -> Panel:
    """`dataset` is None where the training data is not at hand."""
    row = run.table.set_index("family").loc[family]
    if row["status"] != "ok":
        return Panel(family, f"It has no score ({row['status']}).", for_others(row["reason"]))
    sections = [
        *examiner.from_predictions(family, dataset),
        _reliance(run, examiner, family) if dataset else None,
        tuning.section(run, family),
        _recipe(run, family),
    ]
    place = REFERENCES.get(family) or f"Rank {row['rank']} of {len(run.ranked)}."
    summary = sentences(place, f"Its {run.metric.name} is {row['score']:.4f}.")
    return Panel(family, summary, examiner.warning(family), [each for each in sections if each])


def _reliance(run: StoredRun, examiner: Examiner, family: str) -> Section | None:
    if [family] != run.ranked[:1]:
        return None
    try:
        return examiner.from_refit(family)
    except RunError as error:  # its declaration is not installed
        return Section("What it relies on", [_left_out(error)])


def _recipe(run: StoredRun, family: str) -> Section:
    settings = spaces.choices(run, family)
    blocks: list[Block] = [settings] if settings.rows else []
    try:
        recipe = Recipe.loads(run.row(family)["recipe"])
        script = run.origin.script(recipe, run.description(family), is_shared=True)
        blocks.append(Code(_function(script, "build_pipeline"), script))
    except RunError as error:
        blocks.append(_left_out(error))
    return Section("Its settings and code", blocks)


def _function(script: str, name: str) -> str:
    functions = (each for each in ast.parse(script).body if isinstance(each, ast.FunctionDef))
    found = next(each for each in functions if each.name == name)
    return "\n".join(script.split("\n")[found.lineno - 1 : found.end_lineno])


def _left_out(error: RunError) -> Text:
    return Text(f"This part is left out. {for_others(str(error))}", "note")
