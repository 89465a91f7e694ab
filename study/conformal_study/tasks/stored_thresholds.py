"""The thresholds of a score and a form, found with a study's own code and applied to new rows."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..core import rank_rule
from ..core.arrays import Array, Floats
from ..core.claims import CLASS, COVERAGE, SUBGROUP, usual_tolerance
from ..core.errors import listing, warn
from ..core.groupings import combined
from ..core.hashing import coarse, row_hashes
from ..core.levels import as_percent
from ..core.method import Model
from ..core.rows import TIME, WEIGHTS, Rows
from ..core.schema import Schema
from ..core.streams import Streams
from ..methods.calibrator import Constant, Context, Covariates, Key, State
from ..methods.conditional import Effects
from ..methods.direct import Randomness
from ..methods.forms import WeightedScores
from ..methods.replay import context_of
from ..methods.rules import Rule, Score, find_rule
from .moving_thresholds import MovingThresholds, after_backtest
from .serving import (
    Calibrated,
    Deployed,
    Measure,
    Order,
    Seen,
    Serving,
    Threshold,
    Watched,
    group_name,
    promise_in_words,
    warn_of_new_subgroups,
)

if TYPE_CHECKING:
    from ..readers.batches import NewBatch
    from ..readers.sheet import Sheet

LIKELIEST = "likeliest class"
_RULES_NOTHING_OUT = "their sets hold every label, or their intervals are infinite"
_VALUES_AT_ONCE = 200_000  # so that they stay in the processor's cache


@dataclass(frozen=True)
class StoredThresholds:
    scores: Mapping[str, Score]
    models: Callable[[str, Mapping[str, Any]], Model[Any]]  # the built-in ones
    # Given a rule, the predictions, the labels, alpha and each row's uniform.
    true_scores: Callable[[Rule, Any, Array, float, Floats], Floats]
    # Given a rule, the predictions, alpha, each row's uniform and the thresholds: a row for each.
    answers: Callable[[Rule, Any, float, Floats, Floats], Array]
    # Given a rule, the predictions, the labels, alpha, their scores and the answers.
    thresholds_behind: Callable[[Rule, Any, Array, float, Floats, Array], Floats]
    holds: str  # such as "sets hold the true label"
    cost: tuple[str, Callable[[Array], Floats]]  # of each answer, with its name
    watched: Callable[[Array, Schema], dict[str, Array]]  # of the saved outputs
    columns: tuple[str, ...] = ()  # of the answers, unless those are the classes
    is_randomised: Callable[[Rule], bool] = lambda rule: False

    @property
    def serving(self) -> Serving:
        return Serving(self.calibrate, partial(Thresholded, self))

    def calibrate(self, order: Order) -> tuple[Calibrated, Seen]:
        rule = find_rule(self.scores, order.method, order.parameters)
        return self.fitted(rule, self.promised(rule, order), order)

    def promised(self, rule: Rule, order: Order) -> Calibrated:
        """A calibration that lacks only its thresholds."""
        rows, calibrator, alpha = order.source.fixed, rule.calibrator, order.alpha
        assert rows
        within = [f"Each new group lies within one {per}." for per in calibrator.per]
        shares = [f"{as_percent(own)}%" for own in order.alphas[::-1]]
        share = f"their stated share ({listing(shares, 30)})" if shares[1:] else shares[0]
        does = f"Its {self.holds} for at least {share} of new rows"
        promise = promise_in_words(
            *(order.source, rule.claims[0], rule.caveat(rows, len(rows), alpha)),
            *(f"{does}, {calibrator.scope}", *(within if rule.sorts_groups else ())),
        )
        key = order.streams.integer("key of the hash") if self.is_randomised(rule) else None
        schema = _what_is_read(rule, rows)
        return Calibrated(order.method, rule.parameters, alpha, *promise, schema, (), key=key)

    def fitted(self, rule: Rule, empty: Calibrated, order: Order) -> tuple[Calibrated, Seen]:
        rows, calibrator, schema = order.source.fixed, rule.calibrator, empty.reading
        assert rows
        scorer, x, labels = Thresholded(self, empty, rule), rows.array, rows.y.astype(float)
        scores, known = scorer.scores(x, rows.y), context_of(rows, np.arange(len(rows)), True)
        if schema.by:
            keys, codes = combined(list(rows.subgroups.values()))
            known = replace(known, subgroup_keys=keys, subgroups=codes)
        if calibrator.covariates:
            known = replace(known, covariates=rows.once(calibrator.covariates))
            followed = listing([*(how.column for how in schema.effects), *schema.features])
            said = f"Its threshold follows the columns {followed}, which new rows need too."
            empty = replace(empty, instruction=said)
        if scorer.moves:
            values = np.column_stack([scorer.as_numbers(x), labels])
            found, losses = after_backtest(rule, empty, rows, values, scores, known, order.cut())
            return found, Seen(values[:, :-1], labels, losses, scorer.watched(x))
        found = replace(empty, thresholds=_thresholds(rule, schema, scores, known, empty.alpha))
        fitted = Thresholded(self, found, rule)
        q = fitted.fixed_for(known)
        if known.covariates:
            fitted.warn_of_unusual_rows(known.covariates, q)
        return found, fitted.observed(x, labels, fitted.under(x, q, None))


def _what_is_read(rule: Rule, rows: Rows) -> Schema:
    """New rows need only the columns that this method looks at."""
    assert rows.schema
    covariates = rule.calibrator.covariates
    return replace(
        rows.schema,
        effects=rows.schema.by if covariates else (),
        features=rows.once(covariates).features if covariates else (),
        by=rows.schema.by if SUBGROUP in rule.calibrator.per else (),
        weights=rows.schema.weights if WEIGHTS in rule.calibrator.wants else "",
    )


def as_answered(batch: "NewBatch", moves: bool, again: Callable[["NewBatch"], Array]) -> Array:
    """What its rows were given. Only where thresholds move can the written answers tell more."""
    if not moves or batch.written is None:
        return again(batch)
    lacking = np.isnan(batch.written)
    return np.where(lacking, again(batch), batch.written) if lacking.any() else batch.written


def _thresholds(
    rule: Rule, schema: Schema, scores: Floats, known: Context, alpha: float
) -> tuple[Threshold, ...]:
    """The calibrator's state, as a file holds it. The threshold is for a row of mean weight."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        states = rule.calibrator.fit(scores, known, alpha)
    found, usual = [], Context(1, weights=np.ones((1, 1))) if schema.weights else None
    for key, (_, part) in known.parts(rule.calibrator.per).items():
        state = states[key]
        value = np.asarray(state.threshold(usual)).item()
        is_plain = isinstance(state, WeightedScores) and not schema.weights
        data = {} if is_plain else cast(Constant, state).as_data()
        found.append(Threshold(key, part.size, value + rule.score.offset, value, state=data))
    short = [group_name(schema, own.group) for own in found if own.computed == math.inf]
    if any(short):
        needed = max(rule.calibrator.fewest(alpha), rank_rule.rows_needed(alpha))
        warn(
            f"alpha = {alpha} needs {needed:,} calibration rows for each threshold. These have "
            f"fewer, so theirs rules nothing out: {listing(short)}."
        )
    elif short:
        warn(str(caught[0].message) if caught else rank_rule.too_few_rows(known.size, alpha))
    return tuple(found)


