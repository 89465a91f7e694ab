"""Experiments with a truth, and finished simulations."""

import math
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from conformal_study.design.studyfile import read_settings
from conformal_study.inference.bounds import lower_bound, more_to_pass
from conformal_study.report.phrases import to_its_error
from estimates import estimator, judged, simulated
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from support import ROOT, row

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MEASURES = ["bias", "empse", "modelse", "relerror", "mse", "coverage", "becover", "power"]
WITH_ERRORS = [name + end for name in MEASURES for end in ("", "_se")]
SHIPPED = ROOT / "simulations/estimators.toml"


def normal(rng, effect=1):
    return effect + rng.standard_normal()


def sound(data, alpha):
    return {"estimate": data, "se": 1}


def run(*methods, out=None, **more):
    usual = {"task": "experiment", "data": {"source": normal}, "truth": 1, "seeds": 60}
    study = cs.Study(**usual | {"methods": list(methods)} | more)
    return cs.run(study, out=out, jobs=1, report=False)


def test_every_measure_by_hand():
    found = row(judged(pd.DataFrame({"est": [1, 2, 3, 6], "se": [1, 1, 0.4, 2]}), truth=2))
    empse, modelse, variance = math.sqrt(14 / 3), math.sqrt(1.54), 8.5392 / 3
    expected = {
        "bias": (1, empse / 2),
        "empse": (empse, empse / math.sqrt(6)),
        "modelse": (modelse, math.sqrt(variance / 16 / 1.54)),
        "relerror": (
            modelse / empse - 1,
            modelse / empse * (variance / 16 / 1.54**2 + 1 / 6) ** 0.5,
        ),
        "mse": (4.5, math.sqrt(59) / 2),
        "coverage": (0.5, 0.25),
        "becover": (0.75, math.sqrt(3) / 8),
        "power": (0.75, math.sqrt(3) / 8),
    }
    assert found[WITH_ERRORS].tolist() == pytest.approx(np.ravel(list(expected.values())))


@settings(max_examples=8, deadline=None)
@given(st.floats(1e-9, 1e9), st.floats(-100, 100))
def test_the_measures_follow_a_change_of_units(scale, shift):
    table = simulated(40, biased=estimator(0.5, se=np.linspace(0.5, 1, 40)))
    moved = table.assign(estimate=(table.estimate + shift) * scale, se=table.se * scale)
    before, after = row(judged(table)), row(judged(moved, truth=(1 + shift) * scale))
    powers = {"bias": 1, "empse": 1, "modelse": 1, "mse": 2, "relerror": 0, "becover": 0}
    for name, power in powers.items():
        columns = [name, f"{name}_se"]
        assert (after[columns] / scale**power).tolist() == pytest.approx(before[columns].tolist())


@pytest.fixture(scope="module")
def shipped():
    grid = {"data.clusters": [5], "data.correlation": [0.4], "data.effect": [0, 1.5]}
    return cs.run(cs.Study(**read_settings(SHIPPED) | {"grid": grid, "seeds": 4000}), jobs=1)


def exactly(method, k=5, correlation=0.4, effect=1.5):
    """From the normal, chi-squared and noncentral t laws."""
    between, values = 1 + 3 * correlation, 4 * k  # the variance of a cluster's mean, times 4
    empse, kept = math.sqrt(between / values), 0.8 if method == "shrunk" else 1
    reach = stats.norm.ppf(0.975) if method == "normal" else stats.t.ppf(0.975, k - 1)

    def holds(distance):
        """The probability that the interval holds a point so far from the mean estimate."""
        return np.diff(stats.nct.cdf([-reach, reach], k - 1, distance / (kept * empse)))[0]

    modelse = kept * empse
    if method == "unclustered":
        parts = np.array([between, 1 - correlation]) / (values - 1) / values
        modelse, reach = math.sqrt(parts @ [k - 1, 3 * k]), stats.t.ppf(0.975, values - 1)
        x, y = np.meshgrid(*[np.linspace(0, 70, 351)] * 2)
        density = stats.chi2.pdf(x, k - 1) * stats.chi2.pdf(y, 3 * k)
        half = reach * np.sqrt(parts[0] * x + parts[1] * y)

        def holds(distance):
            inside = np.diff(stats.norm.cdf([-half, half], distance, empse), axis=0)[0]
            return integrate.simpson(integrate.simpson(inside * density, dx=0.2), dx=0.2)

    bias, empse_kept = (kept - 1) * effect, kept * empse
    figures = bias, empse_kept, modelse, modelse / empse_kept - 1, bias**2 + empse_kept**2
    return dict(
        zip(MEASURES, [*figures, holds(bias), holds(0), 1 - holds(kept * effect)], strict=True)
    )


