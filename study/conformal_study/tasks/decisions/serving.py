"""A rule, calibrated on all rows of a file, that then flags new rows."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.draw import Sizes
from ...core.errors import InputError, warn
from ...core.rank_rule import rank
from ...core.rows import Rows
from ...methods.direct import Randomness
from ..risks import on_new_rows
from ..serving import (
    Calibrated,
    Deployed,
    Measure,
    Order,
    Seen,
    Threshold,
    Watched,
    promise_in_words,
)
from .counts import levels_of
from .methods import FlagRule, find_rule, lacking, shortage
from .small_batches import ALLOWED, smallest_batch, usual_batch

if TYPE_CHECKING:
    from ...readers.batches import NewBatch
    from ...readers.sheet import Sheet

_SHARE = "share of flagged rows"
# By the label of the rows that a rule's claim is about. With none, it is about the flags.
_MEASURES = {
    True: Measure("recall", "recall", "positives", is_rest=True, cost=_SHARE),
    False: Measure("false_alarms", "false-alarm rate", "negatives", cost=_SHARE),
    None: Measure("FDP", "share of false flags", "flags", cost=_SHARE),
}
_NO_CHANCE = 1e-6
_CUTS = 50  # about so many compete to be the threshold of a claim about the flags


def calibrate(order: Order) -> tuple[Calibrated, Seen]:
    method, alpha, rows = order.method, order.alpha, order.source.fixed
    assert rows and rows.schema
    (rule, values), positives = find_rule(method, order.parameters), int(rows.y.sum())
    levels, column = rows.once(levels_of), rows.schema.outputs["score"]
    if not positives and not rule.fewest(alpha, len(rows))[0]:
        raise InputError(
            f"{method} needs positives, and these rows have none. From negatives alone, you "
            "can calibrate with --method false-alarms or --method outlier-fdr."
        )
    _warn_if_of_no_use(rule, rows, alpha)
    claim = rule.claim if rule.promised else None
    does = on_new_rows(_purpose(rule, alpha), rule.claim)
    fewest = smallest_batch(rule, rows, alpha, order.streams) if rule.by_batch else 0
    own = [f"The rows are given in batches of at least {fewest:,}."] if fewest > 1 else []
    promise, conditions = promise_in_words(order.source, claim, None, does, *own)
    schema = replace(rows.schema, by=())
    found = Calibrated(method, values, alpha, promise, conditions, schema, (), positives=positives)
    if rule.by_batch:
        found = replace(
            found,
            thresholds=(Threshold((), len(rows), math.nan, math.nan),),
            instruction="Its threshold depends on the batch, so the file holds the scores of "
            "the negatives.",
            scores=tuple(np.sort(rows.array[~rows.y]).tolist()),
            smallest_batch=fewest,
        )
    else:
        score = levels.score_at(int(rule.cut(levels.whole, levels.whole, alpha)[0]))
        lowest = math.nextafter(score, math.inf) if rule.strict else score
        said = f"a row if its “{column}” is {'above' if rule.strict else 'at least'} {score!r}"
        said = {math.inf: "nothing", -math.inf: "every row"}.get(score, said)
        threshold = Threshold((), len(rows), score, lowest)
        found = replace(found, thresholds=(threshold,), instruction=f"It flags {said}.")
    flagger = Flagger(found)
    return found, flagger.observed(rows.array, rows.y.astype(float), flagger.flags(rows.array))


class Flagger(Deployed):
    columns = ("flagged",)

    def __init__(self, calibrated: Calibrated) -> None:
        super().__init__(calibrated)
        self._rule, _ = find_rule(calibrated.method, calibrated.parameters)
        self.measure, (self._threshold,) = _MEASURES[self._rule.among], calibrated.thresholds

    def answers(self, sheet: "Sheet", rng: Randomness) -> Bools:
        calibrated, rows = self.calibrated, len(sheet.frame)
        fewest = calibrated.smallest_batch or usual_batch(calibrated.alpha)
        if self._rule.by_batch and rows < fewest:
            raise InputError(
                f"{calibrated.method} needs batches of at least {fewest:,} rows, and {sheet.name} "
                f"has {rows:,}. Over many smaller batches, far too many flags would be false. "
                "Collect more rows, or for a stream calibrate precision, whose threshold is fixed."
            )
        return self.flags(self._scores(sheet))[:, None]

    def flags(self, new: Floats) -> Bools:
        if not self._rule.by_batch:
            return new >= self._threshold.computed
        # Of the positives, such a rule needs only their number.
        n, negatives = self._threshold.n, len(self.calibrated.scores)
        known = np.pad(self.calibrated.scores, (0, n - negatives))
        return self._rule.flags(known, np.arange(n) >= negatives, new, self.calibrated.alpha)

    def claims(self) -> list[Watched]:
        rule, alpha, rows = self._rule, self.calibrated.alpha, self._threshold.n
        if rule.among is not None:
            n = self.calibrated.positives if rule.among else rows - self.calibrated.positives
            return [Watched.of_rank(n, n + 1 - rank(n, alpha), alpha, exact=True)]
        # Its threshold may rest on the fewest flags that the rule accepts, none of them false.
        flags = max(*rule.fewest(alpha, rows), 1 / alpha - 1)
        return [Watched.of_mean(flags, 0, alpha * (ALLOWED if rule.by_batch else 1), _CUTS)]

    def seen(self, batch: "NewBatch") -> Seen:
        scores, written = self._scores(batch.sheet), batch.written
        # Flags that depend on their batch cannot be found again from a part of it.
        if self._rule.by_batch and written is not None and not np.isnan(written).any():
            return self.observed(scores, batch.labels, written[:, 0] == 1)
        flags, labelled = self.answers(batch.sheet, None)[:, 0], ~np.isnan(batch.labels)
        only_flags = flags[labelled].all() and flags.mean() ** labelled.sum() < _NO_CHANCE
        if only_flags and self._rule.among is not None:
            raise InputError(
                f"In {batch.sheet.name} only flagged rows have labels, which cannot show the "
                f"{self.measure.noun}. Label rows at random, or give the batch without labels."
            )
        return self.observed(scores, batch.labels, flags)

    def observed(self, scores: Floats, labels: Floats, flags: Bools) -> Seen:
        among = self._rule.among
        counts = flags & ~np.isnan(labels) if among is None else labels == among
        return Seen(
            outputs=scores[:, None],
            labels=labels,
            losses=np.where(counts, flags != labels, np.nan),
            watched={"score": scores},
            costs=flags.astype(float),
            tied=scores == self._threshold.threshold,
        )

    def _scores(self, sheet: "Sheet") -> Floats:
        from ...readers.scores import scores_in

        return scores_in(sheet, sheet.find(self.schema.outputs["score"]))


def _purpose(rule: FlagRule, alpha: float) -> str:
    share = f"{100 * rule.claim.level(alpha, Sizes(0, 0, 0)):g}%"
    return rule.aim.purpose.format(side=rule.claim.side, share=share)


def _warn_if_of_no_use(rule: FlagRule, rows: Rows, alpha: float) -> None:
    if not (rows.y.any() or lacking(rule, rows, alpha)):
        return  # these rows should get no flags
    whole = rows.once(levels_of).whole
    lowest = rule.lowest_flagged(whole, whole, alpha)[0]
    if lowest in (0, whole.levels) and (caveat := shortage(rule, rows, len(rows), alpha)):
        does = "flags every row" if lowest else "flags nothing"
        reason = lacking(rule, rows, alpha) or caveat.reason
        warn(f"In these rows it {does}, since {reason}; {caveat.remedy}.")
