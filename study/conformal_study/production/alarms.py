"""The two tests of each claim, whose evidence may be looked at after every batch.

Each is a sum of likelihood ratios over the batches at which a change may have begun, weighted so
that it starts at 1 or less. By Ville's inequality, it then ever reaches 1/p with a probability of
at most p. Sums and ratios are kept as logarithms.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, Bools, Floats, packed, unpacked
from ..tasks.serving import Watched

FACTORS = np.array([1.1, 1.25, 1.5, 2, 4])[:, None]  # by which the odds of a loss may have risen
_RARE_TIES = 0.01  # of α: so few ties at the threshold do not move the exact law
_MOST_LIKELY = 1.2816  # the normal quantile at 0.9
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True, eq=False)
class SequentialTests:
    """Each array has a value for each claim."""

    alpha: Floats
    bar: float  # the logarithm of the evidence that raises the alarm
    floors: Floats
    errors: Floats
    others: Floats
    exact: Bools
    worth: Floats
    promised: Bools
    pooled: Bools  # their ratios multiply to that of the first claim, which is about all rows

    @classmethod
    def of(
        cls, claims: Sequence[Watched], alpha: float, error: float, floors: Floats | None = None
    ) -> "SequentialTests":
        """A third of a claim's share of the `error` goes to its floor, and one to each test."""
        each = {key: np.array([vars(own)[key] for own in claims]) for key in vars(claims[0])}
        third = error / 3 / each["promised"].sum()
        if floors is None:
            from scipy.special import betainccinv

            bounds = betainccinv(each["errors"], each["others"], third / each["choices"])
            bounds = np.where(each["errors"] > 0, np.nan_to_num(bounds, nan=1), 0)
            floors = np.maximum(bounds, each["floor"])
        # The classes, or the values of one column, have thresholds that are independent.
        kinds = [(own.grouping, own.column) for own in claims]
        pooled = np.array([own in kinds[1:2] for own in kinds]) & each["exact"] & ~each["exact"][0]
        arrays = {key: each[key] for key in ("errors", "others", "exact", "worth", "promised")}
        alphas = np.array([own.alpha or alpha for own in claims])
        return cls(alpha=alphas, bar=-math.log(third), floors=floors, pooled=pooled, **arrays)

    def ratios(self, losses: Floats, units: Floats, before: "RunningEvidence") -> Floats:
        """Of one batch, (2, factors, claims): against the floor, and against the rows so far."""
        below = losses * np.log(FACTORS) - units * np.log1p(self.floors * (FACTORS - 1))
        fallen, on = np.full(below.shape, -np.inf), self.exact
        p = FACTORS * self.alpha[on] / (1 + (FACTORS - 1) * self.alpha[on])
        a, b = (self.errors + before.losses)[on], (self.others + before.units - before.losses)[on]
        x, m = losses[on], units[on]
        expected = _log_beta(a + x, b + m - x) - _log_beta(a, b)
        fallen[:, on] = x * np.log(p) + (m - x) * np.log1p(-p) - expected
        if self.pooled.any():
            fallen[:, 0] = fallen[:, self.pooled].sum(axis=1)
        return np.stack([below * self.worth, fallen])


def _log_beta(a: Floats, b: Floats) -> Floats:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


