"""The `harness` command. Each subcommand imports what it needs, so that --help is instant."""

import gc
import sys

import click

from harness.base.versions import RELEASE
from harness.cli import cache, delivering, reading, running
from harness.config.options import called_here
from harness.errors import HarnessError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(RELEASE, prog_name="automl-harness")
def cli() -> None:
    """Rank tuned model families with nested validation, and get the winner as plain code.

    \b
    harness run titanic.csv --target Survived --metric f1
    harness show titanic
    harness reproduce titanic
    harness export titanic -o best.py
    """


for module in (running, reading, delivering, cache):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cli.add_command(command)


def main() -> None:
    gc.set_threshold(50_000)  # importing the libraries makes many objects and no garbage
    try:
        cli.main(prog_name="harness", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.NoSuchOption as error:
        _fail(called_here(error.option_name) or error.format_message(), 2)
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
