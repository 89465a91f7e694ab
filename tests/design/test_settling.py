"""A default study tests the rows that its user will meet, as the file's columns suggest."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors
from scipy.stats import norm
from support import row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS = pd.date_range("2020-01-01", periods=2000)
GROWING = errors(np.linspace(1, 2.5, 2000), day=DAYS)
RUN = "run --predictions d.csv --label y --point guess --alpha 0.1"


def study(frame, **settings):
    return run(data={"predictions": frame, "label": "y", "point": "guess"}, **settings)


def orders(customers, seed=0):
    """A customer's habit has a standard deviation of 7, which no feature foretells."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(customers), 20)
    income, age, habit = rng.normal([50, 40, 0], [10, 10, 7], (customers, 3))[who].T
    spend = income + habit + rng.normal(0, 2, len(who))
    return pd.DataFrame({"customer": who, "income": income, "age": age, "spend": spend})


def on_orders(frame, **settings):
    data = {"table": frame, "label": "spend", "regression": True, "drop": "customer"}
    return run(data=data, models="knn", **settings)


def test_the_recommended_intervals_are_wide_enough_for_new_customers():
    least = 2 * norm.ppf(0.95) * np.hypot(7, 2)  # of any interval that covers 0.9 of those
    by_group, by_row = (
        on_orders(orders(150), methods=methods, split=split, seeds=5)
        for methods, split in ((None, {}), ("absolute", {"group": False}))
    )
    chosen = row(by_group, chosen=True)
    assert (chosen.method, chosen.n_test) == ("absolute-hierarchical", 15)
    assert row(by_row).width < least / 2 and least < chosen.width
    assert "“customer”" in repr(by_group) and "repeated id" not in repr(by_row)


def test_too_few_groups_give_the_plain_coverage_and_name_the_flag():
    results = on_orders(orders(30), seeds=5, methods=["absolute", "absolute-hierarchical"])
    plain = row(results, method="absolute").coverage
    assert not results.summary.recommended.any()
    for said in ("too few for a finite threshold", f"absolute covers {plain:.3f}", "--no-group"):
        assert said in repr(results)


@pytest.mark.parametrize(("values", "units"), [(19, 950), (20, 10)])
def test_an_id_needs_twenty_values_and_the_answer_speaks_only_of_fewer(values, units):
    results = study(errors(np.ones(1900), store=np.arange(1900) % values), methods="absolute")
    assert row(results).n_calibration == units
    assert ("speaks only of those" in repr(results)) == (values < 20)


