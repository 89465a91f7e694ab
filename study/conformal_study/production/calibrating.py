"""Calibrate one method on all rows of a study's saved outputs, with the study's own code."""

import math
import warnings
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from ..core import rank_rule
from ..core.arrays import Floats, Ints
from ..core.claims import BREACHES, CLASS, LABEL_SHIFT, SUBGROUP, nominal
from ..core.draw import GIVEN_UNIFORMS, Draw, Sizes
from ..core.errors import InputError, listing, warn
from ..core.groupings import combined
from ..core.rows import GROUP, TEST_FILE, Rows
from ..core.schema import Schema
from ..core.source import Source, subject_of
from ..core.streams import Streams
from ..design import needs
from ..design.data import open_source, request_of
from ..design.entries import build_method
from ..design.study import Study, design_of
from ..methods.calibration import Scored
from ..methods.rules import Rule, find_rule
from ..store.calibration_file import CalibrationRecord, StoredThreshold
from ..store.manifest import PRODUCT
from ..tasks.task import Serving, Task
from .applying import group_name, saved_predictor
from .calibration import Calibration
from .choosing import not_storable, the_alpha, the_cell, the_entry


def calibrate(study: Study, method: Any = None, *, alpha: float | None = None) -> Calibration:
    """Calibrate a built-in `method` on every row of the study's saved outputs.

    `method` and `alpha` may be left out where the study has only one.

    >>> import conformal_study as cs
    >>> study = cs.Study(data={"probabilities": [[0.75, 0.25]] * 9, "label": [0] * 8 + [1]})
    >>> calibrate(study, "lac", alpha=0.2).thresholds[["n", "threshold"]]
       n  threshold
    0  9       0.25
    """
    if not isinstance(study, Study):
        raise InputError("calibrate takes a Study, such as Study.from_file('study.toml').")
    task, cell = design_of(study).task, the_cell(study)
    entry, alpha = the_entry(study, method), the_alpha(study, alpha)
    built = build_method(task, entry)[0]
    if not built.fixed:
        raise not_storable(task, entry.label, built.score)
    rank_rule.warn_if_confidence(alpha)
    source = open_source(task, cell.data | {TEST_FILE: None}, request_of(cell, study.by))[0]
    assert task.serving and task.models and source.fixed
    split, model = task.splits.suiting(source.offers), task.models.builtin("saved", {})
    offers = needs.offered(task, source, split, model)
    if reason := needs.unmet(offers, split, "saved", model, entry.label, built):
        raise InputError(reason)

    rule, rows = find_rule(task.serving.scores, entry.name, entry.parameters), source.fixed
    u = Streams(study.root_seed, 0)(GIVEN_UNIFORMS).random(len(rows))
    scores = task.serving.true_scores(rule, saved_predictor(task)(rows), rows.y, alpha, u)
    schema = _what_is_read(task.serving, rule, rows)
    breaches = source.breaches | split.dealer(source, Sizes(0, source.count, 0), False).breaches
    promise, conditions = _promise(task, rule, alpha, source, breaches)
    record = CalibrationRecord(
        task=task.name,
        method=entry.name,
        parameters=dict(rule.parameters),
        alpha=alpha,
        promise=promise,
        conditions=conditions,
        source=subject_of(source.description),
        rows=len(rows),
        groups=source.count if source.unit == GROUP else None,
        root_seed=study.root_seed,
        version=version(PRODUCT),
        reading=schema,
        thresholds=_thresholds(rule, rows, schema, scores, alpha),
    )
    return Calibration(record)


def _what_is_read(serving: Serving, rule: Rule, rows: Rows) -> Schema:
    """New rows need only the columns that this method looks at."""
    assert rows.schema and rule.calibrator.fixed
    used = serving.reads.get(rule.score.needs, rows.schema.outputs)
    if lacking := [kind for kind in used if kind not in rows.schema.outputs]:
        raise InputError(f"This method needs a {lacking[0]}. Name its column with --{lacking[0]}.")
    by = rows.schema.by if rule.calibrator.fixed.per == SUBGROUP else ()
    return replace(rows.schema, outputs={kind: rows.schema.outputs[kind] for kind in used}, by=by)


def _thresholds(
    rule: Rule, rows: Rows, schema: Schema, scores: Floats, alpha: float
) -> list[StoredThreshold]:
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
    found = [
        StoredThreshold(group=group, n=n, threshold=value + rule.score.offset, computed=value)
        for group, n, value in zip(groups, counts, q.ravel().tolist(), strict=True)
    ]
    short = [group_name(schema, own.group) for own in found if own.computed == math.inf]
    if any(short):
        warn(
            f"alpha = {alpha} needs {rule.calibrator.fewest(alpha):,} calibration rows for each "
            f"threshold. These have fewer, so theirs rules nothing out: {listing(short)}."
        )
    elif short:
        warn(str(caught[0].message) if caught else rank_rule.too_few_rows(len(rows), alpha))
    return found


def _promise(
    task: Task, rule: Rule, alpha: float, source: Source, breaches: frozenset[str]
) -> tuple[str, list[str]]:
    """In words, with its conditions."""
    assert task.serving and rule.calibrator.fixed and source.sample
    survives = rule.claims[0].survives
    if broken := sorted(breaches - survives):
        said = f"It promises nothing under {broken[0]}, where {BREACHES[broken[0]]}."
        warn(f"{said} Use it only if the study shows that it covers enough.")
        return said, []
    alike = f"The new {source.unit}s and the calibration {source.unit}s are independent and alike"
    conditions = [
        "The model was not trained on the calibration rows, and has not changed since.",
        f"{alike}, though the classes may have other shares."
        if LABEL_SHIFT in survives
        else f"{alike}.",
    ]
    if source.sample.id_column:
        conditions.append(
            f"The rows that share a value of “{source.sample.id_column}” do not resemble each "
            "other. If they do, use --group and a -hierarchical method."
        )
    if task.serving.is_randomised(rule):
        conditions.append(
            "Each row gets a fresh random number, so the same row may get another set next time."
        )
    promise = (
        f"Its {task.words.noun} hold the true {task.serving.truth} for at least "
        f"{100 * nominal(alpha):g}% of new rows, {rule.calibrator.fixed.scope}. "
        "That promise has these conditions."
    )
    return promise, conditions
