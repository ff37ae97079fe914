"""Notice a file that was decoded with the wrong code page, by the letters that training had."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd


def letters_in(table: pd.DataFrame, names: Sequence[str]) -> dict[str, int]:
    """How often these columns have each character beyond ASCII."""
    found: Counter[str] = Counter()
    for name in table.filter(names):
        for cell, rows in table[name].astype("str").value_counts().items():
            for letter in re.findall(r"[^\0-~]", unicodedata.normalize("NFC", cell).lower()):
                found[letter] += rows
    return dict(found.most_common())


def require_known_letters(found: Mapping[str, int], known: Mapping[str, int], remedy: str) -> None:
    """Raise if new letters have taken the place of known ones.

    The share of letters that training had only once says how many new ones to expect.
    """
    new = {letter: count for letter, count in found.items() if letter not in known}
    gone = {letter: count for letter, count in known.items() if letter not in found}
    if not (new and gone):
        return
    expected = [*known.values()].count(1) / sum(known.values())
    shares = sum(new.values()) / sum(found.values()), sum(gone.values()) / sum(known.values())
    if min(shares) > 0.05 + 2 * min(expected, 0.2):
        raise ValueError(
            f"The data has the letters {''.join(new)[:5]!r} where training had "
            f"{''.join(gone)[:5]!r}, so an encoding may be wrong. {remedy}"
        )
