"""The size of each set, found without scoring every label.

Under one threshold a set is a prefix of the row's ranking, so its length can be bisected.
"""

import numpy as np

from ..arrays import Floats, Ints
from .ranking import Labels, Ranking
from .scores import Score, Uniform


def set_lengths(ranking: Ranking, score: Score, rows: Ints, u: Uniform, q: Floats) -> Ints:
    """The number of labels that score at most `q`; the arguments broadcast."""
    lengths = np.zeros(np.broadcast_shapes(rows.shape, q.shape), dtype=np.intp)
    for power in reversed(range(ranking.classes.bit_length())):
        reach = np.minimum(lengths + (1 << power), ranking.classes)
        lengths = np.where(score(Labels(ranking, rows, reach - 1), u) <= q, reach, lengths)
    return lengths
