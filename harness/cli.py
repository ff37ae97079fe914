"""The `harness` command. Each subcommand imports what it needs, so that --help is instant."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness import __version__
from harness.cli_options import GroupedCommand, given, with_options
from harness.errors import HarnessError
from harness.settings import DEFAULT_MARGIN, GROUPS, ReadOptions

if TYPE_CHECKING:
    from harness.results.board import Leaderboard
    from harness.results.model import Model

FILE = click.Path(dir_okay=False, path_type=Path)
out_option = click.option(
    "--out", default="leaderboards", metavar="DIR", help="Where runs are stored."
)
margin_option = click.option(
    "--margin",
    type=click.FloatRange(min=0),
    default=DEFAULT_MARGIN,
    show_default=True,
    help="Gaps up to this count as equivalent.",
)
declarations_option = click.option(
    "--search-spaces", type=Path, metavar="DIR", help="Further declarations that you trust."
)
family_option = click.option("--family", metavar="NAME", help="A family (default: the winner).")
trial_option = click.option("--trial", type=int, metavar="N", help="A trial of its final study.")


def run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    data = click.option("--data", metavar="FILE", help="Where the training data is now.")
    return out_option(data(declarations_option(command)))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="automl-harness")
def cli() -> None:
    """Rank tuned model families with nested validation, and get the winner as plain code.

    \b
    harness run titanic.csv --target Survived --metric f1
    harness show titanic
    harness reproduce titanic
    harness export titanic -o best.py
    """


def _print_board(board: "Leaderboard", margin: float = DEFAULT_MARGIN) -> None:
    from harness.show.console import console
    from harness.show.leaderboard import renderable

    if sys.stdout.isatty():
        console().print(renderable(board, margin))
    else:
        click.echo(board.format("table", margin), nl=False)


def _model(run: str, family: str | None, trial: int | None = None, **where: Any) -> "Model":
    from harness.api import load

    board = load(run, **where)
    model = board.best if family is None else board[family]
    return model if trial is None else model.trial(trial)


@cli.command(cls=GroupedCommand)
@click.argument("data", nargs=-1, required=True)
@with_options(*GROUPS)
def run(data: tuple[str, ...], **options: Any) -> None:
    """Tune and rank the families on DATA: files, dataset names or a study.toml."""
    from harness.api import run_each

    is_all_ranked = True
    for board in run_each(*data, **given(options)):
        _print_board(board)
        click.echo(f"Stored in {os.path.relpath(board.folder)}\n", err=True)
        is_all_ranked &= bool(board.ranked)
    sys.exit(0 if is_all_ranked else 1)


@cli.command(cls=GroupedCommand)
@click.argument("data", nargs=-1, required=True)
@with_options(*GROUPS)
def inspect(data: tuple[str, ...], **options: Any) -> None:
    """Say how DATA would be understood and split, fitting nothing."""
    from harness.runner import prepare
    from harness.show.summary import print_summary
    from harness.studies import requests_for

    for request in (request for each in data for request in requests_for(each, given(options))):
        print_summary(request.name, prepare(request), is_brief=False)


@cli.command()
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
    _print_board(board, margin)
    if details:
        from harness.show.details import print_details

        print_details(board, margin)


@cli.command()
@click.argument("run")
@family_option
@trial_option
@run_options
def reproduce(**options: Any) -> None:
    """Refit from the stored recipes; exit 0 only if the stored results are matched."""
    from harness.show.details import print_reproduction

    reproduction = _model(**options).reproduce()
    print_reproduction(reproduction)
    sys.exit(0 if reproduction else 1)


@cli.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, help="The script to write (default: print it).")
@family_option
@trial_option
@click.option("--fold", type=int, metavar="K", help="The recipe chosen in an outer fold.")
@click.option("--repeat", type=int, default=0, metavar="R", help="That fold's repeat.")
@run_options
def export(output: Path | None, fold: int | None, repeat: int, **options: Any) -> None:
    """Write a recipe as a plain scikit-learn script."""
    if fold is not None and options["trial"] is not None:
        raise click.UsageError("--trial counts in the final study, so it cannot go with --fold.")
    model = _model(**options)
    model = model if fold is None else model.fold(fold, repeat)
    if output is None:
        click.echo(model.script(), nl=False)
    else:
        model.export(_not_an_input(output, model.board.origin.source.location))
        click.echo(f"Wrote {model.family} to {output}", err=True)


@cli.command(cls=GroupedCommand)
@click.argument("run")
@click.argument("new")
@click.option("-o", "--output", type=FILE, help="A CSV or Parquet file (default: print CSV).")
@family_option
@run_options
@with_options(ReadOptions)
def predict(new: str, output: Path | None, **options: Any) -> None:
    """Score the rows of NEW with the final recipe, fitted on all training rows."""
    from harness.portable.readers import write_csv

    reading = given({name: options.pop(name) for name in ReadOptions.model_fields})
    model = _model(**options)
    if output is None:
        click.echo(write_csv(model.predict(new, **reading)), nl=False)
        return
    _not_an_input(output, new, model.board.origin.source.location)
    answers = model.predict(new, **reading)
    answers.to_parquet(output) if output.suffix == ".parquet" else write_csv(answers, output)
    click.echo(f"Wrote {len(answers):,} predictions of {model.family} to {output}", err=True)


def _not_an_input(output: Path, *inputs: str) -> Path:
    if output.exists() and any(Path(each).exists() and output.samefile(each) for each in inputs):
        raise click.UsageError(f"{output} is the data. Write to another file.")
    return output


@cli.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="Write the comparison as Parquet.")
@click.option(
    "--diagram", type=FILE, help="Draw the critical-difference diagram (.png, .svg, .pdf)."
)
@out_option
def compare(runs: tuple[str, ...], output: Path | None, diagram: Path | None, out: str) -> None:
    """Rank the families across several datasets' runs."""
    from harness.api import load
    from harness.rank.across import compare
    from harness.show.details import print_comparison

    comparison = compare(*(load(run, out=out) for run in runs))
    print_comparison(comparison)
    if output:
        comparison.to_parquet(output)
    if diagram:
        comparison.diagram().savefig(diagram, dpi=150)


