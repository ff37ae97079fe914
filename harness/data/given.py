"""Features, labels and columns that a caller has in memory, as one table and plain options."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.config.brought import Brought
from harness.data.frames import as_frame, joined
from harness.errors import DataError, SettingsError

COLUMN_OPTIONS = ("weight", "group", "time", "fold_column", "split_column")


def in_memory(
    data: Any, y: Any, options: dict[str, Any], brought: Brought
) -> tuple[pd.DataFrame, dict[str, Any], Brought]:
    if y is not None and "target" in options:
        raise SettingsError("Give the labels as y, or name their column with target, not both.")
    table, options = as_frame(data), dict(options)
    if y is not None:
        table, options["target"] = joined(data, y)
    for name in ("target", *COLUMN_OPTIONS):
        if np.ndim(options.get(name, "")) > 0:
            try:
                table, options[name] = joined(table, options[name], name)
            except DataError as error:
                raise DataError(f"With {name} as y: {error}") from error
    form = (
        "sparse" if sparse.issparse(data) else "array" if isinstance(data, np.ndarray) else "frame"
    )
    return table, options, replace(brought, form=form, index=table.index)
