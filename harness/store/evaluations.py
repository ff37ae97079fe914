"""Finished evaluations, kept by content so that no work is done twice.

Each process appends to a log of its own and reads everyone's, so there is nothing to lock. A log is
read up to its first damaged record, and what is lost is simply computed again.
"""

import uuid
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import msgpack
import numpy as np

from harness.evaluate.request import Outcome


def _pack_array(array: Any) -> dict[str, Any]:
    return {"dtype": array.dtype.str, "shape": array.shape, "data": array.tobytes()}


def _unpack_array(found: dict[str, Any]) -> Any:
    if "dtype" not in found:
        return found
    return np.frombuffer(found["data"], found["dtype"]).reshape(found["shape"])


class EvaluationStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._places: dict[str, tuple[Path, int, int]] = {}
        for log in sorted(folder.glob("*.log")):
            self._index(log)
        self._own = folder / f"{uuid.uuid4().hex}.log"
        self._file: BinaryIO | None = None

    def _index(self, log: Path) -> None:
        with log.open("rb") as file:
            records = msgpack.Unpacker(file, max_buffer_size=0, max_array_len=3, max_map_len=0)
            try:
                for key, checksum, body in records:
                    if zlib.crc32(key.encode() + body) != checksum:
                        return
                    self._places[key] = log, records.tell() - len(body), len(body)
            except (ValueError, TypeError, AttributeError, msgpack.UnpackException):
                return

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def get(self, key: str) -> Outcome | None:
        if key not in self._places:
            return None
        log, start, length = self._places[key]
        with log.open("rb") as file:
            file.seek(start)
            return Outcome(**msgpack.unpackb(file.read(length), object_hook=_unpack_array))

    def put(self, key: str, outcome: Outcome) -> None:
        body = msgpack.packb(vars(outcome), default=_pack_array)
        self._file = self._file or self._own.open("ab")
        self._file.write(msgpack.packb([key, zlib.crc32(key.encode() + body), body]))
        self._file.flush()
        self._places[key] = self._own, self._file.tell() - len(body), len(body)

    def close(self) -> None:
        if self._file:
            self._file.close()
