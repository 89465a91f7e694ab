"""The form `-conditional`, whose threshold is a sum of effects of subgroups and features."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..core.arrays import Floats, packed, unpacked
from ..core.claims import SUBGROUP, Claim
from ..core.errors import InputError, listing, unknown
from ..core.method import Fixed
from ..core.rows import COVARIATES, FEATURES, AsDrawn, RawFeatures, Rows
from .calibrator import Calibrator, Context, Covariates
from .quantile_fit import QuantileFit

Features = bool | str | list[str] | None
MOST_EFFECTS = 200


def conditional(*, features: Features = None) -> Calibrator:
    """It covers each subgroup of every `by` column at once (Gibbs, Cherian and Candès).

    `features` names numeric ones that the threshold may follow too, or is true for all of them.
    By default they are those that are given beside saved outputs.

    >>> from .replay import by_hand
    >>> by_hand(conditional(), [1, 2, 3, 10, 20, 30], 0.5, groups=[0, 0, 0, 1, 1, 1, 1])
    [20.0]
    """
    return Calibrator(
        _begin,
        (Claim(), Claim(SUBGROUP)),
        needs=frozenset({FEATURES if features else COVARIATES}),
        fixed=Fixed(rank=None),
        scope="on average over calibration sets, and likewise in each subgroup of any --by column",
        covariates=partial(_covariates, features),
    )


def _covariates(features: Features, rows: Rows) -> Covariates:
    given = (
        rows.features.names[rows.features.numeric :] if rows.features and features is None else ()
    )
    if text := [name for name in given if name not in rows.subgroups]:
        raise InputError(
            f"-conditional follows only features that are numbers. Name {listing(text)} with --by, "
            "or list the other `features` in its entry."
        )
    asked = features or (features is None and rows.features)
    every, values = _numeric(rows) if asked else ([], np.empty((len(rows), 0)))
    named = [features] if isinstance(features, str) else features
    names = named if isinstance(named, list) else every
    for name in (name for name in names if name not in every):
        raise unknown("numeric feature", name, every)
    values = values[:, [every.index(name) for name in names]]
    if (effects := len(names) + sum(len(c.names) for c in rows.subgroups.values())) > MOST_EFFECTS:
        raise InputError(
            f"-conditional takes at most {MOST_EFFECTS} subgroups and features together, and these "
            f"rows have {effects:,}. Merge some subgroups, or name fewer `features` in its entry."
        )
    return Covariates.of(list(rows.subgroups.values()), values, tuple(names))


def _numeric(rows: Rows) -> tuple[list[str], Floats]:
    """The names and values of such features. Those without a name are x0, x1 and so on."""
    x = rows.features or rows.x
    if isinstance(x, AsDrawn):
        frame = x.data.select_dtypes(["number", "bool"])
        return list(map(str, frame)), frame.to_numpy(float, na_value=np.nan)
    values, names = (
        (x.values[:, : x.numeric], x.names[: x.numeric]) if isinstance(x, RawFeatures) else (x, ())
    )
    assert isinstance(values, np.ndarray)
    values = values.reshape(len(rows), -1)
    return list(names) or [f"x{place}" for place in range(values.shape[1])], values


@dataclass(frozen=True, eq=False)
class Effects:
    """The calibration rows themselves, since each new row is fitted together with them."""

    scores: Floats
    covariates: Covariates
    alpha: float

    def threshold(self, rows: Context | None = None, /) -> Floats | float:
        if rows is None or rows.covariates is None:
            return np.nan
        if not np.isfinite(self.scores).any():
            return np.inf
        distinct, places = np.unique(
            np.nan_to_num(rows.covariates.values, nan=np.inf), axis=0, return_inverse=True
        )
        found = self._fit.thresholds(self._columns(distinct))
        return np.where(found < self._ceiling, found, np.inf)[places.reshape(-1, 1)]

    @cached_property
    def _ceiling(self) -> float:
        """It stands in for the infinite scores, if there are any."""
        finite = self.scores[np.isfinite(self.scores)]
        return finite.max() + (np.ptp(finite) or 1) if self.scores.max() == np.inf else np.inf

    @cached_property
    def _fit(self) -> QuantileFit:
        scores = self.scores.clip(self.scores[np.isfinite(self.scores)].min(), self._ceiling)
        return QuantileFit(self._columns(self.covariates.values), scores, self.alpha)

    @cached_property
    def _subgroups(self) -> list[Floats]:
        return [np.unique(own) for own in self.covariates.values.T[: self.covariates.subgroupings]]

    @cached_property
    def _mean_and_spread(self) -> tuple[Floats, Floats]:
        present = np.ma.masked_invalid(self.covariates.values[:, self.covariates.subgroupings :])
        spread = present.std(axis=0).filled(0)
        return present.mean(axis=0).filled(0), np.where(spread, spread, 1)

    def _columns(self, values: Floats) -> Floats:
        """A constant, an indicator for each subgroup, the features, and marks for missing ones."""
        codes, numbers = np.split(values, [self.covariates.subgroupings], axis=1)
        indicators = [codes[:, [place]] == known for place, known in enumerate(self._subgroups)]
        mean, spread = self._mean_and_spread
        scaled = (numbers - mean) / spread
        missing = ~np.isfinite(scaled)
        return np.column_stack(
            [np.ones(len(values)), *indicators, np.where(missing, 0, scaled), missing]
        )

    def as_data(self) -> dict[str, Any]:
        return {
            "scores": packed(self.scores),
            "covariates": packed(self.covariates.values),
            "subgroupings": self.covariates.subgroupings,
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], alpha: float) -> "Effects":
        scores = unpacked(data["scores"])
        values = unpacked(data["covariates"]).reshape(len(scores), -1)
        return cls(scores, Covariates(values, data["subgroupings"]), alpha)


def _begin(scores: Floats, context: Context, alpha: float) -> Effects:
    assert context.covariates
    return Effects(scores, context.covariates, alpha)
