"""What the pattern of violations points to, and the weaknesses that break no promise.

A diagnosis is a hint, on which the verdict does not rest. Each note is a sentence, or empty.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.claims import nominal
from ..core.errors import listing
from ..methods.user_methods import WrongOutput
from . import inputs
from .checks import Check, LeaveOneOut, Violation
from .function import AuditedFunction, Refusal
from .pools import Call, Splits, batches
from .sets import ABSENT
from .situations import LARGE, MIXED, ORDINARY, PIVOT, TINY, TOO_SMALL, WHOLE, Scale

_PROBES, _CALLS_FOR_A_NOTE = 40, 20

_INTERPOLATION = (
    " If it interpolates between two scores, as np.quantile(s, (1−α)(1+1/n)) does, it may cover "
    "on smooth scores and fall short only where the scores have a gap."
)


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
    violated = {name for name, check in seen.items() if check.violation}
    if worst.splits.over:
        return (
            "It covers more than an exact method does: its rank is too high, it uses a smaller α, "
            "or it adds to what the threshold admits."
        )
    if grouping := worst.splits.grouping:
        return (
            f"It covers too little within a {grouping}: each {grouping} needs a threshold of its "
            "own, at the rank ⌈(n+1)(1−α)⌉ for its own n, and infinite if that exceeds n."
        )
    if _ignores_labels(function, seen[ORDINARY].situation.splits[0]):
        return "Its output does not depend on the calibration labels: it is not calibrated."
    if violated == {LARGE}:
        return (
            "It fails only on thousands of test rows at once: if it works in chunks, look at "
            "those after the first, and at the last."
        )
    if worst.splits.m == 1 and _cured_by_company(function, worst):
        if steady:
            return (
                "It covers less for a lone test row: its output depends on the size of the batch."
            )
        return (
            "It covers less when test rows come one at a time: its randomness seems to be the "
            "same in every call, as from a generator that is reseeded."
        )
    if ORDINARY not in violated and ABSENT in violated and _misses_lone_class(seen[ABSENT]):
        return "It misses the rows whose class the calibration rows lack."
    sized = [count for name in (TINY, WHOLE) if name in seen for count in seen[name].counts]
    deficits = {count.deficit for count in sized if count.complete or count.deficit > 0}
    caveat = _INTERPOLATION * (PIVOT in violated and WHOLE not in violated)
    if steady and deficits == {1}:
        return "It covers one row fewer than required at every n: the rank is one too low."
    if steady and violated & {TINY, WHOLE} and max(deficits, default=0) in (1, 2):
        return (
            "It covers a row or two fewer than required, depending on n: its quantile lacks the "
            f"correction ⌈(n+1)(1−α)⌉.{caveat}"
        )
    if all(seen[name].situation.tied for name in violated):
        return _tie_fault({name: seen[name].counts for name in violated})
    if violated == {TOO_SMALL}:
        return (
            "It fails only where n is too small for α: the rank is clamped to n, "
            "where the threshold should be infinite."
        )
    if TINY in violated and ORDINARY not in violated:
        return f"It falls short at small n, and less so as n grows: the rank is too low.{caveat}"
    if PIVOT in violated and all(seen[name].situation.tied for name in violated - {PIVOT, WHOLE}):
        return f"It misses a row just at the threshold: the rank is too low at some n.{caveat}"
    return (
        "It falls short beyond what an error in the rank explains: calibration rows and test "
        "labels seem to be scored differently, or the threshold is no order statistic."
    )


def _misses_lone_class(absent: Check) -> bool:
    """The first row of those pools is easy, and alone in its class."""
    return all(0 in count.missed for count in absent.counts)


def _tie_fault(counts: dict[str, list[LeaveOneOut]]) -> str:
    others = [count for name in counts.keys() - {MIXED} for count in counts[name]]
    if MIXED in counts and not any(c.deficit > 0 and not np.ptp(c.rows.hardness) for c in others):
        return (
            "It fails only where tied and distinct scores are mixed: each of several equal "
            "calibration scores must count, and a test score that equals the threshold is covered."
        )
    if np.mean([count.deficit > 0 for count in others]) > 0.9:
        return "It fails only on ties, and at every value: it compares with < where ≤ is needed."
    return (
        "It fails only on ties or near ties, and only at some values: rounding parts a score "
        "from its threshold, as in p ≥ 1 − q or a threshold kept in float32."
    )


def _ignores_labels(function: AuditedFunction, splits: Splits) -> bool:
    call = splits.draw(function.rng)
    scrambled = replace(splits.rows, y=function.rng.permutation(splits.rows.y))
    with suppress(Refusal, WrongOutput):
        return np.array_equal(function.output(splits.rows, call), function.output(scrambled, call))
    return False


def _cured_by_company(function: AuditedFunction, violation: Violation) -> bool:
    """Whether a suspect is missed much less often as one of a batch of its copies."""
    splits, rates = violation.splits, []
    with suppress(Refusal, WrongOutput):
        for _ in range(_PROBES):
            calibration, test, judged = splits.draw(function.rng)
            copies = Call(calibration, np.repeat(test[judged], 128))
            rates.append(function.miss_rate(splits.rows, copies))
        return bool(np.mean(rates) < (violation.miss_rate + splits.allowed(function.alpha)) / 2)
    return False


def unfair_refusals(seen: dict[str, Check]) -> str:
    names = [name for name, check in seen.items() if check.unfair_refusal]
    if not names:
        return ""
    quoted = listing((f"'{name}'" for name in names), 5)
    return (
        f"It raised on valid input in {quoted}. For example, "
        f"{seen[names[0]].unfair_refusal.rstrip('.')}. That fails only a strict audit, and you can "
        "skip a situation that your function is not meant for."
    )


def lack_of_information(function: AuditedFunction) -> str:
    """The rows are many and easy, so that even a cautious or classwise method says something."""
    scale, rng = Scale(function.alpha), function.rng
    n = max(500, 50 * scale.least)
    rows = inputs.varied(function.kind.easy(n + scale.usual, rng), function.asks, rng)
    splits, useful = batches(rows, n, scale.usual), 0.05 * (1 - function.alpha)
    with suppress(Refusal, WrongOutput):
        outputs = (function.output(rows, splits.draw(rng)) for _ in range(_CALLS_FOR_A_NOTE))
        if all(np.mean(~function.kind.says_nothing(output, rows)) < useful for output in outputs):
            return (
                f"Nearly all its {function.kind.nothing_said} even on easy rows, so they carry no "
                "information. That fails only a strict audit."
            )
    return ""


def ignored_alpha(function: AuditedFunction, ordinary: Check) -> str:
    """Calls that differ in alpha alone, and not in their randomness."""
    splits = ordinary.situation.splits[0]
    call, alphas = splits.draw(function.rng), (function.alpha, 0.5 if function.alpha < 0.3 else 0.1)
    with suppress(Refusal, WrongOutput):
        for seed in range(_CALLS_FOR_A_NOTE):
            twins = [replace(function, alpha=a, rng=np.random.default_rng(seed)) for a in alphas]
            first, second = (twin.output(splits.rows, call) for twin in twins)
            if not np.array_equal(first, second):
                return ""
        return f"It gives the same answer at α = {alphas[1]:g}, so it seems to ignore alpha."
    return ""


def excess(ordinary: Check) -> str:
    """The rank rule itself may cover 1/(n+1) more than is promised."""
    alpha, n = ordinary.function.alpha, ordinary.situation.splits[0].n
    if ordinary.refused_batch or ordinary.violation or not ordinary.miss_rates:
        return ""
    if (missed := float(np.mean(ordinary.miss_rates))) >= 0.75 * (alpha - 1 / (n + 1)):
        return ""
    return (
        f"On ordinary input it covers about {1 - missed:.3f} where {nominal(alpha):g} would do, so "
        "its answers are larger than they need be."
    )
