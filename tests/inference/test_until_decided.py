"""seeds = "auto"."""

import itertools
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, told
from conformal_study.engine import progress
from conformal_study.inference.bounds import betting_bounds
from conformal_study.inference.evidence.repeated_seeds import judge
from conformal_study.inference.stopping import looks
from conformal_study.inference.verdict import Readings
from support import claim, lac, pool, row, run, saved, verdict

AUTO = {"seeds": "auto", "tolerance": 0.03, "methods": ["lac", "aps"], "data": saved(*pool())}


@pytest.mark.parametrize(
    ("values", "bounds"),
    [
        ([0.9] * 100, (0.834201, 0.907311)),
        ([0.9] * 2000, (0.896590, 0.900379)),
        ([0.9] * 1980 + [0] * 20, (0.879854, 0.897114)),
        ([1] * 100, (0.926890, 1)),
    ],
)
def test_betting_bounds_against_another_implementation(values, bounds):
    assert betting_bounds(np.array(values, float), 0, 0.001) == pytest.approx(bounds, abs=1e-6)


def test_a_failed_seed_counts_against_each_bound():
    lower, upper = betting_bounds(np.full(1980, 0.9), 20, 0.001)
    assert lower == pytest.approx(0.879854, abs=1e-6)
    assert upper == betting_bounds(np.array([0.9] * 1980 + [1] * 20), 0, 0.001)[1]


def test_the_looks():
    assert list(looks(100)) == [30, 38, 48, 60, 75, 94, 100]
    assert (list(looks(38)), list(looks(7))) == ([30, 38], [7])


def test_rare_failures_fool_student_bounds_but_not_the_bettors():
    rng = np.random.default_rng(0)
    studies = (
        rng.binomial(1000, rng.beta(900, 100, (150, 200))) / 1000 * (rng.random((150, 200)) > 0.01)
    )
    assert np.mean([verdict(study).verdict == "holds" for study in studies]) > 0.05
    assert "holds" not in {judge(claim(), Readings.of(study), 0.001).verdict for study in studies}


