"""The commands that start runs, and that say what would be run."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from harness.cli.options import (
    GroupedCommand,
    declarations_option,
    given,
    with_options,
)
from harness.cli.reading import print_board
from harness.config.options import GROUPS


@click.command(cls=GroupedCommand)
@click.argument("data", nargs=-1, required=True)
@with_options(*GROUPS)
def run(data: tuple[str, ...], **options: Any) -> None:
    """Tune and rank the families on DATA: files, dataset names or a study.toml."""
    from harness.api import run_each

    is_all_ranked = True
    for board in run_each(*data, **given(options)):
        print_board(board)
        click.echo(f"Stored in {os.path.relpath(board.folder)}\n", err=True)
        is_all_ranked &= bool(board.ranked)
    sys.exit(0 if is_all_ranked else 1)


@click.command(cls=GroupedCommand)
@click.argument("data", nargs=-1, required=True)
@with_options(*GROUPS)
def inspect(data: tuple[str, ...], **options: Any) -> None:
    """Say how DATA would be understood and split, fitting nothing."""
    from harness.config.studies import requests_for
    from harness.present.terminal.summary import print_summary
    from harness.search.execute import prepare

    for request in (request for each in data for request in requests_for(each, given(options))):
        print_summary(request.name, prepare(request), is_brief=False)


@click.command("list")
@click.argument("family", required=False)
@declarations_option
def list_(family: str | None, search_spaces: Path | None) -> None:
    """List the families, stages, datasets and metrics, or one FAMILY's parameters."""
    from harness.present.terminal.listing import print_listing
    from harness.space.catalog import Catalog
    from harness.space.files import own_declarations

    print_listing(Catalog.load(own_declarations(search_spaces), [family] if family else []), family)


@click.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
def check(file: Path | None) -> None:
    """Run the contract suite on a declaration FILE (default: yours, or else the built-in ones)."""
    from harness.cli.contract import checks_for

    has_passed = True
    for name, faults in checks_for(file):
        if isinstance(faults, str):
            click.echo(f"skip  {name}: {faults}")
            continue
        click.echo(f"{'FAIL' if faults else 'ok  '}  {name}")
        click.echo("".join(f"        {fault}\n" for fault in faults), nl=False)
        has_passed &= not faults
    sys.exit(0 if has_passed else 1)
