"""How large an input may be."""

from harness.errors import DataError

LIMITS = {
    "rows": 10_000_000,
    "columns": 100_000,
    "cells": 500_000_000,
    "classes": 500,
    "characters in a cell": 1_000_000,
    "bytes": 4_000_000_000,
}


def require_within(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise DataError(f"The data has more than {LIMITS[what]:,} {what}, which is the limit.")


def require_shape(rows: int, columns: int) -> None:
    require_within("rows", rows)
    require_within("columns", columns)
    require_within("cells", rows * columns)
