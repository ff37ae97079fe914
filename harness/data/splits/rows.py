"""Sets of rows, small enough to send with every task and named by their content."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.base.arrays import Ints, Mask
from harness.base.digest import digest


@dataclass(frozen=True)
class Rows:
    """Rows of a dataset, as one bit each."""

    bits: bytes

    @classmethod
    def of(cls, mask: Mask) -> Rows:
        return cls(np.packbits(mask).tobytes())

    @property
    def index(self) -> Ints:
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.bits, np.uint8)))

    @cached_property
    def key(self) -> str:
        return digest(self.bits)

    def __len__(self) -> int:
        return int.from_bytes(self.bits).bit_count()


@dataclass(frozen=True)
class Split:
    """Rows to train on and rows to score. `twin` is what another search scores on the same fit."""

    train: Rows
    score: Rows
    twin: Rows | None = None


@dataclass(frozen=True)
class Fold:
    """What one search may see, how it validates, and what it is then scored on.

    The final search has no `repeat`, `fold` or `score`.
    """

    repeat: int | None
    fold: int | None
    train: Rows
    score: Rows | None
    inner: tuple[Split, ...]
