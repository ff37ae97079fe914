"""Finished evaluations, kept by content so that no work is done twice.

Each process appends to a log of its own and reads everyone's, so there is nothing to lock, on a
network disk either. A record is a line with its key, length and checksum, and then its body. Damage
costs only the records that it touches, which are computed again. SQLite has no checksums, so it
would return a damaged number as if it were sound.
"""

import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgpack
import numpy as np
from numpy.typing import NDArray

from harness.evaluate.request import Outcome
from harness.store import cache

HEADER = re.compile(rb"([!-~]+) (\d{1,18}) (\d{1,10})\n")
ARRAY = 1  # msgpack's code for an extension


class _Place(NamedTuple):
    log: Path
    start: int
    length: int
    checksum: int


class EvaluationStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        cache.mark_used(folder)
        cache.trim(folder.parent)
        self._places: dict[str, _Place] = {}
        for log in sorted(folder.glob("*.log")):
            with suppress(OSError):  # another user's, or just deleted
                self._places.update(_sound_records(log))
        self._own = folder / f"{uuid.uuid4().hex}.log"
        self._file: BinaryIO | None = None

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def get(self, key: str) -> Outcome | None:
        if key not in self._places:
            return None
        place = self._places[key]
        with suppress(OSError), place.log.open("rb") as file:
            if (body := _checked_body(file, key, place)) is not None:
                return Outcome(**msgpack.unpackb(body, ext_hook=_unpack_array))
        del self._places[key]  # the cache was cleared or damaged meanwhile
        return None

    def put(self, key: str, outcome: Outcome) -> None:
        body = msgpack.packb(vars(outcome), default=_pack_array)
        checksum = _checksum(key, body)
        if self._file is None:
            self._own.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._own.open("ab")
        self._file.write(f"\n{key} {len(body)} {checksum}\n".encode() + body)
        self._file.flush()
        self._places[key] = _Place(self._own, self._file.tell() - len(body), len(body), checksum)

    def close(self) -> None:
        if self._file:
            self._file.close()


def _sound_records(log: Path) -> Iterator[tuple[str, _Place]]:
    with log.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        while line := file.readline():
            if header := HEADER.fullmatch(line):
                key, start = header[1].decode(), file.tell()
                place = _Place(log, start, int(header[2]), int(header[3]))
                if start + place.length <= size and _checked_body(file, key, place) is not None:
                    yield key, place
                else:
                    file.seek(start)  # its length may be what is wrong


def _checked_body(file: BinaryIO, key: str, place: _Place) -> bytes | None:
    file.seek(place.start)
    body = file.read(place.length)
    return body if _checksum(key, body) == place.checksum else None


def _checksum(key: str, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(key.encode()))


def _pack_array(array: NDArray[np.generic]) -> object:
    return msgpack.ExtType(ARRAY, msgpack.packb([array.dtype.str, array.shape, array.tobytes()]))


def _unpack_array(_: int, packed: bytes) -> NDArray[np.generic]:
    dtype, shape, data = msgpack.unpackb(packed)
    return np.frombuffer(data, dtype).reshape(shape)