@pytest.mark.parametrize(
    ("method", "cause"),
    [("student", ""), ("normal", "neither"), ("unclustered", "se too small"), ("shrunk", "bias")],
)
def test_the_shipped_study_against_its_exact_values(shipped, method, cause):
    found = row(shipped, method=method, cell=1)
    for name, exact in exactly(method).items():
        assert found[name] == pytest.approx(exact, abs=4 * found[f"{name}_se"] + 1e-3), name
    assert (found.cause, found.verdict == "violated") == (cause, bool(cause))


def test_the_shipped_study_recommends_the_lowest_mse_that_does_not_fail(shipped):
    assert shipped.summary.query("chosen").method.tolist() == ["shrunk", "student"]
    assert "Unless you know which setting your data are like, use student." in shipped.answer


def test_a_file_of_its_seeds_gives_the_same_summary(shipped):
    table = shipped.replications.rename(columns={"data.effect": "effect"})
    columns = ["seed", "method", "effect", "estimate", "se", "lower", "upper"]
    again = judged(table[columns].sample(frac=1, random_state=0), "effect").summary
    columns = [*WITH_ERRORS, "verdict", "cause", "chosen", "coverage_lower", "coverage_upper"]
    one, other = (own.set_index(["data.effect", "method"]) for own in (shipped.summary, again))
    pd.testing.assert_frame_equal(one[columns], other.loc[one.index, columns])


@pytest.mark.parametrize(
    ("method", "cause", "said"),
    [
        (estimator(bias=1), "bias", "because its estimate is biased, by 0.9"),
        (estimator(se=0.7), "se too small", "its standard error is 30% too small"),
        (estimator(bias=5, se=0.7), "bias and se too small", "too small"),
        (estimator(bias=0.6, se=0.3), "bias and se too small", "is biased"),
        (estimator(bias=0.1, se=0.5), "se too small", "too small"),  # real, but of no account
        (estimator(bias=2, se=0.98), "bias", "Without the bias"),
        (lambda e: {"estimate": 1 + e, "se": np.resize([0.2, 1.4], len(e))}, "neither", "noisy"),
        (
            lambda e: {"estimate": 1 + e, "se": 1, "ll": e - 0.645, "ul": e + 2.645},
            "neither",
            "α = 0.1",
        ),
        (lambda e: {"estimate": 1 + e, "lower": e, "upper": e + 2}, "not bias", "too narrow"),
        (lambda e: {"lower": e, "upper": e + 2}, "unknown", "gives no estimate"),
    ],
)
def test_why_an_interval_fails(method, cause, said):
    results = judged(simulated(20_000, own=method))
    assert (row(results).verdict, row(results).cause) == ("violated", cause)
    assert said in told(results).replace("by 1.0", "by 0.9")


def test_a_method_that_is_not_shown_to_fail_is_recommended_as_such():
    methods = {"wide": estimator(spread=2), "sound": estimator(), "sure": estimator(0, 0.5, 0.2)}
    results = judged(simulated(400, **methods))
    assert results.summary.verdict.tolist() == ["inconclusive", "inconclusive", "violated"]
    assert results.summary.chosen.tolist() == [False, True, False]
    assert "is not yet shown to hold" in results.answer and "provisional" not in results.answer
    assert "provisional" in judged(simulated(200, **methods)).answer


def test_of_equal_estimates_the_sound_interval_comes_first_and_then_the_narrow_one():
    methods = {"short": estimator(se=0.9), "vast": estimator(se=9), "sound": estimator(se=1.02)}
    results = judged(simulated(500, **methods))
    assert results.summary.verdict[0] == "inconclusive"
    assert results.summary.query("chosen").method.tolist() == ["sound"]


def test_a_recommendation_says_what_is_wrong_with_its_interval():
    risky = judged(simulated(500, short=estimator(se=0.88), safe=estimator(spread=1.2, se=1.4)))
    assert "probably fails, though that is not yet shown.\nsafe is the safer" in risky.answer
    assert "wider than it need be" in judged(simulated(vast=estimator(se=9))).answer


def test_methods_are_compared_on_the_same_seeds_even_if_they_fail():
    table = simulated(sound=estimator(), biased=estimator(bias=1, spread=0.9))
    gap = judged(table).comparisons.set_index("metric").loc["mse"]
    squares = (table.pivot(index="rep", columns="method", values="estimate") - 1) ** 2
    paired = stats.ttest_rel(squares.sound, squares.biased).confidence_interval()
    assert (gap.lower, gap.upper) == pytest.approx(tuple(paired))


