"""What a worker keeps between fits."""

import threading
from collections.abc import Callable
from functools import partial
from types import FunctionType, ModuleType
from typing import cast

import numpy as np
import pandas as pd
from cachetools import LRUCache

CACHE_BYTES = 300 * 2**20
OBJECT_BYTES = 2_000
ENTRY_BYTES = 150  # of a dictionary, such as a vocabulary
DEEPEST = 8
CODE = (type, FunctionType, partial, ModuleType)  # shared, however many steps refer to it


def size_of(value: object, depth: int = 0) -> int:
    """About how many bytes an array, a frame, a sparse matrix or a fitted step holds."""
    if isinstance(value, np.ndarray):
        return int(value.nbytes)
    if isinstance(value, pd.DataFrame):
        texts = value.select_dtypes("str")
        return int(8 * value.size + sum(texts[name].nbytes for name in texts))
    if isinstance(value, dict):
        return ENTRY_BYTES * len(value)
    if isinstance(value, tuple | list):
        held = () if value and all(isinstance(each, str) for each in value[:3]) else value
    else:
        held = tuple(getattr(value, "__dict__", {}).values())
    if not held or depth == DEEPEST or isinstance(value, CODE):
        return 0
    return OBJECT_BYTES + sum(size_of(each, depth + 1) for each in held)


class Cache:
    """The most recently used results, within a memory bound."""

    __slots__ = ("_items", "_lock")  # which also keeps it out of the size of whatever refers to it

    def __init__(self) -> None:
        self._items: LRUCache[str, tuple[object, int]] = LRUCache(CACHE_BYTES, lambda item: item[1])
        self._lock = threading.Lock()

    def get[T](self, key: str, make: Callable[[], T], hidden_bytes: int = 0) -> T:
        with self._lock:
            if key in self._items:
                return cast(T, self._items[key][0])
        value = make()
        if (size := OBJECT_BYTES + size_of(value) + hidden_bytes) <= CACHE_BYTES:
            with self._lock:
                self._items[key] = value, size
        return value
