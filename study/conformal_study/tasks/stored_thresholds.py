"""The thresholds of a score and a form, found with a study's own code and applied to new rows."""

import math
import warnings
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Floats
from ..core.claims import SUBGROUP, nominal
from ..core.draw import GIVEN_UNIFORMS
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined
from ..core.method import Model
from ..core.rows import Rows
from ..core.schema import Schema
from ..core.source import Source
from ..core.streams import Streams
from ..methods.calibrator import Constant, Context, Key
from ..methods.replay import context_of
from ..methods.rules import Rule, Score, find_rule
from .serving import Answering, Calibrated, Serving, Threshold, group_name, promise_in_words

if TYPE_CHECKING:
    from ..readers.sheet import Sheet

_FRESH_NUMBERS = (
    "Each row gets a fresh random number, so the same row may get another set next time."
)
_VALUES_AT_ONCE = 200_000  # so that they stay in the processor's cache


@dataclass(frozen=True)
class StoredThresholds:
    scores: Mapping[str, Score]
    models: Callable[[str, Mapping[str, Any]], Model[Any]]  # the built-in ones
    # Given a rule, the predictions, the labels, alpha and each row's uniform.
    true_scores: Callable[[Rule, Any, Array, float, Floats], Floats]
    # Given a rule, the predictions, alpha, each row's uniform and the thresholds: a row for each.
    answers: Callable[[Rule, Any, float, Floats, Floats], Array]
    holds: str  # such as "sets hold the true label"
    columns: tuple[str, ...] = ()  # of the answers, unless those are the classes
    # The saved outputs that each kind of prediction is read from, unless that is all of them.
    reads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    is_randomised: Callable[[Rule], bool] = lambda rule: False

    @property
    def serving(self) -> Serving:
        return Serving(self.calibrate, self.answering)

    def calibrate(
        self,
        method: str,
        parameters: Mapping[str, Any],
        source: Source,
        alpha: float,
        streams: Streams,
    ) -> Calibrated:
        assert source.fixed
        rule, rows = find_rule(self.scores, method, parameters), source.fixed
        fixed = rule.calibrator.fixed
        assert fixed
        u = streams(GIVEN_UNIFORMS).random(len(rows))
        scores = self.true_scores(rule, self._predictor()(rows), rows.y, alpha, u)
        schema = self._what_is_read(rule, rows)
        conditions = [_FRESH_NUMBERS] if self.is_randomised(rule) else []
        if rule.sorts_groups:
            conditions += [f"Each new group lies within one {per}." for per in fixed.per]
        does = f"Its {self.holds} for at least {100 * nominal(alpha):g}% of new rows, {fixed.scope}"
        caveat = rule.caveat(rows, len(rows), alpha)
        promise = promise_in_words(source, rule.claims[0], caveat, does, *conditions)
        thresholds = _thresholds(rule, rows, schema, scores, alpha)
        return Calibrated(method, rule.parameters, alpha, *promise, schema, thresholds)

    def answering(self, calibrated: Calibrated) -> tuple[Sequence[str], Answering]:
        """All that does not depend on the rows is prepared once, so that one row is quick."""
        from ..readers.predictions import predictions_like
        from ..readers.probabilities import probabilities_like

        rule = find_rule(self.scores, calibrated.method, calibrated.parameters)
        calibrator, schema, predictor = rule.calibrator, calibrated.reading, self._predictor()
        states = {own.group: Constant(own.computed) for own in calibrated.thresholds}
        shared = None if schema.by else calibrator.thresholds(states, Context(1, schema.classes))
        known = {key[-len(schema.by) :] for key in states}

        def answer(sheet: "Sheet", rng: np.random.Generator) -> Array:
            x: Array = (probabilities_like if schema.classes else predictions_like)(sheet, schema)
            q = shared
            if q is None:
                q = calibrator.thresholds(states, _of_new_rows(sheet, schema, known))
            u, step, parts = rng.random(len(x)), max(1, _VALUES_AT_ONCE // x[0].size), []
            for rows in (slice(start, start + step) for start in range(0, len(x), step)):
                predictions = predictor(Rows(x[rows], np.empty(0, np.intp)))
                own = q[rows] if len(q) > 1 else q
                parts.append(self.answers(rule, predictions, calibrated.alpha, u[rows], own))
            found = np.concatenate(parts)
            for kind in x.dtype.names or ():  # a row without a forecast gets no interval
                found[np.isnan(x[kind])] = np.nan
            return found

        return self.columns or schema.classes, answer

    def _predictor(self) -> Callable[[Rows], Any]:
        """From rows of saved outputs to the predictions that a score takes, as in a study."""
        return self.models("saved", {}).fit(Rows(None, np.empty(0)), Streams(0, 0))

    def _what_is_read(self, rule: Rule, rows: Rows) -> Schema:
        """New rows need only the columns that this method looks at."""
        assert rows.schema
        used = self.reads.get(rule.score.needs, rows.schema.outputs)
        for kind in (kind for kind in used if kind not in rows.schema.outputs):
            raise InputError(f"This method needs a {kind}. Name its column with --{kind}.")
        by = rows.schema.by if SUBGROUP in rule.calibrator.per else ()
        outputs = {kind: rows.schema.outputs[kind] for kind in used}
        return replace(rows.schema, outputs=outputs, by=by)


def _thresholds(
    rule: Rule, rows: Rows, schema: Schema, scores: Floats, alpha: float
) -> tuple[Threshold, ...]:
    """The calibrator's state, as a file holds it."""
    context = context_of(rows, np.arange(len(rows)), labelled=True)
    if schema.by:
        keys, codes = combined(list(rows.subgroups.values()))
        context = replace(context, subgroup_keys=keys, subgroups=codes)
    with warnings.catch_warnings(record=True, action="always") as caught:
        states = rule.calibrator.fit(scores, context, alpha)
    values = {key: float(state.threshold()) for key, state in states.items()}
    found = tuple(
        Threshold(key, n=part.size, threshold=values[key] + rule.score.offset, computed=values[key])
        for key, (_, part) in context.parts(rule.calibrator.per).items()
    )
    short = [group_name(schema, own.group) for own in found if own.computed == math.inf]
    if any(short):
        warn(
            f"alpha = {alpha} needs {rule.calibrator.fewest(alpha):,} calibration rows for each "
            f"threshold. These have fewer, so theirs rules nothing out: {listing(short)}."
        )
    elif short:
        warn(str(caught[0].message) if caught else rank_rule.too_few_rows(len(rows), alpha))
    return found


def _of_new_rows(sheet: "Sheet", schema: Schema, calibrated: Container[Key]) -> Context:
    from ..readers.subgroups import subgroups_like

    keys, codes = combined([subgroups_like(sheet, how) for how in schema.by])
    if new := [group_name(schema, key) for key in keys if key not in calibrated]:
        warn(
            "Some rows are in a subgroup that was never calibrated, so their sets hold every "
            f"label, or their intervals are infinite: {listing(new, 5)}."
        )
    return Context(len(codes), schema.classes, subgroup_keys=keys, subgroups=codes)
