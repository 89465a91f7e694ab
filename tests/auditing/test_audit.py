import json
import re
import sys

import conformal_study as cs
import faulty
import numpy as np
import pytest
from audits import all_but, audit_in, replayed, statuses, whole_audit
from conformal_study.auditing import checks, pools
from conformal_study.auditing.situations import ALONE, PIVOT, SHARED, TINY, TOO_SMALL, WHOLE
from conformal_study.methods.forms import SUFFIXES
from contracts import SET_RULES as RULES
from support import ROOT

FAULTS = {
    "interpolated_quantile": "lacks the correction",
    "higher_quantile": "lacks the correction",
    "low_rank": "rank is one too low",
    "clamped_rank": "clamped to n",
    "randomised_low_rank": "rank is one too low",
    "strict": "< where ≤ is needed",
    "complement": "p ≥ 1 − q",
    "float32_threshold": "float32",
    "only_calibration_randomised": "No cause was confirmed",
    "mismatched_scores": "No cause was confirmed",
    "capped_size": "size of the batch",
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_caught_and_named(name, monkeypatch):
    monkeypatch.setattr(pools, "CALLS", 60)
    result = cs.audit(getattr(faulty, name))
    assert not result.passed
    assert FAULTS[name] in result.diagnosis
    assert result.diagnosis.count("confirmed") == 1
    assert result.counterexample.missed > result.counterexample.allowed


@pytest.mark.parametrize(
    ("seed", "again"), [(0, False), (42, False), (0, True), (42, True), (5, True)]
)
def test_a_reseeded_generator_is_caught(seed, again):
    result = audit_in(faulty.reseeded(seed, again), ALONE)
    assert statuses(result)[ALONE] == "violated"
    assert "reseeded" in result.diagnosis


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if not rule.claims])
def test_rules_without_a_promise_fail(name, few_splits):
    assert not cs.audit(name).passed


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, rule in RULES.items()
        if rule.claims and (name.startswith("lac") or not any(map(name.endswith, SUFFIXES)))
        if name != "aps"  # it gets a whole audit below
    ],
)
def test_every_built_in_promise_passes(name, few_splits):
    result = cs.audit(name)
    assert result.passed, result
    assert "refused" not in statuses(result).values()


@pytest.mark.parametrize("name", ["smoothed", "ignores_half", "gambler", "vandal"])
def test_valid_oddities_pass(name):
    result = whole_audit(getattr(faulty, name))
    assert result.passed, result
    assert set(statuses(result).values()) == {"no violation found"}
    details = [f.detail for f in result.findings if f.situation not in (PIVOT, SHARED)]
    assert all(re.search(r"shortfall of about 0\.\d", detail) for detail in details)


def test_the_randomised_built_in_passes_all_the_repeated_splits():
    assert cs.audit("aps", promise="exact", strict=True).passed


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.37, 0.8])
def test_other_alphas(alpha, few_splits):
    assert cs.audit(faulty.smoothed, alpha=alpha).passed
    assert not audit_in(faulty.low_rank, TINY, PIVOT, alpha=alpha).passed
    assert not audit_in(faulty.complement, "tied probabilities", alpha=alpha).passed


def test_counts_tell_exact_from_conservative():
    found = statuses(whole_audit(faulty.correct))
    assert (found["ordinary input"], found["tiny n"]) == ("exact", "exact")
    assert found["tied probabilities"] == "conservative"


def test_refusing_a_situation_passes_but_refusing_ordinary_input_does_not():
    result = cs.audit(faulty.cautious)
    assert result.passed
    assert (statuses(result)["tiny n"], result.findings[1].detail) == (
        "refused",
        "ValueError: too few rows",
    )
    assert "refuses ordinary input" in audit_in(lambda *arguments: sys.exit(3)).diagnosis


@pytest.mark.parametrize(
    "method",
    [
        faulty.columns_from_labels,
        lambda *arguments: faulty.correct(*arguments).astype(float),
        lambda *arguments: faulty.correct(*arguments).squeeze(),
        lambda *arguments: [np.flatnonzero(row) for row in faulty.correct(*arguments)],
        lambda *arguments: None,
    ],
)
def test_a_wrong_shape_or_type_does_not_pass(method, few_splits):
    result = audit_in(method, TINY)
    assert not result.passed
    assert "expected a boolean array" in result.diagnosis


@pytest.mark.parametrize("method", [faulty.smoothed, faulty.low_rank])
def test_an_audit_is_reproducible_and_makes_few_calls(method):
    calls = []

    def counted(*arguments):
        calls.append(1)
        return method(*arguments)

    assert cs.audit(counted).findings == whole_audit(method).findings
    assert len(calls) < 7500  # at 3 ms each, well under 30 s


def test_the_smallest_counterexample_is_given():
    assert audit_in(faulty.clamped_rank, TOO_SMALL).counterexample.n_calibration == 1
    assert (
        audit_in(faulty.complement, "tied probabilities", PIVOT).counterexample.n_calibration == 9
    )


def test_assert_covers():
    assert cs.assert_covers(faulty.correct, **all_but()) is None
    with pytest.raises(AssertionError, match="strict failed the audit") as failure:
        cs.assert_covers(faulty.strict, **all_but("tied probabilities", WHOLE))
    message = str(failure.value)
    assert "at n = 9 it misses 10 of 10 held-out rows" in message
    assert "row 0: prediction [0.01 , 0.594, 0.396], y = 0" in message
    assert ".counterexample.replay(method)" in message
    assert WHOLE not in message  # what passed is left out
    with pytest.raises(ValueError, match="cannot be called with"):
        cs.assert_covers(lambda p_cal, p_test: None)


@pytest.mark.parametrize("method", ["complement", "only_calibration_randomised"])
def test_the_command_saves_a_counterexample_that_replays(cli, here, method, few_splits):
    done = cli(["audit", f"{ROOT}/tests/faulty.py:{method}", "--out", "found"])
    assert done.status == 1
    assert "violated" in done.out
    missed, allowed = replayed("found")
    assert missed > allowed
    assert cli(["audit", f"{ROOT}/tests/faulty.py:correct", "--out", "found"]).status == 0
    assert [path.name for path in (here / "found").iterdir()] == ["audit.json"]
    assert json.loads((here / "found/audit.json").read_text())["passed"]


def test_betting_rarely_wins_against_the_least_favourable_valid_method():
    misses = np.random.default_rng(0).random((400, 60)) < 0.1
    wins = [
        any(checks.proves(checks.winnings(run[:t] * 1.0, 0.1), 0.05) for t in range(1, 61, 3))
        for run in misses
    ]
    assert np.mean(wins) <= 0.05


def test_replays_by_hand():
    # Two suspects, of which a valid method may miss half: 0.5¹⁰ < 0.001 < 0.5⁸.
    assert checks.replays_needed(0.5, 2, 0.001) == 5
