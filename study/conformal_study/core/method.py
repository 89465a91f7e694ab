"""A model and a method as a study runs them, and the trial in which they meet."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from . import rank_rule
from .claims import Claim
from .draw import Draw
from .memo import Memo
from .rows import FEATURES, Rows
from .streams import Streams

# In `Method.refits`, beside numbers of folds: one fit on all rows, and one without each row.
ALL_ROWS, EVERY_ROW = 1, sys.maxsize
NO_FITS = frozenset[int]()  # it does all its own work, so no model is fitted for it

Predictions = TypeVar("Predictions")  # a Ranking of labels, or a Forecast of numbers
Output = TypeVar("Output")  # what a method gives, and its task measures, such as an Outcome


@dataclass(frozen=True)
class Model(Generic[Predictions]):
    """`fit` takes training rows and returns a predictor, which is a function of other rows."""

    fit: Callable[[Rows, Streams], Callable[[Rows], Predictions]]
    offers: frozenset[str]  # the kinds of prediction, such as "probabilities" or "quantiles"
    needs: str = FEATURES  # of the source, if anything
    # Given all rows of a file: the model as it is to run on them, and what it then receives.
    adapt: "Callable[[Rows], tuple[Model[Predictions], str]] | None" = None
    # An unfitted scikit-learn estimator that holds its preprocessing, and the `x` that it takes.
    estimator: Callable[[Rows, Streams], tuple[Any, Any]] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those that we set by default


@dataclass(frozen=True, eq=False)
class Trial(Memo, Generic[Predictions]):
    """One model's predictions for the held-out rows of a draw. All methods share it."""

    draw: Draw
    model: Model[Predictions]
    fitted: Predictions | None  # left out where every method fits by itself
    offers: frozenset[str] = frozenset()  # what a method may ask of the rows and the model
    reused: bool = False  # whether later seeds will see the same predictions

    @property
    def predictions(self) -> Predictions:
        assert self.fitted is not None
        return self.fitted

    def only(self, index: int) -> "Trial[Predictions]":
        """The trial of one of the seeds."""
        return self if len(self.draw.streams) == 1 else self.once(_of_seed, index)


def _of_seed(trial: Trial[Predictions], index: int) -> Trial[Predictions]:
    return replace(trial, draw=trial.draw.only(index))


@dataclass(frozen=True)
class Fixed:
    """Thresholds that the calibration rows alone decide, so that they can be stored."""

    per: tuple[str, ...] = ()  # CLASS, SUBGROUP or both, unless one serves all rows
    scope: str = "on average over rows and calibration sets"  # of its promise of 1 − α
    # Given a threshold's calibration rows and α, its rank among their scores, if it has one.
    rank: Callable[[int, float], int] | None = rank_rule.rank
    delta: float | None = None  # if that is the rank of PAC calibration
    among: bool | None = None  # the label of the rows that it ranks, unless that is all of them


@dataclass(frozen=True)
class Caveat:
    """What stands in a method's way on some rows, which is known before any seed has run."""

    reason: str  # a clause
    remedy: str  # another, such as "α = 0.1 would help"
    unmet: bool = False  # it is a condition of the theorem, so a built-in promise is void
    pressing: bool = False  # it is worth a notice before the run
    alpha: float | None = None  # a larger one, at which it would not arise


@dataclass(frozen=True)
class Method(Generic[Predictions, Output]):
    apply: Callable[[Trial[Predictions], Sequence[float]], Output]
    claims: tuple[Claim, ...]  # none for a method that promises nothing
    needs: frozenset[str]  # kinds of prediction, and what the rows must have, such as "classes"
    vectorised: bool = True  # if not, `apply` is given one seed and one alpha at a time
    score: str = ""  # the name of its score, if that takes forms
    # For a method that fits by itself, the sets of fits that it asks for, as far as is known.
    refits: frozenset[int] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # with their defaults
    wants: frozenset[str] = frozenset()  # of the rows; without it, it runs to no purpose
    black_box: bool = False  # a user's whole method, which no theorem backs
    auditable: bool = False  # and one of the kind that an audit takes
    fixed: Fixed | None = None
    judged_on: tuple[Claim, ...] = ()  # where it does not promise these
    # Given all rows of a file, the number that calibrate, and α.
    caveat: Callable[[Rows, int, float], Caveat | None] | None = None
