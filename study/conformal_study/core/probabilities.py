"""The one check that every matrix of probabilities passes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, unmasked
from .errors import InputError

UNTOUCHED_WITHIN = 1e-5  # rescaling such rows would break their ties
RESCALED_WITHIN = 0.02
ROUNDING = 1e-9  # of a last column computed as one minus the others


def check_probabilities(
    values: ArrayLike, name: str, place: Callable[[int], str] = "row {}".format
) -> tuple[Floats, int]:
    """`values` as float64 rows that sum to 1, and the number of rows rescaled for that."""
    try:
        p = np.ascontiguousarray(unmasked(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if p.ndim != 2 or p.shape[1] == 0:
        raise InputError(f"{name} must have shape (rows, classes), not {p.shape}.")

    with np.errstate(invalid="ignore"):
        sums = np.einsum("ij->i", p)
    if not np.isfinite(sums).all():
        row = int(np.argmin(np.isfinite(sums)))
        raise InputError(f"{name}, {place(row)}: a value is missing (NaN) or infinite.")
    if p.min(initial=0) < 0:
        if p.min() < -ROUNDING:
            row = int(np.argmax(p.min(axis=1) < -ROUNDING))
            raise InputError(
                f"{name}, {place(row)}: {p[row].min():g} is no probability. These look like "
                "logits: pass --logits, or apply a softmax."
            )
        p = np.maximum(p, 0)

    excess = np.abs(sums - 1)
    if (far := excess > RESCALED_WITHIN + ROUNDING).any():
        row = int(np.argmax(far))
        cause = "A class's column may be missing, or they may have been saved with too few digits."
        if p.max() > 1 + RESCALED_WITHIN:
            cause = "Divide percentages by 100. For logits, pass --logits."
        raise InputError(
            f"{name}, {place(row)}: the probabilities sum to {sums[row]:g}, not 1. {cause}"
        )
    loose = excess > UNTOUCHED_WITHIN
    if loose.any():
        p = p / np.where(loose, sums, 1)[:, None]
    return p, int(loose.sum())


def rescaling_notice(rows: int) -> str:
    return f"{rows:,} rows of probabilities did not quite sum to 1 and were rescaled."


def softmax(logits: Floats) -> Floats:
    p = np.exp(logits - logits.max(axis=1, keepdims=True))
    return p / p.sum(axis=1, keepdims=True)
