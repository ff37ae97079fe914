"""What the search needs of a back end."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # a back end starts before the libraries that these import are loaded
    from harness.evaluate.request import Assignment, Context, Outcome

type Finished = list[tuple[Assignment, list[Outcome]]]


class Workers(Protocol):
    """Computes the assignments of one dataset."""

    def add(self, assignment: Assignment, priority: int) -> None:
        """Queue work; a lower `priority` goes first.

        Unless one `is_alone`, assignments of the same fit may be joined into one with all of their
        parts, and come back so.
        """

    def step(self) -> Finished:
        """Work for a moment, and return what is finished: an outcome for each part.

        A fault in a family's code is an outcome. Any other exception is raised, with its traceback.
        """

    def spare_threads(self) -> int:
        """How many more assignments would start at once, and hold up none that come soon."""

    def close(self) -> None: ...


class Backend(AbstractContextManager["Backend", None], Protocol):
    """Serves a study's datasets."""

    def threads(self) -> int:
        """How many fits it can make at once just now."""

    def workers(
        self, context: Context, versions: dict[str, str], timeout: float, device: str
    ) -> Workers:
        """`versions` are what every worker must have, and `timeout` is for one fit."""
