import pytest
from conformal_study.methods.forms import pac_rank, pac_rows_needed
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from support import pool, row, run, saved


def test_ranks_by_hand():
    ranks = [pac_rank(n, 0.1, delta) for n in (100, 1000) for delta in (0.1, 0.05)]
    assert ranks == [95, 96, 913, 916]
    assert [pac_rows_needed(0.1, delta) for delta in (0.1, 0.05)] == [22, 29]
    assert (pac_rank(21, 0.1, 0.1), pac_rank(22, 0.1, 0.1), pac_rank(2, 0.5, 0.25)) == (22, 22, 2)


@given(st.integers(1, 3000), st.sampled_from([0.01, 0.1, 0.33]), st.floats(1e-6, 0.49))
def test_the_rank_against_scipy(n, alpha, delta):
    k = pac_rank(n, alpha, delta)
    assert (
        binom.sf(k - 1, n, 1 - alpha)
        <= delta * (1 + 1e-9)
        < binom.sf(k - 2, n, 1 - alpha) * (1 + 1e-8)
    )


def test_the_exact_law_holds_at_its_own_rank():
    method, split = {"name": "aps-pac", "delta": 0.05}, {"calibration": 100}
    found = row(run(seeds=1000, methods=method, data=saved(*pool()), split=split))
    assert (found.promise, found.expected_coverage, found.law) == ("exact", 96 / 101, "agrees")
    assert found.coverage == pytest.approx(96 / 101, abs=0.003)


def test_plan_says_what_it_needs_and_costs(cli):
    text = cli("plan --alpha 0.1 --calibration 100 --delta 0.05").out
    assert all(
        part in text for part in ("at least 29 calibration", "rank 96 instead of 91", "0.9505")
    )
    assert cli("plan --alpha 0.1 --delta 2").status == 2


def test_a_large_delta_is_judged_by_the_mean_that_it_gives():
    method, split = {"name": "lac-pac", "delta": 0.6}, {"calibration": 50}
    found = row(run(seeds=2000, methods=method, data=saved(*pool()), split=split))
    assert binom.sf(45, 50, 0.9) <= 0.6 < binom.sf(44, 50, 0.9)
    assert (found.target, found.verdict) == (0.9, "holds")
    found = row(run(seeds=2000, methods=method, data=saved(*pool()), split={"calibration": 54}))
    assert (found.target, found.verdict) == (pytest.approx(49 / 55), "holds")