def test_failures_are_counted_and_cannot_win():
    shy = estimator(spread=1.1, fails=lambda errors: abs(errors) > 1.5)
    results = judged(table := simulated(shy=shy, sound=estimator()))
    lost, found = table.estimate.isna().sum(), row(results, method="shy")
    assert (found.failed, found.seeds, found.coverage) == (lost, 1000 - lost, 1)
    assert found.mse < row(results, method="sound").mse
    assert (found.verdict, found.recommended, results.check()) == ("inconclusive", False, 1)
    assert not judged(simulated(shy=shy)).summary.recommended.any()
    for text in (results.answer, results.table().to_markdown()):
        assert f"shy in {lost} of 1,000" in text


def test_a_few_failures_gain_nothing_in_the_ranking():
    def wild(spread, fails=lambda errors: False):
        def columns(errors):
            size = np.where(abs(errors) > 2.9, 30, spread)
            return estimator(spread=size, fails=fails)(errors)

        return columns

    results = judged(simulated(shy=wild(1.2, lambda errors: abs(errors) > 2.9), sound=wild(1)))
    shy, whole = results.summary.itertuples()
    assert 0 < shy.failed <= 10 and shy.mse < whole.mse / 2
    assert (shy.chosen, whole.chosen) == (False, True)
    assert judged(simulated(shy=wild(1, lambda errors: abs(errors) > 2.9))).summary.chosen.all()


@pytest.mark.parametrize(
    "lost",
    [
        None,
        {},
        {"estimate": math.nan, "se": 1},
        {"estimate": 1, "se": None},
        {"estimate": math.inf, "se": 1},
        {"estimate": 1, "se": math.inf},
        {"estimate": 1, "se": -1},
        {"estimate": 1, "lower": 2, "upper": 0},
        {"estimate": math.nan, "se": 1, "seconds": 3},
    ],
)
def test_a_seed_without_an_estimate_has_failed(lost):
    results = run(lambda data, alpha: lost if data > 2 else sound(data, alpha))
    hard = (run(sound).replications.estimate > 2).sum()
    assert hard > 3 and (row(results).failed, row(results).seeds) == (hard, 60 - hard)


def test_a_seed_that_leaves_its_interval_out_counts_against_the_verdict():
    def coy(data, alpha):
        return sound(data, alpha) if abs(data - 1) < 1 else {"estimate": data}

    results = run(coy, seeds=1200)
    assert (row(results).coverage, row(results).verdict) == (1, "inconclusive")
    assert "in which se has no value" in results.answer


def test_failures_that_no_seeds_can_outweigh_end_the_run():
    results = run(lambda data, alpha: None if data > 2 else sound(data, alpha), seeds="auto")
    assert 3000 <= row(results).seeds + row(results).failed < 4000


def test_estimates_alone_are_ranked_and_get_no_verdict():
    methods = [{"name": lambda x, a, k=k: {"estimate": k * x}, "label": f"x{k}"} for k in (1, 0.5)]
    summary = run(*methods, seeds="auto").summary
    assert (summary.verdict.tolist(), summary.chosen.tolist()) == (["", ""], [False, True])
    assert summary.mse.tolist() == pytest.approx([1, 0.5], abs=0.08)
    beside = run(sound, methods[1], seeds=400)
    assert beside.summary.chosen.tolist() == [True, False]
    assert "gives no interval" in beside.answer


def test_bounds_alone_are_ranked_by_their_width():
    def within(reach):
        return lambda errors: {"lower": 1 + errors - reach, "upper": 1 + errors + reach}

    summary = judged(simulated(wide=within(3), sound=within(2), short=within(1))).summary
    assert summary.chosen.tolist() == [False, True, False] and summary.mse.isna().all()


@pytest.mark.parametrize(
    ("name", "best"), [("bias", "fair"), ("empse", "steady"), ("mse", "steady")]
)
def test_any_measure_can_decide(name, best):
    table = simulated(steady=estimator(-0.3, 0.5, 0.7), fair=estimator(0.05))
    better = "zero" if name == "bias" else "lower"
    summary = judged(table, metrics=[{"name": name, "better": better}]).summary
    assert summary.query("chosen").method.tolist() == [best]


