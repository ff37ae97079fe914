"""Take in a text file's bytes, refusing one that is too large before it fills the memory."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.config import limits
from harness.errors import DataError
from harness.portable.readers import opened, unpacked

START_BYTES = 4_000_000
MOST_KEPT_BYTES = 250_000_000  # a larger file is measured first, and then read again
LINE_FEED, RETURN, QUOTE = b'\n\r"'

# From the start of a file: the lines above its first row, and its columns.
type Measure = Callable[[bytes], tuple[int, int]]


class RowCounter:
    """Counts the lines that are not blank, and with `quoting` not inside a quoted cell."""

    def __init__(self, quoting: bool) -> None:
        self.quoting = quoting
        self.rows = 0
        self._quotes = 0
        self._tail = b"\n\n"

    def add(self, chunk: bytes) -> None:
        joined = self._tail + chunk
        values, self._tail = np.frombuffer(joined, np.uint8), joined[-2:]
        ends = np.flatnonzero(values[2:] == LINE_FEED)
        if self.quoting and (self._quotes % 2 or QUOTE in chunk):
            quotes = np.flatnonzero(values[2:] == QUOTE)
            ends = ends[(self._quotes + np.searchsorted(quotes, ends)) % 2 == 0]
            self._quotes += quotes.size
        last = np.where(values[ends + 1] == RETURN, values[ends], values[ends + 1])
        self.rows += int(np.count_nonzero(last != LINE_FEED))


def content_of(path: Path, measure: Measure, quoting: bool) -> bytes:
    """The unpacked bytes of a file whose table is within the limits."""
    counter, size, chunks = RowCounter(quoting), 0, list[bytes]()
    with opened(path) as stream:
        start = chunk = stream.read(START_BYTES)
        if not start or (start.isspace() and len(start) < START_BYTES):
            raise DataError(f"{path.name} is empty.")
        above, columns = measure(start)
        while chunk:
            size += len(chunk)
            counter.add(chunk)
            limits.require_within("bytes", size)
            limits.require_shape(counter.rows - above, columns)
            if size <= MOST_KEPT_BYTES:
                chunks.append(chunk)
            chunk = stream.read(START_BYTES)
    return b"".join(chunks) if size <= MOST_KEPT_BYTES else unpacked(path)
