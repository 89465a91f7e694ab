"""What the pattern of violations points to. This is a hint; the verdict does not rest on it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..methods.custom import WrongOutput
from .examination import Examination, LeaveOneOut, Violation
from .sets import ABSENT
from .situation import LARGE, MIXED, ORDINARY, PIVOT, TINY, TOO_SMALL, WHOLE, Call, Splits
from .subject import Refusal, Subject

_PROBES = 40

_INTERPOLATION = (
    " If it interpolates between two scores, as np.quantile(s, (1−α)(1+1/n)) does, it may cover "
    "on smooth scores and fall short only where the scores have a gap."
)


def is_steady(subject: Subject, splits: Splits) -> bool:
    """Whether two calls agree, with the calibration rows shuffled and fresh randomness."""
    call = splits.draw(subject.rng)
    shuffled = call._replace(calibration=subject.rng.permutation(call.calibration))
    with suppress(Refusal, WrongOutput):
        first, second = subject.output(splits.rows, call), subject.output(splits.rows, shuffled)
        return np.allclose(first, second, rtol=1e-9, atol=0)
    return True


def diagnose(subject: Subject, seen: dict[str, Examination], worst: Violation, steady: bool) -> str:
    violated = {name for name, examination in seen.items() if examination.violation}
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
    if _ignores_labels(subject, seen[ORDINARY].situation.splits[0]):
        return "Its output does not depend on the calibration labels: it is not calibrated."
    if violated == {LARGE}:
        return (
            "It fails only on thousands of test rows at once: if it works in chunks, look at "
            "those after the first, and at the last."
        )
    if worst.splits.m == 1 and _cured_by_company(subject, worst):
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


def _misses_lone_class(absent: Examination) -> bool:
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


def _ignores_labels(subject: Subject, splits: Splits) -> bool:
    call = splits.draw(subject.rng)
    scrambled = replace(splits.rows, y=subject.rng.permutation(splits.rows.y))
    with suppress(Refusal, WrongOutput):
        return np.array_equal(subject.output(splits.rows, call), subject.output(scrambled, call))
    return False


def _cured_by_company(subject: Subject, violation: Violation) -> bool:
    """Whether a suspect is missed much less often as one of a batch of its copies."""
    splits, rates = violation.splits, []
    with suppress(Refusal, WrongOutput):
        for _ in range(_PROBES):
            calibration, test, judged = splits.draw(subject.rng)
            copies = Call(calibration, np.repeat(test[judged], 128))
            rates.append(subject.miss_rate(splits.rows, copies))
        return bool(np.mean(rates) < (violation.miss_rate + splits.allowed(subject.alpha)) / 2)
    return False
