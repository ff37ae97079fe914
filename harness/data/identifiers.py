"""Tell columns that only name their rows from distinct values that say something about them."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy.stats import linregress

from harness.base.arrays import Floats

IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uid|uuid|guid|key|index|idx|row|no|nr|serial|number|unnamed: \d+)$)"
    r"|[a-z](Id|ID|No|Number)$|(?i:^id[^a-z])|编号|序号"
)
# Strings under these names label a row, or the file or person that it came from.
LABEL_NAME = re.compile(r"(?i)(name|file|image|sample|subject|patient|record|ref|reference)$")
POSTCODE_NAME = re.compile(r"(?i)(.*[^a-z])?(zip|zip.?code|post(al)?.?code|plz)\d?")
SAMPLE = 2000
# Months, hours, days of a month, half hours, weeks, minutes, quarter hours and days of a year.
CYCLES = (12, 24, 30, 31, 48, 52, 53, 60, 96, 365, 366)
YEARS = (1800, 2100)
THINNING = -0.4  # a serial number's is 0, a bell curve's about -0.65 and a long tail's -1 or less
LINK = r"(?i)[a-z]+://\S+|(\S+@)?[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/\S*)?"
FILE = r"(?i)[^:]*\.(jpe?g|png|gif|bmp|tiff?|dcm|wav|mp[34]|flac|txt|csv|json|xml|pdf|npy|gz)"
LETTERS = r"[^\W\d_]+"
MOST_PART_VALUES = 32
ROWS_A_PART_VALUE = 20
SHORTEST_SEQUENCE = 12
MOST_SEQUENCE_LETTERS = 24  # amino acids, and the marks for unknown ones


def why_identifier(name: str, values: Floats, distinct_rows: int) -> str:
    """What a column of numbers is, if it is no feature."""
    if values.size < 10 or (values[:SAMPLE] % 1 != 0).any() or (values % 1 != 0).any():
        return ""
    distinct, is_named = pd.unique(values), IDENTIFIER_NAME.search(name)
    if np.mean(np.abs(np.diff(values)) == 1) > 0.9 and distinct.size > max(9, values.size / 20):
        return "" if not is_named and _is_calendar_cycle(values) else "a row number"
    if distinct.size < max(10, 0.95 * distinct_rows):
        return ""
    steps = np.diff(distinct)
    if np.mean(np.diff(np.sort(distinct)) == 1) > 0.8:
        return "a row number"
    if is_named:
        return "an identifier"
    is_ordered = ((steps > 0).all() or (steps < 0).all()) and distinct.size >= 20
    return "a serial number" if is_ordered and not _has_tail(distinct) else ""


def _is_calendar_cycle(values: Floats) -> bool:
    """The row numbers of joined files start again too, but not always from the same height."""
    low, high = values.min(), values.max()
    is_calendar = low in (0, 1) and high - low + 1 in CYCLES
    steps = np.diff(values)
    restarts = np.abs(steps[np.sign(steps) == -np.sign(np.median(steps))])
    is_regular = restarts.size >= 2 and (restarts >= 0.85 * (high - low)).all()
    return bool(is_regular and (is_calendar or YEARS[0] <= low <= high <= YEARS[1]))


def _has_tail(distinct: Floats) -> bool:
    """A measurement's values thin out towards the largest. A counter's are as close as ever."""
    gaps = np.diff(np.sort(distinct))[::-1][: distinct.size // 3]
    fit = linregress(np.log(np.arange(1, gaps.size + 1)), np.log(gaps))
    return bool(fit.slope < min(THINNING, -3 * fit.stderr))


def are_postcodes(name: str, values: Floats) -> bool:
    """Whole numbers so named, that repeat enough to learn each one's effect."""
    if not POSTCODE_NAME.fullmatch(name) or (values % 1 != 0).any():
        return False
    return bool(pd.unique(values).size <= values.size / 4)


def is_named_as_label(name: str) -> bool:
    return bool(IDENTIFIER_NAME.search(name) or LABEL_NAME.search(name))


def are_files(cells: pd.Series) -> bool:
    return bool(cells.str.fullmatch(FILE).mean() > 0.9)


def are_links_or_sequences(cells: pd.Series) -> bool:
    """Web and mail addresses that differ in more than a number, or strings such as DNA."""
    if cells.str.fullmatch(LINK).mean() > 0.9:
        return not _are_hashes(words := _varying_words(cells)) and any(words)
    is_plain = cells.str.fullmatch(r"[A-Z*-]+|[a-z*-]+").all()
    letters = set("".join(cells).lower()) - set("*-")
    is_long = cells.str.len().median() >= SHORTEST_SEQUENCE
    return bool(is_plain and is_long and len(letters) <= MOST_SEQUENCE_LETTERS)


def share_parts(cells: pd.Series) -> bool:
    """Whether codes are mostly made of words that recur, as in EU-SHOE-0412 and US-HAT-0077."""
    words = _varying_words(cells)
    counts = Counter(word for each in words for word in each)
    often = max(3, len(cells) / 200)
    recurring = sum(len(word) * count for word, count in counts.items() if count >= often)
    everything = sum(len(word) * count for word, count in counts.items())
    return recurring > max(everything / 2, len(cells) / 20) and not _are_hashes(words)


def recurring_numbers(cells: pd.Series) -> tuple[int, ...]:
    """The places, among a code's numbers, of those with few values, as the 12 of EU-12-04821."""
    numbers = pd.DataFrame(cells.str.findall(r"\d+").tolist())
    most = np.minimum(MOST_PART_VALUES, numbers.count() / ROWS_A_PART_VALUE)
    return tuple(np.flatnonzero(numbers.nunique().between(2, most)).tolist())


def _varying_words(cells: pd.Series) -> list[set[str]]:
    words = [set(re.findall(LETTERS, cell.lower())) for cell in cells]
    everywhere = set.intersection(*words)
    return [each - everywhere for each in words]


def _are_hashes(words: list[set[str]]) -> bool:
    """Hexadecimal digits make short words that recur by chance."""
    found = [word for each in words for word in each]
    hexadecimal = [word for word in found if not word.strip("abcdef")]
    return len(hexadecimal) > 0.7 * len(found) and len(set(hexadecimal)) > 6
