"""Catch a user's estimator that would not be scored as they mean it."""

from harness.data.dataset import Dataset
from harness.data.raw import shifting_column
from harness.errors import SettingsError, quoted
from harness.space.catalog import Catalog


def require_its_columns(name: str, catalog: Catalog, dataset: Dataset) -> None:
    is_raw = catalog.families[name].raw
    for written in catalog.written_in(name):
        if not is_raw and (named := sorted(written.listed_words.intersection(dataset.table))):
            raise SettingsError(
                f"{name} names the column {quoted(named, 3)}, but would get a matrix with no "
                "names. To hand it the table, give harness.Family(estimator, raw=True)."
            )
        if is_raw and written.picks_by_position and (aside := shifting_column(dataset)):
            raise SettingsError(
                f"{name} picks columns by position, and does not get {aside!r}, so the positions "
                f"could be counted in two ways. Pick them by name, or put {aside!r} last."
            )


def notes_on_fitted_parts(catalog: Catalog) -> list[str]:
    return [
        f"{name} holds a model that is already fitted. If that learned from these rows, its score "
        "is leaked."
        for name in catalog.families
        if any(written.is_fitted_in_part for written in catalog.written_in(name))
    ]
