"""The thresholds of a score and a form, found with a study's own code and applied to new rows."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Floats, Ints
from ..core.calibrated import Calibrated, Threshold, group_name
from ..core.claims import BREACHES, CLASS, LABEL_SHIFT, SUBGROUP, nominal
from ..core.draw import GIVEN_UNIFORMS, Draw
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined
from ..core.method import Model
from ..core.rows import TIME, Rows
from ..core.sampling import Sampling
from ..core.schema import Schema
from ..core.source import Source
from ..core.streams import Streams
from ..methods.calibration import Scored
from ..methods.rules import Rule, Score, find_rule, method_names
from ..splits.dealing import breaches
from .serving import Answering, usual_conditions

if TYPE_CHECKING:
    from ..readers.sheet import Sheet

_VALUES_AT_ONCE = 200_000  # so that they stay in the processor's cache


@dataclass(frozen=True)
class ByScore:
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

    def knows(self, method: str) -> bool:
        return method in method_names(self.scores)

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
        u = streams(GIVEN_UNIFORMS).random(len(rows))
        scores = self.true_scores(rule, self._predictor()(rows), rows.y, alpha, u)
        schema = self._what_is_read(rule, rows)
        promise, conditions = self._promise(rule, alpha, source)
        thresholds = _thresholds(rule, rows, schema, scores, alpha)
        return Calibrated(method, rule.parameters, alpha, promise, conditions, schema, thresholds)

    def answering(self, calibrated: Calibrated) -> tuple[Sequence[str], Answering]:
        """All that does not depend on the rows is prepared once, so that one row is quick."""
        from ..readers.predictions import predictions_like
        from ..readers.probabilities import probabilities_like

        rule = find_rule(self.scores, calibrated.method, calibrated.parameters)
        assert rule.calibrator.fixed
        schema, by_subgroup = calibrated.reading, rule.calibrator.fixed.per == SUBGROUP
        of_group = {own.group: own.computed for own in calibrated.thresholds}
        shared, predictor = np.array([list(of_group.values())]), self._predictor()

        def answer(sheet: "Sheet", rng: np.random.Generator) -> Array:
            x: Array = (probabilities_like if schema.classes else predictions_like)(sheet, schema)
            q = _of_subgroups(sheet, schema, of_group) if by_subgroup else shared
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
        assert rows.schema and rule.calibrator.fixed
        used = self.reads.get(rule.score.needs, rows.schema.outputs)
        for kind in (kind for kind in used if kind not in rows.schema.outputs):
            raise InputError(f"This method needs a {kind}. Name its column with --{kind}.")
        by = rows.schema.by if rule.calibrator.fixed.per == SUBGROUP else ()
        outputs = {kind: rows.schema.outputs[kind] for kind in used}
        return replace(rows.schema, outputs=outputs, by=by)

    def _promise(self, rule: Rule, alpha: float, source: Source) -> tuple[str, tuple[str, ...]]:
        """In words, with its conditions."""
        assert rule.calibrator.fixed and source.sample
        sampling = Sampling(unit=source.unit, in_time=TIME in source.offers)
        survives = rule.claims[0].survives
        if broken := sorted(breaches(source, sampling) - survives):
            said = f"It promises nothing under {broken[0]}, where {BREACHES[broken[0]]}."
            warn(f"{said} Use it only if the study shows that it covers enough.")
            return said, ()
        shift = "the classes may have other shares" if LABEL_SHIFT in survives else ""
        conditions = usual_conditions(source, shift)
        if source.sample.id_column:
            conditions[-1] += " If they do, use --group and a -hierarchical method."
        if self.is_randomised(rule):
            conditions.append(
                "Each row gets a fresh random number, so the same row may get another set next "
                "time."
            )
        promise = (
            f"Its {self.holds} for at least {100 * nominal(alpha):g}% of new rows, "
            f"{rule.calibrator.fixed.scope}. That promise has these conditions."
        )
        return promise, tuple(conditions)


def _thresholds(
    rule: Rule, rows: Rows, schema: Schema, scores: Floats, alpha: float
) -> tuple[Threshold, ...]:
    """The calibrator is asked about one row of each subgroup, as if that were a test row."""
    assert rule.calibrator.fixed
    groups: list[tuple[str, ...]] = [()]
    codes: Ints = np.zeros(len(rows), np.intp)
    asked: Ints = codes[:1]
    if rule.calibrator.fixed.per == CLASS:
        groups, codes = [(name,) for name in rows.classes], rows.y
    elif rule.calibrator.fixed.per == SUBGROUP:
        groups, codes = combined(list(rows.subgroups.values()))
        asked = np.unique(codes, return_index=True)[1]
    draw = Draw(rows, rows, np.arange(len(rows))[None], asked[None], ())
    with warnings.catch_warnings(record=True, action="always") as caught:
        q = rule.calibrator.thresholds(Scored(draw, scores[None], scores[asked][None]), [alpha])
    counts = np.bincount(codes, minlength=len(groups)).tolist()
    found = tuple(
        Threshold(group, n, value + rule.score.offset, value)
        for group, n, value in zip(groups, counts, q.ravel().tolist(), strict=True)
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


def _of_subgroups(
    sheet: "Sheet", schema: Schema, of_group: Mapping[tuple[str, ...], float]
) -> Floats:
    """Each new row's threshold: (rows, 1)."""
    from ..readers.subgroups import subgroups_like

    groups, of_row = combined([subgroups_like(sheet, how) for how in schema.by])
    if new := [group_name(schema, own) for own in groups if own not in of_group]:
        warn(
            "Some rows are in a subgroup that was never calibrated, so their sets hold every "
            f"label, or their intervals are infinite: {listing(new, 5)}."
        )
    return np.array([of_group.get(group, np.inf) for group in groups])[of_row, None]
