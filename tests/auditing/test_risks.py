"""Functions for decisions and losses, written from their definitions."""

import math
import re
import sys

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from audits import statuses
from conformal_study.auditing import risks
from conformal_study.auditing.situations import TINY, TOO_SMALL, Scale
from faulty import kth
from scipy.special import bdtr

UNTELLING = "scores that tell nothing"


def recall(score_cal, y_cal, score_test, alpha):
    return -score_test <= kth(-score_cal[y_cal], alpha)


def recall_by_quantile(score_cal, y_cal, score_test, alpha):
    return score_test >= np.quantile(score_cal[y_cal], alpha)


def recall_without_ties(score_cal, y_cal, score_test, alpha):
    return -score_test < kth(-score_cal[y_cal], alpha)


def alarms(score_cal, y_cal, score_test, alpha):
    return score_test > kth(score_cal[~y_cal], alpha)


def alarms_with_ties(score_cal, y_cal, score_test, alpha):
    return score_test >= kth(score_cal[~y_cal], alpha)


def at_random(score_cal, y_cal, score_test, alpha, rng):
    """Its true rate of false alarms is just α, and half of all test samples show more."""
    return rng.random(len(score_test)) < alpha


def fdr(score_cal, y_cal, score_test, alpha, one=1, step_up=True):
    negatives = np.sort(score_cal[~y_cal])
    p = (one + len(negatives) - negatives.searchsorted(score_test)) / (len(y_cal) + one)
    ordered = np.sort(p)
    limits = alpha * np.arange(1, len(p) + 1) / len(p) if step_up else alpha
    return p <= ordered[ordered <= limits].max(initial=-1)


def precision(score_cal, y_cal, score_test, alpha, delta=0.1):
    cuts = np.arange(10) / 10
    above = score_cal[:, None] > cuts
    chances = bdtr(above[~y_cal].sum(axis=0), above.sum(axis=0), alpha)
    return score_test > cuts[chances <= delta / len(cuts)].min(initial=np.inf)


def first(passing):
    return int(np.argmax(passing)) if passing.any() else -1


def crc(losses_cal, alpha):
    return first((losses_cal.sum(axis=0) + 1) / (len(losses_cal) + 1) <= alpha)


def naive(losses_cal, alpha):
    return first(losses_cal.mean(axis=0) <= alpha)


def bentkus(losses_cal, alpha):
    return first(math.e * bdtr(np.ceil(losses_cal.sum(axis=0)), len(losses_cal), alpha) <= 0.1)


def normal_bound(losses_cal, alpha):
    error = losses_cal.std(axis=0) / math.sqrt(len(losses_cal))
    return first(losses_cal.mean(axis=0) + 1.282 * error <= alpha)


def audit_in(method, promise, *kept, **options):
    found = risks.kind_of(promise, 0.1, options.get("delta", promise == "precision" or None))
    names = [own.name for own in found.situations(Scale(0.1), np.random.default_rng(0))][1:]
    assert set(kept) <= set(names)
    return cs.audit(method, promise=promise, skip=set(names) - set(kept), **options)


@pytest.mark.parametrize(
    ("method", "promise"), [(recall, "recall"), (alarms, "false_alarms"), (crc, "risk")]
)
def test_right_functions_pass_a_whole_strict_audit(method, promise, monkeypatch):
    monkeypatch.setattr("conformal_study.auditing.pools.CALLS", 60)
    result = cs.audit(method, promise=promise, strict=True)
    assert (result.passed, result.notes) == (True, ()), result
    assert set(statuses(result).values()) == {"no violation found"}


@pytest.mark.parametrize(
    ("right", "wrong", "promise", "delta", "situation"),
    [
        (recall, recall_by_quantile, "recall", None, TINY),
        (recall, recall_without_ties, "recall", None, "constant scores"),
        (alarms, alarms_with_ties, "false alarms", None, "tied scores"),
        (at_random, alarms, "false alarms", 0.1, TINY),
        (fdr, lambda *call: fdr(*call, one=0), "fdr", None, UNTELLING),
        (fdr, lambda *call: fdr(*call, step_up=False), "fdr", None, "rare positives"),
        (precision, lambda *call: precision(*call, delta=5), "precision", None, UNTELLING),
        (crc, naive, "risk", None, TINY),
        (bentkus, crc, "risk", 0.1, "losses of 0 or 1"),
        (bentkus, normal_bound, "risk", 0.1, TOO_SMALL),
    ],
)
def test_a_wrong_function_fails_where_its_twin_passes(right, wrong, promise, delta, situation):
    options = {"delta": delta} if delta else {}
    assert audit_in(right, promise, situation, **options).passed
    result = audit_in(wrong, promise, situation, **options)
    assert statuses(result)[situation] == "violated"
    assert "No cause was confirmed" in result.diagnosis


