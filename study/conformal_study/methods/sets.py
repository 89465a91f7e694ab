"""Prediction sets from any score of labels and any calibrator."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Bools, Floats, Ints, stacked
from ..core.method import Outcome, Trial
from ..core.probabilities import Labels, Ranking
from . import scores
from .lengths import lengths_in_band
from .replay import replay
from .rules import Rule, Score

_score = partial(Score, needs="probabilities")
_minus_one = partial(_score, offset=1)
SCORES = {
    "naive": _score(scores.lac, uncalibrated=scores.above_alpha),
    "naive-cumulative": _score(scores.mass_above, uncalibrated=scores.below_nominal),
    "aps-shortcut": _score(
        scores.shortcut_list, candidate=scores.mass_above, uncalibrated=scores.interpolated
    ),
    "lac": _minus_one(scores.lac),
    "aps": _minus_one(scores.aps),
    "aps-deterministic": _minus_one(scores.aps_deterministic),
    "aps-inclusive": _minus_one(
        scores.aps_deterministic, exact=False, candidate=scores.aps_inclusive
    ),
    "margin": _score(scores.margin),
    "top-k": _score(scores.top_k, exact=False),
    "raps": _minus_one(scores.raps),
    "saps": _score(scores.saps),
}


def apply(rule: Rule, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    if rule.score.rescore:
        trial = trial.once(_rescored, rule.score)
    calibrating, tested = trial.once(_true_labels)
    u_calibration, u_test = trial.draw.uniforms
    score = rule.score.function
    truths = score(tested, u_test)
    replayed = replay(
        rule.calibrator, trial.draw, score(calibrating, u_calibration), truths, alphas
    )
    q = replayed.thresholds
    sets = partial(_sets, rule, trial, q)
    if q.shape[-1] == 1:  # all labels share a threshold, so a set is the head of the ranking
        true_q, q = q[..., 0], q.swapaxes(-1, -2)
        size = _lengths(rule, trial, true_q, alphas)
        covered = tested.places < size if rule.score.candidate else truths <= true_q
    else:
        by_column = np.broadcast_to(q[0, 0], (u_test.shape[1], trial.predictions.classes))
        true_q = by_column[np.arange(len(by_column)), trial.draw.y_test][None]
        q = by_column[trial.once(_columns)][None, None]
        size = _count_kept(rule, trial, q)
        covered = rule.candidate(tested, u_test) <= true_q
    tied = (truths == true_q).any(axis=-1) if rule.claims else np.zeros(size.shape[:-1], bool)
    true_coverage = _true_coverage(rule, trial, q)
    return Outcome(covered, size, tied, true_coverage, sets=sets, guaranteed=replayed.guaranteed)


def _sets(rule: Rule, trial: Trial[Ranking], q: Floats, alpha: int, seed: int) -> Bools:
    rows, u = trial.draw.test[seed], trial.draw.uniforms[1][seed]
    return _kept(rule, trial.predictions, rows, u, q[alpha, seed])


def _kept(rule: Rule, ranking: Ranking, rows: Ints, u: Floats, q: Floats) -> Bools:
    return rule.candidate(ranking.every_label(rows), u[:, None]) <= q


def true_scores(rule: Rule, ranking: Ranking, y: Ints, alpha: float, u: Floats) -> Floats:
    return rule.score.function(ranking.true, u)


def new_sets(rule: Rule, ranking: Ranking, alpha: float, u: Floats, q: Floats) -> Bools:
    """For rows without labels, under thresholds (m or 1, K or 1)."""
    return _kept(rule, ranking, np.arange(len(u)), u, q)


def thresholds_behind(
    rule: Rule, ranking: Ranking, y: Ints, alpha: float, scores: Floats, sets: Floats
) -> Floats:
    """The lowest and highest (2, m) that the true labels can have had, if they got these `sets`."""
    held, below = sets[np.arange(len(y)), y], np.nextafter(scores, -np.inf)
    return np.array([np.where(held == 1, scores, -np.inf), np.where(held == 0, below, np.inf)])


def is_randomised(rule: Rule) -> bool:
    row = scores.one_row(0.75, 0.25)
    return bool(np.any(rule.candidate(row, 0.0) != rule.candidate(row, 1.0)))


def _rescored(trial: Trial[Ranking], score: Score) -> Trial[Ranking]:
    """Without uniforms, all seeds of a pool share one call of a user's score."""
    assert score.rescore
    if not score.random:
        return replace(trial, fitted=trial.predictions.once(score.rescore, None))
    draw, u = trial.draw, np.zeros(len(trial.draw.held))
    u[draw.calibration], u[draw.test] = draw.uniforms
    return replace(trial, fitted=score.rescore(trial.predictions, u), reused=False)


def _lengths(rule: Rule, trial: Trial[Ranking], q: Floats, alphas: Sequence[float]) -> Ints:
    """The sizes of the sets under thresholds (A, B, m or 1)."""
    if not trial.reused:  # ranking these rows has already cost more than scoring them does
        return _count_kept(rule, trial, q[..., None, :])
    given = trial.predictions, rule.candidate, trial.draw.test, trial.draw.uniforms[1]
    name = f"{rule.score_name} {rule.form_name} {rule.parameters}"
    keys = [(name, alpha, trial.draw.calibration.shape[1]) for alpha in alphas]
    return stacked([lengths_in_band(*given, *one) for one in zip(q, keys, strict=True)])


def _count_kept(rule: Rule, trial: Trial[Ranking], q: Floats) -> Ints:
    """The sizes of the sets under thresholds that broadcast to (A, B, K, m)."""
    return (rule.candidate(trial.once(_by_place), trial.draw.uniforms[1][:, None]) <= q).sum(-2)


def _true_coverage(rule: Rule, trial: Trial[Ranking], q: Floats) -> Floats | None:
    """P(Y in C(x) | x) averaged over `u`, for thresholds that broadcast to (A, 1, K, m)."""
    if trial.draw.truth is None:
        return None
    lowest, highest = (rule.candidate(trial.once(_by_place), u) for u in (0.0, 1.0))
    if (lowest != highest).any():
        with np.errstate(all="ignore"):
            # fmin turns the 0/0 of a constant score that equals q into 1.
            kept = np.fmin((q - lowest) / np.abs(highest - lowest), 1).clip(0, 1)
    else:
        kept = (lowest <= q).astype(float)
    kept *= trial.once(_truth_by_place)
    return kept.sum(axis=-2)


def _true_labels(trial: Trial[Ranking]) -> tuple[Labels, Labels]:
    true = trial.predictions.true
    return true.of(trial.draw.calibration), true.of(trial.draw.test)


def _by_place(trial: Trial[Ranking]) -> Labels:
    """Every label of the test rows, from the likeliest down: (B, K, m)."""
    ranking = trial.predictions
    return ranking.labels(trial.draw.test[:, None], np.arange(ranking.classes)[:, None])


def _columns(trial: Trial[Ranking]) -> tuple[Ints, Ints]:
    """The index that turns one seed's (m, K) into the layout of `_by_place`."""
    (test,) = trial.draw.test
    return np.arange(len(test)), np.ascontiguousarray(trial.predictions.order(test).T)


def _truth_by_place(trial: Trial[Ranking]) -> Floats:
    return trial.draw.truth[trial.once(_columns)]
