"""How a task's methods are calibrated once, and then applied to new rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ..core.arrays import Array
from ..core.calibrated import Calibrated
from ..core.source import Source
from ..core.streams import Streams

if TYPE_CHECKING:  # a worker need not load pandas
    from ..readers.sheet import Sheet

# From new rows to their answers, (rows, columns).
Answering = Callable[["Sheet", np.random.Generator], Array]


class Serving(Protocol):
    def knows(self, method: str) -> bool: ...

    def calibrate(
        self,
        method: str,
        parameters: Mapping[str, Any],
        source: Source,
        alpha: float,
        streams: Streams,
    ) -> Calibrated:
        """On all rows of the source."""

    def answering(self, calibrated: Calibrated) -> tuple[Sequence[str], Answering]:
        """With the names of the answers' columns."""


def usual_conditions(source: Source, beyond: str = "") -> list[str]:
    """Of every promise. `beyond` says in what the new rows may differ all the same."""
    assert source.sample
    conditions = [
        "The model was not trained on the calibration rows, and has not changed since.",
        f"The new {source.unit}s and the calibration {source.unit}s are independent and alike"
        + (f", though {beyond}." if beyond else "."),
    ]
    if source.sample.id_column:
        conditions.append(
            f"The rows that share a value of “{source.sample.id_column}” do not resemble each "
            "other."
        )
    return conditions
