"""Repeated measurements: each subject gives several rows, which resemble each other."""

from functools import partial

import numpy as np

from ..core.draw import Sizes
from ..core.rows import FEATURES, GROUP, Rows, check_size
from ..core.source import Source
from ..core.streams import Streams
from .generators import RowCount

_FEATURES = 5


def subjects(*, subjects: RowCount = 200, uneven: bool = False) -> Source:
    """y = x₁ + b + noise, where x lies near the subject's own centre and b is its own offset.

    Each subject has 10 rows. If `uneven`, half have 18, and the others have 2 and a tripled offset.
    """
    check_size(18 * subjects, _FEATURES)
    each = "2 or 18" if uneven else "10"
    description = f"{subjects:,} fresh subjects per seed, with {each} rows each"
    make = partial(_from_subjects, subjects, uneven)
    return Source(subjects, make, description, frozenset({FEATURES, GROUP}), unit=GROUP)


def _from_subjects(subjects: int, uneven: bool, sizes: Sizes, streams: Streams) -> Rows:
    rng = streams("data")
    centres, offsets = rng.standard_normal((subjects, _FEATURES)), rng.standard_normal(subjects)
    rows = np.full(subjects, 10)
    if uneven:
        rare = rng.random(subjects) < 0.5
        rows, offsets = np.where(rare, 2, 18), np.where(rare, 3 * offsets, offsets)
    subject = np.repeat(np.arange(subjects), rows)
    x = centres[subject] + 0.1 * rng.standard_normal((len(subject), _FEATURES))
    y = x[:, 0] + offsets[subject] + 0.5 * rng.standard_normal(len(subject))
    return Rows(x, y, groups=subject)
