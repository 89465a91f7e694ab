"""The built-in classification methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import unknown
from ..outcome import Outcome
from ..parameters import with_defaults
from . import calibrators, rank_rule, scores
from .calibrators import CALIBRATORS, Calibration, Calibrator, Cutoff
from .lengths import lengths_in_band, set_lengths
from .method import Method, Promise, Trial
from .ranking import Ranking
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


def _by_length(rule: Rule, name: str, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    """One threshold for all labels: a set is a length, and covers the places within it."""
    true = trial.predictions.true
    q = rule.cutoff(rule.score(true.of(trial.calibration), trial.u_calibration), alphas)[..., None]
    tested = true.of(trial.test)
    given = trial.predictions, rule.candidate, trial.test, trial.u_test
    if trial.reused:
        keys = [(name, alpha, trial.calibration.shape[1]) for alpha in alphas]
        size = np.stack([lengths_in_band(*given, *one) for one in zip(q, keys, strict=True)])
    else:
        size = set_lengths(*given, q)
    if rule.conformal:
        tied = (rule.score(tested, trial.u_test) == q).any(axis=-1)
    else:
        tied = np.zeros(q.shape[:-1], dtype=bool)
    return Outcome(tested.places < size, size, tied, _true_coverage(rule, trial, list(q)))


def _by_label(rule: Rule, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    """Thresholds that vary by label or row, for one seed and one alpha."""
    ranking, (calibration,), (test,) = trial.predictions, trial.calibration, trial.test
    weights = np.broadcast_to(1.0 if trial.weights is None else trial.weights, ranking.p.shape)
    rows = Calibration(
        rule.score(ranking.true.of(calibration), trial.u_calibration[0]),
        trial.y[calibration],
        ranking.classes,
        weights[calibration, trial.y[calibration]],
        np.ones(1) if trial.weights is None else weights[test],
    )
    q = rule.thresholds(rows, alphas[0])
    sets = rule.candidate(ranking.every_label(test), trial.u_test[0][:, None]) <= q
    true = np.arange(len(test)), trial.y[test]
    true_scores = rule.score(ranking.true.of(test), trial.u_test[0])
    tied = np.any(true_scores == np.broadcast_to(q, sets.shape)[true])
    return Outcome(
        sets[true][None, None],
        sets.sum(axis=1)[None, None],
        np.full((1, 1), tied),
        _true_coverage(rule, trial, [q]),
    )


def _true_coverage(rule: Rule, trial: Trial[Ranking], cuts: list[Floats]) -> Floats | None:
    """P(Y in C(x) | x) averaged over `u`, for each alpha's thresholds: (A, 1, m)."""
    if trial.truth is None:
        return None
    labels = trial.predictions.every_label(trial.test[0])
    lowest = rule.candidate(labels, 0.0)
    spread = rule.candidate(labels, 1.0) - lowest

    def chance_kept(q: Floats) -> Floats:
        if not spread.any():
            return (lowest <= q).astype(float)
        with np.errstate(all="ignore"):
            # fmin turns the 0/0 of a constant score that equals q into 1.
            return np.maximum(np.fmin((q - lowest) / np.abs(spread), 1), 0)

    return np.stack([np.einsum("ij,ij->i", chance_kept(q), trial.truth) for q in cuts])[:, None]
