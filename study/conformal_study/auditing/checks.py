"""The calls in one situation: leave-one-out counts, replays, repeated splits and searches."""

import itertools
import math
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.claims import nominal
from ..core.rank_rule import rank
from ..inference import bounds
from ..methods.user_methods import WrongOutput
from .function import AuditedFunction, Refusal
from .pools import Call, Pool, Resamples, Splits, held_out
from .scope import Scope
from .situations import ALONE, Pivot, Scale, Situation

# Shares of its wealth that a bettor stakes on the miss rate exceeding what is allowed.
_STAKES = np.array([0.98, 0.8, 0.5, 0.2])


def replays_needed(allowed: float, suspects: int, level: float) -> int:
    """Whole rounds of replays that a valid method would all miss with probability below `level`.

    Its chances of missing the suspects average at most `allowed`, so their product over a round
    is at most allowed ** suspects.
    """
    return math.floor(math.log(level) / (suspects * math.log(allowed))) + 1


def run_needed(allowed: float, attempt: int, level: float) -> int:
    """Calls in a row that must all go wrong in the `attempt`-th proof, counted from 1.

    Each does so with probability at most `allowed`, and the shares 1/(t(t+1)) sum to 1.
    """
    return math.ceil(math.log(level / (attempt * (attempt + 1))) / math.log(allowed))


def winnings(miss_rates: Floats, allowed: float) -> Floats:
    """The log of each bettor's gain on these calls."""
    return bounds.winnings(miss_rates, allowed, _STAKES).sum(axis=1)


def proves(log_wealth: Floats, level: float) -> bool:
    """Against a valid method mean wealth is a supermartingale, so by Ville's inequality it ever
    reaches 1/level with probability at most `level`. That allows stopping early."""
    return bool(np.logaddexp.reduce(log_wealth) >= math.log(len(_STAKES) / level))


def smallest_visible(miss_rates: Floats, allowed: float, level: float) -> float:
    """The excess of misses that would just have been proved, at the spread that was seen."""
    low, high = 0.0, 1.0
    if not proves(winnings(np.ones_like(miss_rates), allowed), level):
        return math.nan
    for _ in range(20):
        share = (low + high) / 2
        worse = miss_rates + share * (1 - miss_rates)
        low, high = (low, share) if proves(winnings(worse, allowed), level) else (share, high)
    return float(np.mean(miss_rates + high * (1 - miss_rates)) - allowed)


EXACT, CONSERVATIVE, UNREFUTED = "exact", "conservative", "no violation found"
VIOLATED, REFUSED, MALFORMED = "violated", "refused", "wrong output"
EXCESSIVE, SKIPPED = "covers too much", "skipped"

_COUNTING_CALLS = 150  # per situation; later pools are tried on their hardest rows only
_MOST_REPLAYS = 250
_SCREENS = 20  # of one pivot
_SEARCH_CALLS = 4000
_BETS_AT_ONCE = 10  # calls between two looks at the evidence
_BATCHES = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 128, 200)


@dataclass(frozen=True)
class Observation:
    situation: str
    status: str
    detail: str


@dataclass(frozen=True)
class Violation:
    splits: Splits
    miss_rate: float
    replayed: bool  # every replay went wrong, as opposed to too many on average

    @property
    def precedence(self) -> tuple[bool, bool, int]:
        """A breach of the plain promise explains those of the further ones, so it comes first."""
        further = self.splits.over or bool(self.splits.grouping)
        return further, not self.replayed, self.splits.rows.predictions.size


@dataclass(frozen=True)
class LeaveOneOut:
    """A leave-one-out count. A partial one takes the easier rows as covered."""

    rows: Pool
    missed: Ints
    required: int
    complete: bool

    @property
    def deficit(self) -> int:
        return self.required - (len(self.rows) - len(self.missed))


