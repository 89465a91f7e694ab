"""The built-in classification methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import unknown
from ..outcome import Outcome
from ..parameters import with_defaults
from . import calibrators, rank_rule, scores
from .calibrators import CALIBRATORS, Calibration, Calibrator, Cutoff
from .lengths import lengths_in_band
from .method import Method, Promise, Trial
from .ranking import Labels, Ranking
from .scores import Score

NEEDS = frozenset({"probabilities"})


@dataclass(frozen=True)
class Rule:
    """Keep a label when its score is at most a threshold made from the calibration scores."""

    score: Score
    promise: Promise
    cutoff: Cutoff = rank_rule.thresholds
    candidate_score: Score | None = None  # where test labels are not scored as calibration's are
    calibrator: Calibrator | None = None  # takes the place of `cutoff`

    @property
    def candidate(self) -> Score:
        return self.candidate_score or self.score

    @property
    def conformal(self) -> bool:
        return self.promise != "none"

    def thresholds(self, calibration: Calibration, alpha: float) -> Floats:
        """One seed's thresholds, which broadcast to (m, K)."""
        if self.calibrator:
            return self.calibrator.thresholds(calibration, alpha)
        return self.cutoff(calibration.scores, [alpha])[0]


RULES = {
    "naive": Rule(scores.lac, "none", calibrators.naive_cutoff),
    "naive-cumulative": Rule(scores.mass_above, "none", calibrators.cumulative_cutoff),
    "aps-shortcut": Rule(
        scores.shortcut_list, "none", calibrators.shortcut_cutoff, scores.mass_above
    ),
    "lac": Rule(scores.lac, "exact"),
    "aps": Rule(scores.aps, "exact"),
    "aps-deterministic": Rule(scores.aps_deterministic, "exact"),
    "aps-inclusive": Rule(
        scores.aps_deterministic, "at least", candidate_score=scores.aps_inclusive
    ),
    "margin": Rule(scores.margin, "exact"),
    "top-k": Rule(scores.top_k, "at least"),
    "raps": Rule(scores.raps, "exact"),
    "saps": Rule(scores.saps, "exact"),
}
RULES |= {
    f"{name}-{suffix}": replace(rule, promise="at least", calibrator=calibrator)
    for suffix, calibrator in CALIBRATORS.items()
    for name, rule in RULES.items()
    if rule.conformal
}


def find_rule(name: str, parameters: Mapping[str, Any]) -> Rule:
    if name not in RULES:
        raise unknown("method", name, RULES)
    rule = RULES[name]
    values = with_defaults(rule.score, parameters, f"method '{name}'")
    return replace(rule, score=partial(rule.score, **values)) if values else rule


def set_method(name: str, parameters: Mapping[str, Any]) -> Method:
    rule = find_rule(name, parameters)
    if rule.calibrator:
        apply = partial(_by_label, rule)
        return Method(apply, rule.promise, NEEDS, rule.calibrator.survives, vectorised=False)
    return Method(partial(_by_length, rule, f"{name} {parameters}"), rule.promise, NEEDS)


def _true_labels(trial: Trial[Ranking]) -> tuple[Labels, Labels]:
    return trial.predictions.true.of(trial.calibration), trial.predictions.true.of(trial.test)


def _by_place(trial: Trial[Ranking]) -> Labels:
    """Every label of the test rows, from the likeliest down: (B, K, m)."""
    ranking = trial.predictions
    return ranking.labels(trial.test[:, None], np.arange(ranking.classes)[:, None])


def _columns(trial: Trial[Ranking]) -> tuple[Ints, Ints]:
    """The index that turns one seed's (m, K) into the layout of `_by_place`."""
    (test,) = trial.test
    return np.arange(len(test)), np.ascontiguousarray(trial.predictions.order(test).T)


def _truth_by_place(trial: Trial[Ranking]) -> Floats:
    return trial.truth[trial.once(_columns)]


def _by_length(rule: Rule, name: str, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    """One threshold for all labels: a set is a length, and covers the places within it."""
    calibrating, tested = trial.once(_true_labels)
    q = rule.cutoff(rule.score(calibrating, trial.u_calibration), alphas)[..., None]
    if trial.reused:
        given = trial.predictions, rule.candidate, trial.test, trial.u_test
        keys = [(name, alpha, trial.calibration.shape[1]) for alpha in alphas]
        size = np.stack([lengths_in_band(*given, *one) for one in zip(q, keys, strict=True)])
    else:  # ranking these rows has already cost more than scoring them does
        scores = rule.candidate(trial.once(_by_place), trial.u_test[:, None])
        size = (scores <= q[..., None]).sum(axis=-2)
    if rule.conformal:
        tied = (rule.score(tested, trial.u_test) == q).any(axis=-1)
    else:
        tied = np.zeros(q.shape[:-1], dtype=bool)
    return Outcome(tested.places < size, size, tied, _true_coverage(rule, trial, q[..., None]))


def _by_label(rule: Rule, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    """Thresholds that vary by label or row, for one seed and one alpha."""
    (calibration,), (test,) = trial.calibration, trial.test
    calibrating, tested = trial.once(_true_labels)
    shape, y = trial.predictions.p.shape, trial.y
    weights = np.broadcast_to(1.0 if trial.weights is None else trial.weights, shape)
    rows = Calibration(
        rule.score(calibrating, trial.u_calibration)[0],
        y[calibration],
        shape[1],
        weights[calibration, y[calibration]],
        np.ones(1) if trial.weights is None else weights[test],
    )
    by_column = np.broadcast_to(rule.thresholds(rows, alphas[0]), (len(test), shape[1]))
    q = by_column[trial.once(_columns)][None, None]
    true_q = by_column[np.arange(len(test)), y[test]]
    return Outcome(
        (rule.candidate(tested, trial.u_test) <= true_q)[None],
        (rule.candidate(trial.once(_by_place), trial.u_test[:, None]) <= q).sum(axis=-2),
        (rule.score(tested, trial.u_test) == true_q).any(axis=-1)[None],
        _true_coverage(rule, trial, q),
    )


def _true_coverage(rule: Rule, trial: Trial[Ranking], q: Floats) -> Floats | None:
    """P(Y in C(x) | x) averaged over `u`, for thresholds that broadcast to (A, 1, K, m)."""
    if trial.truth is None:
        return None
    lowest = rule.candidate(trial.once(_by_place), 0.0)
    spread = rule.candidate(trial.once(_by_place), 1.0) - lowest
    if spread.any():
        with np.errstate(all="ignore"):
            # fmin turns the 0/0 of a constant score that equals q into 1.
            kept = np.fmin((q - lowest) / np.abs(spread), 1).clip(0, 1)
    else:
        kept = (lowest <= q).astype(float)
    kept *= trial.once(_truth_by_place)
    return kept.sum(axis=-2)
