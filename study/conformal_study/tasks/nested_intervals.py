"""Stored intervals with several thresholds: one for each level, or for each tail at each level.

Each is calibrated, applied and moved by itself. Their intervals are then nested and clipped, as in
a study.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array, Floats
from ..core.errors import InputError
from ..core.levels import MEDIAN, NO_LIMITS, as_percent, levels_in, nested_in, pair_at
from ..core.schema import Schema
from ..methods.direct import Randomness
from ..methods.intervals import tails_of, thresholds_within, widths, within_bounds
from ..methods.nesting import nested
from ..methods.rules import Rule, find_rule
from .serving import Calibrated, Deployed, Order, Seen, Serving, Watched
from .stored_thresholds import StoredThresholds, Thresholded, as_answered

if TYPE_CHECKING:
    from ..readers.batches import NewBatch
    from ..readers.sheet import Sheet

_ENDS = "lower", "upper"


def serving(task: StoredThresholds) -> Serving:
    def deployed(calibrated: Calibrated) -> Deployed:
        return (_Nested if calibrated.alphas else Thresholded)(task, calibrated)

    return Serving(lambda order: _calibrate(task, order), deployed, holds_several=True)


@dataclass(frozen=True, eq=False)
class _Part:
    """It has one threshold, or one for each subgroup."""

    alpha: float  # of its interval
    tail: str
    rule: Rule

    @property
    def name(self) -> str:
        return f"{self.alpha!r} {self.tail}".strip()

    def of(self, whole: Calibrated) -> Calibrated:
        own = (t for t in whole.thresholds if (t.alpha, t.tail) == (self.alpha, self.tail))
        alpha, newcomer = self.alpha / (2 if self.tail else 1), whole.newcomer.get(self.name, {})
        return replace(whole, alpha=alpha, thresholds=tuple(own), newcomer=newcomer, alphas=())


def _parts(rule: Rule, whole: Calibrated, alphas: Iterable[float]) -> list[_Part]:
    """The widest interval first. Among the `alphas` are those that the answers only hold."""
    scores = tails_of(rule.score, whole.reading.limits or NO_LIMITS)
    return [
        _Part(alpha, tail, replace(rule, score=score, calibrator=rule.of_a_tail))
        for alpha in sorted(alphas)
        for tail, score in zip(_ENDS if scores[1:] else [""], scores, strict=True)
    ]


def _joined(whole: Calibrated, each: dict[_Part, Calibrated]) -> Calibrated:
    thresholds = (
        replace(one, alpha=part.alpha, tail=part.tail)
        for part, own in each.items()
        for one in own.thresholds
    )
    first = next(iter(each.values()))
    return replace(
        whole,
        thresholds=tuple(thresholds),
        instruction=first.instruction,
        settled=first.settled,
        newcomer={part.name: own.newcomer for part, own in each.items() if own.newcomer},
    )


def _outputs_for(rule: Rule, schema: Schema, alphas: Sequence[float]) -> dict[str, str]:
    """New rows need only the predictions that its thresholds look at."""
    has, needs = schema.outputs, rule.score.needs
    pairs = [kind for alpha in nested_in(alphas, has) for kind in pair_at(alpha) if kind in has]
    if needs == "quantiles":
        used = [*_middle(has), *pairs] if pairs else list(_ENDS)
    else:
        spread = needs == "spread" or (rule.score.by_tail and "spread" in has)
        used = ["point", *["spread"] * spread]
    for kind in (kind for kind in used if kind not in has):
        raise InputError(f"This method needs a {kind}. Name its column with --{kind}.")
    return {kind: has[kind] for kind in used}


def _middle(outputs: Mapping[str, str]) -> list[str]:
    """An empty interval may shrink to it. The median is a quantile too, in any layout."""
    is_median = "point" in outputs and outputs["point"] == outputs.get(MEDIAN)
    return ["point", MEDIAN] if is_median else ["point"] * ("point" in outputs)


def _calibrate(task: StoredThresholds, order: Order) -> tuple[Calibrated, Seen]:
    rule, rows = find_rule(task.scores, order.method, order.parameters), order.source.fixed
    assert rows
    whole = task.promised(rule, order)
    schema = replace(whole.reading, outputs=_outputs_for(rule, whole.reading, order.alphas))
    whole = replace(whole, reading=schema)
    if not (order.alphas[1:] or rows.alphas or rule.score.by_tail or rows.limits):
        return task.fitted(rule, whole, order)
    whole = replace(whole, alphas=order.alphas)
    parts = _parts(rule, whole, nested_in(order.alphas, rows.kinds))
    with _each_warning_once():
        each = {part: task.fitted(part.rule, part.of(whole), order) for part in parts}
    found = _joined(whole, {part: own for part, (own, _) in each.items()})
    # Nesting can only lessen these losses, from which a monitor takes its bounds.
    losses = {
        alpha: np.max([seen.losses for part, (_, seen) in each.items() if part.alpha == alpha], 0)
        for alpha in order.alphas
    }
    every = [seen for _, seen in each.values()]
    first = replace(every[0], losses=losses[order.alpha], of_each_alpha=losses)
    if first.answers is None:
        return found, first
    deployed = _Nested(task, found)
    answers = deployed.combined(
        rows.array, [own.answers for own in every if own.answers is not None]
    )
    return found, replace(first, costs=widths(deployed.at(order.alpha, answers)))


@contextmanager
def _each_warning_once() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for message in {str(own.message): own.message for own in caught}.values():
        warnings.warn(message, stacklevel=3)


class _Nested(Deployed):
    def __init__(self, task: StoredThresholds, calibrated: Calibrated) -> None:
        super().__init__(calibrated)
        self._rule = find_rule(task.scores, calibrated.method, calibrated.parameters)
        self._task, self._limits = task, self.schema.limits or NO_LIMITS
        widened = replace(task, thresholds_behind=thresholds_within)
        stored = {own.alpha for own in calibrated.thresholds if own.alpha}
        self._parts = {
            part: Thresholded(widened, part.of(calibrated), part.rule)
            for part in _parts(self._rule, calibrated, stored)
        }
        self._first = next(iter(self._parts.values()))
        self.needed, self.measure = self._first.needed, self._first.measure
        alphas = calibrated.alphas
        named = [f"{end}_{as_percent(alpha)}" for alpha in alphas for end in _ENDS]
        self.columns = named if alphas[1:] else _ENDS

    def answers(self, sheet: "Sheet", rng: Randomness) -> Array:
        return self._of_all_parts(sheet, lambda part: part.answers(sheet, rng))

    def _of_all_parts(self, sheet: "Sheet", answers: Callable[[Thresholded], Array]) -> Floats:
        with _each_warning_once():
            each = list(map(answers, self._parts.values()))
        return self.combined(self._first.outputs(sheet), each)

    def combined(self, x: Array, each: Sequence[Floats]) -> Floats:
        """The answers, from the bounds (rows, 2) of each part."""
        bounds = list(zip(self._parts, each, strict=True))
        lower = {part.alpha: own[:, 0] for part, own in bounds if part.tail != "upper"}
        upper = {part.alpha: own[:, 1] for part, own in bounds if part.tail != "lower"}
        ends = np.array([*lower.values()]), np.array([*upper.values()])
        if len(lower) > 1 or levels_in(self.schema.outputs):
            ends = nested(*ends, self._first.predictions(x).point)
        shown = [list(lower).index(alpha) for alpha in self.calibrated.alphas]
        return np.column_stack([self._limits.clip(end[at]) for at in shown for end in ends])

    def at(self, alpha: float, answers: Floats) -> Floats:
        place = 2 * self.calibrated.alphas.index(alpha)
        return answers[:, place : place + 2]

    def claims(self) -> list[Watched]:
        """As those of one threshold at that α, whose losses are at least as large."""
        whole, found = self.calibrated, list[Watched]()
        for alpha in sorted(whole.alphas, key=lambda alpha: alpha != whole.alpha):
            own = next(part for part in self._parts if part.alpha == alpha).of(whole)
            claims = Thresholded(self._task, replace(own, alpha=alpha), self._rule).claims()
            exact, named = len(self._parts) == 1, alpha if whole.alphas[1:] else None
            found += [replace(one, exact=one.exact and exact, alpha=named) for one in claims]
        return found

    def seen(self, batch: "NewBatch") -> Seen:
        def again(own: "NewBatch") -> Floats:
            return self._of_all_parts(own.sheet, lambda part: part.again(own))

        answers, y = as_answered(batch, self._first.moves, again), batch.labels
        x, losses = self._first.outputs(batch.sheet), {}
        point = self._first.predictions(x).point
        for alpha in self.calibrated.alphas:
            own = self.at(alpha, answers)
            unknown = np.isnan(y) | np.isnan(own).any(axis=1)
            losses[alpha] = np.where(unknown, np.nan, ~within_bounds(own, y, point))
        leading = self.at(self.calibrated.alpha, answers)
        seen = self._first.observed(x, y, leading)
        assert seen.tied is not None
        # An interval that was moved to hold a label has no exact law, as with a tie.
        tied = seen.tied | (leading[:, 0] == leading[:, 1]) & (y == leading[:, 0])
        own = losses[self.calibrated.alpha]
        return replace(seen, losses=own, tied=tied, of_each_alpha=losses)

    def updated(self, given: Any) -> tuple[Calibrated, int]:
        if not self._first.moves:
            return super().updated(given)
        batch, each = self.open(given), {}
        with _each_warning_once():
            for part, own in self._parts.items():
                each[part], count = own.told(batch, self._unclipped(part.alpha, batch.written))
        return _joined(self.calibrated, each), count

    def _unclipped(self, alpha: float, written: Floats | None) -> Floats | None:
        """An end at its limit may have been anywhere beyond it."""
        if written is None or alpha not in self.calibrated.alphas:
            return None
        own, limits = self.at(alpha, written), [self._limits.floor, self._limits.ceiling]
        return np.where(own == limits, [-np.inf, np.inf], own)