@dataclass
class Check:
    """What was seen in one situation. A call that raises is never evidence against it."""

    function: AuditedFunction
    situation: Situation
    level: float  # the situation's share of the error rate
    scope: Scope
    company: int = 0  # the test rows that must go with a held-out one
    counts: list[LeaveOneOut] = field(default_factory=list)
    violation: Violation | None = None
    malformed: str = ""
    refusal: str = ""  # the first
    refused_batch: str = ""
    unfair_refusal: str = ""  # the first that the scope does not excuse
    refusals: int = 0
    answers: int = 0
    visible: float = math.nan
    miss_rates: list[float] = field(default_factory=list)  # in the last repeated splits

    def run(self) -> "Check":
        try:
            self._search()
            if self.situation.rivals:
                self._repeat(self._worst_rival(), self.level)
            self._count_and_replay()
            for splits in self.situation.splits:
                if self.violation is None:
                    self._repeat(splits, self.level / 2 / len(self.situation.splits))
        except WrongOutput as error:
            self.malformed = str(error)
        return self

    def finding(self, steady: bool) -> Observation:
        """Counts are called exact or conservative only for a `steady`, deterministic function."""
        status, detail = self._conclusion(steady)
        if self.refusals and status != REFUSED:
            detail += f"; some calls raised {self.refusal}"
        return Observation(self.situation.name, status, detail)

    def _conclusion(self, steady: bool) -> tuple[str, str]:
        if self.malformed:
            return MALFORMED, self.malformed
        if self.violation:
            status = EXCESSIVE if self.violation.splits.over else VIOLATED
            return status, describe_violation(self.violation, self.function)
        if not self.answers:
            return REFUSED, self.refusal
        if searched := self.situation.pivots or self.situation.rivals:
            return UNREFUTED, f"{len(searched)} pools of rows were searched"
        deficits = [count.deficit for count in self.counts if count.complete]
        if steady and deficits and max(count.deficit for count in self.counts) <= 0:
            if min(deficits) == 0:
                return EXACT, "covers just the required number of held-out rows"
            return CONSERVATIVE, f"covers up to {-min(deficits)} more held-out rows than required"
        if math.isnan(self.visible):
            return UNREFUTED, "too few calls were answered to bound a shortfall"
        return UNREFUTED, f"a shortfall of about {self.visible:.2g} would have been seen"

    def _miss_rate(self, rows: Pool, call: Call) -> float | None:
        try:
            rate = self.function.miss_rate(rows, call)
        except Refusal as refusal:
            self._record(refusal, rows, call)
            return None
        self.answers += 1
        return rate

    def _record(self, refusal: Refusal, rows: Pool, call: Call) -> None:
        self.refusals += 1
        batch = not self.refused_batch and call.judged == slice(None)
        unfair = not self.unfair_refusal and not self.scope.excuses(rows, call)
        if batch or unfair or not self.refusal:
            text = textwrap.shorten(str(refusal), 160, placeholder=" …")
            self.refusal = self.refusal or text
            if batch:
                self.refused_batch = text
            if unfair:
                self.unfair_refusal = f"at n = {len(call.calibration)} it raised {text}"

    def _drawn(self, splits: Splits, suspect: int | None = None) -> float | None:
        return self._miss_rate(splits.rows, splits.draw(self.function.rng, suspect))

    def _screened(self, splits: Splits, row: int) -> float | None:
        return self._miss_rate(splits.rows, splits.screen(self.function.rng, row))

    def _held_out(self, rows: Pool, suspects: Ints) -> Splits:
        return held_out(rows, suspects, 0 if self.situation.name == ALONE else self.company)

    def _count_and_replay(self) -> None:
        start, usual = self.answers + self.refusals, Scale(self.function.alpha).usual
        for rows in self.situation.pools:
            answers = self.answers
            count = self._count(rows, _COUNTING_CALLS + start - self.answers - self.refusals)
            if self.answers == answers and len(rows) < usual and not np.ptp(rows.hardness):
                # Refusing a small n must not hide how it treats a tie.
                count = self._count(rows.take(np.arange(usual + 1) % len(rows)), 1)
            self.counts.append(count)
            if self.violation is None and count.deficit > 0:
                self._replay(self._held_out(count.rows, count.missed))

    def _count(self, rows: Pool, budget: int) -> LeaveOneOut:
        kinds, refusals = _alike(rows), self.refusals
        required = rank(len(rows) - 1, self.function.alpha)
        tried = kinds if len(kinds) <= max(budget, 1) else kinds[: len(rows) - required + 4]
        everyone = self._held_out(rows, np.arange(len(rows)))
        missed = [row for kind in tried if self._screened(everyone, kind[0]) for row in kind]
        complete = len(tried) == len(kinds) and self.refusals == refusals
        return LeaveOneOut(rows, np.array(missed, dtype=int), required, complete)

    def _replay(self, splits: Splits) -> None:
        """The suspects were chosen by earlier calls, so only new calls count as evidence."""
        level = self.level / 2 / len(self.situation.pools)
        allowed = splits.allowed(self.function.alpha)
        if allowed >= 1:  # by rounding, or because of the company
            return
        rounds = replays_needed(allowed, len(splits.suspects), level)
        replays = np.tile(splits.suspects, rounds)
        affordable = len(replays) <= max(_MOST_REPLAYS, len(splits.suspects))
        if affordable and all(self._drawn(splits, row) for row in replays):
            self.violation = Violation(splits, 1.0, replayed=True)

    def _search(self) -> None:
        """Screen each pivot, and try to prove the first ones that go wrong with new calls."""
        alpha, attempt = self.function.alpha, 1
        for pivot in self.situation.pivots:
            splits = self._suspects_at(pivot)
            if splits is None or (allowed := splits.allowed(alpha)) >= 1:
                continue
            # A proof of too much coverage takes some 1/α calls even in the smallest pool.
            budget = max(_SEARCH_CALLS, pivot.over * 20 / alpha) - self.answers - self.refusals
            calls, wrong = run_needed(allowed, attempt, self.level), float(not pivot.over)
            if calls <= budget:
                attempt += 1
                if all(self._drawn(splits) == wrong for _ in range(calls)):
                    self.violation = Violation(splits, wrong, replayed=True)
                    return

    def _suspects_at(self, pivot: Pivot) -> Splits | None:
        rows = pivot.rows()
        splits = replace(self._held_out(rows, np.arange(pivot.hard)), grouping=pivot.grouping)
        if not pivot.over:
            # One miss says little, since a valid smoothed rule often misses the pivot.
            missed = all(self._screened(splits, pivot.hard - 1) for _ in range(_SCREENS))
            return splits if missed else None
        rising = range(pivot.hard)[::-1][:_SCREENS]
        covered = list(itertools.takewhile(lambda row: self._screened(splits, row) == 0, rising))
        if not covered:
            return None
        return replace(self._held_out(rows, np.arange(covered[-1], len(rows))), over=True)

    def _worst_rival(self) -> Splits:
        """Each round keeps the half with more misses. These calls choose, so are no evidence."""
        rates: dict[Splits, list[float]] = {rival: [] for rival in self.situation.rivals}
        left = list(rates)
        while len(left) > 1:
            for rival in left:
                calls = math.ceil(rival.calls / min(2 * len(left), 50))
                rates[rival] += [self._drawn(rival) or 0.0 for _ in range(calls)]
            left = sorted(left, key=lambda rival: fmean(rates[rival]))[len(left) // 2 :]
        return left[0]

    def _repeat(self, splits: Splits, level: float) -> None:
        allowed, refusals = splits.allowed(self.function.alpha), self.refusals
        rates = self.miss_rates = []
        log_wealth = winnings(np.empty(0), allowed)
        best_call = winnings(np.ones(1), allowed)
        while left := splits.calls - len(rates):
            # Such a test is long, and is lost with the first few covered rows.
            if allowed > 0.9 and not proves(log_wealth + left * best_call, level):
                break
            latest = [self._drawn(splits) or 0.0 for _ in range(min(left, _BETS_AT_ONCE))]
            rates += latest
            log_wealth += winnings(np.array(latest), allowed)
            if proves(log_wealth, level):
                # Stopping at a run of misses exaggerates their rate, so measure it afresh.
                fresh = [self._drawn(splits) or 0.0 for _ in range(min(splits.calls, 200))]
                self.violation = Violation(splits, float(np.mean(fresh)), replayed=False)
                return
        excess = smallest_visible(np.array(rates), allowed, level)
        if self.refusals - refusals < splits.calls / 2:
            self.visible = np.fmin(self.visible, excess * len(splits.suspects) / splits.population)


def _alike(rows: Pool) -> list[Ints]:
    """Groups of rows for which one call may stand, the hardest first."""
    order = np.argsort(-rows.hardness, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(rows.hardness[order])) + 1)


