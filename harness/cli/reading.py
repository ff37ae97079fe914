"""The commands that read stored runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli.options import (
    FILE,
    declarations_option,
    margin_option,
    out_option,
    run_options,
)
from harness.config.options import DEFAULT_MARGIN

if TYPE_CHECKING:
    from rich.console import RenderableType

    from harness.results.board import Leaderboard

style_option = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"]),
    default="table",
)


def _print(*parts: RenderableType) -> None:
    from harness.present.terminal.console import as_text, console

    if not sys.stdout.isatty():
        click.echo(as_text(*parts), nl=False)
        return
    for part in parts:
        console().print(part)


def print_board(
    board: Leaderboard, margin: float = DEFAULT_MARGIN, has_details: bool = False
) -> None:
    from harness.present.terminal.details import details
    from harness.present.terminal.leaderboard import answer, renderable

    parts = [renderable, details, answer] if has_details else [renderable, answer]
    _print(*(part(board.run, margin) for part in parts))


@click.command()
@click.argument("run", required=False)
@style_option
@click.option("--details", is_flag=True, help="Add paired comparisons, every metric and recipes.")
@click.option("--by", metavar="COL", help="Score the subgroups of a column instead.")
@click.option("--family", metavar="NAME", help="With --by: a family (default: the winner).")
@click.option("--data", metavar="FILE", help="With --by: where the training data is now.")
@declarations_option
@margin_option
@out_option
def show(
    run: str | None,
    style: str,
    details: bool,
    by: str | None,
    family: str | None,
    data: str | None,
    search_spaces: Path | None,
    margin: float,
    out: str,
) -> None:
    """Print a leaderboard. RUN is a run's folder or a dataset's name (default: the latest)."""
    from harness.api import load

    if by is None and (family or data):
        raise click.UsageError("--family and --data go with --by COL. Add that, or remove them.")
    if by is not None and details:
        raise click.UsageError("--by and --details show different things. Give only one.")
    board = load(run, out=out, data=data, search_spaces=search_spaces)
    if by is not None:
        _print_subgroups(board, by, family, style)
    elif style == "table":
        print_board(board, margin, details)
    else:
        click.echo(board.format(style, margin), nl=False)


def _print_subgroups(board: Leaderboard, column: str, family: str | None, style: str) -> None:
    from harness.present.terminal.subgroups import formatted, renderable

    if style == "table":
        _print(renderable(board.run, column, family))
    else:
        click.echo(formatted(board.run, column, family, style), nl=False)


@click.command()
@click.argument("runs", nargs=-1, required=True)
@style_option
@click.option("--mixed", is_flag=True, help="Pool runs whose budgets, folds or thresholds differ.")
@click.option("-o", "--output", type=FILE, help="Write the comparison as Parquet.")
@click.option(
    "--diagram", type=FILE, help="Draw the critical-difference diagram (.png, .svg, .pdf)."
)
@click.option("--out", metavar="DIR", help="Where runs are stored, if not where the study says.")
def compare(
    runs: tuple[str, ...],
    style: str,
    mixed: bool,
    output: Path | None,
    diagram: Path | None,
    out: str | None,
) -> None:
    """Rank the families across datasets. RUNS are runs, datasets' names or a study.toml."""
    from harness.present.terminal.comparison import renderable
    from harness.results.comparison import compared

    comparison = compared(runs, mixed, out)
    if style == "table":
        _print(renderable(comparison))
    else:
        click.echo(comparison.format(style), nl=False)
    if output:
        comparison.to_parquet(output)
    if diagram:
        comparison.diagram().savefig(diagram, dpi=150)


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True)
@margin_option
@run_options
def report(
    runs: tuple[str, ...],
    output: Path,
    margin: float,
    out: str,
    data: str | None,
    search_spaces: Path | None,
) -> None:
    """Write one self-contained HTML report on one run or many."""
    from harness.api import load, write_report

    boards = [load(run, out=out, data=data, search_spaces=search_spaces) for run in runs]
    write_report(boards, output, margin)
    click.echo(f"Wrote {output}", err=True)


@click.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, default="journal.log", show_default=True)
@out_option
def journal(run: str, output: Path, out: str) -> None:
    """Write a run's searches as an Optuna journal, for optuna-dashboard."""
    from harness.api import load

    load(run, out=out).write_journal(output)
    click.echo(f"Wrote {output}. Open it with: optuna-dashboard {output.resolve()}", err=True)
