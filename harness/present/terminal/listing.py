"""What there is to run, read from the declarations."""

from pathlib import Path

from harness.base.versions import how_to_install
from harness.config.studies import declared_datasets, read_toml
from harness.errors import HarnessError
from harness.present.terminal.console import console, plain, table
from harness.space.catalog import EVERY_FAMILY, Catalog, Declared
from harness.space.declarations import Family
from harness.space.nodes import Choice, Float, Sweep, branches
from harness.tasks.metrics import DEFAULTS, METRICS, OBJECTIVES


def searched_parameters(catalog: Catalog, family: str, of_stages: bool) -> dict[str, str]:
    """Each open parameter of the model, or of its stages, and its range in words."""
    found: dict[str, list[str]] = {}
    for name, node in catalog.nodes_of(family):
        if isinstance(node, Choice | Float) and (name.split(".")[0] in catalog.stages) == of_stages:
            words = f"{node} (swept)" if isinstance(node, Sweep) else str(node)
            found.setdefault(name, []).append(words)
    return {name: "; on other data, ".join(dict.fromkeys(ranges)) for name, ranges in found.items()}


SLOTS_OF_ONE_TASK = {"rows": "classification", "target": "regression"}


def default_options(catalog: Catalog, family: str) -> dict[str, str]:
    """The options that a family's default search may offer, by stage."""
    found = {}
    tasks = catalog.families[family].tasks
    for name, stage in catalog.stages_of(family).items():
        if SLOTS_OF_ONE_TASK.get(stage.on, tasks[0]) not in tasks:
            continue
        names = catalog.families[family].options.get(name) or stage.default or stage.options
        lists = [each for _, each in branches(names, "") if isinstance(each, list | tuple | dict)]
        found[name] = ", ".join(dict.fromkeys(option for each in lists for option in each))
    return found


def _section(headers: list[str], rows: list[tuple[str, ...]]) -> None:
    made = table(*headers)
    for row in rows:
        made.add_row(*map(plain, row))
    console().print(made, "")


def _label(declaration: Declared) -> str:
    return declaration.name + ("" if declaration.is_builtin else " (yours)")


def _when_it_runs(family: Family) -> str:
    if library := family.absent_library:
        return f" Not installed; {how_to_install(library)}."
    return " Runs only when named." if family.when_named else ""


def _print_families(catalog: Catalog) -> None:
    rows = []
    for name, family in catalog.families.items():
        declaration = catalog.declarations["models", name]
        tasks = "both" if len(family.tasks) > 1 else family.tasks[0]
        rows.append((_label(declaration), tasks, declaration.summary + _when_it_runs(family)))
    _section(["Family", "Task", ""], [*rows, *((n, "", why) for n, why in catalog.broken.items())])
    console().print(f"--families {EVERY_FAMILY} asks for every installed family of the task.\n")


def _described_metric(declaration: Declared) -> str:
    try:
        declared = declaration.load()
    except (HarnessError, ImportError, OSError) as error:
        return f"It does not load: {error}"
    function = getattr(declared, "function", None)
    return declaration.summary or ((function and function.__doc__) or "").strip().partition("\n")[0]


def _print_metrics(catalog: Catalog) -> None:
    rows = []
    for task, default in DEFAULTS.items():
        others = [name for name in OBJECTIVES if METRICS[name].task == task and name != default]
        rows.append((task, ", ".join([f"{default} (default)", *others])))
    declared = (each for each in catalog.declarations.values() if each.folder == "metrics")
    _section(["Metrics", ""], rows + [(_label(each), _described_metric(each)) for each in declared])
    console().print("--metric also takes the name of any of scikit-learn's scorers.")


def _print_search(catalog: Catalog, family: str) -> None:
    sections = {
        (family, "Range"): searched_parameters(catalog, family, False),
        ("Stage", "Searched by default"): default_options(catalog, family),
        ("Stage parameter", "Range"): searched_parameters(catalog, family, True),
    }
    for headers, rows in sections.items():
        if rows:
            _section(list(headers), list(rows.items()))
    if not any(sections.values()):
        console().print(plain(f"{family} has nothing to search, and is fitted as it is."))


def print_listing(catalog: Catalog, family: str | None) -> None:
    if family in catalog.families:
        _print_search(catalog, family)
        return
    _print_families(catalog)
    stages = [
        (_label(declaration), f"{declaration.summary} [{', '.join(stage.options)}]")
        for name, stage in catalog.stages.items()
        for declaration in [catalog.declarations["preprocessing", name]]
    ]
    _section(["Stage", ""], list(stages))
    datasets = declared_datasets(Path()).items()
    _section(["Dataset", ""], [(n, read_toml(path).get("description", "")) for n, path in datasets])
    _print_metrics(catalog)
