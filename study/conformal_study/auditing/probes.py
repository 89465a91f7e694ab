"""A few calls that tell how a function behaves. Each remark is a sentence, or empty."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.claims import nominal
from ..methods.custom import WrongOutput
from . import inputs
from .examination import Examination
from .situation import Scale, Splits, batches
from .subject import Refusal, Subject

_BATCHES = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 128, 200)
_CALLS = 20


def company_needed(subject: Subject, ordinary: Splits) -> int:
    """How many more test rows must go with a held-out one before the function answers."""
    call = ordinary.draw(subject.rng)
    for rows in _BATCHES:
        with suppress(Refusal):
            with suppress(WrongOutput):  # the situations report that
                subject.output(ordinary.rows, call._replace(test=call.test[:rows]))
            return rows - 1
    return 0


def lack_of_information(subject: Subject) -> str:
    """The rows are many and easy, so that even a cautious or classwise method says something."""
    scale, rng = Scale(subject.alpha), subject.rng
    n = max(500, 50 * scale.least)
    rows = inputs.varied(subject.kind.easy(n + scale.usual, rng), subject.asks, rng)
    splits, useful = batches(rows, n, scale.usual), 0.05 * (1 - subject.alpha)
    with suppress(Refusal, WrongOutput):
        outputs = (subject.output(rows, splits.draw(rng)) for _ in range(_CALLS))
        if all(np.mean(~subject.kind.says_nothing(output, rows)) < useful for output in outputs):
            return (
                f"Nearly all its {subject.kind.nothing_said} even on easy rows, so they carry no "
                "information. That fails only a strict audit."
            )
    return ""


def ignored_alpha(subject: Subject, ordinary: Examination) -> str:
    """Calls that differ in alpha alone, and not in their randomness."""
    splits = ordinary.situation.splits[0]
    call, alphas = splits.draw(subject.rng), (subject.alpha, 0.5 if subject.alpha < 0.3 else 0.1)
    with suppress(Refusal, WrongOutput):
        for seed in range(_CALLS):
            twins = [replace(subject, alpha=a, rng=np.random.default_rng(seed)) for a in alphas]
            first, second = (twin.output(splits.rows, call) for twin in twins)
            if not np.array_equal(first, second):
                return ""
        return f"It gives the same answer at α = {alphas[1]:g}, so it seems to ignore alpha."
    return ""


def excess(ordinary: Examination) -> str:
    """The rank rule itself may cover 1/(n+1) more than is promised."""
    alpha, n = ordinary.subject.alpha, ordinary.situation.splits[0].n
    if ordinary.refused_batch or ordinary.violation or not ordinary.miss_rates:
        return ""
    if (missed := float(np.mean(ordinary.miss_rates))) >= 0.75 * (alpha - 1 / (n + 1)):
        return ""
    return (
        f"On ordinary input it covers about {1 - missed:.3f} where {nominal(alpha):g} would do, so "
        "its answers are larger than they need be."
    )
