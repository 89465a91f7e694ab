"""What a calibrator is: a way from the calibration scores to a state, and from that to thresholds.

A candidate label is kept when its score is at most its threshold. A calibrator sees no predictions,
so it serves sets and intervals alike, and of new rows it sees only their `Context`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.claims import CLASS, LABEL_SHIFT, OVERALL, PAIR, SUBGROUP, Claim
from ..core.draw import Sizes
from ..core.groupings import rows_with_each
from ..core.memo import Memo
from ..core.method import Fixed
from ..core.rank_rule import rank, rows_needed
from ..core.rows import CLASSES, SUBGROUPS, Column, Rows

Key = tuple[str, ...]  # names a part of the rows: its class, and then its subgroup
NEEDED_FOR = {CLASS: CLASSES, SUBGROUP: SUBGROUPS}
_MISSES_SEARCHED = 20  # a level that depends on the calibration size is lowest below this over α


@dataclass(frozen=True, eq=False)
class Covariates:
    """What a threshold may follow: each row's subgroup in every column, and then its features."""

    values: Floats  # (rows, columns)
    subgroupings: int  # so many of the columns hold those
    features: tuple[str, ...] = ()  # the names of the others

    @classmethod
    def of(cls, by: Sequence[Column], numbers: Floats, names: tuple[str, ...]) -> "Covariates":
        values = np.column_stack([*(column.codes for column in by), numbers]).astype(float)
        return cls(values, len(by), names)

    def far_from(self, known: Floats) -> Ints:
        """For each feature, the rows that lie beyond the `known` ones by more than their range."""
        own, known = self.values[:, self.subgroupings :], known[:, self.subgroupings :]
        low, high = np.fmin.reduce(known, initial=np.nan), np.fmax.reduce(known, initial=np.nan)
        return np.count_nonzero((own < 2 * low - high) | (own > 2 * high - low), axis=0)

    def __getitem__(self, rows: Ints) -> "Covariates":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Context(Memo):
    """What a calibrator may know of some rows, beside their scores. Each array has one per row."""

    size: int
    classes: tuple[str, ...] = ()
    labels: Ints | None = None  # positions in `classes`; new rows have none
    subgroup_keys: Sequence[Key] = ()
    subgroups: Ints | None = None  # positions in those
    groups: Ints | None = None
    weights: Floats | None = None  # (rows, 1), or for new rows (rows, K) if labels differ in that
    times: Array | None = None
    covariates: Covariates | None = None  # only for a form that asks for them
    backlog: int = 1  # the most rows that will wait for their truth at one time
    rng: Callable[[], np.random.Generator] = np.random.default_rng

    def take(self, rows: Ints) -> "Context":
        arrays: dict[str, Any] = {
            key: own[rows]
            for key, own in vars(self).items()
            if isinstance(own, np.ndarray | Covariates)
        }
        return replace(self, size=len(rows), **arrays)

    def for_label(self, label: int) -> "Context":
        """Of new rows, with the weights that they have if that is their label."""
        if self.weights is None or self.weights.shape[1] == 1:
            return self
        return replace(self, weights=self.weights[:, [label]])

    def parts(self, per: tuple[str, ...]) -> Mapping[Key, tuple[Ints, "Context"]]:
        """The rows of each class, each subgroup, or each class in each subgroup."""
        return self.once(_parts, per) if per else {(): (np.arange(self.size), self)}


def _parts(context: Context, per: tuple[str, ...]) -> Mapping[Key, tuple[Ints, Context]]:
    """Every class is there, and those subgroups that have rows."""
    by_class = per[0] == CLASS
    keys = [(name,) for name in context.classes] if by_class else context.subgroup_keys
    codes = context.labels if by_class else context.subgroups
    assert codes is not None
    found = {
        key: (rows, context.take(rows))
        for key, rows in zip(keys, rows_with_each(codes, len(keys)), strict=True)
        if by_class or len(rows)
    }
    if len(per) == 1:
        return found
    return {
        key + inner: (rows[within], own)
        for key, (rows, part) in found.items()
        for inner, (within, own) in part.parts(per[1:]).items()
    }


class State(Protocol):
    """What a form keeps of one part's calibration rows. Its fields are plain data."""

    def threshold(self, rows: Context | None = None, /) -> Floats | float:
        """For the next rows. It is (m, 1) or (m, K) if their context gives each its own."""


@dataclass(frozen=True)
class Constant:
    """The state of a form whose threshold never moves."""

    value: float = math.inf

    def threshold(self, rows: Context | None = None, /) -> float:
        return self.value

    def as_data(self) -> dict[str, Any]:
        return {}


