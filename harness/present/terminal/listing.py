"""What there is to run, read from the declarations."""

from pathlib import Path

from harness.config.studies import declared_datasets, read_toml
from harness.present.terminal.console import console, plain, table
from harness.space.catalog import Catalog
from harness.space.nodes import Choice, Float, Sweep, branches
from harness.tasks.metrics import OBJECTIVES


def searched_parameters(catalog: Catalog, family: str, of_stages: bool) -> dict[str, str]:
    """Each open parameter of the model, or of its stages, and its range in words."""
    found: dict[str, list[str]] = {}
    for name, node in catalog.nodes_of(family):
        if isinstance(node, Choice | Float) and (name.split(".")[0] in catalog.stages) == of_stages:
            words = f"{node} (swept)" if isinstance(node, Sweep) else str(node)
            found.setdefault(name, []).append(words)
    return {name: " or ".join(dict.fromkeys(ranges)) for name, ranges in found.items()}


def default_options(catalog: Catalog, family: str) -> dict[str, str]:
    """The options that a family's default search may offer, by stage."""
    found = {}
    for name, stage in catalog.stages_of(family).items():
        names = catalog.families[family].options.get(name) or stage.default or stage.options
        lists = [each for _, each in branches(names, "") if isinstance(each, list | tuple | dict)]
        found[name] = ", ".join(dict.fromkeys(option for each in lists for option in each))
    return found


def _section(headers: list[str], rows: list[tuple[str, ...]]) -> None:
    made = table(*headers)
    for row in rows:
        made.add_row(*map(plain, row))
    console().print(made, "")


def print_listing(catalog: Catalog, family: str | None) -> None:
    def label(folder: str, name: str) -> tuple[str, str]:
        declaration = catalog.declarations[folder, name]
        return name + ("" if declaration.is_builtin else " (yours)"), declaration.summary

    if family in catalog.families:
        _section([family, "Range"], list(searched_parameters(catalog, family, False).items()))
        _section(["Stage", "Searched by default"], list(default_options(catalog, family).items()))
        _section(
            ["Stage parameter", "Range"], [*searched_parameters(catalog, family, True).items()]
        )
        return
    families = [label("models", name) for name in catalog.families]
    _section(["Family", ""], [*families, *catalog.broken.items()])
    stages = [
        (name, f"{summary} [{', '.join(stage.options)}]")
        for key, stage in catalog.stages.items()
        for name, summary in [label("preprocessing", key)]
    ]
    _section(["Stage", ""], list(stages))
    datasets = declared_datasets(Path()).items()
    _section(["Dataset", ""], [(n, read_toml(path).get("description", "")) for n, path in datasets])
    console().print(f"Metrics: {', '.join(OBJECTIVES)}")
