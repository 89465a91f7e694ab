"""How a task's methods are calibrated once, and then applied to new rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..core.calibrated import Calibrated
from ..core.claims import BREACHES, LABEL_SHIFT, Claim
from ..core.errors import warn
from ..core.method import Caveat
from ..core.rows import TIME
from ..core.sampling import Sampling
from ..core.source import Source
from ..core.streams import Streams
from ..splits.dealing import breaches

if TYPE_CHECKING:  # a worker need not load pandas
    from ..readers.sheet import Sheet

# From new rows to their answers, (rows, columns).
Answering = Callable[["Sheet", np.random.Generator], Array]


@dataclass(frozen=True)
class Serving:
    # Given a built-in method's name and parameters, on all rows of the source.
    calibrate: Callable[[str, Mapping[str, Any], Source, float, Streams], Calibrated]
    answering: Callable[[Calibrated], tuple[Sequence[str], Answering]]  # with the columns' names


def promise_in_words(
    source: Source, claim: Claim | None, caveat: Caveat | None, does: str, *conditions: str
) -> tuple[str, tuple[str, ...]]:
    """A calibration's promise, which is `does` if these rows allow one, and its conditions."""
    assert source.sample
    sampling = Sampling(unit=source.unit, in_time=TIME in source.offers)
    if caveat and caveat.unmet:
        warn(said := f"It promises nothing, because {caveat.reason}.")
        return said, ()
    if not claim:
        warn(said := "It promises nothing, and often misses its target on new rows.")
        return said, ()
    if broken := sorted(breaches(source, sampling) - claim.survives):
        said = f"It promises nothing under {broken[0]}, where {BREACHES[broken[0]]}."
        warn(f"{said} Use it only if the study shows that it reaches its target.")
        return said, ()
    shift = ", though the classes may have other shares" if LABEL_SHIFT in claim.survives else ""
    usual = [
        "The model was not trained on the calibration rows, and has not changed since.",
        f"The new {source.unit}s and the calibration {source.unit}s are independent and alike"
        f"{shift}.",
    ]
    if column := source.sample.id_column:
        usual.append(
            f"The rows that share a value of “{column}” do not resemble each other. If they do, "
            "study them with --group."
        )
    return f"{does}. That promise has these conditions.", (*usual, *conditions)
