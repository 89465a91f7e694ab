"""What every method yields, and all that the metrics see of it."""

from dataclasses import dataclass

from .arrays import Array, Bools, Floats


@dataclass(frozen=True)
class Outcome:
    """Arrays of shape (A, B, m), but for `tied`, which is (A, B)."""

    covered: Bools
    size: Array  # labels in a set, or the width of an interval
    tied: Bools
    true_coverage: Floats | None = None  # P(Y in C(x) | x), where the source knows it
    bounds: tuple[Floats, Floats] | None = None  # of intervals
