"""Several runs compared, as users hold it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config.options import Settings
from harness.config.studies import requests_for
from harness.errors import RunError
from harness.present.across import different_choices, rank_runs
from harness.present.terminal.comparison import formatted
from harness.results.board import Leaderboard
from harness.stats.across import Ranking
from harness.store.runs import find_run
from harness.store.stored import StoredRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(Ranking):
    """The families' ranks across datasets."""

    def diagram(self) -> "Figure":
        """The critical-difference diagram: a bar joins families not shown to differ."""
        from harness.present.report.diagram import critical_difference

        return critical_difference(self)

    def format(self, style: str = "table") -> str:
        """Each dataset's scores as `table`, `csv`, `json`, `markdown` or `latex` text."""
        return formatted(self, style)

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return self.format("html")


def compared(
    given: Sequence[Leaderboard | str | Path], mixed: bool = False, out: str | Path | None = None
) -> Comparison:
    """Each is a leaderboard, a run's folder, a dataset's name or a study file."""
    runs: list[StoredRun] = []
    declared: dict[str, Settings] = {}
    for each in given:
        if isinstance(each, Leaderboard):
            runs.append(each.run)
        elif Path(each).suffix.lower() == ".toml" and not Path(each).is_dir():
            study = {request.name: request.settings for request in requests_for(each, {})}
            runs += [_run_of(each, name, Path(out or own.out)) for name, own in study.items()]
            declared |= study
        else:
            runs.append(StoredRun(find_run(each, Path(out or Settings().out))))
    # Differences that one study file asks for were meant.
    found = different_choices({run.name: run.settings for run in runs})
    is_meant = len(given) == 1 and set(found) <= set(different_choices(declared))
    ranking = rank_runs(runs, mixed or is_meant)
    return Comparison(ranking.metric, ranking.scores, ranking.left_out, ranking.differences)


def _run_of(study: str | Path, name: str, out: Path) -> StoredRun:
    try:
        return StoredRun(find_run(name, out))
    except RunError as error:
        if (out / name).exists():
            raise
        raise RunError(
            f"{name!r} of {study} has no run in {out}. Use `harness run {study}`, or give --out."
        ) from error
