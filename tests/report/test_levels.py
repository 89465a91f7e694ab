"""What the answer and the figures say of whole distributions."""

import re
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors, follow, told
from hubs import hub, long, study, wide
from legibility import faults_of
from scipy.stats import norm, poisson

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ELEVEN = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]


def normal(spread=1.0, bias=0.0, levels=(0.05, 0.25, 0.5, 0.75, 0.95), rows=2000):

    frame = errors(np.ones(rows))
    each = np.broadcast_to(spread, len(levels)) * norm.ppf(levels) + bias
    quantiles = {f"q{own:g}": frame.guess + by for own, by in zip(levels, each, strict=True)}
    return frame[["y"]].assign(week=np.arange(rows), **quantiles)


@pytest.mark.parametrize(
    ("frame", "said"),
    [
        (normal(), "fall short at no level.*run neither high nor low"),
        (normal(0.6), "too little at every level.*run neither"),
        (normal([0.7, 1.2, 1, 1.2, 0.7]), "too little at the level 90%: "),
        (
            normal(1.5, -0.5),
            "wider than they need be.* run low: (68|69|70)% of the true values lie above",
        ),
        (
            normal(1.5, 0.5),
            "wider than they need be.* run high: (68|69|70|71)% of the true values lie below",
        ),
        (normal(np.where(abs(ELEVEN - 0.5) > 0.33, 0.8, 1.3), 0, ELEVEN), "levels from 70% to 98%"),
    ],
)
@pytest.mark.parametrize("seeds", [3, 30])
def test_the_answer_starts_with_the_forecasts_as_they_stand(frame, said, seeds):
    results = study(frame, methods="uncalibrated", seeds=seeds)
    covered = results.summary.query("alpha == 0.1").coverage.item()
    first = results.answer.splitlines()[0]
    assert re.fullmatch(f"As they stand, .*: the 90% intervals cover {covered:.0%}.", first)
    assert re.search(said, told(results), re.DOTALL)


def test_without_a_median_skew_is_not_taken_for_bias():
    skewed = np.exp(
        normal(levels=(0.1, 0.9)).drop(columns="week") - errors(np.ones(2000))[["guess"]].values
    )
    for factor, said in (
        (1, "neither high nor low"),
        (0.5, "low: 2[6-9]% of the true values lie above the narrowest"),
    ):
        frame = skewed.assign(y=skewed.y / factor, mean=np.exp(0.5))
        assert re.search(f"run {said}", told(study(frame, methods="uncalibrated", seeds=30)))


def test_eleven_levels_take_no_more_room_than_one():
    one, eleven = (
        study(hub(a=normal(0.7, 0, levels), b=normal(0.7, 1, levels)), seeds=30)
        for levels in ((0.05, 0.5, 0.95), ELEVEN)
    )
    assert len(eleven.answer) < 1.15 * len(one.answer)
    assert len(repr(eleven).splitlines()) <= len(repr(one).splitlines()) + 1


def test_the_best_model_and_repair_are_chosen_for_every_level_and_can_be_shipped(cli):
    hub(vague=normal(3, 1), shifted=normal(1, 2)).to_csv("d.csv", index=False)
    first = answer(cli, "run --predictions d.csv --seeds 30 --method uncalibrated --method cqr")
    best = first.results.distributions.sort_values("wis").iloc[0]
    assert re.search(f"Use cqr with model {best.model}, .* WIS of {best.wis:.3f}", first.text)
    chosen = first.results.summary.query("chosen")
    assert chosen[["model", "method"]].values.tolist() == [[best.model, "cqr"]] * 2
    assert pd.read_csv("reports/d/distributions.csv").query("chosen").wis.item() == pytest.approx(
        best.wis
    )
    assert first.command[2:6] == ["--method", "cqr", "--model", best.model]
    follow(cli, first)
    assert Path("cqr.json").exists()


def test_a_method_that_is_short_at_one_level_is_recommended_at_none():
    """Later on, the errors that were large are huge. That costs the 90% intervals nothing."""
    frame = normal(levels=(0.01, 0.05, 0.5, 0.95, 0.99), rows=4000)
    error = frame.y - frame["q0.5"]
    frame.loc[(frame.week >= 2000) & (error.abs() > 1.8), "y"] += 9
    results = study(frame, methods="cqr", split={"time": "week"})
    in_time = results.summary.query("order == 'time'")
    assert in_time.verdict.tolist()[0] == "violated" != in_time.verdict.tolist()[1]
    assert not in_time.recommended.any() and not in_time.chosen.any()
    assert f"covers {in_time.coverage[0]:.3f} for a target of 0.98" in results.answer


def test_exact_quantiles_of_small_counts_run_neither_high_nor_low():
    y = np.random.default_rng(0).poisson(0.6, 2000)
    frame = pd.DataFrame({f"q{p}": poisson.ppf(p, 0.6) for p in (0.05, 0.5, 0.95)} | {"y": y})
    assert "neither high nor low" in told(study(frame, methods="uncalibrated", seeds=30))


def test_a_large_shortfall_in_few_groups_is_not_called_no_shortfall():
    frame = normal(0.8).assign(ward=np.arange(2000) % 12)
    said = study(frame, methods="uncalibrated", seeds=30, split={"group": "ward"}).answer
    assert "at the level 90%, which so few groups cannot tell from chance" in said


