"""What the author of a function promises, and what they rule out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.claims import AT_LEAST, CLASS, SUBGROUP
from ..core.errors import InputError, unknown
from ..core.rank_rule import rows_needed
from ..methods.promises import EACH_CLASS, EACH_SUBGROUP, EXACT
from .situation import ORDINARY, TINY, Call, Pool, Scale
from .subject import INTERVALS, Subject

PROMISES = (AT_LEAST, EXACT, EACH_CLASS, EACH_SUBGROUP)


@dataclass(frozen=True)
class Terms:
    alpha: float
    promise: str
    skip: tuple[str, ...]
    strict: bool

    def skips(self, situation: str) -> bool:
        return typeable(situation) in map(typeable, self.skip)

    def excuses(self, rows: Pool, call: Call) -> bool:
        """Whether it is fair to refuse this call, because it has too few calibration rows.

        Many situations use small pools, so whoever rules out a tiny n may refuse them all.
        """
        n, needed = len(call.calibration), rows_needed(self.alpha)
        if n < (Scale(self.alpha).usual if self.skips(TINY) else needed):
            return True
        groupings = [CLASS] if self.promise == EACH_CLASS else []
        if "subgroup" in rows.named:
            groupings.append(SUBGROUP)
        for grouping in groupings:
            groups = rows.groups(grouping)
            count = rows.predictions.shape[1] if grouping == CLASS else groups.max() + 1
            if np.bincount(groups[call.calibration], minlength=count).min() < needed:
                return True
        return False


def terms_of(subject: Subject, promise: str, skip: Sequence[str], strict: bool) -> Terms:
    if promise not in PROMISES:
        raise unknown("promise for an audit", promise, PROMISES)
    if promise == EACH_CLASS and subject.kind is INTERVALS:
        raise InputError("The promise 'each class' is for sets: a regression has no classes.")
    if promise == EACH_SUBGROUP and "subgroup" not in subject.asks:
        raise InputError(
            "The promise 'each subgroup' needs a function with the parameters subgroup_cal and "
            "subgroup_test."
        )
    terms = Terms(subject.alpha, promise, tuple(map(str, skip)), strict)
    if terms.skips(ORDINARY):
        raise InputError(f"'{ORDINARY}' cannot be skipped, because every method must handle it.")
    return terms


def typeable(name: str) -> str:
    """A situation's name as it is typed on any keyboard."""
    return name.replace("α", "alpha").replace("−", "-")