def describe_violation(violation: Violation, function: AuditedFunction) -> str:
    splits, alpha = violation.splits, function.alpha
    if isinstance(splits, Resamples):
        misses = function.kind.misses.format(f"about {violation.miss_rate:.3f}")
        return f"at n = {splits.n} it {misses}, where the audit allows {splits.share:.3g}"
    rows, suspects = splits.population, len(splits.suspects)
    if violation.replayed:
        verb = "covers" if splits.over else "misses"
        group = f" of one {splits.grouping}" if splits.grouping else ""
        return (
            f"at n = {splits.n} it {verb} {suspects} of {rows} held-out rows{group} in every "
            f"replay, where {float(splits.limit(alpha) * rows):.5g} are allowed"
        )
    coverage = 1 - violation.miss_rate * suspects / rows
    at_most, target = "at most " if suspects < rows else "", nominal(alpha)
    text = f"at n = {splits.n} it covers {at_most}about {coverage:.3f} for a promised {target:g}"
    return f"{text}, if the hard rows are those {splits.trait.said}" if splits.trait else text


def company_needed(function: AuditedFunction, ordinary: Splits) -> int:
    """How many more test rows must go with a held-out one before the function answers."""
    call = ordinary.draw(function.rng)
    for rows in _BATCHES:
        with suppress(Refusal):
            with suppress(WrongOutput):  # the situations report that
                function.output(ordinary.rows, call._replace(test=call.test[:rows]))
            return rows - 1
    return 0