@cli.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, default="report.html", show_default=True)
@margin_option
@run_options
def report(runs: tuple[str, ...], output: Path, margin: float, **where: Any) -> None:
    """Write one self-contained HTML report on one run or many."""
    from harness.api import load
    from harness.report.page import write_report

    write_report([load(run, **where) for run in runs], output, margin)
    click.echo(f"Wrote {output}", err=True)


@cli.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, default="journal.log", show_default=True)
@out_option
def journal(run: str, output: Path, out: str) -> None:
    """Write a run's studies as an Optuna journal, for optuna-dashboard."""
    from harness.api import load

    load(run, out=out).write_journal(output)
    click.echo(f"Wrote {output}. Open it with: optuna-dashboard {output.resolve()}", err=True)


@cli.command("list")
@click.argument("family", required=False)
@declarations_option
def list_(family: str | None, search_spaces: Path | None) -> None:
    """List the families, stages, datasets and metrics, or one FAMILY's parameters."""
    from harness.show.listing import print_listing
    from harness.space.catalog import Catalog, own_declarations

    print_listing(Catalog.load(own_declarations(search_spaces), [family] if family else []), family)


@cli.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
def check(file: Path | None) -> None:
    """Run the contract suite on a declaration FILE (default: yours, or else the built-in ones)."""
    from harness.contract import checks_for

    has_passed = True
    for name, faults in checks_for(file):
        click.echo(f"{'FAIL' if faults else 'ok  '}  {name}")
        click.echo("".join(f"        {fault}\n" for fault in faults), nl=False)
        has_passed &= not faults
    sys.exit(0 if has_passed else 1)


def main() -> None:
    gc.set_threshold(50_000)  # importing the libraries makes many objects and no garbage
    try:
        cli.main(prog_name="harness", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except click.Abort:
        _fail("Interrupted. Finished work is kept: run the same command to go on.", 130)
    except HarnessError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error), 2)
    finally:
        gc.freeze()  # spares the collector a walk over every library at exit


def _fail(message: str, status: int) -> None:
    click.echo(f"harness: {message}", err=True)
    sys.exit(status)