def test_a_truth_may_differ_between_repetitions():
    table, truths = simulated(), np.random.default_rng(1).normal(0, 5, 1000)
    moved = judged(table.assign(estimate=table.estimate + truths, theta=1 + truths), "theta")
    same = [name for name in WITH_ERRORS if not name.startswith("power")]
    assert row(moved)[same].tolist() == pytest.approx(row(judged(table))[same].tolist())


def test_a_test_of_size_goes_beside_the_coverage():
    size = {"quantity": "power", "at_most": "alpha", "where": {"data.effect": 0}}
    grid = {"data.effect": [0, 2]}
    results = run({"name": sound, "promise": size}, truth="data.effect", grid=grid)
    assert results.claims.quantity.tolist() == ["coverage", "power", "coverage"]
    assert results.summary.truth.tolist() == [0, 2]


@pytest.mark.parametrize(("share", "level"), [(0.95, 0.94), (0.07, 0.05)])
def test_so_many_more_repetitions_decide_nine_times_in_ten(share, level):
    values = np.arange(400) < round(400 * share)
    more, rng = int(more_to_pass(1.0 * values, level, 0.001)), np.random.default_rng(0)
    grown = (np.append(values, rng.random(more) < share) * 1.0 for _ in range(200))
    assert 0.85 < np.mean([lower_bound(own, 0.001) >= level for own in grown]) < 0.97


def test_an_open_verdict_says_how_many_more_repetitions_it_needs():
    results = judged(simulated(400))
    more = row(results).seeds_needed - 400
    said = int(results.answer.split("which about ")[1].split()[0].replace(",", ""))
    assert 2000 < more <= said < 1.1 * more and "--seeds" not in repr(results)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"truth": "data.size"}, "not 'data.size'"),
        ({"truth": math.nan}, "truth cannot be nan"),
        ({"task": "regression"}, "is for experiments"),
        ({"methods": [{"name": sound, "promise": {"quantity": "mse", "at_most": 1}}]}, "--require"),
        ({"metrics": ["estimate"]}, "no measure"),
    ],
)
def test_what_makes_no_sense_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        run(sound, **given)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (0.5, 'such as {"estimate"'),
        ({"est": 1, "sd": 1}, "got est, sd"),
        ({"estimate": 1, "lower": 0}, "both `lower` and `upper`"),
        ({"estimate": 1, "se": 1, "power": 1}, "'power', so that name is reserved"),
    ],
)
def test_a_wrong_output_says_what_is_expected(output, message):
    assert message in run(lambda data, alpha: output, seeds=1).replications.error[0]


def test_another_truth_is_another_study(here):
    run(sound, out="out")
    with pytest.raises(ValueError, match="truth was 1.0, is now 2.0"):
        run(sound, out="out", truth=2)


def test_a_folder_follows_its_file_as_that_grows(cli):
    simulated(100).to_csv("a.csv", index=False)
    assert cli("run --results a.csv --truth 1 --jobs 1 --no-report").status == 0
    assert cli("run reports/a --alpha 0.1 --jobs 1 --no-report").status == 0
    assert cs.load("reports/a").summary.seeds.tolist() == [100, 100]
    assert "equals the stored results" in cli("replay reports/a --seed 7").out
    simulated(300, sound=estimator(), new=estimator()).to_csv("a.csv", index=False)
    assert "a.csv has changed" in cli("run reports/a --jobs 1 --no-report").err
    assert cli("run reports/a --overwrite --jobs 1 --no-report").status == 0
    assert cs.load("reports/a").summary.seeds.tolist() == [300] * 4


def test_the_name_of_a_method_in_a_file_is_never_run(cli):
    Path("trap.py").write_text("open('sprung', 'w')")
    simulated(40, **{"trap:go": estimator(), "50%3A": estimator()}).to_csv("a.csv", index=False)
    for command in ("run --results a.csv --truth 1", "run reports/a"):
        assert cli(f"{command} --jobs 1 --no-report").status == 0
    assert cli("replay reports/a --seed 0").status == 0
    assert cs.load("reports/a").summary.method.tolist() == ["trap:go", "50%3A"]
    assert not Path("sprung").exists()


def test_the_flag_for_the_truth_is_no_parameter_of_the_generator(cli):
    command = ["run", str(SHIPPED), "--truth", "0.5", "--seeds", "2", "--jobs", "1", "--no-report"]
    assert cli(command).status == 0
    assert set(cs.load("reports/estimators").summary.truth) == {0.5}


def test_a_diverged_estimate_is_written_briefly():
    assert to_its_error(9.23e22, 3e21) == "9.2e22 ± 0.3e22"
    assert to_its_error(-4.07e-24, 1.2e-26) == "−4.07e−24 ± 0.01e−24"
