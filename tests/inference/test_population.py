"""What a file says about new data, against SciPy and the formulas as the manual gives them."""

import numpy as np
import pandas as pd
import pytest
from answers import errors
from conformal_study.inference.bounds import clopper_pearson
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import lac, pool, row, run, saved

BOUNDS = ["population_lower", "population_upper"]


@given(st.integers(0, 500), st.integers(0, 500), st.floats(0.001, 0.2))
def test_the_bounds_are_scipys(hits, misses, error):
    total = hits + misses + 1
    exact = stats.binomtest(hits, total).proportion_ci(1 - 2 * error)
    assert clopper_pearson(hits / total, total, error) == pytest.approx(tuple(exact), abs=1e-8)


def expected(claim, units, error):
    hits = claim.coverage * units
    lower = stats.beta.ppf(error, hits, units - hits + 1)
    upper = stats.beta.ppf(1 - error, hits + 1, units - hits)
    return pytest.approx([min(lower, claim.coverage_lower), max(upper, claim.coverage_upper)])


def intervals(frame, **settings):
    data = {"predictions": frame, "label": "y", "point": "guess"}
    return run(**{"seeds": 100, "data": data, "models": "saved", "methods": "absolute"} | settings)


@pytest.mark.parametrize("seeds", [2, 100])
def test_the_classes_and_subgroups_of_an_arm_share_the_error(seeds):
    p, y = pool(900, 3)
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y, side=["a", "a", "b"] * 300)
    claims = run(seeds=seeds, data=saved(frame, "y"), by="side", methods="naive").claims
    rows = [900, *np.bincount(y), 600, 300, *frame.groupby(["y", "side"]).size()]
    for (_, claim), units, error in zip(
        claims.iterrows(), rows, [0.05] + [0.05 / 11] * 11, strict=True
    ):
        assert claim[BOUNDS].tolist() == expected(claim, units, error)


@pytest.mark.parametrize("split", [{}, {"group": "id"}])
def test_a_repeated_id_counts_once_in_each_subgroup(split):
    ids = np.arange(1200) // 6
    side = np.where((ids < 50) | (np.arange(1200) == 1199), "a", "b")
    claims = intervals(errors(np.ones(1200), id=ids, side=side), by="side", split=split).claims
    for (_, claim), units in zip(claims[1:].iterrows(), [51, 150], strict=True):
        assert claim[BOUNDS].tolist() == expected(claim, units, 0.025)


def test_a_generator_and_a_theorem_need_no_other_bounds():
    generated = run(seeds=40, methods=["naive", "lac", lac_of_mine()])
    methods = ["lac-classwise", {"score": lambda p: -p, "form": "classwise"}]
    proved = run(seeds=40, data=saved(*pool()), methods=methods)
    for table in (generated.claims, generated.summary, proved.claims):
        own = table[["coverage_lower", "coverage_upper", "verdict"]].to_numpy()
        assert (table[[*BOUNDS, "population_verdict"]].to_numpy() == own).all()
    pairs = generated.comparisons
    assert (pairs[BOUNDS].to_numpy() == pairs[["lower", "upper"]].to_numpy()).all()


def lac_of_mine(factor=1):
    def method(p_cal, y_cal, p_test, alpha):
        return lac(p_cal, y_cal, p_test, factor * alpha)

    return {"name": method, "label": f"times {factor}"}


def test_a_file_can_break_a_users_promise_but_cannot_prove_it():
    methods = [lac_of_mine(), lac_of_mine(1.2)]
    results = run(seeds=300, tolerance=0.01, data=saved(*pool()), methods=methods)
    assert results.summary.verdict.tolist() == ["holds", "violated"]
    assert results.summary.population_verdict.tolist() == ["inconclusive", "violated"]
    right = row(results, method="times 1")
    assert right[BOUNDS].tolist() == expected(right, 400, 0.05)


@pytest.mark.parametrize(("n", "m"), [(100, 800), (600, 200)])
def test_a_comparison_follows_the_formula(n, m):
    p, y = pool(1000)
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y)
    data = saved(frame, "y", columns=["p0", "p1", "p2", "p3"])
    split = {"calibration": n, "test": m}
    results = run(seeds=50, data=data, split=split, methods=["lac", "aps", "margin"])
    seeds = results.replications.pivot(index="seed", columns="method")
    gaps = seeds.avgC.lac - seeds.avgC.aps
    design = np.column_stack([np.ones(50), seeds.coverage[["lac", "aps"]]])
    whole, left = gaps.var(), (gaps - design @ np.linalg.pinv(design) @ gaps).var()
    calibrating, tested = n / (1000 - n), m / (1000 - m)
    between = (whole - left) * calibrating + left * max(calibrating, tested)
    reach = stats.t.ppf(1 - 0.025 / 3, 49) * np.sqrt(whole / 50 + between)
    found = results.comparisons.iloc[0][BOUNDS].tolist()
    assert found == pytest.approx([gaps.mean() - reach, gaps.mean() + reach])
