"""The k-th smallest score in a window that slides along a series."""

import numpy as np

from ..core.arrays import Floats


class Windows:
    """A wavelet matrix, which answers for any window in log n steps, however far that has moved.

    The scores are replaced by their ranks. Each level splits those stably by one more bit, so that
    a window stays in one piece on both sides. The answer depends on the window's scores alone.

    >>> Windows(np.array([5.0, 1.0, 4.0, 2.0, 3.0])).kth_smallest(2, start=0, stop=3)
    4.0
    """

    def __init__(self, scores: Floats) -> None:
        count, order = len(scores), np.argsort(scores)
        ranks = np.empty(count, np.int32)
        ranks[order] = np.arange(count)
        self._sorted = scores[order]
        self._levels = []
        for bit in (1 << place for place in reversed(range(count.bit_length()))):
            clear, before = (ranks & bit) == 0, np.zeros(count + 1, np.int32)
            np.cumsum(clear, out=before[1:])
            # A memoryview gives single numbers several times as fast as an array does.
            self._levels.append((bit, before.data, int(before[-1])))
            ranks = np.concatenate([ranks.compress(clear), ranks.compress(~clear)])

    def kth_smallest(self, k: int, start: int, stop: int) -> float:
        rank = 0
        for bit, clear_before, all_clear in self._levels:
            low, high = clear_before[start], clear_before[stop]
            if k <= high - low:
                start, stop = low, high
            else:
                k, rank = k - (high - low), rank + bit
                start, stop = all_clear + start - low, all_clear + stop - high
        return self._sorted.item(rank)
