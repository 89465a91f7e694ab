"""The weaknesses that break no promise. Each note is a sentence, or empty."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.claims import nominal
from ..core.errors import listing
from ..methods.user_methods import WrongOutput
from . import inputs
from .checks import Check, proves, winnings
from .function import AuditedFunction, Refusal
from .pools import batches
from .situations import Scale

_CALLS_FOR_A_NOTE = 20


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
            twins = [replace(function.seeded(seed), alpha=alpha) for alpha in alphas]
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


def reliance_on_order(ordinary: Check) -> str:
    """Sorted rows are not exchangeable, and a valid method may use only some. So this is a note."""
    function, usual = ordinary.function, ordinary.situation.splits[0]
    rows, splits = usual.rows, replace(usual, n=len(usual.rows) - usual.m)
    for place, sign in (("first", -1), ("last", 1)):
        rates = np.zeros(_CALLS_FOR_A_NOTE // 2)
        with suppress(Refusal, WrongOutput):
            for turn in range(len(rates)):
                call = splits.draw(function.rng)
                order = call.calibration[np.argsort(sign * rows.hardness[call.calibration])]
                rates[turn] = function.miss_rate(rows, call._replace(calibration=order))
        if proves(winnings(rates, function.alpha), ordinary.level):
            return (
                f"It covers about {1 - rates.mean():.2f} if the hardest calibration rows come "
                f"{place}. That breaks no promise, but shuffle rows that may be sorted."
            )
    return ""
