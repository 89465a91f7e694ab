"""A method as a study runs it, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

from ..arrays import Array, Floats, Ints
from ..outcome import Outcome
from ..streams import Streams

Promise = Literal["exact", "at least", "none"]

# Breaches of exchangeability that some methods survive.
LABEL_SHIFT = "label shift"
COVARIATE_SHIFT = "covariate shift"

Predictions = TypeVar("Predictions")
Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Trial(Generic[Predictions]):
    """A model's predictions on N held-out rows, and how each of B seeds splits them."""

    predictions: Predictions
    y: Array  # (N,)
    calibration: Ints  # (B, n)
    test: Ints  # (B, m)
    u_calibration: Floats  # (B, n)
    u_test: Floats  # (B, m)
    streams: Sequence[Streams]
    truth: Any = None  # the conditional law at the test rows; B is then 1
    weights: Floats | None = None  # density ratios, which broadcast to (N, K)
    reused: bool = False  # whether other seeds will see the same predictions

    def once(self, derive: Callable[["Trial[Predictions]"], Derived]) -> Derived:
        """`derive(self)`, shared by all methods that ask for it."""
        derived = vars(self).setdefault("_derived", {})
        if derive not in derived:
            derived[derive] = derive(self)
        return derived[derive]

    def only(self, index: int) -> "Trial[Predictions]":
        """The trial of one of the seeds."""
        one = slice(index, index + 1)
        return replace(
            self,
            calibration=self.calibration[one],
            test=self.test[one],
            u_calibration=self.u_calibration[one],
            u_test=self.u_test[one],
            streams=self.streams[one],
        )


@dataclass(frozen=True)
class Method:
    apply: Callable[[Trial[Any], Sequence[float]], Outcome]
    promise: Promise
    needs: frozenset[str]  # named predictions
    survives: frozenset[str] = frozenset()
    stated: bool = False  # the user wrote the promise down, so it is judged under any breach
    vectorised: bool = True  # if not, `apply` is given one seed and one alpha at a time

    def promise_under(self, breach: str) -> Promise:
        kept = not breach or self.stated or breach in self.survives
        return self.promise if kept else "none"
