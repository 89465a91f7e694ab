"""Models and methods as a study runs them: what they are given, and what they give."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from . import rank_rule
from .arrays import Array, Bools, Floats, Ints
from .claims import Claim
from .draw import Draw
from .memo import Memo
from .rows import FEATURES, Rows
from .streams import Streams


class Forecast(Protocol):
    """Each has one number for each held-out row, and is made when a method first asks."""

    @property
    def point(self) -> Floats: ...

    @property
    def spread(self) -> Floats: ...

    @property
    def residual_sd(self) -> float:
        """The standard deviation of the residuals on the training rows."""

    def quantile(self, level: float) -> Floats: ...


# Keys in `Numbers.first_seed`, and then the starts of those that are not about one row either.
RECALIBRATED, INWARD, NEGATIVE = "recalibrated_size", "inward_share", "negative_share"
SERIES, HORIZONS, FAN = "series_", "horizon_", "fan_"
TWO_FILES = "two_files_"  # before a quantity, the key of how the groups of two files differ in it
LOWER_ONLY, UPPER_ONLY = -1, 1  # of `Outcome.side`


@dataclass(frozen=True, eq=False)
class Fan(Memo):
    """The intervals that make up each test row's predictive distribution."""

    alphas: Floats  # (K,)
    lower: Floats  # (K, B, m)
    upper: Floats
    median: Floats  # (B, m)


@dataclass(frozen=True)
class Outcome:
    """Arrays of shape (A, B, m), but for `tied`, which is (A, B)."""

    covered: Bools
    size: Array  # labels in a set, or the width of an interval
    tied: Bools
    true_coverage: Floats | None = None  # P(Y in C(x) | x), where the source knows it
    bounds: tuple[Floats, Floats] | None = None  # of intervals
    # Of sets: those (m, K) at one alpha and seed. Most studies need only their sizes.
    sets: Callable[[int, int], Bools] | None = None
    guess: Array | None = None  # (B, m): the best guess at y of a method with fits of its own
    # (A, B, 1): the coverage that a long-run method is sure of; (A, B, m) if each part has its own.
    guaranteed: Floats | None = None
    counts_groups: bool = False  # in a class or subgroup too, each group counts the same
    # (A, B): the mean size if a second file had calibrated too; ∞ if that rules nothing out.
    recalibrated: Floats | None = None
    # (A, B): the only finite bound of a seed's intervals; 0 if both are, and NaN if neither is.
    side: Floats | float = 0.0
    reach: Floats | None = None  # `size`, but with that bound's distance from the prediction
    # (A, B): the share of those intervals that leave the prediction out.
    inward: Floats | None = None
    anchor: Floats | None = None  # (B, m): that prediction
    fan: Fan | None = None  # for a file of quantiles, at all alphas of the study

    @property
    def extent(self) -> Array:
        """What each set or interval costs."""
        return self.size if self.reach is None else self.reach

    @cached_property
    def missed(self) -> Ints:
        """Flat positions in `covered`. Misses are few, so metrics count them and not the rest."""
        return np.flatnonzero(~self.covered)


@dataclass(frozen=True)
class Numbers:
    """All that is stored of one method in B seeds at A alphas."""

    values: Mapping[str, Array | float | None]  # by quantity; each broadcasts to (A, B)
    by_size: Array | None = None  # (A, B, strata, 2): test rows missed and covered, or their weight
    # By a grouping and its groups, (A, B, groups, 3): the same, and the effective calibration rows.
    # For a quantity other than coverage, the last is the group's rows in the whole file.
    by_group: Mapping[tuple[str, tuple[str, ...]], Array] = field(default_factory=dict)
    first_seed: Mapping[str, Array] = field(default_factory=dict)  # (rows,) or (A, rows), to plot


def outcome_of_sets(sets: Bools, draw: Draw) -> Outcome:
    """For the sets (A, m, K) of one seed, which are taken at their one draw of `u`."""
    return Outcome(
        sets[:, np.arange(sets.shape[1]), draw.y_test],
        sets.sum(axis=-1)[:, None],
        np.zeros((len(sets), 1), bool),
        None if draw.truth is None else (sets * draw.truth).sum(axis=-1)[:, None],
        sets=lambda a, b: sets[a].copy(),
    )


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
    rival: str = ""  # its name, if a file holds the outputs of several

    def of_rival(self, name: str) -> "Model[Predictions]":
        """This model of saved outputs, as it reads those of one in `Rows.rivals`."""
        return replace(self, fit=partial(_fit_of_rival, self, name), rival=name)


def _fit_of_rival(
    model: Model[Predictions], name: str, train: Rows, streams: Streams
) -> Callable[[Rows], Predictions]:
    return lambda rows: model.fit(train, streams)(replace(rows, x=rows.rivals[name]))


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
    """Thresholds that the calibration rows alone decide."""

    per: tuple[str, ...] = ()  # CLASS, SUBGROUP or both, unless one serves all rows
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
    form: str = ""  # and of its own
    # For a method that fits by itself, the sets of fits that it asks for, as far as is known.
    refits: frozenset[int] | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)  # with their defaults
    wants: frozenset[str] = frozenset()  # of the rows; without it, it runs to no purpose
    black_box: bool = False  # a user's whole method, which no theorem backs
    auditable: bool = False  # and one of the kind that an audit takes
    fixed: Fixed | None = None
    reads_features: bool = False  # its stored threshold may follow those beside saved outputs
    storable: bool = False  # a calibration file can hold it, unless a part of it is the user's
    # For an online form: `apply` with the threshold that its plain score would keep.
    unmoving: Callable[[Trial[Predictions], Sequence[float]], Output] | None = None
    judged_on: tuple[Claim, ...] = ()  # where it does not promise these
    # Given all rows of a file, the number that calibrate, and α.
    caveat: Callable[[Rows, int, float], Caveat | None] | None = None
