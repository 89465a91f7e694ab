"""How often an audit fails a valid method: python benchmarks/audit_error.py [AUDITS] [ERROR]

Each method here uses up all that its promise allows. An error of 0.001 is too rare to measure, so
the audits run with a far larger one, which they must keep in the same way. One situation stands
for each kind of check, and the table gives the share of the error that these situations have.
Decisions and losses are audited in all their situations, with a quarter of the error.
"""

import sys
from functools import partial

import numpy as np
from conformal_study.auditing import sets, situations
from conformal_study.auditing.audit import audit_each
from conformal_study.core.rank_rule import rank


def smoothed(p_cal, y_cal, p_test, alpha, rng):
    """Covers exactly 1 − α, whatever the ties."""
    scores = np.sort(-p_cal[np.arange(len(y_cal)), y_cal])
    left, right = (np.searchsorted(scores, -p_test, side) for side in ("left", "right"))
    ties = rng.random((len(p_test), 1)) * (right - left + 1)
    return (len(scores) - right + ties) / (len(scores) + 1) > alpha


def without_lone_rows(p_cal, y_cal, p_test, alpha, rng):
    if len(p_test) == 1:
        raise ValueError("one test row")
    return smoothed(p_cal, y_cal, p_test, alpha, rng)


def gambler(p_cal, y_cal, p_test, alpha, rng):
    """Everything or nothing, which gives the misses their largest variance."""
    return np.full(p_test.shape, rng.random() >= alpha)


def exact_gambler(p_cal, y_cal, p_test, alpha, rng):
    """The same, with the most coverage that an exact promise allows."""
    return np.full(p_test.shape, rng.integers(len(y_cal) + 1) < rank(len(y_cal), alpha))


def smoothed_mondrian(p_cal, y_cal, p_test, alpha, rng, subgroup_cal, subgroup_test):
    sets = np.empty(p_test.shape, bool)
    for subgroup in np.unique(subgroup_test):
        cal, test = subgroup_cal == subgroup, subgroup_test == subgroup
        sets[test] = smoothed(p_cal[cal], y_cal[cal], p_test[test], alpha, rng)
    return sets


def smoothed_classwise(p_cal, y_cal, p_test, alpha, rng):
    sets = np.empty(p_test.shape, bool)
    for y in range(p_cal.shape[1]):
        own = p_cal[y_cal == y, y, None]
        sets[:, [y]] = smoothed(own, np.zeros(len(own), int), p_test[:, [y]], alpha, rng)
    return sets


def flags_gambler(score_cal, y_cal, score_test, alpha, rng):
    return np.full(len(score_test), rng.random() >= alpha)


def random_flags(score_cal, y_cal, score_test, alpha, rng):
    """Its true rate of false alarms is just α, but for a share DELTA of the calls."""
    return rng.random(len(score_test)) < (1 if rng.random() < DELTA else alpha)


def column_gambler(losses_cal, alpha, rng):
    """The boldest column or the safest. That keeps a mean of α, and a target with delta = α."""
    return 0 if rng.random() < alpha else -1


DELTA = 0.1
CASES = [
    (smoothed, "exact"),
    (without_lone_rows, "exact"),
    (gambler, "each class"),
    (exact_gambler, "exact"),
    (smoothed_classwise, "each class"),
    (smoothed_mondrian, "each subgroup"),
]
OF_RISKS = [
    (flags_gambler, "recall", None),
    (random_flags, "false alarms", DELTA),
    (column_gambler, "risk", None),
    (column_gambler, "risk", DELTA),
]


KEPT = {situations.ORDINARY, situations.WHOLE, situations.MIXED}


def main(audits=20, error=0.8):
    every = sets.situations(situations.Scale(0.1), np.random.default_rng(0))
    skip = [one.name for one in every if one.name not in KEPT]
    print("| Method | Promise | Error allowed | Audits failed |\n|---|---|---|---|")
    cases = [(*case, None, skip) for case in CASES] + [(*case, []) for case in OF_RISKS]
    for method, promise, delta, skipped in cases:
        audit = partial(audit_each, method, [0.1], False, promise, skipped, False, delta=delta)
        results = [audit(error=error if skipped else error / 4, seed=s)[0] for s in range(audits)]
        share = np.mean([finding.status != "skipped" for finding in results[0].findings])
        failed = f"{sum(not result.passed for result in results)} of {audits}"
        allowed, promised = (
            error * (share if skipped else 1 / 4),
            promise + " with delta" * bool(delta),
        )
        print(f"| `{method.__name__}` | {promised} | {allowed:.2g} | {failed} |", flush=True)


if __name__ == "__main__":
    main(*(read(text) for read, text in zip((int, float), sys.argv[1:], strict=False)))
