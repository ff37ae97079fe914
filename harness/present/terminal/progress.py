"""A live progress bar, on a terminal or in a notebook only."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich import progress

from harness.present.terminal.console import console, plain


@contextmanager
def progress_bar(name: str, is_quiet: bool) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done."""
    screen = console(stderr=True)
    can_redraw = find_spec("ipywidgets") if screen.is_jupyter else screen.is_terminal
    if is_quiet or not can_redraw:
        yield lambda _: None
        return
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        "elapsed,",
        progress.TimeRemainingColumn(),
        "left",
        console=screen,
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=3600,
    ) as bar:
        task = bar.add_task(plain(name), total=1)
        yield lambda share: bar.update(task, completed=share)
