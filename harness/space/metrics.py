"""Where the code of a user's metric is: in a declaration, in scikit-learn, or in their hands."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from harness.base.digest import digest
from harness.base.parcel import Parcel
from harness.base.versions import versions
from harness.errors import SettingsError, unknown
from harness.space.files import Declaration
from harness.tasks.adopting import name_of
from harness.tasks.metrics import METRICS, OBJECTIVES


@dataclass(frozen=True)
class NamedScorer:
    key: str

    @property
    def packages(self) -> set[str]:
        return set()

    def load(self) -> Any:
        from sklearn.metrics import get_scorer

        return get_scorer(self.key)


@dataclass(frozen=True)
class OwnMetric:
    name: str
    source: Declaration | Parcel | NamedScorer

    @property
    def code(self) -> str:
        """Changes with whatever could change its values."""
        if isinstance(self.source, NamedScorer):
            return self.source.key
        packages = self.source.packages
        own = {name: found for name, found in versions(packages).items() if name in packages}
        return digest(self.source.key, own)


def own_metric(name: str | None, given: object, own: Iterable[object]) -> OwnMetric | None:
    """None for one of harness's metrics. `given` is an object, and `own` holds declarations."""
    from sklearn.metrics import get_scorer_names

    if given is not None:
        return OwnMetric(name_of(given), Parcel(given, "The metric"))
    declared = {d.name: d for d in own if isinstance(d, Declaration) and d.folder == "metrics"}
    if name in declared:
        return OwnMetric(name, declared[name])
    if name is None or name in METRICS:
        return None
    if name not in get_scorer_names():
        message = unknown("metric", name, [*declared, *OBJECTIVES])
        raise SettingsError(f"{message} The names of scikit-learn's scorers work too.")
    return OwnMetric(name, NamedScorer(name))
