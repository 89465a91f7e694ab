"""Array types, and the letters that docstrings use for their shapes.

N held-out rows, of which n calibrate and m are tested; K classes; A alphas; B seeds.
"""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


def packed(values: ArrayLike) -> str:
    """Numbers as text for a JSON file, in which each keeps all its bits.

    >>> print(unpacked(packed([0.1, np.inf])))
    [0.1 inf]
    """
    return base64.b64encode(np.asarray(values, "<f8").tobytes()).decode()


def unpacked(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f8").astype(float)
