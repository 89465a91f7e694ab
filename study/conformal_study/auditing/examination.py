"""One situation: leave-one-out counts with replays, then repeated splits."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Ints
from ..core.claims import nominal
from ..core.rank_rule import rank
from ..methods.custom import WrongOutput
from . import evidence
from .situation import Rows, Situation, Splits, held_out
from .subject import Refusal, Subject

EXACT, CONSERVATIVE, UNREFUTED = "exact", "conservative", "no violation found"
VIOLATED, REFUSED, MALFORMED = "violated", "refused", "wrong output"

_COUNTING_CALLS = 150  # per situation; later pools are tried on their hardest rows only
_MOST_REPLAYS = 250


@dataclass(frozen=True)
class Finding:
    situation: str
    status: str
    detail: str


@dataclass(frozen=True)
class Violation:
    splits: Splits
    miss_rate: float
    replayed: bool  # every replay missed, as opposed to too many on average


@dataclass(frozen=True)
class Count:
    """A leave-one-out count. A partial one takes the easier rows as covered."""

    rows: Rows
    missed: Ints
    required: int
    complete: bool

    @property
    def deficit(self) -> int:
        return self.required - (len(self.rows) - len(self.missed))


@dataclass
class Examination:
    """What was seen in one situation. A call that raises counts as covering its rows."""

    subject: Subject
    situation: Situation
    level: float  # the situation's share of the error rate
    counts: list[Count] = field(default_factory=list)
    violation: Violation | None = None
    malformed: str = ""
    refusals: list[str] = field(default_factory=list)
    refused_batches: int = 0
    answers: int = 0
    visible: float = math.nan

    def run(self) -> "Examination":
        try:
            self._count_and_replay()
            for splits in self.situation.splits:
                if self.violation is None:
                    self._repeat(splits, self.level / 2 / len(self.situation.splits))
        except WrongOutput as error:
            self.malformed = str(error)
        return self

    def finding(self, steady: bool) -> Finding:
        """Counts are called exact or conservative only for a `steady`, deterministic function."""
        status, detail = self._conclusion(steady)
        if self.refusals and status != REFUSED:
            detail += f"; some calls raised {self.refusals[0]}"
        return Finding(self.situation.name, status, detail)

    def _conclusion(self, steady: bool) -> tuple[str, str]:
        if self.malformed:
            return MALFORMED, self.malformed
        if self.violation:
            return VIOLATED, describe_violation(self.violation, self.subject.alpha)
        if not self.answers:
            return REFUSED, self.refusals[0]
        deficits = [count.deficit for count in self.counts if count.complete]
        if steady and deficits and max(count.deficit for count in self.counts) <= 0:
            if min(deficits) == 0:
                return EXACT, "covers just the required number of held-out rows"
            return CONSERVATIVE, f"covers up to {-min(deficits)} more held-out rows than required"
        if math.isnan(self.visible):
            return UNREFUTED, "too few calls were answered to bound a shortfall"
        return UNREFUTED, f"a shortfall of about {self.visible:.2g} would have been seen"

    def _miss_rate(self, splits: Splits, test: Ints | None = None) -> float | None:
        try:
            rate = self.subject.miss_rate(splits.rows, *splits.draw(self.subject.rng, test))
        except Refusal as refusal:
            self.refusals.append(textwrap.shorten(str(refusal), 160, placeholder=" …"))
            self.refused_batches += splits.m > 1
            return None
        self.answers += 1
        return rate

    def _count_and_replay(self) -> None:
        budget = _COUNTING_CALLS
        for rows in self.situation.pools:
            kinds = list(_alike(rows))
            required, refusals = rank(len(rows) - 1, self.subject.alpha), len(self.refusals)
            tried = kinds if len(kinds) <= max(budget, 1) else kinds[: len(rows) - required + 4]
            budget -= len(tried)
            everyone = held_out(rows, np.arange(len(rows)))
            missed = [row for kind in tried if self._miss_rate(everyone, kind[:1]) for row in kind]
            complete = len(tried) == len(kinds) and len(self.refusals) == refusals
            self.counts.append(Count(rows, np.array(missed, dtype=int), required, complete))
            if self.violation is None and self.counts[-1].deficit > 0:
                self._replay(held_out(rows, self.counts[-1].missed))

    def _replay(self, splits: Splits) -> None:
        """The suspects were chosen by earlier calls, so only new calls count as evidence."""
        level = self.level / 2 / len(self.situation.pools)
        allowed = splits.allowed(self.subject.alpha)
        if allowed >= 1:  # by rounding alone
            return
        replays = np.tile(
            splits.suspects, evidence.replays_needed(allowed, len(splits.suspects), level)
        )
        affordable = len(replays) <= max(_MOST_REPLAYS, len(splits.suspects))
        if affordable and all(self._miss_rate(splits, row) for row in replays[:, None]):
            self.violation = Violation(splits, 1.0, replayed=True)

    def _repeat(self, splits: Splits, level: float) -> None:
        allowed, rates = splits.allowed(self.subject.alpha), []
        log_wealth, refusals = evidence.winnings(np.empty(0), allowed), len(self.refusals)
        best_call = evidence.winnings(np.ones(1), allowed)
        for left in reversed(range(splits.calls)):
            rates.append(self._miss_rate(splits) or 0.0)
            log_wealth += evidence.winnings(np.array(rates[-1:]), allowed)
            if evidence.proves(log_wealth, level):
                # Stopping at a run of misses exaggerates their rate, so measure it afresh.
                fresh = [self._miss_rate(splits) or 0.0 for _ in range(min(splits.calls, 200))]
                self.violation = Violation(splits, float(np.mean(fresh)), replayed=False)
                return
            # Such a test is long, and is lost with the first few covered rows.
            if allowed > 0.9 and not evidence.proves(log_wealth + left * best_call, level):
                break
        excess = evidence.smallest_visible(np.array(rates), allowed, level)
        if len(self.refusals) - refusals < splits.calls / 2:
            self.visible = np.fmin(self.visible, excess * self.subject.alpha / allowed)


def _alike(rows: Rows) -> Iterator[Ints]:
    """Groups of rows for which one call may stand, the hardest first."""
    order = np.argsort(-rows.hardness, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(rows.hardness[order])) + 1)


def describe_violation(violation: Violation, alpha: float) -> str:
    splits = violation.splits
    rows, suspects = len(splits.rows), len(splits.suspects)
    if violation.replayed:
        return (
            f"at n = {splits.n} it misses {suspects} of {rows} held-out rows in every replay, "
            f"where {alpha * rows:.3g} are allowed"
        )
    coverage = 1 - violation.miss_rate * suspects / rows
    at_most, target = "at most " * (suspects < rows), nominal(alpha)
    return f"at n = {splits.n} it covers {at_most}about {coverage:.3f} for a promised {target:g}"
