"""Write the pages that come from the code: `python docs/generate.py [FOLDER]`."""

import inspect
import sys
from functools import cached_property
from pathlib import Path

import harness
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
        "[preprocessing](preprocessing.md). A study can ask for any option of a family's stages."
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


def signature_of(function):
    """Names and defaults. The options have a page of their own."""
    own, has_options = [], False
    for each in inspect.signature(function).parameters.values():
        if function in (harness.run, harness.run_all) and each.kind is each.KEYWORD_ONLY:
            has_options = True
        elif each.name != "self":
            default = each.default
            if (
                not isinstance(default, bool | int | float | str | None)
                and default is not each.empty
            ):
                default = Ellipsis
            own.append(each.replace(annotation=each.empty, default=default))
    own += [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)] * has_options
    return str(inspect.Signature(own)).replace("Ellipsis", "...")


def prose_of(thing):
    return inspect.cleandoc(thing.__doc__).partition(f"\n\n{GROUPS[0].__doc__}:")[0]


def members_of(kind):
    for name, member in vars(kind).items():
        is_attribute = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_attribute or callable(member)) and member.__doc__:
            call = "" if is_attribute else signature_of(member)
            yield f"`{name}{call}`", " ".join(prose_of(member).split())


def python_page():
    yield "# Python reference"
    yield "Everything is imported from `harness`. `**options` are [these](options.md)."
    things = {name: getattr(harness, name) for name in harness.__all__}
    held = ("Leaderboard", "Model")
    errors = [name for name in things if name.endswith("Error")]
    yield "## Functions"
    for name, thing in things.items():
        if inspect.isfunction(thing):
            yield f"### `{name}{signature_of(thing)}`\n\n{prose_of(thing)}"
    for name in held:
        yield f"## `{name}`\n\n{prose_of(things[name])}"
        yield table(["Member", "Meaning"], members_of(things[name]))
    yield "## Declarations"
    for name, thing in things.items():
        if inspect.isclass(thing) and name not in (*held, *errors):
            yield f"### `{name}{signature_of(thing)}`\n\n{prose_of(thing)}"
    yield "## Errors"
    yield table(["Error", "Meaning"], [(f"`{name}`", prose_of(things[name])) for name in errors])


PAGES = {"options.md": options_page, "spaces.md": spaces_page, "python.md": python_page}

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for page, parts in PAGES.items():
        (folder / page).write_text("\n\n".join([NOTICE, *parts()]) + "\n", "utf-8")
