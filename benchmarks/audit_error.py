"""How often an audit fails a valid method: python benchmarks/audit_error.py [AUDITS] [ERROR]

Each method here uses up all that its promise allows. An error of 0.001 is too rare to measure, so
the audits run with a far larger one, which they must keep in the same way. One situation stands
for each kind of check, and the table gives the share of the error that these situations have.
"""

import sys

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


CASES = [
    (smoothed, "exact"),
    (without_lone_rows, "exact"),
    (gambler, "each class"),
    (exact_gambler, "exact"),
    (smoothed_classwise, "each class"),
    (smoothed_mondrian, "each subgroup"),
]


KEPT = {situations.ORDINARY, situations.WHOLE, situations.MIXED}


def main(audits=20, error=0.8):
    every = sets.situations(situations.Scale(0.1), np.random.default_rng(0))
    skip = [one.name for one in every if one.name not in KEPT]
    print("| Method | Promise | Error allowed | Audits failed |\n|---|---|---|---|")
    for method, promise in CASES:
        results = [
            audit_each(method, [0.1], False, promise, skip, False, error=error, seed=seed)[0]
            for seed in range(audits)
        ]
        share = np.mean([finding.status != "skipped" for finding in results[0].findings])
        failed = f"{sum(not result.passed for result in results)} of {audits}"
        print(f"| `{method.__name__}` | {promise} | {error * share:.2g} | {failed} |", flush=True)


if __name__ == "__main__":
    main(*(read(text) for read, text in zip((int, float), sys.argv[1:], strict=False)))
