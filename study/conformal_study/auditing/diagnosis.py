"""Why a function failed. A cause is stated only if a probe, with calls of its own, confirms it.

The verdict does not rest on any of this. Each probe returns a sentence, or nothing.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ..core.arrays import Floats
from ..core.errors import listing
from ..methods.user_methods import WrongOutput
from . import inputs
from .checks import Check, Violation
from .function import AuditedFunction, Refusal
from .pools import Call, Pool, Splits, batches, held_out
from .sets import ABSENT
from .situations import LARGE, ORDINARY, PIVOT, SHARED, Covering, Scale

_TRIES, _REPEATS, _FEWEST_SIZES = 20, 3, 10
_SECOND_ALPHA = 0.23  # several wrong ranks agree at every n if α is 0.1

_WHERE_TO_LOOK = {
    LARGE: "If it works in chunks, look at those after the first, and at the last.",
    PIVOT: "If it interpolates between two scores, it may cover on smooth scores and not at a gap.",
}
_FROZEN = (
    "copies of one test row get different answers, but the same ones in every call, as from a "
    "generator that is reseeded"
)
_UNCORRECTED = "its quantile lacks the correction"
# Each rule gives the rank of the threshold from n and c = 1 − α. Where the scores have a gap,
# interpolating between two of them comes to the lower rank.
Rule = Callable[[int, float], int]
_LOW_RANKS: list[tuple[str, Rule]] = [
    ("its rank is one too low", lambda n, c: math.floor((n + 1) * c)),
    ("it rounds (n+1)(1−α) to the nearest rank", lambda n, c: round((n + 1) * c)),
    (_UNCORRECTED, lambda n, c: math.ceil(n * c)),
    (_UNCORRECTED, lambda n, c: math.floor(n * c)),
    (_UNCORRECTED, lambda n, c: math.floor(n * c) + 1),
    (_UNCORRECTED, lambda n, c: math.floor((n - 1) * c) + 1),
    (_UNCORRECTED, lambda n, c: math.ceil((n - 1) * c) + 1),
    (
        "it falls below the rank as np.quantile(scores, (1−α)(1+1/n)) does, by interpolating",
        lambda n, c: min(n, math.floor((n - 1) * c * (1 + 1 / n)) + 1),
    ),
]
_HIGH_RANKS: list[tuple[str, Rule]] = [
    ("its rank is one too high", lambda n, c: math.ceil((n + 1) * c) + 1)
]


def is_steady(function: AuditedFunction, splits: Splits) -> bool:
    """Whether two calls agree, with the calibration rows shuffled and fresh randomness."""
    call = splits.draw(function.rng)
    shuffled = call._replace(calibration=function.rng.permutation(call.calibration))
    with suppress(Refusal, WrongOutput):
        first, second = function.output(splits.rows, call), function.output(splits.rows, shuffled)
        return np.allclose(first, second, rtol=1e-9, atol=0)
    return True


def diagnose(
    function: AuditedFunction, seen: dict[str, Check], worst: Violation, steady: bool
) -> str:
    causes = []
    if isinstance(function.kind, Covering):
        probes = Probes(function, function.kind, seen, worst)
        tried = [probes.rank]
        if not worst.splits.over:
            tried += [probes.calibration, probes.shared_trait, probes.batch]
            tried += [probes.equal_scores, probes.repeated_scores] if steady else []
        for probe in tried:
            with suppress(Refusal, WrongOutput):
                causes.append(probe())
    confirmed = [f"A probe confirmed that {cause}." for cause in causes if cause]
    return " ".join([*_what_was_seen(seen, worst), *(confirmed or ["No cause was confirmed."])])


def _what_was_seen(seen: dict[str, Check], worst: Violation) -> list[str]:
    violated = [name for name, check in seen.items() if check.violation]
    fault = "covers more than an exact method does" if worst.splits.over else "breaks its promise"
    within = f" within a {worst.splits.grouping}" if worst.splits.grouping else ""
    names = listing((f"'{name}'" for name in violated), 4)
    said = [f"It {fault}{within} in {len(violated)} of {len(seen)} situations: {names}."]
    if len(violated) == 1 and violated[0] in _WHERE_TO_LOOK:
        said.append(_WHERE_TO_LOOK[violated[0]])
    lone = seen[ABSENT].counts if ABSENT in violated and ORDINARY not in violated else []
    if lone and all(0 in count.missed for count in lone):  # that row is alone in its class
        said.append("It missed an easy row whose class the calibration rows lacked.")
    return said


@dataclass(frozen=True)
class Probes:
    function: AuditedFunction
    kind: Covering
    seen: dict[str, Check]
    worst: Violation

    def rank(self) -> str:
        """A rule must predict which held-out rows are missed at every n, and at two alphas."""
        alpha, scale = self.function.alpha, Scale(self.function.alpha)
        everyday = [scale.usual + 1 + step * max(1, scale.least // 10) for step in range(10)]
        sizes = [*scale.too_small, *scale.tiny, *everyday, 10 * scale.usual + 3]
        has_rank = cache(self._has_rank)

        def follows(rule: Rule) -> bool:
            answered = 0
            for n, own in ((rows - 1, own) for rows in sizes for own in (alpha, _SECOND_ALPHA)):
                # Where rounding decides the rank, two ways to write one rule disagree.
                if (k := rule(n, 1 - own - 1e-9)) == rule(n, 1 - own + 1e-9) and k > 0:
                    if (found := has_rank(n, own, min(k, n + 1))) is False:
                        return False
                    answered += bool(found)
            return answered >= _FEWEST_SIZES

        rules = _HIGH_RANKS if self.worst.splits.over else _LOW_RANKS
        right = "must be the ⌈(n+1)(1−α)⌉-th smallest of the n calibration scores"
        if len(faults := {fault for fault, rule in rules if follows(rule)}) == 1:
            return f"{faults.pop()}: the threshold {right}"
        small = [has_rank(rows - 1, alpha, rows - 1) for rows in scale.too_small]
        if True in small and False not in small:
            return (
                "its rank is clamped to n where n is too small for α: the threshold is then the "
                "largest calibration score, but must be infinite"
            )
        return ""

    def _has_rank(self, n: int, alpha: float, k: int) -> bool | None:
        """Whether a row is covered just if fewer than k of n score below it. None if refused."""
        function = replace(self.function, alpha=alpha)
        with suppress(Refusal):
            for below in range(k - 1, min(k, n) + 1):
                hard = n + 1 - below
                splits = self._held_out(self.kind.with_gap(n + 1, hard))
                for _ in range(_REPEATS):
                    call = splits.screen(function.rng, hard - 1)
                    if function.miss_rate(splits.rows, call) != (below == k):
                        return False
            return True
        return None

    def _held_out(self, rows: Pool) -> Splits:
        rows = inputs.constant(rows, self.function.asks)
        return held_out(rows, np.arange(len(rows)), self.seen[ORDINARY].company)

    def _misses(self, hardness: float, calibration: Floats) -> bool:
        splits = self._held_out(self.kind.graded(np.append(hardness, calibration)))
        return bool(self.function.miss_rate(splits.rows, splits.screen(self.function.rng, 0)))

    def equal_scores(self) -> str:
        """All calibration rows tie with the test row, or are harder by a hair."""
        values, n = np.linspace(0.03, 0.97, _TRIES), Scale(self.function.alpha).usual
        missed = sum(self._misses(value, np.full(n, value)) for value in values)
        if not missed or any(self._misses(value - 1e-5, np.full(n, value)) for value in values):
            return ""
        if missed == _TRIES:
            return "a score that equals the threshold is left out, as with < where ≤ is needed"
        return (
            f"rounding decides whether a score that equals the threshold is kept. It was lost at "
            f"{missed} of {_TRIES} values, as with p ≥ 1 − q or a threshold in float32"
        )

    def repeated_scores(self) -> str:
        """Half of the calibration rows are harder than the test row, and tie or do not."""
        easy = np.linspace(0, 0.5, Scale(self.function.alpha).usual)
        tied, distinct = np.full(len(easy), 0.8), 0.8 + easy / 5
        if self._misses(0.7, np.append(easy, tied)) > self._misses(0.7, np.append(easy, distinct)):
            return "hard calibration rows count for less if they are equal, as after np.unique"
        return ""

    def calibration(self) -> str:
        """The same test rows after the easiest calibration rows, the hardest, and wrong labels."""
        splits = self.seen[ORDINARY].situation.splits[0]
        rows, order = splits.rows, np.argsort(splits.rows.hardness)
        easiest, hardest = (Call(own[: splits.n], order[::5]) for own in (order, order[::-1]))
        scrambled = replace(rows, y=self.function.rng.permutation(rows.y))
        calls = (rows, easiest), (rows, hardest), (scrambled, hardest)
        first, *others = (self.function.seeded(0).output(*call) for call in calls)
        idle = self.kind.says_nothing(first, rows).all()
        if not idle and all(np.array_equal(first, other) for other in others):
            return "it is not calibrated: on ordinary input the calibration rows change nothing"
        return ""

    def shared_trait(self) -> str:
        found = self.seen[SHARED].violation if SHARED in self.seen else None
        if not found or not (trait := found.splits.trait):
            return ""
        function, splits = self.function, found.splits
        rows = trait.control(function.rng)
        control = batches(rows, splits.n, splits.m)
        rates = [function.miss_rate(rows, control.draw(function.rng)) for _ in range(splits.calls)]
        noise = 4 * float(np.std(rates)) * math.sqrt(2 / len(rates))
        if found.miss_rate - np.mean(rates) < max(noise, (found.miss_rate - function.alpha) / 2):
            return ""
        return (
            f"it matters which rows are hard. It covers about {1 - found.miss_rate:.2f} if they "
            f"are those {trait.said}, and {1 - np.mean(rates):.2f} if they are chosen at random. "
            "Look for a step that drops, clips or reweights such rows"
        )

    def batch(self) -> str:
        """A suspect is tested alone, and as a batch of its copies with two different seeds."""
        splits, causes = self.worst.splits, set()
        for _ in range(_TRIES if splits.m == 1 else 0):
            call, rows = splits.draw(self.function.rng), splits.rows
            copies = Call(call.calibration, np.repeat(call.test[call.judged], 128))
            first, second = (self.function.seeded(seed).output(rows, copies) for seed in (0, 1))
            if not np.array_equal(first, second):
                return ""
            alone, among = (self.function.seeded(0).miss_rate(rows, own) for own in (call, copies))
            if 0 < among < 1:
                causes.add(_FROZEN)
            elif alone > among:
                causes.add("its answer for a row depends on the size of the batch")
        return _FROZEN if _FROZEN in causes else "".join(causes)
