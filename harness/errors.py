"""The errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches

NAMES_LISTED = 12


class HarnessError(Exception):
    """A mistake or an obstacle; the message names its cause and its remedy."""


class SettingsError(HarnessError, ValueError):
    """An option, a study file or a declaration is wrong."""


class DataError(HarnessError, ValueError):
    """The data cannot be read, or would give a misleading score."""


class ClusterError(HarnessError):
    """The Dask cluster cannot do the work."""


class RunError(HarnessError):
    """A stored run cannot be found, opened or written."""


def quoted(names: Iterable[object], most: int = NAMES_LISTED) -> str:
    """List names for a message, cutting a long list short."""
    texts = [repr(name if len(name) <= 60 else name[:57] + "...") for name in map(str, names)]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def unknown(kind: str, name: object, valid: Iterable[object]) -> str:
    """Say that a name is unknown, offering the nearest valid one."""
    by_folded = {str(each).casefold(): str(each) for each in valid}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"Unknown {kind} {name!r}. Did you mean {by_folded[nearest[0]]!r}?"
    return f"Unknown {kind} {name!r}. Choose from {quoted(by_folded.values(), 2 * NAMES_LISTED)}."
