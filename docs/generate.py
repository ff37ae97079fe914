"""Write the pages that come from the code: `python docs/generate.py [FOLDER]`."""

import sys
from pathlib import Path

from harness.cli.options import described, flag_of
from harness.config.options import GROUPS
from harness.present.terminal.listing import default_options, searched_parameters
from harness.space.catalog import Catalog

NOTICE = "<!-- Written by docs/generate.py; edit the source instead. -->"


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def options_page():
    yield "# Options"
    yield (
        "Each option has one name on the command line, in a study file and in Python, where "
        "dashes become underscores. Options that take a column may be repeated, or given as a list."
    )
    for group in GROUPS:
        rows = [
            (
                "`" + f"{flag_of(name, field) or name} {field.title}".strip() + "`",
                f"`{field.default}`" if field.default not in (None, [], {}) else "",
                described(field.description)
                + ("" if flag_of(name, field) else " Not on the command line."),
            )
            for name, field in group.model_fields.items()
        ]
        yield f"## {group.__doc__}"
        yield table(["Option", "Default", "Meaning"], rows)


def listed(ranges):
    return "<br>".join(f"`{name}`: {values}" for name, values in ranges.items())


def spaces_page():
    catalog = Catalog.load()
    yield "# Families and stages"
    yield (
        "An option is offered only where the data calls for it: see "
        "[preprocessing](preprocessing.md). A study can ask for any option of any stage."
    )
    yield "## Families"
    yield table(
        ["Family", "Parameters", "Stage options searched by default"],
        [
            (
                f"`{name}`: {catalog.declarations['models', name].summary}",
                listed(searched_parameters(catalog, name, of_stages=False)),
                listed({k: v for k, v in default_options(catalog, name).items() if "," in v}),
            )
            for name in catalog.families
        ],
    )
    ranges = searched_parameters(catalog, "knn", of_stages=True)  # it has every stage
    yield "## Stages"
    yield table(
        ["Stage", "Works on", "Options", "Parameters"],
        [
            (
                f"`{name}`: {catalog.declarations['preprocessing', name].summary}",
                stage.on,
                ", ".join(stage.options),
                listed({k: v for k, v in ranges.items() if k.startswith(f"{name}.")}),
            )
            for name, stage in sorted(catalog.stages.items(), key=lambda each: each[1].order)
        ],
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for page, parts in (("options.md", options_page()), ("spaces.md", spaces_page())):
        (folder / page).write_text("\n\n".join([NOTICE, *parts]) + "\n", "utf-8")
