"""The commands that read stored runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.options import (
    FILE,
    margin_option,
    out_option,
    run_options,
)
from harness.config.options import DEFAULT_MARGIN

if TYPE_CHECKING:
    from harness.results.board import Leaderboard


def print_board(board: "Leaderboard", margin: float = DEFAULT_MARGIN) -> None:
    from harness.present.terminal.console import console
    from harness.present.terminal.leaderboard import renderable

    if sys.stdout.isatty():
        console().print(renderable(board.run, margin))
    else:
        click.echo(board.format("table", margin), nl=False)


@click.command()
@click.argument("run", required=False)
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"]),
    default="table",
)
@click.option("--details", is_flag=True, help="Add paired comparisons, every metric and recipes.")
@margin_option
@out_option
def show(run: str | None, style: str, details: bool, margin: float, out: str) -> None:
    """Print a leaderboard. RUN is a run's folder or a dataset's name (default: the latest)."""
    from harness.api import load

    board = load(run, out=out)
    if style != "table":
        click.echo(board.format(style, margin), nl=False)
        return
    print_board(board, margin)
    if details:
        from harness.present.terminal.details import print_details

        print_details(board.run, margin)


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="Write the comparison as Parquet.")
@click.option(
    "--diagram", type=FILE, help="Draw the critical-difference diagram (.png, .svg, .pdf)."
)
@out_option
def compare(runs: tuple[str, ...], output: Path | None, diagram: Path | None, out: str) -> None:
    """Rank the families across several datasets' runs."""
    from harness.api import compare, load
    from harness.present.terminal.details import print_comparison

    comparison = compare(*(load(run, out=out) for run in runs))
    print_comparison(comparison)
    if output:
        comparison.to_parquet(output)
    if diagram:
        comparison.diagram().savefig(diagram, dpi=150)


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True)
@margin_option
@run_options
def report(runs: tuple[str, ...], output: Path, margin: float, **where: Any) -> None:
    """Write one self-contained HTML report on one run or many."""
    from harness.api import load, write_report

    write_report([load(run, **where) for run in runs], output, margin)
    click.echo(f"Wrote {output}", err=True)


@click.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, default="journal.log", show_default=True)
@out_option
def journal(run: str, output: Path, out: str) -> None:
    """Write a run's studies as an Optuna journal, for optuna-dashboard."""
    from harness.api import load

    load(run, out=out).write_journal(output)
    click.echo(f"Wrote {output}. Open it with: optuna-dashboard {output.resolve()}", err=True)