def test_two_files_are_told_apart_and_a_width_is_not_called_a_wis(cli):
    normal(0.3).to_csv("bold.csv", index=False), normal().to_csv("fair.csv", index=False)
    both = "run --predictions bold.csv --predictions fair.csv --label y --seeds 30"
    assert re.search(
        r"(?s)bold.csv\) [^.]* cover 3\d%.*fair.csv\) [^.]* cover (89|90|91)%",
        answer(cli, both).told,
    )
    normal(0.1).to_csv("later.csv", index=False)
    checked = "run --predictions fair.csv --test-file later.csv --label y --method cqr --seeds 30"
    assert re.search(
        r"would give a mean width of 1\.3\d+ at the 50% level", answer(cli, checked).told
    )


def test_the_floor_is_the_next_step_before_shipping(cli):
    errors(np.ones(600)).abs().assign(guess=0.8).to_csv("d.csv", index=False)
    first = answer(cli, "run --predictions d.csv --label y --alpha 0.02 --seeds 30")
    (second,) = follow(cli, first)
    assert "--floor" not in second.text and second.command[0] == "calibrate"
    assert cs.load_calibration("absolute.json").predict([0.5]).lower.item() == 0


def test_a_papers_table_has_the_wis_once(in_time):
    table = in_time.table().to_markdown()
    assert "wis_under" in table and "α = 0.2" not in table
    assert "α = 0.2" in in_time.table("coverage").to_markdown()


def test_each_model_of_a_wide_file_has_its_own_quarters(cli):
    frame = wide(2000)
    ends = {"q0.05": "{}-lo-90", "q0.5": "{}", "q0.95": "{}-hi-90"}
    each = [frame[list(ends)].rename(columns=lambda q, m=m: ends[q].format(m)) for m in "AB"]
    pd.concat([frame.y, each[0] + 20, each[1]], axis=1).eval("A = A * 3").to_csv(
        "d.csv", index=False
    )
    first = answer(cli, "run --predictions d.csv --label y --seeds 30 --method signed --floor 0")
    assert re.search(r"Use signed with model A.* signed with model B would save \d+%", first.text)
    assert first.command[2:4] == ["--by", "A:4"] and first.command[6:8] == ["--model", "A"]


def test_negative_bounds_of_counts_suggest_a_floor():
    counts = wide(400)
    points = {"point": "q0.5"}
    for frame, data, methods, suggested in (
        (counts, {}, "signed", True),
        (counts, points, "absolute", True),
        (counts, {"floor": 0}, "signed", False),
        (counts.assign(y=counts.y.mask(counts.index == 0, -1)), {}, "signed", False),
        (normal(rows=400) + 100, {}, "signed", False),
    ):
        assert ("--floor 0" in study(frame, data, methods=methods).answer) == suggested


def test_the_quarters_of_one_model_can_be_protected_as_the_answer_says(cli):
    hub(a=wide(2000), b=wide(2000, bias=0.5)).to_csv("d.csv", index=False)
    first = answer(cli, "run --predictions d.csv --seeds 30 --method signed --floor 0")
    assert first.command[2:6] == ["--by", "q0.5:4", "--method", "signed-mondrian"]
    second = answer(cli, first.command)
    assert second.recommended == ["signed-mondrian"] * 3


@pytest.fixture(scope="module")
def in_time():
    frame = hub(first=wide(400), second=wide(400, 0.1))
    return study(frame, {"floor": 0}, split={"time": "week"})


@pytest.mark.parametrize("name", ["levels", "wis", "fan"])
def test_the_figures_fit_a_column(in_time, name):
    assert faults_of(in_time.figure(name, width=3.25)) == []


def test_the_figures_show_the_numbers_of_the_study(in_time):
    rows = in_time.summary.query("order == 'time' and model == 'first'")
    given = rows.query("method == 'uncalibrated'")[::-1]
    line = in_time.figure("levels", model="first", methods="uncalibrated").axes[0].lines[1]
    assert line.get_xdata() == pytest.approx([50, 80, 90])
    assert line.get_ydata() == pytest.approx(100 * (given.coverage - given.target).to_numpy())
    scores = in_time.distributions.query("order == 'time'").sort_values("wis")
    widths = [
        [bar.get_width() for bar in bars] for bars in in_time.figure("wis").axes[0].containers
    ]
    assert (
        pytest.approx(scores[["wis_spread", "wis_over", "wis_under"]].values) == np.array(widths).T
    )
    figure = in_time.figure("fan", model="first")
    median, truths = figure.axes[0].lines
    series = wide(400).query("place == '06' and week >= 50")
    assert "place = 06" in figure.get_supxlabel()
    assert truths.get_ydata().tolist() == series.y.tolist()
    assert median.get_ydata() == pytest.approx(series["q0.5"].clip(0).to_numpy())


def test_a_study_without_levels_has_no_distributions():
    results = study(errors(np.ones(100)), alpha=[0.1, 0.5])
    assert results.distributions.empty and "wis" not in results.summary
    with pytest.raises(ValueError, match="nothing to show"):
        results.figure("wis")


def test_a_stored_study_of_a_long_file_is_continued_and_replayed(cli):
    long(wide()).to_csv("d.csv", index=False)
    first = answer(cli, "run --predictions d.csv --floor 0 --seeds 4")
    again = answer(cli, "run reports/d")
    assert "already in" in again.err and again.out == first.out
    assert cli("replay reports/d --seed 1").status == 0
