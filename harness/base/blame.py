"""Tell a fault in a family's code, which costs a trial, from a bug in harness, which ends a run."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_REASON = 300


class FamilyFault(Exception):
    """A declaration, or an estimator that it names, raised or gave something unusable."""

    def __init__(self, reason: str, traceback: str | None = None) -> None:
        super().__init__(reason)
        self.reason, self.traceback = reason, traceback

    @classmethod
    def of(cls, error: BaseException) -> FamilyFault:
        reason = f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
        return cls(reason[:LONGEST_REASON], "".join(traceback.format_exception(error)))


class Bug(Exception):
    """Carries an error of harness's own out through a family's code."""


@contextmanager
def family_code() -> Iterator[None]:
    """Put this around calls to what a declaration names, and around nothing else."""
    try:
        yield
    except FamilyFault, Bug:
        raise
    except (Exception, SystemExit) as error:
        if type(error).__name__ == "BdbQuit":  # someone left the debugger
            raise
        raise FamilyFault.of(error) from error


@contextmanager
def own_code() -> Iterator[None]:
    """Put this around code of ours that a family's code calls back."""
    try:
        yield
    except FamilyFault, Bug, MemoryError:
        raise
    except Exception as error:
        raise Bug(f"{type(error).__name__}: {error}") from error
