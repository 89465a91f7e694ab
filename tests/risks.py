"""Scores and losses with a known story, and the manual's rules written out one row at a time."""

import math
import warnings
from fractions import Fraction

import conformal_study as cs
import numpy as np
import pandas as pd
from scipy.special import bdtr
from scipy.stats import binom


def scored(rows=600, share=0.3, separation=2.5, decimals=8, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) < share * rows
    return pd.DataFrame({"score": rng.normal(separation * y).round(decimals), "y": y})


def steps(rows=300, choices=21, seed=0):
    """Each row has three labels, and each later choice leaves out fewer of them."""
    found_at = np.random.default_rng(seed).integers(1, choices, (rows, 3, 1))
    return (found_at > np.arange(choices)).mean(axis=1)


def study(data, out=None, **settings):
    if isinstance(data, pd.DataFrame):
        data = {"scores": data, "label": "y"}
    with warnings.catch_warnings(action="ignore"):
        design = cs.Study(**{"seeds": 40, "alpha": 0.2, "data": data, **settings})
        return cs.run(design, out=out, jobs=1, report=False)


def _rank_rule(scores, alpha):
    k = math.ceil((len(scores) + 1) * (1 - Fraction(str(alpha))))
    return sorted(scores)[k - 1] if k <= len(scores) else math.inf


def _step_up(negatives, n, new, alpha):
    p = [Fraction(1 + int((negatives >= score).sum()), n + 1) for score in new]
    level = Fraction(str(alpha)) / len(p)
    passing = [own for k, own in enumerate(sorted(p), 1) if own <= level * k]
    return np.array([own <= max(passing, default=0) for own in p])


def recall(score_cal, y_cal, score_test, alpha):
    return -score_test <= _rank_rule(-score_cal[y_cal], alpha)


def false_alarms(score_cal, y_cal, score_test, alpha):
    return score_test > _rank_rule(score_cal[~y_cal], alpha)


def fdr(score_cal, y_cal, score_test, alpha):
    return _step_up(score_cal[~y_cal], len(y_cal), score_test, alpha)


def outlier_fdr(score_cal, y_cal, score_test, alpha):
    return _step_up(score_cal[~y_cal], int((~y_cal).sum()), score_test, alpha)


def naive_precision(score_cal, y_cal, score_test, alpha):
    def is_precise(flagged):
        return int((~flagged).sum()) <= Fraction(str(alpha)) * len(flagged)

    precise = [cut for cut in score_cal if is_precise(y_cal[score_cal >= cut])]
    return score_test >= min(precise, default=math.inf)


def precision(score_cal, y_cal, score_test, alpha, delta=0.1):
    falling, level, lowest = np.sort(score_cal)[::-1], 0, math.inf
    fewest = next(r for r in range(1, 9999) if (1 - alpha) ** r <= 0.4 * delta * (1 + 1e-12))
    for step in range(12 * len(falling).bit_length() + 12):
        wanted = math.ceil(fewest * 2 ** (step / 12))
        if step % 12 == 0 and wanted < len(falling):
            level += delta * 0.4 * 0.6 ** (step // 12)
        cut = max(falling[falling < falling[min(wanted, len(falling)) - 1]], default=falling[-1])
        above = score_cal > cut
        if level and bdtr((above & ~y_cal).sum(), above.sum(), alpha) <= level:
            lowest = cut
        else:
            level = 0
    return score_test > lowest


FLAGS = {
    function.__name__.replace("_", "-"): function
    for function in (recall, false_alarms, fdr, outlier_fdr, naive_precision, precision)
}


def _first_safe(losses, passes):
    """In exact arithmetic, for losses that are thirds."""
    totals = [Fraction(round(3 * total), 3) for total in losses.sum(axis=0)]
    safe = (place for place in range(len(totals)) if all(map(passes, totals[place:])))
    return next(safe, len(totals) - 1)


def naive(losses_cal, alpha):
    return _first_safe(losses_cal, lambda total: total / len(losses_cal) <= Fraction(str(alpha)))


def crc(losses_cal, alpha):
    n = len(losses_cal)
    return _first_safe(losses_cal, lambda total: (total + 1) / (n + 1) <= Fraction(str(alpha)))


def rcps(losses_cal, alpha):
    n = len(losses_cal)

    def passes(total):
        mean = min(float(total / n), alpha)
        h = (1 - mean) * math.log((1 - mean) / (1 - alpha))
        h += mean * math.log(mean / alpha) if mean else 0
        return min(math.exp(-n * h), math.e * binom.cdf(math.ceil(total), n, alpha)) <= 0.1

    return _first_safe(losses_cal, passes)


COLUMNS = {"naive": naive, "crc": crc, "rcps": rcps}
