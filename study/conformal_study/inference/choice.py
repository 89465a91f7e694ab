"""Which method is best. The recommendation and the bold type of a table both come from here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.quantity import Quantity
from .comparison import paired, ranked
from .standing import Standing, Status, grouped
from .tally import Tally


@dataclass(frozen=True)
class Choice:
    """The method to use in one setting, among those that have one aim."""

    best: Standing
    rivals: tuple[Standing, ...]  # the other eligible methods
    close: tuple[Standing, ...]  # those of them that the seeds do not tell from it
    passed_over: bool  # some method keeps its promise, and is not eligible all the same


def is_eligible(row: Standing, cost: Quantity | None) -> bool:
    """It keeps its promise, and gives as much as the study asks for at a finite cost."""
    affordable = cost is None or math.isfinite(row.mean(cost.name))
    return row.status is Status.KEPT and row.reaches_aim and affordable


def choices(setting: Sequence[Standing], cost: Quantity | None, tally: Tally) -> list[Choice]:
    """Without a cost that has a better direction, only a method without rivals is chosen."""
    found = []
    for alike in _by_aim(setting):
        eligible = [row for row in alike if is_eligible(row, cost)]
        passed_over = sum(row.status is Status.KEPT for row in alike) > len(eligible)
        if len(eligible) == 1:
            found.append(Choice(eligible[0], (), (), passed_over))
        elif eligible and cost and cost.better:
            best = _best(eligible, cost)
            rivals = tuple(row for row in eligible if row is not best)
            values, pairs = tally.metrics[cost.name], _pairs(setting)
            gaps = [(row, paired(values, row, best, pairs)) for row in rivals]
            close = tuple(row for row, gap in gaps if not (gap.lower > 0 or gap.upper < 0))
            found.append(Choice(best, rivals, close, passed_over))
    return found


def leaders(
    setting: Sequence[Standing], quantity: Quantity, cost: Quantity | None, tally: Tally
) -> set[Standing]:
    """The best of the eligible methods, and all that paired seeds cannot tell from it."""
    found, pairs = set(), _pairs(setting)
    for alike in _by_aim(setting) if quantity.better else ():
        eligible = [
            r for r in alike if is_eligible(r, cost) and math.isfinite(r.mean(quantity.name))
        ]
        if eligible:
            found.add(best := _best(eligible, quantity))
            for row in [*eligible, *(row for row in alike if row.status is Status.OPEN)]:
                gap = paired(tally.metrics[quantity.name], row, best, pairs)
                if gap.lower <= 0 <= gap.upper:
                    found.add(row)
    return found


def _by_aim(setting: Sequence[Standing]) -> list[list[Standing]]:
    """Methods that promise different things are no rivals."""
    return list(
        grouped((row for row in setting if row.findings), lambda r: r.aim.claim.aim).values()
    )


def _best(rows: Sequence[Standing], quantity: Quantity) -> Standing:
    return max(rows, key=lambda row: quantity.better * row.mean(quantity.name))


def _pairs(setting: Sequence[Standing]) -> int:
    return max(1, math.comb(len(ranked(setting)), 2))
