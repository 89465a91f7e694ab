"""What the answer and the figures say of horizons and series."""

import re

import numpy as np
import pytest
from answers import answer, follow, told
from backtests import backtest, dated, study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RUN = "run --predictions b.csv --label y --time ds --alpha 0.1 --seeds 1"


def missing(per_hundred):
    """The threshold is 1, and so many of each horizon's 100 test rows lie beyond it."""
    frame = backtest(200, len(per_hundred))
    misses = np.take(per_hundred, frame.ds - frame.cutoff - 1)
    return dated(frame.assign(y=np.where(frame.cutoff >= 200 - misses, 2.0, 1.0)))


def test_the_answer_shares_the_shortfall_among_the_horizons():
    results = study(missing([0, 20, 40]))
    assert "has 75% of its shortfall at horizon 3" in told(results)
    lines = re.findall(r"^\d +100 +(\d+)% +([\d.]+) \(2.000\)$", told(results), re.MULTILINE)
    assert lines == [("0", "1.000"), ("25", "0.800"), ("75", "0.600")]
    coverage, width = (ax.lines[-1].get_xydata() for ax in results.figure("horizons").axes)
    assert (coverage.tolist(), width[:, 1].tolist()) == ([[1, 1], [2, 0.8], [3, 0.6]], [2] * 3)


def test_a_shortfall_that_chance_explains_is_not_shared_out():
    assert "of its shortfall" not in repr(study(missing([8, 10, 12])))


def test_the_time_axis_has_the_dates_of_the_test_rows():
    labels = study(missing([0, 0])).figure("time").axes[-1].get_xticklabels()
    assert [label.get_text() for label in labels] == ["2024-04-11", "2024-05-31", "2024-07-20"]


def test_time_alone_gives_a_threshold_for_each_horizon(cli):
    dated(backtest(1000, 4)).to_csv("b.csv", index=False)
    found = answer(cli, RUN)
    assert "“cutoff” is taken for" in found.text
    assert found.claim("absolute", "4").coverage < 0.8
    assert found.recommended == ["absolute-mondrian"]


def test_the_steps_lead_to_each_series_and_the_worst_are_named(cli):
    frame = backtest(120, 1, series=50)
    frame.assign(y=frame.y * np.where(frame.unique_id == 17, 9, 1)).to_csv("b.csv", index=False)
    each = follow(cli, answer(cli, f"{RUN} --cutoff cutoff --method absolute-aci"))[0]
    assert re.search(r"share of rows.*\nunique_id = 17 ", each.told)
    assert each.recommended[0].endswith("-mondrian")
    ax = each.results.figure("many-subgroups").axes[0]
    found, by_chance = (patch.get_data().values.sum() for patch in ax.patches)
    assert (found, by_chance) == pytest.approx((50, 50))
    assert ax.get_xlabel().startswith("lowest\n17: ")


def test_few_cutoffs_are_not_mistaken_for_a_change(cli):
    backtest(5, 7, series=50).to_csv("b.csv", index=False)
    found = answer(cli, f"{RUN} --cutoff cutoff")
    assert "says nothing of them: 3, 4, 5, 6, 7." in found.text
    plain = found.results.summary.iloc[0]
    assert (plain.n_calibration, plain.n_test) == (2 * 50, 3 * 2 * 50) and plain.coverage > 0.85
    assert "backtest at more cutoffs" in found.next_step


@pytest.mark.parametrize(("misses", "excused"), [(16, True), (30, False)])
def test_a_small_shortfall_of_overlapping_forecasts_may_be_chance(misses, excused):
    assert ("which chance can explain" in repr(study(missing([misses] * 3)))) == excused
