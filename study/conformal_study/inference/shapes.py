"""Which arms give outputs of a shape of their own, such as an upper bound alone."""

import numpy as np

from ..core.quantity import Shape
from ..store.manifest import Manifest
from ..tasks import TASKS
from .tally import Tally


def shapes_of(manifest: Manifest, tally: Tally) -> list[Shape | None]:
    """For each arm, the shape that it has in every seed that shows one. None is the usual one."""
    found: list[Shape | None] = [None] * len(manifest.arms)
    for shape in (shape for shape in TASKS[manifest.task].shapes if shape.marker in tally.metrics):
        marks = tally.metrics[shape.marker]
        same = marks == shape.value
        for position in np.flatnonzero(same.any(axis=1) & (same | np.isnan(marks)).all(axis=1)):
            found[position] = shape
    return found
