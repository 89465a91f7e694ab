"""A rule, calibrated on all rows of a file, that then flags new rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.arrays import Bools, Floats
from ...core.draw import Sizes
from ...core.errors import InputError, warn
from ...core.rows import Rows
from ...core.source import Source
from ...core.streams import Streams
from ..risks import on_new_rows
from ..serving import Answering, Calibrated, Threshold, promise_in_words
from .counts import levels_of
from .methods import FlagRule, find_rule, lacking, shortage

if TYPE_CHECKING:
    from ...readers.sheet import Sheet

_FEWEST_POSITIVES = 2  # that a batch should be large enough to expect
_RARE = 0.01  # their share, where the calibration rows had none
_WHOLE_BATCH = (
    "The rows are given as one whole batch. The promise is for each batch by itself, and not for "
    "the flags of many small batches together."
)


def calibrate(
    method: str, parameters: Mapping[str, Any], source: Source, alpha: float, streams: Streams
) -> Calibrated:
    rows, (rule, values) = source.fixed, find_rule(method, parameters)
    assert rows and rows.schema
    levels, column = rows.once(levels_of), rows.schema.outputs["score"]
    if not rows.y.any() and not rule.fewest(alpha, len(rows))[0]:
        raise InputError(
            f"{method} needs positives, and these rows have none. From negatives alone, you "
            "can calibrate with --method false-alarms or --method outlier-fdr."
        )
    _warn_if_of_no_use(rule, rows, alpha)
    claim = rule.claim if rule.promised else None
    does = on_new_rows(_purpose(rule, alpha), rule.claim)
    own = [_WHOLE_BATCH] if rule.by_batch else []
    promise, conditions = promise_in_words(source, claim, None, does, *own)
    schema = replace(rows.schema, by=())
    calibrated = Calibrated(method, values, alpha, promise, conditions, schema, ())
    if rule.by_batch:
        return replace(
            calibrated,
            thresholds=(Threshold((), len(rows), math.nan, math.nan),),
            instruction="Its threshold depends on the batch, so the file holds the scores of "
            "the negatives.",
            scores=tuple(np.sort(rows.array[~rows.y]).tolist()),
        )
    score = levels.score_at(int(rule.cut(levels.whole, levels.whole, alpha)[0]))
    lowest = math.nextafter(score, math.inf) if rule.strict else score
    said = f"a row if its “{column}” is {'above' if rule.strict else 'at least'} {score!r}"
    said = {math.inf: "nothing", -math.inf: "every row"}.get(score, said)
    threshold = Threshold((), len(rows), score, lowest)
    return replace(calibrated, thresholds=(threshold,), instruction=f"It flags {said}.")


def answering(calibrated: Calibrated) -> tuple[Sequence[str], Answering]:
    from ...readers.scores import scores_in

    rule, _ = find_rule(calibrated.method, calibrated.parameters)
    (threshold,) = calibrated.thresholds

    def answer(sheet: "Sheet", rng: np.random.Generator) -> Bools:
        new = scores_in(sheet, sheet.find(calibrated.reading.outputs["score"]))
        flags = _in_batch(rule, calibrated, new) if rule.by_batch else new >= threshold.computed
        return flags[:, None]

    return ["flagged"], answer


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


def _in_batch(rule: FlagRule, calibrated: Calibrated, new: Floats) -> Bools:
    """Of the positives, such a rule needs only their number."""
    n, negatives = calibrated.thresholds[0].n, len(calibrated.scores)
    if len(new) * ((n - negatives) / n or _RARE) < _FEWEST_POSITIVES:
        warn(
            f"{calibrated.method} keeps its promise within each batch, and this one has too few "
            f"rows ({len(new):,}). Over many such batches, most flags may be false. Give all rows "
            "at once, or calibrate precision, whose threshold is fixed."
        )
    known = np.pad(calibrated.scores, (0, n - negatives))
    return rule.flags(known, np.arange(n) >= negatives, new, calibrated.alpha)
