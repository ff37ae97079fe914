"""The commands that refit, export and use a stored recipe."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli.options import (
    FILE,
    GroupedCommand,
    family_option,
    given,
    run_options,
    trial_option,
    with_options,
)
from harness.config.options import ReadOptions

if TYPE_CHECKING:
    from harness.results.model import Model
    from harness.results.reproduce import Reproduction


refit_option = click.option(
    "--refit", is_flag=True, help="After --split-column, train on the test rows too."
)


def _model(
    run: str, family: str | None, trial: int | None = None, refit: bool = False, **where: Any
) -> Model:
    from harness.api import load

    board = load(run, **where)
    model = board.best if family is None else board[family]
    model = model.refit() if refit else model
    return model if trial is None else model.trial(trial)


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the options for reading a file out of a command's."""
    return given({name: options.pop(name) for name in ReadOptions.model_fields})


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as doubts:
        yield
    for doubt in doubts:
        click.echo(f"Note: {doubt.message}", err=True)


def _print_reproduction(model: Model, reproduction: Reproduction) -> None:
    from harness.present.terminal.console import console, plain, print_table
    from harness.present.terms import digits_of

    written = digits_of(model.run).score
    print_table(
        "",
        ["Check", ">Stored", ">Refitted", ">Largest gap", ""],
        (
            (
                c.what,
                written(c.stored),
                written(c.found),
                f"{c.gap:.1g}",
                "ok" if c.matches else "DIFFERS",
            )
            for c in reproduction.checks
        ),
    )
    console().print(f"\n{plain(reproduction.conclusion)}", style="bold")


@click.command()
@click.argument("run")
@family_option
@trial_option
@run_options
def reproduce(**options: Any) -> None:
    """Refit from the stored recipes; exit 0 only if the stored results are matched."""
    model = _model(**options)
    reproduction = model.reproduce()
    _print_reproduction(model, reproduction)
    sys.exit(0 if reproduction else 1)


@click.command()
@click.argument("run")
@click.option(
    "-o",
    "--output",
    type=FILE,
    help="A script, or a .pkl for the fitted model (default: print the script).",
)
@family_option
@trial_option
@click.option("--fold", type=int, metavar="K", help="The recipe chosen in an outer fold.")
@click.option("--repeat", type=int, default=0, metavar="R", help="That fold's repeat.")
@refit_option
@run_options
def export(output: Path | None, fold: int | None, repeat: int, **options: Any) -> None:
    """Write a recipe as a plain scikit-learn script, or its fitted model as a pickle."""
    if fold is not None and options["trial"] is not None:
        raise click.UsageError("--trial counts in the final search, so it cannot go with --fold.")
    model = _model(**options)
    model = model if fold is None else model.fold(fold, repeat)
    with _warnings_as_notes():
        if output is None:
            click.echo(model.script(), nl=False)
        else:
            model.export(output)
            click.echo(f"Wrote {model.family} to {output}", err=True)


@click.command(cls=GroupedCommand)
@click.argument("run")
@click.argument("new")
@click.option("-o", "--output", type=FILE, help="A CSV or Parquet file (default: print CSV).")
@family_option
@refit_option
@run_options
@with_options(ReadOptions)
def predict(new: str, output: Path | None, **options: Any) -> None:
    """Score the rows of NEW with the final recipe, fitted on all training rows."""
    from harness.portable.readers import write_csv

    reading = _reading(options)
    model = _model(**options)
    if output is not None:
        model.run.origin.refuse_overwriting(output, new)
    with _warnings_as_notes():
        answers = model.predict(new, **reading)
    if output is None:
        click.echo(write_csv(answers), nl=False)
        return
    if output.suffix.lower() == ".parquet":
        answers.to_parquet(output)
    else:
        write_csv(answers, output)
    click.echo(f"Wrote {len(answers):,} predictions of {model.family} to {output}", err=True)


@click.command(cls=GroupedCommand)
@click.argument("run")
@click.argument("labelled")
@family_option
@run_options
@with_options(ReadOptions)
def score(labelled: str, **options: Any) -> None:
    """Score the final model on LABELLED, a file that has the target."""
    from harness.present.terminal.console import console, plain, print_table
    from harness.present.terms import digits_of, ranked_by

    reading = _reading(options)
    model = _model(**options)
    with _warnings_as_notes():
        scored = model.scored_on(labelled, reading)
    for note in scored.notes:
        click.echo(f"Note: {note}", err=True)
    run, metric = model.run, model.run.metric.name
    digits = digits_of(run)
    low, high = digits.ends(*scored.interval)
    weighted = "weighted " if run.target.weight else ""
    headline = (
        f"{model.family} on {scored.dataset.y.size:,} {weighted}rows of {Path(labelled).name}: "
        f"{metric} {digits.score(scored.scores[metric])} (95% interval {low} to {high})"
    )
    console().print(plain(headline), style="bold")
    stored, rows = run.row(model.family), []
    for name, value in scored.scores.items():
        column = "score" if name == metric else name
        written = (digits_of(run, column) if column in stored else digits).score
        rows.append((name, written(value), written(stored.get(column))))
    before = ranked_by(run).removeprefix("the ").capitalize()
    print_table("", ["Metric", ">This file", f">{before}"], rows)