def test_it_stops_at_the_first_look_that_decides_every_row(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_EVERY", 0)
    results = run(**AUTO)
    assert "2 of 2 rows still open" in capsys.readouterr().err
    seeds = results.replications.pivot(index="seed", columns="method", values="coverage")

    def decided(look):
        return all(betting_bounds(seeds[m].to_numpy()[:look], 0, 0.0005)[0] >= 0.87 for m in seeds)

    assert results.summary.seeds.tolist() == [next(filter(decided, looks(20_000)))] * 2
    assert results.summary[["verdict", "bounds"]].to_numpy().tolist() == [["holds", "betting"]] * 2
    fixed = run(**AUTO | {"seeds": len(seeds)})
    pd.testing.assert_frame_equal(results.replications, fixed.replications, check_exact=True)
    assert set(fixed.summary.bounds) == {"student"}


@pytest.mark.parametrize(("before", "jobs"), [(45, 2), (1000, 1)])
def test_the_jobs_and_the_seeds_that_a_folder_has_do_not_move_the_stop(here, before, jobs):
    run("out", **AUTO | {"seeds": before})
    expected = run(**AUTO)
    for results, table in itertools.product(
        [run("out", jobs, **AUTO), cs.load("out")], ["summary", "claims"]
    ):
        pd.testing.assert_frame_equal(
            getattr(results, table), getattr(expected, table), check_exact=True
        )
    assert pd.read_parquet("out/results").seed.nunique() == max(before, expected.summary.seeds[0])


def test_it_waits_for_no_method_that_always_fails():
    def broken(p_cal, y_cal, p_test, alpha):
        raise ValueError

    def tiny(p_cal, y_cal, p_test, alpha):
        return lac(p_cal, y_cal, p_test, 0.6)

    summary = run(**AUTO | {"methods": [broken, tiny]}).summary
    assert summary[["seeds", "failed", "verdict"]].to_numpy().tolist() == [
        [0, 30, "inconclusive"],
        [30, 0, "violated"],
    ]


def test_the_flags_and_what_the_answer_says(cli):
    np.savez("p.npz", **dict(zip("py", pool(), strict=True)))
    command = "run --probabilities p.npz --label y --method lac --jobs 1 --no-report"
    assert "--seeds auto" in cli(f"{command} --seeds 5").out
    assert "--max-seeds 200`" in cli(f"{command} --seeds auto --max-seeds 50").out
    assert pd.read_csv("reports/p/summary.csv").seeds[0] == 50
    assert cli(f"{command} --seeds many").status == 2
    Path("s.toml").write_text("seeds = 200\ntolerance = 0.02")
    said = "200 seeds cannot rule out a method that fails badly in up to 3.4%"
    assert said in answer(cli, f"{command} s.toml").told


def stop(coverage, target, methods):
    """The first look at which a constant coverage holds, as one of so many rows."""

    def holds(look):
        return betting_bounds(np.full(look, coverage), 0, 0.001 / methods)[0] >= target - 0.03

    return next(filter(holds, looks(20_000)))


def everything(p_cal, y_cal, p_test, alpha):
    return np.ones(p_test.shape, bool)


@pytest.mark.parametrize(("count", "seeds"), [(1, 60), (8, 75)])
def test_the_rows_share_the_risk_of_the_stopping_rule(count, seeds):
    methods = [{"name": everything, "label": str(number)} for number in range(count)]
    summary = run(**AUTO | {"methods": methods}).summary
    assert set(summary.seeds) == {stop(1.0, 0.9, count)} == {seeds}
    assert set(summary.verdict) == {"holds"}


def test_failed_seeds_count_against_the_stop_and_the_verdict():
    def fragile(p_cal, y_cal, p_test, alpha, rng):
        if rng.random() < 0.25:
            raise ValueError
        return np.ones(p_test.shape, bool)

    found = row(run(**AUTO | {"methods": fragile, "max_seeds": 200}))
    assert (found.seeds + found.failed, found.coverage, found.verdict) == (200, 1, "inconclusive")


def with_a_rare_class(share):
    y = (np.arange(2000) < share * 2000).astype(int)
    return saved(pool(2000, 2)[0], y)


def test_it_waits_for_a_promised_class_that_is_covered_too_little(cli):
    Path("mine.py").write_text(
        "import numpy as np\n"
        "def stingy(p_cal, y_cal, p_test, alpha, rng):\n"
        "    return rng.random(p_test.shape) < [1, 0.87]\n"
    )
    data = with_a_rare_class(0.01)
    np.savez("p.npz", p=data["probabilities"], y=data["label"])
    Path("s.toml").write_text('methods = [{ name = "mine:stingy", promise = "each class" }]')
    done = cli(
        "run s.toml --probabilities p.npz --label y --alpha 0.1 --seeds auto --jobs 1 --no-report "
        "--check --out out"
    )
    claims = cs.load("out").claims
    assert (done.status, claims.verdict.tolist()) == (1, ["holds", "holds", "violated"])


def test_a_class_too_rare_to_decide_is_named_and_not_waited_for():
    settings = {"methods": "lac-classwise", "data": with_a_rare_class(0.02), "max_seeds": 600}
    results = run(**AUTO | settings | {"alpha": 0.5, "tolerance": 0.0001})
    assert "these seeds leave “" in told(results)


def test_both_overall_claims_of_a_twice_alpha_method_have_betting_bounds():
    results = run(**AUTO | {"methods": {"name": lac, "promise": "twice alpha"}})
    claims, coverage = results.claims, results.replications.coverage.to_numpy()
    own = claims.query("claim == 'overall' and not promised").iloc[0]
    expected = betting_bounds(coverage, 0, 0.001 / (len(claims) - 1))
    assert (own.target, own.coverage_lower, own.coverage_upper) == pytest.approx((0.9, *expected))
