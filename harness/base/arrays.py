"""Names for the kinds of array."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
# What is predicted, one number a row: a class's position, or a quantity.
Ys: TypeAlias = NDArray[Any]
# Features, in any form that an estimator takes.
Matrix: TypeAlias = "Floats | sparse.csr_matrix | pd.DataFrame"
