"""CV+ for sets (Romano et al. 2020): any score, under each fold's own model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Ints
from ..core.claims import Claim
from ..core.method import Method, Trial
from ..core.outcome import Outcome, outcome_of_sets
from ..core.rank_rule import rank
from ..core.ranking import Ranking
from ..core.rows import REFIT
from .folds import Folds, cross_level, fold_count, fold_trials
from .rules import Score


def cv_plus(score: Score, *, folds: Folds = 10) -> Method[Ranking, Outcome]:
    """Keeps a label when enough left-out rows score at least as high under their fold's model.

    >>> import conformal_study as cs
    >>> study = cs.Study(seeds=1, alpha=0.1, methods="lac-cv+", data={"rows": 111})
    >>> print(cs.run(study, jobs=1).summary.target.round(4).item())  # what it guarantees
    0.7182
    """
    claims, needs = (Claim(level=partial(cross_level, folds)),), frozenset({REFIT})
    return Method(partial(_apply, score, folds), claims, needs, refits=frozenset({folds}))


def _fold_rankings(trial: Trial[Ranking], folds: int) -> list[tuple[Ints, Ranking]]:
    return [(own, fold.predictions) for own, fold in fold_trials(trial, folds)]


def _apply(score: Score, folds: int, trial: Trial[Ranking], alphas: Sequence[float]) -> Outcome:
    draw = trial.draw
    n, m = len(draw.known), draw.test.size
    u_test, u = np.split(draw.streams[0]("uniforms").random(m + n), [m])
    as_high, p = np.zeros((2, m, len(draw.held.classes)))
    for own, kept in trial.once(_fold_rankings, fold_count(trial, folds)):
        ranking = Ranking(kept.p, kept.y)  # its tables are let go after each fold
        p += ranking.p[len(own) :]
        if score.rescore:
            ranking = score.rescore(ranking, np.concatenate([u[own], u_test]))
        ordered = np.sort(score.function(ranking.true.of(np.arange(len(own))), u[own]))
        labels = ranking.every_label(np.arange(len(own), len(own) + m))
        candidates = (score.candidate or score.function)(labels, u_test[:, None])
        as_high += len(own) - np.searchsorted(ordered, candidates)
    sets = np.stack([as_high >= n + 1 - rank(n, alpha) for alpha in alphas])
    return replace(outcome_of_sets(sets, draw), guess=np.argmax(p, axis=1)[None])
