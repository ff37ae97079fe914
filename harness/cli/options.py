"""Command-line options, generated from the settings."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin

import click
from pydantic.fields import FieldInfo

from harness.config.options import DEFAULT_MARGIN, Options

FILE = click.Path(dir_okay=False, path_type=Path)
out_option = click.option(
    "--out", default="leaderboards", metavar="DIR", help="Where runs are stored."
)
margin_option = click.option(
    "--margin",
    type=click.FloatRange(min=0),
    default=DEFAULT_MARGIN,
    show_default=True,
    help="Gaps up to this count as equivalent; for a metric with units, as a share.",
)
declarations_option = click.option(
    "--search-spaces", type=Path, metavar="DIR", help="Further declarations that you trust."
)
family_option = click.option("--family", metavar="NAME", help="A family (default: the winner).")
trial_option = click.option("--trial", type=int, metavar="N", help="A trial of its final search.")


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    data = click.option("--data", metavar="FILE", help="Where the training data is now.")
    return out_option(data(declarations_option(command)))


def described(text: str) -> str:
    """An option's description, with the list of metrics where it asks for it."""
    from harness.tasks.metrics import OBJECTIVES  # only now, since it needs NumPy

    return text.replace("{metrics}", ", ".join(OBJECTIVES))


class SettingOption(click.Option):
    group = "Options"


def flag_of(name: str, field: FieldInfo) -> str | None:
    """None for the tables, which only a study file or Python can give."""
    dashed = name.replace("_", "-")
    if field.annotation is bool:
        return f"--{dashed}/--no-{dashed}"
    return f"--{dashed}" if field.title else None


def with_options(*groups: type[Options]) -> Callable[[Any], Any]:
    """Values stay text for the settings to validate, and None stands for 'not given'."""

    def decorate(function: Any) -> Any:
        for group in reversed(groups):
            option_class = type("Option", (SettingOption,), {"group": group.__doc__})
            for name, field in reversed(group.model_fields.items()):
                if flag := flag_of(name, field):
                    is_shown = field.title and field.default
                    default = f"  [default: {field.default}]" if is_shown else ""
                    function = click.option(
                        flag,
                        name,
                        cls=option_class,
                        default=None,
                        multiple=get_origin(field.annotation) is list,
                        metavar=field.title or None,
                        help=f"{field.description}{default}",
                    )(function)
        return function

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


class GroupedCommand(click.Command):
    """Shows its options under their groups' headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                groups[getattr(param, "group", SettingOption.group)].append(
                    (record[0], described(record[1]))
                )
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)
