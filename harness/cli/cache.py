"""The command that shows and clears the cache of fits."""

from pathlib import Path

import click

from harness.cli.options import out_option


@click.command()
@out_option
@click.option("--clear", is_flag=True, help="Delete it. Stored runs do not need it.")
def cache(out: str, clear: bool) -> None:
    """Show the size of the cache of fits, or clear it."""
    from harness.store.cache import entries
    from harness.store.runs import CACHE

    folder = Path(out, CACHE)
    found = entries(folder)
    size = f"{sum(entry.size for entry in found) / 1e6:,.1f} MB"
    if not clear:
        click.echo(f"{folder} holds {size}. Empty it with --clear.")
        return
    for entry in found:
        entry.delete()
    click.echo(f"Deleted {size} from {folder}.")
