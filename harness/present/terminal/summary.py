"""What was understood of a dataset."""

from collections import defaultdict
from typing import TYPE_CHECKING

import pandas as pd
from rich.table import Table

from harness.portable.cells import MISSING, NOT_A_NUMBER, by_cell
from harness.portable.columns import BLANKS
from harness.portable.measures import SCALES
from harness.present.terminal.console import console, plain, table

if TYPE_CHECKING:
    from harness.data.dataset import Dataset
    from harness.data.roles import Role
    from harness.data.schema import Schema
    from harness.search.experiment import Experiment

MOST_LISTED = 6
MOST_COLUMNS = 200
FEATURE_KINDS = ("numeric", "ordinal", "categorical", "date", "text")
FORMS = {
    "amount": "with <, > or a sign",
    "duration": "in seconds",
    "tags": "tags",
    "shape": "digits masked",
    "sparse": "sparse matrix",
}

type Fact = tuple[str, str]


def _listed(items: list[str], most: int = MOST_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def _facts(experiment: Experiment) -> list[Fact]:
    dataset, plan = experiment.dataset, experiment.plan
    notes = [("Note", note) for note in experiment.notes]
    about_target = dataset.schema.target.summary(dataset.y, dataset.weights)
    return [*about_target, *_role_facts(dataset), ("Folds", plan.description), *notes]


def _role_facts(dataset: Dataset) -> list[Fact]:
    schema = dataset.schema
    used = {kind.capitalize(): schema.names(kind) for kind in FEATURE_KINDS}
    used["Text"] = [r.name for r in schema.roles if r.kind == "text" and r.form != "sparse"]
    used["Matrix"] = [role.name for role in schema.roles if role.form == "sparse"]
    used["Unpacked"] = [f"{name} ({each['holds']})" for name, each in schema.nested.items()]
    used["Constructed"] = list(schema.features)
    facts = [(label, _listed(names)) for label, names in used.items() if names]
    left_out: dict[str, list[str]] = defaultdict(list)
    for role in schema.roles:
        if not role.is_feature:
            left_out[role.reason].append(role.name)
    if why := [f"{_listed(names)} ({reason})" for reason, names in left_out.items()]:
        facts.append(("Left out", "; ".join(why)))
    return facts


def _reading(role: Role, schema: Schema) -> str:
    if not role.is_feature:
        return f"left out: {role.reason}"
    if role.kind == "date":
        return f"date: {', '.join([*role.parts, *(f'days since {name}' for name in role.since)])}"
    if role.kind == "ordinal":
        order = schema.orders[role.name]
        return f"ordinal: {order[0]} to {order[-1]}"
    if role.form == "sparse":
        return FORMS[role.form]
    sizes = SCALES.get(role.unit, {})
    unit = next((name for name in sizes if sizes[name] == 1), role.unit)
    how = f"in {unit}" if unit else FORMS.get(role.form)
    return f"{role.kind}: {how}" if how else role.kind


def _known_cells(dataset: Dataset, role: Role) -> pd.Series:
    """As the models get them, or else as the file has them, less those that spell a gap."""
    is_prepared = role.is_feature and role.kind not in ("date", "ordinal")
    cells = (dataset.prepared if is_prepared else dataset.table)[role.name].dropna()
    if cells.dtype.kind != "O":
        return cells
    if is_prepared:
        return cells[~cells.isin(BLANKS)]
    gaps = NOT_A_NUMBER if role.kind == "date" else MISSING
    return cells[~by_cell(cells, lambda text: text.str.lower().isin(gaps))]


def _columns(dataset: Dataset) -> Table:
    made = table("Column", "Role", ">Missing", ">Distinct", "Example")
    for role in dataset.schema.roles[:MOST_COLUMNS]:
        known = _known_cells(dataset, role)
        example = known.iloc[0] if len(known) else ""
        made.add_row(
            plain(role.name),
            plain(_reading(role, dataset.schema)),
            f"{len(dataset.table) - len(known):,}",
            f"{known.nunique():,}",
            plain(f"{example:g}" if isinstance(example, float) else example)[:20],
        )
    return made


def print_summary(name: str, experiment: Experiment, is_brief: bool) -> None:
    """Before a run, briefly and on stderr; for `inspect`, column by column on stdout."""
    screen, dataset = console(stderr=is_brief), experiment.dataset
    screen.print(f"{plain(name)}: {dataset.y.size:,} rows", style="bold")
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in _facts(experiment):
        grid.add_row(f"  {label}", plain(text))
    screen.print(grid)
    screen.print()
    if not is_brief:
        screen.print(_columns(dataset))
        if (hidden := len(dataset.schema.roles) - MOST_COLUMNS) > 0:
            screen.print(f"and {hidden:,} more columns")