def test_the_error_of_one_call_by_hand():
    y, flags = np.array([1, 1, 1, 1, 0, 0], bool), np.array([1, 1, 0, 0, 1, 0], bool)
    promises = "recall", "false alarms", "fdr"
    rates = [risks.miss_rate(own, 0.1, None, flags, y, y, np.arange(6)) for own in promises]
    assert rates == [2 / 4, 1 / 2, 1 / 3]
    # At a true rate of 0.1, one false flag or more among three has the chance 0.271.
    assert risks.miss_rate("fdr", 0.1, 0.1, flags, y, y, np.arange(6)) == 0
    assert risks.miss_rate("fdr", 0.001, 0.1, flags, y, y, np.arange(6)) == 1


@pytest.mark.parametrize(("name", "promise"), [("recall_by_quantile", "recall"), ("naive", "risk")])
def test_the_command_saves_a_counterexample_that_replays(
    cli, here, name, promise, monkeypatch, capsys
):
    monkeypatch.setattr("conformal_study.auditing.pools.CALLS", 30)
    monkeypatch.setattr(sys, "path", sys.path.copy())  # the script adds to it
    done = cli(
        ["audit", f"{__file__}:{name}", "--promise", promise, "--delta", "0.2", "--out", "o"]
    )
    assert (done.status, "of the calibration sets" in done.out) == (1, True)
    exec((here / "o/replay.py").read_text(), {"__file__": here / "o/replay.py"})
    missed, allowed = map(float, re.findall(r"\d\.\d+", capsys.readouterr().out))
    assert missed > allowed >= 0.2


def test_a_counterexample_replays_a_repaired_function():
    found = audit_in(naive, "risk", TOO_SMALL).counterexample
    assert found.replay(naive) > found.allowed == 0.1 > found.replay(crc)


def test_a_function_of_a_study_gets_the_same_kinds_of_input(few_splits):
    seen = set()

    def method(score_cal, y_cal, score_test, alpha, rng, subgroup_cal, subgroup_test):
        seen.add(tuple((own.dtype.kind, own.ndim) for own in (score_cal, y_cal, subgroup_test)))
        return recall(score_cal, y_cal, score_test, alpha).astype(int)

    table = {"score": np.linspace(0, 1, 200), "y": np.arange(200) % 2, "site": ["a", "b"] * 100}
    data = {"scores": pd.DataFrame(table), "label": "y", "score": "score"}
    cs.run(cs.Study(seeds=1, methods=method, data=data, by="site"), jobs=1)
    assert len(seen) == 1
    assert (cs.audit(method, promise="recall").passed, len(seen)) == (True, 1)


@pytest.mark.parametrize(
    ("method", "promise", "words"),
    [
        (lambda losses, alpha: losses.shape[1], "risk", "the index of a column, from 0 to 59"),
        (lambda losses, alpha: 0.5, "risk", "the index of a column"),
        (lambda losses, alpha: losses.mean(axis=0) <= alpha, "risk", "got 60 values"),
        (lambda known, y, new, alpha: new, "recall", "expected a boolean array"),
        (lambda losses, alpha: -1, "risk", "are the last column"),
        (lambda known, y, new, alpha: new >= 0, "recall", "flag every row or none"),
    ],
)
def test_wrong_or_idle_output_fails_a_strict_audit(method, promise, words, few_splits):
    result = audit_in(method, promise, strict=True)
    assert (result.passed, words in result.diagnosis) == (False, True)


def test_refusing_too_few_positives_is_fair(few_splits):
    def refusing(fewest):
        def method(score_cal, y_cal, score_test, alpha):
            assert y_cal.sum() >= fewest
            return recall(score_cal, y_cal, score_test, alpha)

        return audit_in(method, "recall", TINY, strict=True)

    assert (refusing(9).passed, refusing(20).passed) == (True, False)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (recall, {}, "Name what it promises"),
        (crc, {}, "add --promise risk"),
        (crc, {"promise": "recall"}, "cannot be called with"),
        ("crc", {"promise": "risk"}, "your own function"),
        (recall, {"promise": "recall", "regression": True}, "leave out --regression"),
        (recall, {"promise": "recall", "delta": 1}, "delta"),
        ("lac", {"delta": 0.1}, "delta goes only with"),
    ],
)
def test_bad_options_are_refused(method, options, message):
    with pytest.raises(ValueError, match=message):
        cs.assert_covers(method, **options)
