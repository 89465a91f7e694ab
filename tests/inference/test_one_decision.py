"""The one model and method to ship, and what a paper's table makes bold."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors, follow
from conformal_study.report.view import choose_view
from scipy.stats import norm
from support import lac, pool, row, run, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def bold(results, metric):
    lines = results.table(metric).to_markdown().splitlines()
    return [line.split()[1] for line in lines if "**" in line]


def prices(rows=4000):
    """The error's standard deviation is the prediction, and the bounds are the true quantiles."""
    guess = np.random.default_rng(1).uniform(0.2, 5, rows)
    reach = norm.ppf(0.95) * guess
    return pd.DataFrame(
        {"y": guess + errors(guess).y, "guess": guess, "lo": guess - reach, "hi": guess + reach}
    )


def test_a_method_that_neglects_the_large_predictions_is_seen_and_gets_its_remedy(cli):
    frame = prices()
    frame[["y", "guess"]].to_csv("d.csv", index=False)
    first = answer(cli, "run --predictions d.csv --label y --alpha 0.1 --seeds 40")
    reach = first.results.summary.width[0] / 2
    truth = (2 * norm.cdf(reach / frame.guess.nlargest(1000)) - 1).mean()
    assert first.claim("absolute", "highest").coverage == pytest.approx(truth, abs=0.025)
    assert first.recommended == [] and first.command[2:4] == ["--by", "guess:4"]
    (mended,) = follow(cli, first)
    assert mended.recommended == ["absolute-mondrian"]
    assert mended.results.claims.query("method == 'absolute-mondrian'").coverage.min() > 0.89


def test_the_interval_score_decides_and_not_the_width():
    def scaled(prediction, power):
        return prediction, prediction, prediction**power

    data = {"predictions": prices(), "label": "y", "point": "guess"}
    methods = [{"score": scaled, "power": power, "label": f"p{power}"} for power in (0.5, 1)]
    summary = run(data=data, methods=methods, seeds=30, alpha=0.3).summary
    assert (
        summary.width[0] < summary.width[1]
        and summary.interval_score[0] > summary.interval_score[1]
    )
    assert summary.recommended[1]


def test_quarters_are_judged_for_a_fitted_model_and_for_a_method_that_refits():
    data = {"source": "curve", "rows": 600}
    claims = run(data=data, models="linear", methods=["absolute", "cv+"], seeds=10).claims
    quarters = claims.set_index(["group", "method"]).coverage
    assert (quarters["lowest"] > 0.97).all() and (quarters["highest"] < 0.82).all()


def test_methods_that_few_rows_cannot_tell_apart_are_not_equal_unless_they_are_near():
    results = run(
        data=saved(*pool(150)), methods=["aps", "raps", "saps", "margin", "lac"], seeds=40
    )
    gap = results.comparisons.query("method == 'aps' and other == 'lac' and metric == 'avgC'").iloc[
        0
    ]
    assert gap.population_lower < 0 < 0.05 * row(results, method="lac").avgC < gap.difference
    assert not row(results, method="aps").recommended


@pytest.mark.parametrize("order", [1, -1])
def test_of_near_equals_the_one_that_is_listed_first_is_chosen(order):
    def tilted(p):
        return -p * [1.1, 1, 1, 1]

    summary = run(
        data=saved(*pool()), methods=["lac", {"score": tilted}][::order], seeds=40
    ).summary
    assert summary.recommended.all() and summary.chosen.tolist() == [True, False]


def test_of_several_fitted_models_one_pair_is_named_and_shown():
    models = [{"name": "knn", "n_neighbors": 1, "label": "poor"}, "logistic"]
    results = run(data={"rows": 1500}, models=models, methods=["aps", "lac"], alpha=[0.1, 0.2])
    chosen = results.summary.query("chosen")
    assert chosen[["model", "method"]].to_numpy().tolist() == [["logistic", "lac"]] * 2
    assert "Use lac with model logistic in both settings" in repr(results)
    assert choose_view(results._analysis).model == "logistic"
    assert choose_view(results._analysis, model="poor").model == "poor"


@pytest.mark.parametrize(
    "oracle",
    [
        "oracle",
        {"name": "oracle", "label": "truth"},
        {"name": "oracle", "temperature": 0.9},
    ],
)
def test_the_generators_own_truth_is_not_the_model_to_ship(oracle):
    poor = {"name": "knn", "n_neighbors": 15, "label": "poor"}
    results = run(data={"rows": 1500}, models=[oracle, poor], methods="lac", alpha=0.1)
    assert results.summary.avgC.iloc[0] < results.summary.avgC.iloc[-1]
    assert results.summary.query("chosen").model.tolist() == ["poor"]
    assert "Use lac with model poor" in repr(results)