class Thresholded(Deployed):
    def __init__(
        self, task: StoredThresholds, calibrated: Calibrated, rule: Rule | None = None
    ) -> None:
        super().__init__(calibrated)
        self._task, self._alpha = task, calibrated.alpha
        self._rule = rule = rule or find_rule(task.scores, calibrated.method, calibrated.parameters)
        self.moves, self._is_randomised = TIME in rule.calibrator.needs, task.is_randomised(rule)
        self.columns = task.columns or self.schema.classes
        effects = [how.column for how in self.schema.effects if not how.lead]
        self.needed = list(filter(None, [self.schema.weights, *effects, *self.schema.features]))
        self.measure = Measure(COVERAGE, "coverage", "rows", is_rest=True, cost=task.cost[0])
        self._predictor = task.models("saved", {}).fit(Rows(None, np.empty(0)), Streams(0, 0))

    def answers(self, sheet: "Sheet", rng: Randomness) -> Array:
        from ..readers.batches import cutoffs_like

        x, context = self.outputs(sheet), self._context(sheet)
        if self.moves:
            return self.under(x, self._moving.of(context, cutoffs_like(sheet, self.schema)), rng)
        varies = self.schema.by or self.schema.weights or self._rule.calibrator.covariates
        q = self.fixed_for(context) if varies else self._shared
        if context.covariates:
            self.warn_of_unusual_rows(context.covariates, q)
        return self.under(x, q, rng)

    def warn_of_unusual_rows(self, new: Covariates, q: Floats) -> None:
        if count := np.count_nonzero(np.isinf(q).any(axis=1)):
            warn(
                "Rows with an infinite threshold, since too few calibration rows share their "
                f"subgroups, their features or a gap in those: {count:,}."
            )
        for name, count in zip(new.features, new.far_from(self._known_covariates), strict=True):
            if count:
                warn(
                    f"Rows whose “{name}” is far beyond that of the calibration rows, so that "
                    f"their threshold is a guess: {count:,}."
                )

    def under(self, x: Array, q: Floats, rng: Randomness) -> Array:
        """The answers under thresholds (m or 1, K or 1)."""
        u, step, parts = self._uniforms(x, rng), max(1, _VALUES_AT_ONCE // x[0].size), []
        for rows in (slice(start, start + step) for start in range(0, len(x), step)):
            predictions = self.predictions(x[rows])
            own = q[rows] if len(q) > 1 else q
            parts.append(self._task.answers(self._rule, predictions, self._alpha, u[rows], own))
        found = np.concatenate(parts)
        for kind in x.dtype.names or ():  # a row without a forecast gets no interval
            found[np.isnan(x[kind])] = np.nan
        return found

    def predictions(self, x: Array) -> Any:
        return self._predictor(Rows(x, np.empty(0, np.intp)))

    def fixed_for(self, context: Context) -> Floats:
        return self._rule.calibrator.thresholds(self._states, context)

    def scores(self, x: Array, y: Array) -> Floats:
        predictions, u = self._predictor(Rows(x, y)), self._uniforms(x, None)
        return self._task.true_scores(self._rule, predictions, y, self._alpha, u)

    def claims(self) -> list[Watched]:
        found = [own for own in self._in_each_part(self._claim) if self._promises(own.grouping)]
        for place, how in enumerate(() if self.schema.by else self.schema.effects):
            codes = self._known_covariates[:, place].astype(np.intp)
            counts = np.bincount(codes, minlength=len(how.names)).tolist()
            found += [
                replace(self._as_ranked([n]), grouping=SUBGROUP, column=how.column, name=name)
                for name, n in zip(how.names, counts, strict=True)
            ]
        return found

    def _promises(self, grouping: str) -> bool:
        return any(claim.grouping == grouping for claim in self._rule.claims)

    def _claim(self, parts: list[Threshold]) -> Watched:
        alpha, calibrator = self._alpha, self._rule.calibrator
        if self.moves:
            return Watched(alpha + usual_tolerance(alpha))
        if calibrator.shared:
            clusters = {(own.group[1:], own.state["cluster"]): own.state["rows"] for own in parts}
            return self._as_ranked(list(clusters.values()))
        if calibrator.covariates:
            return self._as_ranked([own.n for own in parts])
        if not (calibrator.fixed and (rank := calibrator.fixed.rank)):
            return Watched.of_mean(sum(own.n for own in parts), alpha, alpha)
        exact = len(parts) == 1 and self._rule.score.exact
        return Watched.of_ranks([own.n for own in parts], alpha, exact, rank)

    def _as_ranked(self, rows: list[int]) -> Watched:
        """Its own calibration rows would flatter it, and its misses vary as those of ranks do."""
        return Watched.of_ranks(rows, self._alpha, exact=False)

    def seen(self, batch: "NewBatch") -> Seen:
        answers = as_answered(batch, self.moves, self.again)
        return self.observed(self.outputs(batch.sheet), batch.labels, answers)

    def again(self, batch: "NewBatch") -> Array:
        """The answers of its rows, as if no update had come between them."""
        if not self.moves:
            return self.answers(batch.sheet, None)
        before = self._moving.before(batch, self._context(batch.sheet))
        return self.under(self.outputs(batch.sheet), before, None)

    def observed(self, x: Array, labels: Floats, answers: Array) -> Seen:
        counts, scores, (_, highest) = self._judged(x, labels, answers)
        return Seen(
            outputs=self.as_numbers(x),
            labels=labels,
            losses=np.where(counts, scores > highest, np.nan),
            watched=self.watched(x),
            costs=self._task.cost[1](answers),
            tied=np.isin(scores, [own.computed for own in self.calibrated.thresholds]),
            answers=answers,
        )

    def updated(self, given: Any) -> tuple[Calibrated, int]:
        if not self.moves:
            return super().updated(given)
        batch = self.open(given)
        return self.told(batch, batch.written)

    def told(self, batch: "NewBatch", written: Array | None) -> tuple[Calibrated, int]:
        x, labels = self.outputs(batch.sheet), batch.required_labels()
        if written is None:
            written = np.full((len(x), len(self.columns)), np.nan)
        counts, scores, behind = self._judged(x, labels, written)
        context = replace(
            self._context(batch.sheet),
            labels=np.nan_to_num(labels).astype(np.intp) if self.schema.classes else None,
        )
        values = np.column_stack([self.as_numbers(x), labels])
        return self._moving.told(batch, context, values, np.where(counts, scores, np.nan), behind)

    def watched(self, x: Array) -> dict[str, Array]:
        found = self._task.watched(x, self.schema)
        if self._promises(CLASS):  # it allows the classes to have other shares
            del found[LIKELIEST]
        return found

    def as_numbers(self, x: Array) -> Floats:
        return np.column_stack([x[kind] for kind in self.schema.outputs]) if x.dtype.names else x

    def _judged(self, x: Array, labels: Floats, answers: Array) -> tuple[Array, Floats, Floats]:
        """The rows that have a label and a forecast, their scores, and their thresholds' range."""
        y = np.nan_to_num(labels).astype(np.intp if self.schema.classes else float)
        scores, predictions = self.scores(x, y), self._predictor(Rows(x, y))
        behind = self._task.thresholds_behind(
            self._rule, predictions, y, self._alpha, scores, answers
        )
        return ~np.isnan(labels + scores), scores, behind

    @cached_property
    def _shared(self) -> Floats:
        return self.fixed_for(Context(1, self.schema.classes))

    @cached_property
    def _known_covariates(self) -> Floats:
        each = [own.covariates.values for own in self._states.values() if isinstance(own, Effects)]
        return np.vstack(
            [np.empty((0, len(self.schema.effects) + len(self.schema.features))), *each]
        )

    @cached_property
    def _moving(self) -> MovingThresholds:
        return MovingThresholds(self._rule, self.calibrated)

    @cached_property
    def _states(self) -> dict[Key, State]:
        kind = Effects if self._rule.calibrator.covariates else WeightedScores
        is_constant = not (self._rule.calibrator.covariates or self.schema.weights)
        return {
            own.group: Constant(own.computed)
            if is_constant or not own.state
            else kind.from_data(own.state, self._alpha)
            for own in self.calibrated.thresholds
        }

    def _uniforms(self, x: Array, rng: Randomness) -> Floats:
        """A file of format 1 was calibrated with fresh numbers, and has no key."""
        if not self._is_randomised:
            return np.zeros(len(x))
        if (key := self.calibrated.key) is None and rng is None:
            return np.random.default_rng().random(len(x))
        key = int(np.random.default_rng(rng).integers(2**63)) if key is None else key
        return row_hashes(coarse(x), key)

    def outputs(self, sheet: "Sheet") -> Array:
        from ..readers.predictions import predictions_like
        from ..readers.probabilities import probabilities_like

        return (probabilities_like if self.schema.classes else predictions_like)(sheet, self.schema)

    def _context(self, sheet: "Sheet") -> Context:
        from ..readers.design_columns import weights_like
        from ..readers.sheet import SheetColumn

        schema = self.schema
        context = Context(len(sheet.frame), schema.classes)
        if schema.weights:
            column = SheetColumn(sheet, sheet.find(schema.weights))
            context = replace(context, weights=weights_like(column, schema.mean_weight)[:, None])
        if self._rule.calibrator.covariates:
            context = replace(context, covariates=self._covariates(sheet))
        if not schema.by:
            return context
        until = " until enough of their true values are known" if self.moves else ""
        keys, codes = self._subgroups_in(sheet, _RULES_NOTHING_OUT + until)
        return replace(context, subgroup_keys=keys, subgroups=codes)

    def _covariates(self, sheet: "Sheet") -> Covariates:
        from ..readers.features import features_like
        from ..readers.subgroups import subgroups_like

        effects, names = self.schema.effects, self.schema.features
        by = [subgroups_like(sheet, how) for how in effects]
        new = [
            f"{how.column} = {name}"
            for how, column in zip(effects, by, strict=True)
            for name in column.names[len(how.names) :]
        ]
        warn_of_new_subgroups(() if self.schema.by else new, _RULES_NOTHING_OUT)
        return Covariates.of(by, features_like(sheet, names), names)
