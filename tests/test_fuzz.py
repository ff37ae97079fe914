"""Any bytes give a table or a clear error. `python tests/test_fuzz.py N` tries N for each file."""

import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pytest
from helpers import understood
from test_reading import SAVED

from harness import HarnessError

PIECES = [
    *(bytes([each]) for each in b"\0\n\r\t\"',;|%{}[]\\?@.-:/ \xff\xc3"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"sep=", b"1e999", b"9" * 30, b"null", b"@data\n", b"y"),
    *(b"0001-01-01", b"31/02/2024", b"+25:00", b"\n\n", b'{"a":[1]}', b"1,234", b"a," * 40),
]
# What Python says of a slip in our own code.
OBSCURE = ("index out of range", "has no attribute", "not subscriptable", "to unpack")


def damaged(content, seed):
    choose, content = random.Random(seed), bytearray(content)
    for _ in range(choose.choice([1, 1, 2, 5, 20])):
        start = choose.randrange(min(len(content), choose.choice([60, 300, 10**6])) + 1)
        length = choose.choice([0, 0, 1, 1, 8, 100, len(content)])
        elsewhere = choose.randrange(len(content) + 1)
        content[start : start + length] = choose.choice(
            [b"", choose.choice(PIECES), choose.randbytes(length % 9), content[elsewhere:][:200]]
        )
    return bytes(content)


def try_reading(path, seed):
    path.write_bytes(damaged(SAVED[path.name], f"{path.name} {seed}"))
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = understood(path)
    except HarnessError as error:
        assert 0 < len(str(error)) < 1500 and not any(each in str(error) for each in OBSCURE), error
    else:
        assert len(dataset.prepared) == len(dataset.y) >= 10


@pytest.mark.parametrize("name", SAVED)
def test_damaged_files_give_a_table_or_a_clear_error(name):
    for seed in range(3):
        try_reading(Path(name), seed)


def main(count):
    slowest, faults = 0.0, 0
    with tempfile.TemporaryDirectory() as folder:
        for name, seed in ((name, seed) for seed in range(count) for name in SAVED):
            start = time.process_time()
            try:
                try_reading(Path(folder, name), seed)
            except Exception as error:
                faults += 1
                print(f"{name}, seed {seed}: {error!r:.300}", flush=True)
            slowest = max(slowest, time.process_time() - start)
    print(f"{faults} faults in {count * len(SAVED):,} files; the slowest took {slowest:.1f} s")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