def test_of_several_columns_of_predictions_one_is_named_tabled_and_calibrated(cli):
    area = np.tile(["town", "farm"], 1000)
    frame = errors(np.where(area == "farm", 1.2, 1), area=area)
    frame.assign(poor=errors(np.full(2000, 2), seed=1).y).to_csv("d.csv", index=False)
    flags = "--point poor --point guess --by area --method absolute-mondrian --seeds 30"
    found = answer(cli, f"run --predictions d.csv --label y --alpha 0.1 {flags}")
    assert found.results.summary.chosen.tolist() == [False, True]
    assert "Use absolute-mondrian with point = guess" in found.text
    assert choose_view(found.results._analysis).where().startswith("point = guess")
    follow(cli, found)
    assert cs.load_calibration("absolute-mondrian.json").thresholds.threshold.max() < 2.2


@pytest.mark.parametrize(("same_rows", "chosen"), [(True, [False, True]), (False, [True, True])])
def test_files_are_rivals_only_if_they_hold_the_same_rows(here, same_rows, chosen):
    p, y = pool(1000)
    pd.DataFrame(p).assign(y=y).to_csv("good.csv", index=False)
    blurred = pd.DataFrame((p + pool(1000, seed=1)[0]) / 2).assign(y=y)
    blurred[:: 1 if same_rows else -1].to_csv("poor.csv", index=False)
    grid = {"data.probabilities": ["poor.csv", "good.csv"]}
    study = cs.Study(data={"label": "y"}, grid=grid, methods="lac", seeds=30, alpha=0.1)
    assert cs.run(study, jobs=1).summary.chosen.tolist() == chosen


def test_bold_speaks_of_the_file_and_treats_a_users_method_as_a_built_in_one():
    results = run(
        data=saved(*pool(300)), methods=["aps", "lac", {"name": lac, "label": "own"}], seeds=60
    )
    assert set(results.summary.verdict) == {"inconclusive"}
    assert bold(results, "avgC") == ["lac", "own"]


@pytest.mark.parametrize(
    ("rows", "methods", "ranked"),
    [(4000, ["lac", "aps"], True), (60, ["lac", "aps"], False), (4000, ["aps", "top-k"], False)],
)
def test_ssc_is_bold_only_where_it_rests_on_enough_rows_of_several_sizes(rows, methods, ranked):
    results = run(data=saved(*pool(rows, classes=3)), methods=methods, metrics="SSC", seeds=40)
    assert bool(bold(results, "SSC")) == ranked == ("SSC" in set(results.comparisons.metric))
    assert ("SSC_pooled" in results.table().to_markdown()) != ranked


def test_the_pooled_ssc_of_one_size_has_the_error_of_the_coverage():
    data = {"predictions": errors(np.ones(500)), "label": "y"}
    found = row(run(data=data, methods="absolute", seeds=40))
    assert (found.SSC_pooled, found.SSC_pooled_se) == pytest.approx(
        (found.coverage, found.coverage_se)
    )


@pytest.mark.parametrize(("seeds", "best"), [("auto", ["steady"]), (100, [])])
def test_an_experiment_does_not_rank_costs_before_a_rare_dear_seed_can_show(seeds, best):
    """In truth `gambler` costs 5.5, but in 199 of 200 seeds only 0.5."""
    costs = {"gambler": lambda u: 0.5 + 1000 * (u < 0.005), "steady": lambda u: 1 + u / 100}
    promise = {"quantity": "right", "at_least": 0.5}
    methods = [
        {"name": lambda u, _, c=c: {"right": 1, "cost": c(u)}, "label": label, "promise": promise}
        for label, c in costs.items()
    ]
    data, metrics = {"source": lambda rng: rng.random()}, {"name": "cost", "better": "lower"}
    study = cs.Study(task="experiment", data=data, methods=methods, metrics=metrics, seeds=seeds)
    results = cs.run(study, jobs=1)
    assert set(results.summary.verdict) == {"holds"}
    assert results.summary.query("recommended").method.tolist() == best
    assert best or (
        "--" not in repr(results) and 'seeds="auto"' in repr(results) and not bold(results, "cost")
    )
