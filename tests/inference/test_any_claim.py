"""The judge on claims of either side and any sense."""

import warnings

import conformal_study as cs
import numpy as np
import pytest
from conformal_study.inference.evidence.repeated_seeds import judge
from conformal_study.inference.verdict import Readings
from hypothesis import given
from hypothesis import strategies as st
from support import claim, row, run

TWENTIETHS = st.integers(0, 20).map(lambda count: count / 20)


@given(st.lists(TWENTIETHS, min_size=1, max_size=4), TWENTIETHS, st.integers(0, 9), st.booleans())
def test_at_most_is_the_mirror_of_at_least(values, level, failed, student):
    values, floor = np.repeat(values, 100), 0.05 if student else None
    least = judge(claim(level, tolerance=0.02), Readings.of(values, failed, floor), 0.001)
    mirror = claim(1 - level, side="at most", tolerance=0.02)
    most = judge(mirror, Readings.of(1 - values, failed, floor), 0.001)
    assert most.verdict == least.verdict
    assert (most.lower, most.upper) == pytest.approx((1 - least.upper, 1 - least.lower), abs=1e-8)
    assert most.seeds_needed == pytest.approx(least.seeds_needed, nan_ok=True, rel=1e-3)


@pytest.mark.parametrize(
    ("beyond", "failed", "verdict"),
    [(400, 0, "holds"), (650, 0, "violated"), (550, 0, "inconclusive"), (400, 200, "inconclusive")],
)
def test_a_probable_claim_is_about_the_seeds_beyond_the_level(beyond, failed, verdict):
    """The other seeds lie on the level but for rounding, so the mean is above it in every case."""
    values = np.repeat([0.31, 1 - 0.7], [beyond, 5000 - beyond])
    probable = claim(0.3, side="at most", sense="probable", delta=0.1, tolerance=0.02)
    assert judge(probable, Readings.of(values, failed), 0.001).verdict == verdict
    mirror = claim(0.7, sense="probable", delta=0.1, tolerance=0.02)
    assert judge(mirror, Readings.of(1 - values, failed), 0.001).verdict == verdict


def test_a_rare_total_failure_does_not_hold():
    """A false discovery rate of 0.07 against 0.05, in studies that often miss the bad seeds."""
    rng, fdr = np.random.default_rng(0), claim(0.05, side="at most", tolerance=0.01)
    studies = np.where(rng.random((300, 100)) < 0.025, 1, 0.046)
    assert "holds" not in {judge(fdr, Readings.of(study), 0.001).verdict for study in studies}


def warned(**settings):
    study = cs.Study(alpha=0.1, methods="lac", models="oracle", data={"rows": 100}, **settings)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cs.run(study, jobs=1)
    return " ".join(str(warning.message) for warning in caught)


def test_too_few_seeds_to_ever_hold_are_named_before_the_run():
    # ln(0.001) / ln(1 − 0.05 / 0.9) = 120.85
    assert "at least 121 seeds" in warned(seeds="auto", max_seeds=120, tolerance=0.05)
    assert warned(seeds="auto", max_seeds=121, tolerance=0.05) == ""
    assert "no number of seeds" in warned(seeds="auto", max_seeds=30, tolerance=0)
    assert warned(seeds=30) == ""


def test_the_tables_name_the_quantity_and_the_recommended_method():
    results = run(seeds=60, tolerance=0.1, methods=["naive", "aps-inclusive", "lac"])
    assert results.summary.recommended.tolist() == [False, False, True]
    assert row(results, method="lac").quantity == "coverage"
    claims = results.claims
    assert claims[["estimate", "estimate_se"]].to_numpy().tolist() == (
        claims[["coverage", "coverage_se"]].to_numpy().tolist()
    )