def test_an_id_that_is_judged_as_subgroups_or_names_a_series_is_no_group():
    frame = errors(np.ones(2000), store=np.arange(2000) % 40, t=np.arange(2000) // 40)
    for settings in ({"by": "store"}, {"split": {"time": "t"}}):
        assert set(study(frame, methods="absolute", **settings).summary.n_calibration) == {1000}


def test_a_count_of_rows_becomes_that_share_of_the_groups():
    frame = errors(np.ones(1000), id=np.arange(1000) // 5)
    assert row(study(frame, methods="absolute", split={"calibration": 300})).n_calibration == 60


@pytest.mark.parametrize("name", ["date", "Order Date", "event_timestamp"])
def test_dates_that_a_spreadsheet_saved_as_numbers_are_known_by_their_name(name):
    frame = GROWING.drop(columns="day").assign(**{name: 43831 + np.arange(2000)})
    assert row(study(frame, methods="absolute", seeds=2), order="time").verdict == "violated"


@pytest.mark.parametrize("other", [{}, {"customer": np.arange(2000) % 50}, {"born": DAYS[::-1]}])
def test_dates_in_whose_order_it_falls_short_make_it_a_study_in_time_order(other):
    scores = GROWING.y.abs()
    truth = (scores[1000:] <= np.sort(scores[:1000])[900]).mean()
    results = study(GROWING.assign(**other).sample(frac=1, random_state=0), seeds=2)
    plain = row(results, order="time", method="absolute")
    assert (plain.coverage, plain.verdict, plain.recommended) == (truth, "violated", False)
    assert f"it covers {truth:.3f}" in results.answer and "column “day”" in results.answer
    assert "absolute-aci" in set(results.summary.method)


def test_the_figure_of_verdicts_shows_the_later_rows_and_not_the_shuffled_ones():
    results = study(GROWING, methods="absolute", seeds=2)
    drawn = results.figure("verdicts").axes[0].lines[-1].get_xdata()
    assert drawn == pytest.approx([row(results, order="time").coverage - 0.9])


def test_steady_dates_change_no_number_and_the_answer_gives_their_coverage():
    steady = errors(np.ones(2000), day=DAYS)
    dated, plain = study(steady), study(steady.drop(columns="day"))
    pd.testing.assert_frame_equal(dated.summary, plain.summary)
    in_order = study(steady, split={"time": "day"}, methods="absolute").summary.coverage[0]
    assert f"absolute covers {in_order:.3f}, which " in repr(dated)


def test_a_named_group_does_not_hide_the_dates():
    frame = GROWING.assign(who=np.arange(2000) // 4)
    assert study(frame, split={"group": "who"}, seeds=2).summary.order[0] == "time"


def test_a_missing_date_does_not_hide_the_others():
    with pytest.raises(ValueError, match="row 7, column 'day': the time is missing"):
        study(GROWING.assign(day=GROWING.day.where(GROWING.index != 7)))


def test_several_models_on_one_file_get_one_design():
    frame = GROWING.assign(scaled=GROWING.y - errors(np.ones(2000), seed=1).y)
    data = {"predictions": frame, "label": "y"}
    grid = {"data.point": ["scaled", "guess"]}
    summary = run(data=data, grid=grid, methods="absolute", seeds=2).summary
    assert summary.order.tolist() == ["time", "shuffled"] * 2


def test_scores_are_tried_in_the_order_of_their_dates_too():
    rng, fraud = np.random.default_rng(0), np.arange(2000) % 4 == 0
    frame = pd.DataFrame({"y": fraud, "score": rng.normal(fraud * np.linspace(4, 1, 2000))})
    data = {"scores": frame.assign(day=DAYS), "label": "y", "score": "score"}
    results = cs.run(cs.Study(data=data, alpha=0.1, seeds=2, methods="recall"), jobs=1)
    assert row(results, order="time").verdict == "violated"


def test_the_flags_turn_both_off_also_for_a_stored_study(cli):
    GROWING.assign(customer=np.arange(2000) % 50).to_csv("d.csv", index=False)
    first = answer(cli, f"{RUN} --seeds 2")
    assert "“day”" in answer(cli, "run reports/d --seeds 3").text
    assert "equals the stored" in cli("replay reports/d --seed 0").out
    groups = answer(cli, "run reports/d --no-time --out groups")
    rows = answer(cli, "run groups --no-group --out rows")
    sizes = [own.results.summary.n_calibration[0] for own in (first, groups, rows)]
    assert sizes == [1000, 25, 1000] and rows.recommended == ["absolute"]
    assert cli(f"{RUN} --time day --no-time").status == 2


@pytest.mark.parametrize(
    ("columns", "flag", "breach"),
    [
        ({"day": DAYS}, "--no-time", "time order"),
        ({"id": np.arange(2000) % 50}, "--no-group", "group"),
    ],
)
def test_calibrate_reads_a_file_as_run_does(cli, columns, flag, breach):
    GROWING.drop(columns="day").assign(**columns).to_csv("d.csv", index=False)
    command = f"{RUN.replace('run', 'calibrate')} --method absolute"
    assert (
        f"promises nothing under a split {'in' if 'time' in flag else 'by'} {breach}"
        in cli(command).out
    )
    assert "for at least 90% of new rows" in cli(f"{command} {flag}").out


def stores(name="store", count=40, rows=12_000):
    store = np.random.default_rng(1).integers(1, count + 1, rows)
    return errors(np.where(store % 10 == 7, 4, 1), **{name: store})


def test_each_store_is_a_subgroup_and_its_mondrian_threshold_covers_it():
    results = study(stores(), by="store", seeds=40)
    claims = results.claims.query("claim == 'store'").set_index(["method", "group"]).coverage
    assert claims["absolute"]["7"] == pytest.approx(2 * norm.cdf(2 / 4) - 1, abs=0.05)
    assert len(claims["absolute-mondrian"]) == 40 and claims["absolute-mondrian"].min() > 0.88
    assert row(results, chosen=True).method == "absolute-mondrian"


@pytest.mark.parametrize(
    ("by", "rows", "alpha", "count"),
    [
        ("age", 4000, 0.1, 40),  # each value has about 50 calibration rows, and needs 20
        ("age", 4000, [0.02, 0.1], 4),
        ("age", 1000, 0.1, 4),
        ("zip_code", 1000, 0.1, 40),
        ("age:each", 1000, 0.1, 40),
        ("age:5", 4000, 0.1, 5),
    ],
)
def test_whole_numbers_are_cut_only_where_they_are_too_thin(by, rows, alpha, count):
    name = by.partition(":")[0]
    frame = stores(name, rows=rows)
    claims = study(frame, by=by, alpha=alpha, methods="absolute", seeds=2).claims
    assert claims.query("claim == @name").group.nunique() == count


@pytest.mark.parametrize(("by", "message"), [("age:1", "2 to 1,000"), ("town:4", "no numbers")])
def test_ranges_that_cannot_be_cut_are_refused(by, message):
    with pytest.raises(ValueError, match=message):
        study(stores("age", rows=100).assign(town="a"), by=by)