@dataclass(frozen=True, eq=False)
class RunningEvidence:
    """The last axis of each array runs over the claims."""

    batches: Floats  # that had any units
    units: Floats
    losses: Floats
    ties: Floats
    sums: Floats  # (2, factors, claims)
    # Of the same shape: the largest ratio for any one start of a change.
    likeliest: Floats
    starts: Floats  # (3, 2, factors, claims): that batch, and the units and losses before it
    level: Floats  # the evidence now
    peak: Floats
    spell: Floats  # (3, claims): at that peak, the likeliest start and the units and losses since
    raised: Floats  # the batch at which the evidence reached the bar, or 0

    @classmethod
    def none(cls, claims: int) -> "RunningEvidence":
        zeros, shape = np.zeros(claims), (2, len(FACTORS), claims)
        return cls(
            *(zeros, zeros, zeros, zeros),
            sums=np.full(shape, -np.inf),
            likeliest=np.zeros(shape),
            starts=np.zeros((3, *shape)),
            level=zeros - np.inf,
            peak=zeros - np.inf,
            spell=np.zeros((3, claims)),
            raised=zeros,
        )

    @classmethod
    def from_data(cls, data: Mapping[str, str], claims: int) -> "RunningEvidence":
        shapes = {key: own.shape for key, own in vars(cls.none(claims)).items()}
        return cls(**{key: unpacked(data[key]).reshape(shape) for key, shape in shapes.items()})

    def as_data(self) -> dict[str, str]:
        return {key: packed(values) for key, values in vars(self).items()}

    def after(
        self, tests: SequentialTests, batch: int, units: Floats, losses: Floats, ties: Floats
    ) -> "RunningEvidence":
        ratios, t = tests.ratios(losses, units, self), self.batches + 1
        sums = np.logaddexp(self.sums, -np.log(t * (t + 1))) + ratios
        here = np.array([np.full(len(t), batch), self.units, self.losses])[:, None, None]
        moved = replace(
            self,
            batches=t,
            units=self.units + units,
            losses=self.losses + losses,
            ties=self.ties + ties,
            sums=sums,
            likeliest=np.maximum(self.likeliest, 0) + ratios,
            starts=np.where(self.likeliest > 0, self.starts, here),
        )._judged(tests, batch)
        pairs = zip(vars(moved).values(), vars(self).values(), strict=True)
        return RunningEvidence(*(np.where(units > 0, new, old) for new, old in pairs))

    def _judged(self, tests: SequentialTests, batch: int) -> "RunningEvidence":
        levels = np.logaddexp.reduce(self.sums, axis=1) - math.log(len(FACTORS))
        best = self.likeliest.argmax(axis=1)[None, :, None]
        start, units, losses = np.take_along_axis(self.starts, best, axis=2)[:, :, 0]
        spells = np.array([start, self.units - units, self.losses - losses])  # (3, 2, claims)
        # A fall from a lucky start is no fault while the target is still met.
        counts = (spells[2, 1] > tests.alpha * spells[1, 1]) & self._is_untied(tests)
        has_fallen = counts & (levels[1] > levels[0])
        level = np.where(has_fallen, levels[1], levels[0])
        spell = np.where(has_fallen, spells[:, 1], spells[:, 0])
        return replace(
            self,
            level=level,
            peak=np.maximum(level, self.peak),
            spell=np.where(level >= np.where(self.raised, self.peak, -np.inf), spell, self.spell),
            raised=np.where((level >= tests.bar) & (self.raised == 0), batch, self.raised),
        )

    def _is_untied(self, tests: SequentialTests) -> Bools:
        return self.ties <= _RARE_TIES * tests.alpha * self.units + 1

    def noticed(self, tests: SequentialTests, claim: int) -> float:
        """The least mean loss that would most likely have raised the alarm, or NaN if none would.

        That is if it had been there from the start, and all units had come in one batch.
        """
        losses = np.linspace(tests.alpha[claim], 1, 1000)[:-1]  # at 1, no luck would be allowed for
        one = np.full(len(losses), claim)
        own = replace(
            tests, **{k: v[one] for k, v in vars(tests).items() if isinstance(v, np.ndarray)}
        )
        exact, units = own.exact & self._is_untied(tests)[claim], self.units[one]
        own = replace(own, exact=exact, pooled=np.zeros(len(one), bool))
        luck = _MOST_LIKELY * np.sqrt(losses * (1 - losses) * units / own.worth)
        seen: Array = (losses * units - luck).clip(0)
        found = (
            RunningEvidence.none(len(one)).after(own, 1, units, seen, np.zeros(len(one))).raised > 0
        )
        return float(losses[found.argmax()]) if found.any() else math.nan
