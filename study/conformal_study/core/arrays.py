"""Array types, and the letters that docstrings use for their shapes.

N held-out rows, of which n calibrate and m are tested; K classes; A alphas; B seeds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]


def unmasked(values: Any) -> Array:
    """np.asarray, which would show the values under a mask. Here they are missing."""
    if not (isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)):
        return np.asarray(values)
    exact = values.dtype.kind == "f" or (values.dtype.kind in "iu" and abs(values).max() < 2**53)
    return np.where(values.mask, np.nan, values.data if exact else values.data.astype(object))


def stacked(arrays: Sequence[Array]) -> Array:
    """np.stack, which would copy even a single array."""
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)
