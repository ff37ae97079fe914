"""A metric, as one object."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Protocol

from harness.base.arrays import Floats
from harness.config.options import TaskName


class Needs(Protocol):
    """What a metric is computed from."""

    task: ClassVar[TaskName]


@dataclass(frozen=True)
class Metric[Given: Needs]:
    """`compute` takes an object of the type `needs`, and gives one value for each candidate."""

    name: str
    needs: type[Given]
    compute: Callable[[Given], Floats]
    meaning: str
    _: KW_ONLY
    is_lower_better: bool = False
    bounds: tuple[float, float] = (0, 1)
    options: tuple[str, ...] = ()  # the settings that its value depends on
    short_name: str = ""  # for narrow columns
    is_macro: bool = False  # with more than two classes, a mean over them
    reads_order: bool = False  # of the probabilities, and nothing else of them
    is_binary: bool = False  # defined for two classes only
    needs_recall: bool = False  # best when almost nothing is called positive
    is_objective: bool = True  # a search may optimise it
    has_units: bool = False  # so that a margin is a share of the leader's score
    columns: tuple[str, ...] = ()  # of the scored rows, which it reads
    code: str = ""  # of a user's metric: a hash of what computes it

    @property
    def task(self) -> TaskName:
        return self.needs.task

    @property
    def sign(self) -> int:
        """Times a score, gives a value of which more is better."""
        return -1 if self.is_lower_better else 1


type AnyMetric = Metric[Any]
