"""Small pieces of sentences."""

import re
from collections.abc import Iterable

import pandas as pd

# The folders of a path that starts at a root, a drive or a host.
FOLDERS = re.compile(
    r"""(?<![\w./\\]) (\w+:)? [/\\]+  # the root
    ( (?!\s) ( (?!\.\s) [^/\\'"\n,;] )+ [/\\]+ )+  # names, which stop where a clause does""",
    re.VERBOSE,
)
# A text that is nothing but such a path, as a setting or a string in a script may be.
PATH = re.compile(r"(~?/|[A-Za-z]:[/\\]+)([^/\\\n]+[/\\]+)+(?P<name>[^/\\\n]+)[/\\]*")
ADVICE = re.compile(r" \([^()]*--[a-z][^()]*\)|(?<=\.) --[a-z].*|, unless you give --[a-z]+")


def short(label: object, most: int = 28) -> str:
    text = "".join(each if each.isprintable() else " " for each in str(label))
    return text if len(text) <= most else text[: most - 1] + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def ranged(counts: pd.Series, noun: str) -> str:
    """Such as '5 trials' or '2 to 5 trials'."""
    fewest, most = int(counts.min()), int(counts.max())
    return counted(most, noun) if fewest == most else f"{fewest:,} to {counted(most, noun)}"


def listed(items: Iterable[str], most: int = 20, joint: str = "and") -> str:
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} others"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joint} {words[-1]}"


def quote(name: object) -> str:
    return f"“{short(name, 60)}”"


def percent(share: float) -> str:
    """Never rounded to none or all of them."""
    digits = next((n for n in range(5) if 0 < round(100 * share, n) < 100), 0)
    return f"{share:.{digits}%}"


def without_folders(text: str) -> str:
    return found["name"] if (found := PATH.fullmatch(text)) else text


def setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else without_folders(str(value))


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def for_others(message: str) -> str:
    """A console message without what suits only its author: their folders, and advice on flags."""
    return ADVICE.sub("", FOLDERS.sub("", message))
