"""Names for the kinds of array."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
# What is predicted, one number a row: a class's position, or a quantity.
type Ys = NDArray[Any]
# Features, in any form that an estimator takes.
type Matrix = Floats | sparse.csr_matrix | pd.DataFrame
