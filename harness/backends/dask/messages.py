"""What passes between the driver, a Dask worker and its fitter."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


@dataclass(frozen=True)
class Terms:
    """What a fitter must meet before it computes anything for a run."""

    versions: dict[str, str]
    device: str


@dataclass(frozen=True)
class Load:
    """Precedes a run's data: its pickled Terms, then its pickled Context."""

    run: str
    ended_runs: set[str]


@dataclass(frozen=True)
class Order:
    """A batch. Its assignments stay pickled, since only a fitter imports what they need."""

    run: str
    assignments: bytes
    count: int
    timeout: float


class Cause(Enum):
    TIMEOUT = auto()
    CRASH = auto()
    KILLED = auto()  # from outside, as when memory runs out
    LOST = auto()  # the worker or the data went away, through no known fault of the assignment
    REFUSED = auto()  # the worker would not compute what the driver would
    BUG = auto()  # in harness


@dataclass(frozen=True)
class Stop:
    """Why a batch ended early, at the first assignment that has no outcomes."""

    cause: Cause
    detail: str = ""
    traceback: str | None = None


class Answer(NamedTuple):
    """An assignment's pickled outcomes, and the time by the clock for which it held a worker."""

    outcomes: bytes
    seconds: float


@dataclass(frozen=True)
class Reply:
    finished: list[Answer]
    stop: Stop | None = None