def at_rank(scores: Floats, context: Context, alpha: float) -> Constant:
    k = rank(len(scores), alpha)
    return Constant(np.partition(scores, k - 1).item(k - 1) if k <= len(scores) else math.inf)


Begin = Callable[[Floats, Context, float], State]  # from one part's scores, their context and α
Batched = Callable[[Floats, Sequence[float]], Floats]  # from scores (B, n) and alphas to (A, B)
_NO_ROWS = Constant()


@dataclass(frozen=True)
class Calibrator:
    begin: Begin
    claims: tuple[Claim, ...] = ()
    needs: frozenset[str] = frozenset()  # of the rows; an online form needs their times
    wants: frozenset[str] = frozenset()  # of the rows; without it, it runs to no purpose
    per: tuple[str, ...] = ()  # CLASS, SUBGROUP or both: each such part has a state of its own
    fixed: Fixed | None = None
    scope: str = "on average over rows and calibration sets"  # of its promise of 1 − α
    fewest: Callable[[float], int] = rows_needed  # calibration rows for a finite threshold
    batched: Batched | None = None  # the same thresholds, for many seeds at once
    # Given one part's scores and context, those of new rows (m, K) and their weights.
    p_values: Callable[[Floats, Context, Floats, Floats | None], Floats] | None = None
    # In place of `begin`: a state for each class, from the rows of all classes together.
    shared: Callable[[Floats, Context, float], Sequence[State]] | None = None
    covariates: Callable[[Rows], Covariates] | None = None

    def fit(self, scores: Floats, context: Context, alpha: float) -> dict[Key, State]:
        if self.shared:
            return {
                (name, *key): state
                for key, (rows, part) in context.parts(self.per[1:]).items()
                for name, state in zip(
                    context.classes, self.shared(scores[rows], part, alpha), strict=True
                )
            }
        if not self.per:
            return {(): self.begin(scores, context, alpha)}
        fewest = self.fewest(alpha)
        return {
            key: self.begin(scores[rows], part, alpha) if part.size >= fewest else _NO_ROWS
            for key, (rows, part) in context.parts(self.per).items()
        }

    def thresholds(self, states: Mapping[Key, State], context: Context) -> Floats:
        """Of new rows, (m, K). An axis has length 1 if all rows, or all labels, share them."""
        if SUBGROUP not in self.per:
            return self._of_subgroup(states, (), context)
        parts = context.parts((SUBGROUP,)).items()
        each = [(rows, self._of_subgroup(states, key, part)) for key, (rows, part) in parts]
        found = np.empty((context.size, each[0][1].shape[1]))
        for rows, own in each:
            found[rows] = own
        return found

    def _of_subgroup(self, states: Mapping[Key, State], key: Key, context: Context) -> Floats:
        if CLASS not in self.per:
            return np.atleast_2d(states.get(key, _NO_ROWS).threshold(context))
        each = [states.get((name, *key), _NO_ROWS) for name in context.classes]
        if not (self.covariates or (self.wants and context.weights is not None)):
            return np.array([[state.threshold() for state in each]])
        found = np.empty((context.size, len(each)))
        for label, state in enumerate(each):
            found[:, [label]] = state.threshold(context.for_label(label))
        return found

    def partitioned(self, per: tuple[str, ...]) -> "Calibrator":
        """What this one promises of all rows, that one promises of each part too."""
        if not per:
            return self
        survives = {LABEL_SHIFT} if CLASS in per else set()  # which moves no class's own scores
        groupings = {*per, *(claim.grouping for claim in self.claims)}
        groupings |= {PAIR} if {CLASS, SUBGROUP} <= groupings else set()
        claims = [
            # A part may have any number of the calibration rows, so no one law holds.
            replace(
                claim,
                grouping=grouping,
                level=partial(_lowest_level, claim.level),
                survives=claim.survives | survives,
                rank=None,
            )
            for grouping in (OVERALL, CLASS, SUBGROUP, PAIR)
            for claim in self.claims
            if grouping in groupings and claim.grouping == OVERALL
        ]
        where = " in each ".join(per)
        return replace(
            self,
            per=self.per + per,
            claims=tuple(claims),
            needs=self.needs | {NEEDED_FOR[part] for part in per},
            fixed=self.fixed and replace(self.fixed, per=per),
            scope=f"in each {where}, {self.scope}",
            batched=None,
            p_values=None if SUBGROUP in per else self.p_values,
        )


@lru_cache(maxsize=64)
def _lowest_level(level: Callable[[float, Sizes], float], alpha: float, sizes: Sizes) -> float:
    most = min(sizes.calibration, math.ceil(_MISSES_SEARCHED / alpha))
    return min(level(alpha, replace(sizes, calibration=n)) for n in range(1, most + 1))
