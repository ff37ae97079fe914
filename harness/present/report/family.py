"""What the page shows for one row of the leaderboard."""

import ast
import json
import re
from dataclasses import dataclass, field

from harness.base.calls import given_in
from harness.data.dataset import Dataset
from harness.errors import RunError
from harness.present import advice, standings, terms
from harness.present.report import spaces, tuning
from harness.present.report.blocks import Block, Code, Section
from harness.present.report.examiner import Examiner, left_out
from harness.present.report.overview import REFERENCES
from harness.present.report.wording import for_others, sentences, without_folders
from harness.recipe.recipe import Recipe
from harness.store.stored import StoredRun

STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
HAS_OBJECT = (
    "This model holds an object that was given in Python. Its script would carry that as a pickle, "
    "which a page for others should not."
)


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
        examiner.from_refit(family) if dataset and [family] == run.ranked[:1] else None,
        tuning.section(run, family),
        _recipe(run, family),
    ]
    place = REFERENCES.get(family) or f"Rank {row['rank']} of {len(run.ranked)}."
    written = terms.digits_of(run).score
    tested = written(row["test_score"])
    summary = sentences(
        place,
        "Scored as it was given, without tuning." if family in spaces.untuned_families(run) else "",
        f"Its {run.metric.name} is {written(row['score'])}.",
        f"On the test set, its final model scored {tested}." if tested else "",
    )
    doubt = advice.on_auto(standings.full_table(run)) if family == "auto" else ""
    warning = sentences(examiner.warning(family), doubt)
    return Panel(family, summary, warning, [each for each in sections if each])


def _recipe(run: StoredRun, family: str) -> Section:
    settings = spaces.choices(run, family)
    blocks: list[Block] = [settings] if settings.rows else []
    try:
        script = _script(run, family)
        blocks.append(Code(_function(script, "build_pipeline"), script))
    except RunError as error:
        blocks += left_out("Its code is", [error])
    return Section("Its settings and code", blocks)


def _script(run: StoredRun, family: str) -> str:
    """With no pickle, and no folders but in the data's own names and values."""
    recipe = Recipe.loads(run.row(family)["recipe"])
    if given_in(recipe.to_json()):
        raise RunError(HAS_OBJECT)
    script = run.origin.script(recipe, run.description(family), is_shared=True)
    of_data = json.dumps(run.metadata["schema"], ensure_ascii=False)
    return STRING.sub(lambda m: m[0] if m[0] in of_data else f'"{without_folders(m[1])}"', script)


def _function(script: str, name: str) -> str:
    functions = (each for each in ast.parse(script).body if isinstance(each, ast.FunctionDef))
    found = next(each for each in functions if each.name == name)
    return "\n".join(script.split("\n")[found.lineno - 1 : found.end_lineno])
