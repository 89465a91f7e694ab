"""Random splits of one pool of predictions, many seeds to a draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..streams import Streams
from .source import Draw, shuffled
from .split import Sizes


@dataclass(frozen=True, eq=False)
class Pool:
    p: Floats
    y: Ints
    classes: tuple[str, ...]

    def __call__(self, sizes: Sizes, seeds: Sequence[Streams]) -> Draw:
        calibration = np.empty((len(seeds), sizes.calibration), dtype=np.intp)
        test = np.empty((len(seeds), sizes.test), dtype=np.intp)
        for index, streams in enumerate(seeds):
            order = shuffled(len(self.y), streams)
            calibration[index], test[index] = order[: sizes.calibration], order[-sizes.test :]
        return Draw(self.p, self.y, calibration, test, self.classes)
