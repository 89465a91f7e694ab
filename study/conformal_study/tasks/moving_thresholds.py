"""The thresholds of an online form: as a backtest leaves them, and as later truths move them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.claims import CLASS, SUBGROUP
from ..core.errors import warn
from ..core.hashing import coarse, occurrences, row_hashes
from ..core.rows import Rows
from ..methods.calibrator import Context, Key
from ..methods.moving import Moving, Truths
from ..methods.online import as_data
from ..methods.replay import starter
from ..methods.rules import Rule
from ..splits.time_order import Cut
from .serving import Calibrated, Threshold

if TYPE_CHECKING:
    from ..readers.batches import NewBatch

RECENT_ROWS = 50_000  # at least so many truths are kept, and a late one can still join them


def after_backtest(
    rule: Rule,
    empty: Calibrated,
    rows: Rows,
    values: Floats,
    scores: Floats,
    known: Context,
    cut: Cut,
) -> tuple[Calibrated, Floats]:
    """With each test row's loss. Each part starts as it does in the study.

    `values` holds each row's outputs, and then its label.
    """
    assert rows.moments is not None and rows.times is not None
    calibrator, times = rule.calibrator, rows.moments[rows.times]
    past, tested = replace(known, times=times).take(cut.calibration), known.take(cut.test)
    start = starter(calibrator, scores[cut.calibration], past, empty.alpha)
    series = tested.parts((SUBGROUP,) if SUBGROUP in calibrator.per else ())
    backlogs = {key: cut.clock.of_test_rows(own).backlog for key, (own, _) in series.items()}
    longest, of_class = max(backlogs.values()), int(CLASS in calibrator.per)
    sizes = {key: part.size for key, (_, part) in past.parts(calibrator.per).items()}
    first = []
    for key in known.parts(calibrator.per):
        state = start(key, backlog=backlogs.get(key[of_class:], longest))
        value = state.threshold()
        first.append(
            Threshold(key, sizes.get(key, 0), value + rule.score.offset, value, as_data(state))
        )
    newcomer = as_data(start((), backlog=longest)) if SUBGROUP in calibrator.per else {}
    cutoffs = np.append(-np.inf, rows.moments)[np.floor(cut.clock.cutoffs).clip(-1).astype(int) + 1]
    unknown, own = np.full(len(cutoffs), np.inf), scores[cut.test]
    keys = _numbered(coarse(values[cut.test]), times[cut.test])
    truths = Truths(times[cut.test], cutoffs, own, -unknown, unknown, keys)
    settled = float(min(np.delete(times, cut.test).max(), cutoffs.max()))
    begun = replace(empty, thresholds=tuple(first), settled=settled, newcomer=newcomer)
    found, given = MovingThresholds(rule, begun).fed(tested, truths)
    losses = np.full(len(rows), np.nan)
    losses[cut.test] = own > given
    return found, losses


def _numbered(*columns: Floats) -> Floats:
    """A key for each row. Equal rows of one batch are different ones."""
    keys = row_hashes(np.column_stack(columns))
    return row_hashes(np.column_stack([keys, occurrences(keys)]))


class MovingThresholds:
    def __init__(self, rule: Rule, calibrated: Calibrated) -> None:
        self._rule, self._calibrated, self._per = rule, calibrated, rule.calibrator.per
        self._parts = {own.group: self._moving(own.state) for own in calibrated.thresholds}

    def of(self, context: Context, cutoffs: Floats) -> Floats:
        """The thresholds (m, K or 1) of new rows."""
        classes = [(name,) for name in context.classes] if CLASS in self._per else [()]
        found = np.full((context.size, len(classes)), np.inf)
        for key, (rows, _) in context.parts((SUBGROUP,) if SUBGROUP in self._per else ()).items():
            for label, name in enumerate(classes):
                if part := self._parts.get(name + key):
                    found[rows, label] = part.thresholds(cutoffs[rows])
        return found

    def before(self, batch: "NewBatch", context: Context) -> Floats:
        """The thresholds of its rows, if none of their truths was known to another."""
        first = np.nextafter(batch.moments[0].min(), -np.inf)
        return self.of(context, np.minimum(batch.cutoffs(self._recent.times), first))

    def told(
        self, batch: "NewBatch", context: Context, values: Floats, scores: Floats, behind: Floats
    ) -> tuple[Calibrated, int]:
        """Of those rows of a batch that have a score, and that it has not been told of before."""
        (times, made), recent, settled = batch.moments, self._recent, self._calibrated.settled
        assert batch.schema.timing and settled is not None
        # A corrected label makes no new row, unless nothing else tells the rows of a time apart.
        others, is_shared = batch.other_columns(known=True), np.any(occurrences(recent.times))
        labels = values[:, -1] if is_shared and not others and made is None else 0 * times
        keys = _numbered(batch.row_keys(values[:, :-1], labels), *others)
        new = ~np.isnan(scores) & ~np.isin(keys, recent.keys)
        early = new & (made is None or made <= batch.schema.timing.last_cutoff)
        new[early] = ~np.isin(_numbered(coarse(values[early]), times[early]), recent.keys)
        if (old := new & (times <= settled)).any():
            warn(
                f"Rows of {batch.sheet.name} that are too old to tell whether they were fed before "
                f"are left out: {old.sum():,}."
            )
        if not len(rows := np.flatnonzero(new & ~old)):
            return self._calibrated, 0
        cutoffs = batch.cutoffs(recent.times)
        rows = rows[np.argsort((cutoffs if made is None else made)[rows], kind="stable")]
        truths = Truths(times, cutoffs, scores, behind[0], behind[1], keys)
        return self.fed(context.take(rows), truths.take(rows))[0], len(rows)

    @cached_property
    def _recent(self) -> Truths:
        return Truths.joined([part.recent for part in self._parts.values()])

    def fed(self, context: Context, truths: Truths) -> tuple[Calibrated, Floats]:
        """With the threshold that each had. Those of one time must be sorted by their cutoffs."""
        calibrated, settled = self._calibrated, self._settled(truths)
        stored, given = {own.group: own for own in calibrated.thresholds}, np.empty(context.size)
        for key, rows in self._rows_of_parts(context).items():
            part = self._parts.get(key) or self._moving(calibrated.newcomer)
            part, given[rows] = part.fed(truths.take(rows), settled)
            value = part.thresholds(np.full(1, np.inf)).item()
            n = len(rows) + (stored[key].n if key in stored else 0)
            stored[key] = Threshold(key, n, value + self._rule.score.offset, value, part.stored)
        return replace(calibrated, thresholds=tuple(stored.values()), settled=settled), given

    def _rows_of_parts(self, context: Context) -> dict[Key, Ints]:
        return {key: rows for key, (rows, _) in context.parts(self._per).items() if len(rows)}

    def _settled(self, new: Truths) -> float:
        """The rows that are still waiting for their truths need the thresholds of their cutoffs."""
        assert self._calibrated.settled is not None
        times = np.append(new.times, self._recent.times)
        if len(times) <= RECENT_ROWS:
            return self._calibrated.settled
        waiting = new.cutoffs[new.times == new.times.max()].min()
        before = np.nextafter(np.sort(times)[-RECENT_ROWS], -np.inf)
        return max(self._calibrated.settled, float(min(before, waiting)))

    def _moving(self, stored: Mapping[str, object]) -> Moving:
        return Moving(self._rule.calibrator.begin, self._calibrated.alpha, stored)
