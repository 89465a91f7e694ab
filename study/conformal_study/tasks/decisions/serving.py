"""A rule, calibrated on all rows of a file, that then flags new rows."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.draw import Sizes
from ...core.errors import InputError, listing, warn
from ...core.rows import Rows
from ...methods.direct import Randomness
from ..risk_forms import EACH_GROUP_ALIKE
from ..serving import Calibrated, Deployed, Measure, Order, Seen, Threshold, Watched, group_name
from .counts import Members, levels_of
from .rules import FlagRule, find_rule
from .shortage import lacking, shortage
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
    formed = find_rule(method, order.parameters)
    parts = [rows.take(own) for own in formed.parts(rows)]
    rule, schema = formed.rule(len(parts)), rows.schema
    if not rows.y.any() and not rule.fewest(alpha)[0]:
        raise InputError(
            f"{method} needs positives, and these rows have none. From negatives alone, you "
            "can calibrate with --method false-alarms or --method outlier-fdr."
        )
    thresholds = tuple(
        replace(_threshold(rule, formed.by_group, own, order), group=key)
        for key, own in zip(formed.keys(rows), parts, strict=True)
    )
    batches = [own.state["smallest_batch"] for own in thresholds if rule.by_batch]
    if batches and not any(batches):
        raise InputError(
            f"With these scores, over {ALLOWED * alpha:.3g} of the flags would be false in batches "
            "of any size, or nothing would be flagged. Calibrate precision, whose threshold is "
            "fixed, or use a larger α."
        )
    fewest, each = max(filter(None, batches), default=0), " of each subgroup" * formed.by_subgroup
    own = [f"The rows are given in batches of at least {fewest:,}{each}."] if fewest > 1 else []
    if formed.by_group and rule.among is None:
        own = ["No new group has more rows than the largest of the calibration groups."]
    elif formed.by_group:
        own = [EACH_GROUP_ALIKE]
    promise = formed.promise(order.source, formed.unmet(rows), _purpose(rule, alpha), *own)
    schema = schema if formed.by_subgroup else replace(schema, by=())
    found = Calibrated(method, formed.parameters, alpha, *promise, schema, thresholds)
    flagger = Flagger(found := replace(found, instruction=_instruction(rule, found)))
    flags = flagger.flags(rows.array, formed.keys(rows), formed.part_of_row(rows))
    if formed.by_group or formed.by_subgroup:
        _warn_of_idle_parts(found, [flags[own] for own in formed.parts(rows)])
    else:
        _warn_if_of_no_use(rule, rows, alpha)
    return found, flagger.observed(rows.array, rows.y.astype(float), flags)


def _threshold(rule: FlagRule, by_group: bool, rows: Rows, order: Order) -> Threshold:
    levels, state = rows.once(levels_of), {"positives": int(rows.y.sum())}
    if rows.groups is not None and rule.among is None:  # every flag counts the same
        state["largest_group"] = int(np.bincount(rows.groups).max())
    if rule.by_batch:
        scores = np.sort(rows.array[~rows.y]).tolist()
        fewest = smallest_batch(rule, rows, order.alpha, order.streams)
        more = {"scores": scores, "smallest_batch": fewest}
        return Threshold((), len(rows), math.nan, math.nan, {**state, **more})
    if by_group:
        assert rule.of_groups and rows.groups is not None
        level = rule.of_groups(Members(levels.of_row, rows.y, rows.groups), order.alpha)
    else:
        level = int(rule.cut(levels.whole, levels.whole, order.alpha)[0])
    score = levels.score_at(level)
    lowest = math.nextafter(score, math.inf) if rule.strict else score
    return Threshold((), len(rows), score, lowest, state)


def _instruction(rule: FlagRule, calibrated: Calibrated) -> str:
    if rule.by_batch:
        return "Its threshold depends on the batch, so the file holds the scores of the negatives."
    schema, link = calibrated.reading, "above" if rule.strict else "at least"

    def flagged(score: float) -> str:
        said = f"a row if its “{schema.outputs['score']}” is {link} {score!r}"
        return {math.inf: "nothing", -math.inf: "every row"}.get(score, said)

    return calibrated.for_each_part(lambda own: f"it flags {flagged(own.threshold)}")


class Flagger(Deployed):
    columns = ("flagged",)

    def __init__(self, calibrated: Calibrated) -> None:
        super().__init__(calibrated)
        self._thresholds = {own.group: own for own in calibrated.thresholds}
        self._rule = find_rule(calibrated.method, calibrated.parameters).rule(len(self._thresholds))
        self.measure = _MEASURES[self._rule.among]

    def answers(self, sheet: "Sheet", rng: Randomness) -> Bools:
        otherwise = "all of them are flagged" if self._rule.among else "none of them is flagged"
        keys, codes = self._subgroups_in(sheet, otherwise)
        flags = self.flags(self._scores(sheet), keys, codes)
        if self._rule.by_batch:
            flags &= self._are_enough(sheet.name, keys, np.bincount(codes))[codes]
        return flags[:, None]

    def _are_enough(self, file: str, keys: list[tuple[str, ...]], rows: Ints) -> Bools:
        """For each subgroup, whether it has so many `rows` that they make a batch."""
        method, each = self.calibrated.method, map(self._thresholds.get, keys)
        fewest = np.array([self._smallest_batch(own) if own else 0 for own in each])
        small, names = rows < fewest, [group_name(self.schema, key) for key in keys]
        if small.all():
            raise InputError(
                f"{method} needs batches of at least {fewest[0]:,} rows"
                f"{names[0] and ' with '}{names[0]}, and {file} has {rows[0]:,}. Over many smaller "
                "batches, far too many flags would be false. Collect more rows, or for a stream "
                "calibrate precision, whose threshold is fixed."
            )
        if small.any():
            few = listing((names[place] for place in np.flatnonzero(small)), 5)
            warn(f"These subgroups have too few rows for a batch, so they get no flags: {few}.")
        return ~small

    def _smallest_batch(self, own: Threshold) -> int:
        return int(own.state.get("smallest_batch") or usual_batch(self.calibrated.alpha))

    def flags(self, new: Floats, keys: list[tuple[str, ...]], codes: Ints) -> Bools:
        flags = np.full(len(new), bool(self._rule.among))  # as without calibration rows
        for code, own in enumerate(map(self._thresholds.get, keys)):
            if own:
                flags[codes == code] = self._under(own, new[codes == code])
        return flags

    def _under(self, own: Threshold, new: Floats) -> Bools:
        if not self._rule.by_batch:
            return new >= own.computed
        # Of the positives, such a rule needs only their number.
        negatives = np.array(own.state["scores"], float)
        known, y = (
            np.pad(negatives, (0, own.n - len(negatives))),
            np.arange(own.n) >= len(negatives),
        )
        flags = self._rule.flags(known, y, new, self.calibrated.alpha)
        return flags & (own.state.get("smallest_batch", 0) is not None)

    def claims(self) -> list[Watched]:
        return self._in_each_part(self._claim)

    def _claim(self, parts: list[Threshold]) -> Watched:
        rule, alpha = self._rule, self.calibrated.alpha
        if rule.among is not None:
            each = [(own.n - own.state["positives"], own.state["positives"]) for own in parts]
            return Watched.of_ranks([own[rule.among] for own in each], alpha, len(parts) == 1)
        # Its threshold may rest on the fewest flags that the rule accepts, none of them false.
        flags = max(*rule.fewest(alpha), 1 / alpha - 1)
        return Watched.of_mean(flags, 0, alpha * (ALLOWED if rule.by_batch else 1), _CUTS)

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
            tied=np.isin(scores, [own.threshold for own in self._thresholds.values()]),
            full_group=max(own.state.get("largest_group", 1) for own in self._thresholds.values()),
        )

    def _scores(self, sheet: "Sheet") -> Floats:
        from ...readers.scores import scores_in

        return scores_in(sheet, sheet.find(self.schema.outputs["score"]))


def _purpose(rule: FlagRule, alpha: float) -> str:
    share = f"{100 * rule.claim.level(alpha, Sizes(0, 0, 0)):g}%"
    return rule.aim.purpose.format(side=rule.claim.side, share=share)


def _warn_of_idle_parts(calibrated: Calibrated, flags: list[Bools]) -> None:
    names = [group_name(calibrated.reading, own.group) for own in calibrated.thresholds]
    for does, flag in (("nothing", False), ("every row", True)):
        if idle := [name for name, own in zip(names, flags, strict=True) if np.all(own == flag)]:
            where = f" for {listing(idle, 5)}" if any(idle) else ""
            warn(f"In these rows it flags {does}{where}. More rows or a larger α may help.")


def _warn_if_of_no_use(rule: FlagRule, rows: Rows, alpha: float) -> None:
    if not (rows.y.any() or lacking(rule, rows, alpha)):
        return  # these rows should get no flags
    whole = rows.once(levels_of).whole
    lowest = rule.lowest_flagged(whole, whole, alpha)[0]
    if lowest in (0, whole.levels) and (caveat := shortage(rule, rows, len(rows), alpha)):
        does = "flags every row" if lowest else "flags nothing"
        reason = lacking(rule, rows, alpha) or caveat.reason
        warn(f"In these rows it {does}, since {reason}; {caveat.remedy}.")
