"""What the pattern of violations points to. This is a hint; the verdict does not rest on it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..methods.custom import WrongOutput
from .examination import Examination, Violation
from .sets import ABSENT
from .situation import ORDINARY, TINY, TOO_SMALL, WHOLE, Splits
from .subject import Refusal, Subject

_PROBES = 40


def is_steady(subject: Subject, splits: Splits) -> bool:
    """Whether two calls agree, with the calibration rows shuffled and fresh randomness."""
    calibration, test = splits.draw(subject.rng)
    with suppress(Refusal, WrongOutput):
        first = subject.output(splits.rows, calibration, test)
        second = subject.output(splits.rows, subject.rng.permutation(calibration), test)
        return np.allclose(first, second, rtol=1e-9, atol=0)
    return True


def diagnose(subject: Subject, seen: dict[str, Examination], worst: Violation, steady: bool) -> str:
    violated = {name for name, examination in seen.items() if examination.violation}
    if _ignores_labels(subject, seen[ORDINARY].situation.splits[0]):
        return "Its output does not depend on the calibration labels: it is not calibrated."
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
    if steady and deficits == {1}:
        return "It covers one row fewer than required at every n: the rank is one too low."
    if steady and violated & {TINY, WHOLE} and max(deficits, default=0) in (1, 2):
        return (
            "It covers a row or two fewer than required, depending on n: its quantile lacks the "
            "correction ⌈(n+1)(1−α)⌉."
        )
    if all(seen[name].situation.tied for name in violated):
        return _tie_fault([count.deficit > 0 for name in violated for count in seen[name].counts])
    if violated == {TOO_SMALL}:
        return (
            "It fails only where n is too small for α: the rank is clamped to n, "
            "where the threshold should be infinite."
        )
    if TINY in violated and ORDINARY not in violated:
        return "It falls short at small n, and less so as n grows: the rank is too low."
    return (
        "It falls short beyond what an error in the rank explains: calibration rows and test "
        "labels seem to be scored differently, or the threshold is no order statistic."
    )


def _misses_lone_class(absent: Examination) -> bool:
    """The first row of those pools is easy, and alone in its class."""
    return all(0 in count.missed for count in absent.counts)


def _tie_fault(failed: list[bool]) -> str:
    if np.mean(failed) > 0.9:
        return "It fails only on ties, and at every value: it compares with < where ≤ is needed."
    return (
        "It fails only on ties or near ties, and only at some values: rounding parts a score "
        "from its threshold, as in p ≥ 1 − q or a threshold kept in float32."
    )


def _ignores_labels(subject: Subject, splits: Splits) -> bool:
    calibration, test = splits.draw(subject.rng)
    scrambled = replace(splits.rows, y=subject.rng.permutation(splits.rows.y))
    with suppress(Refusal, WrongOutput):
        output = subject.output(splits.rows, calibration, test)
        return np.array_equal(output, subject.output(scrambled, calibration, test))
    return False


def _cured_by_company(subject: Subject, violation: Violation) -> bool:
    """Whether a suspect is missed much less often as one of a batch of its copies."""
    splits, rates = violation.splits, []
    with suppress(Refusal, WrongOutput):
        for _ in range(_PROBES):
            calibration, test = splits.draw(subject.rng)
            rates.append(subject.miss_rate(splits.rows, calibration, np.repeat(test, 128)))
        return bool(np.mean(rates) < (violation.miss_rate + splits.allowed(subject.alpha)) / 2)
    return False
