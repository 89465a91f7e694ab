"""Small scenarios: what is recommended, what the answer states, and that its commands run."""

import html
import re
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import answer, errors, follow, next_step, rare_class
from support import pool, run, saved

SETS = "run --probabilities d.csv --label y --alpha 0.1 --seeds 40"
INTERVALS = "run --predictions d.csv --label y --point guess --alpha 0.1 --seeds 40"
IN_TIME = f"{INTERVALS} --seeds 2 --time t --calibration 300"
MINE = """
import conformal_study as cs

def lac(p_cal, y_cal, p_test, alpha):
    return cs.predict_sets("lac", p_cal, y_cal, p_test, alpha)

def short(p_cal, y_cal, p_test, alpha, by=3):
    return lac(p_cal, y_cal, p_test, by * alpha)

def flaky(p_cal, y_cal, p_test, alpha, rng):
    return lac(p_cal, y_cal, p_test, alpha) if rng.random() > 0.1 else None
"""


@pytest.fixture
def ask(cli):
    Path("mine.py").write_text(MINE)

    def ask(command, frame=None, study=""):
        if frame is not None:
            frame.to_csv("d.csv", index=False)
        Path("s.toml").write_text(study)
        return answer(cli, command)

    return ask


def two_areas(ratio, rows=4000):
    area = np.tile(["town", "farm"], rows // 2)
    return errors(np.where(area == "farm", ratio, 1), area=area)


def growing(rows=1500):
    return errors(np.linspace(1, 3, rows), t=np.arange(rows))


def test_a_neglected_class_stops_the_recommendation_until_its_form_is_added(ask, cli):
    first = ask(SETS, rare_class())
    assert first.recommended == [] and "Use " not in first.text
    covered = first.claim("lac", "ill").coverage
    assert covered < 0.3 and f"covers only {covered:.3f} of the rows of class “ill”" in first.text
    assert first.command == ["run", "reports/d", "--method", "lac-classwise"]
    second = follow(cli, first)[0]
    assert second.recommended == ["lac-classwise"] and "1 of 4 summary rows are new" in second.err
    assert re.search(r"lac would save \d+%.*class “ill”", second.text)


def test_a_neglected_class_stops_the_hierarchical_form_too(ask, cli):
    first = ask(f"{SETS} --group id", rare_class().assign(id=np.arange(3000) // 5))
    assert first.recommended == [] and "lac-hierarchical covers only" in first.text
    assert "where lac-classwise may help" in first.text
    second = follow(cli, first, most=1)[0]
    covered = second.claim("lac-classwise", "ill").coverage
    assert second.recommended == [] and f"lac-classwise covers only {covered:.3f} of" in second.text


def test_a_theorem_is_recommended_before_the_seeds_confirm_it(ask, cli):
    study = 'models = "oracle"\ndata = { rows = 2000 }'
    found = ask(
        "run s.toml --method lac --method aps-inclusive --alpha 0.1 --seeds 40", None, study
    )
    assert found.results.summary.verdict.tolist() == ["inconclusive", "holds"]
    assert found.recommended == found.bold("avgC") == ["lac"]
    assert found.command[-2:] == ["--seeds", "auto"] and not re.search(r"\d", found.next_step)
    assert "A fixed number of" in found.told


def test_a_users_method_waits_for_its_verdict_and_the_answer_says_what_it_would_save(ask, cli):
    p, y = pool(2000)
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y)
    flags = "s.toml --seeds 30 --method mine:lac --method aps-inclusive"
    first = ask(f"{SETS} {flags}", frame, "tolerance = 0.008")
    assert first.recommended == ["aps-inclusive"]
    assert re.search(r"mine:lac would save \d+%.*more seeds would decide", first.told)
    second = follow(cli, first)[0]
    assert second.recommended == ["mine:lac"]
    assert "mine:lac is shown to hold only on this file" in second.out


@pytest.mark.parametrize(
    ("ratio", "methods", "best", "said"),
    [
        (1.3, "absolute", "absolute", "area = farm, which absolute-mondrian would protect"),
        (1.3, "absolute absolute-mondrian", "absolute-mondrian", "absolute .*area = farm"),
        (4, "absolute", None, "far below the target.*area = farm"),
    ],
)
def test_a_subgroup_that_falls_short(ask, cli, ratio, methods, best, said):
    flags = "".join(f" --method {method}" for method in methods.split())
    found = ask(f"{INTERVALS} --by area{flags}", two_areas(ratio) if best else lopsided())
    assert found.recommended == ([best] if best else [])
    assert re.search(said, found.text)
    assert "absolute-mondrian" in found.command
    assert found.command[0] == ("run" if methods == "absolute" else "calibrate")
    follow(cli, found, most=1)


def lopsided():
    area = np.tile(["town", "town", "town", "farm"], 500)
    return errors(np.where(area == "farm", 4, 1), area=area)


@pytest.mark.parametrize(("widening", "best"), [(1.3, "fair"), (1.4, "absolute")])
def test_a_method_that_underserves_no_one_may_cost_a_tenth_more(widening, best):
    def fair(prediction_cal, y_cal, prediction_test, alpha):
        reach = widening * np.sort(np.abs(y_cal))[int(np.ceil((len(y_cal) + 1) * 0.9)) - 1]
        return np.column_stack([prediction_test - reach, prediction_test + reach])

    data = {"predictions": two_areas(1.25, 10_000), "label": "y", "point": "guess"}
    summary = run(
        seeds=30, data=data, by="area", methods=["absolute", fair], models="saved"
    ).summary
    assert (summary.interval_score[1] < 1.1 * summary.interval_score[0]) == (best == "fair")
    assert summary.query("recommended").method.tolist() == [best]


def test_a_group_with_too_few_rows_is_named_and_stops_nothing(ask):
    frame = errors(np.ones(1000), area=["isle"] * 6 + ["town"] * 994)
    frame.loc[:5, "y"] = [9, 9, 0, 0, 0, 0]
    found = ask(f"{INTERVALS} --seeds 200 --by area --method absolute", frame)
    assert found.recommended == ["absolute"]
    assert re.search(r"area = isle, but the file has too few of them to judge \(6 ", found.text)


def test_a_column_of_noise_is_short_in_the_file_and_no_more(ask):
    frame = errors(np.ones(1000), noise=np.random.default_rng(1).integers(5, size=1000))
    found = ask(f"{INTERVALS} --seeds 400 --by noise --method absolute", frame)
    claims = found.results.claims
    assert "violated" in set(claims.verdict) - set(claims.population_verdict)
    assert re.search(r"noise = \d, but that may not hold for new data", found.told)
    assert "violated" not in found.out and "short in this file" in found.told
    assert "rows are independent" in found.text


def test_two_equally_good_scores_are_both_recommended_but_the_file_tells_them_apart():
    rng = np.random.default_rng(0)
    p, y = pool(1000)
    marks = rng.integers(2, size=(2, 1000))  # each score is blurred in another half of the rows
    blur = {row.tobytes(): mark for row, mark in zip(p, marks.T, strict=True)}

    def score(p, which):
        return -p * np.array([1 + blur[row.tobytes()][which] for row in p])[:, None]

    methods = [{"score": score, "which": which, "label": f"s{which}"} for which in (0, 1)]
    results = run(seeds=300, data=saved(p, y), methods=methods)
    gap = results.comparisons.iloc[0]
    assert gap.lower * gap.upper > 0 > gap.population_lower * gap.population_upper
    assert results.summary.recommended.all()
    assert results.table("avgC").to_markdown().count("**") == 2
    assert results.summary.chosen.tolist() == [True, False] and "s1 is about as good" in repr(
        results
    )


def test_infinite_intervals_win_nothing_in_time_order(ask, cli):
    jumpy = '{ name = "absolute-aci", gamma = 0.5, label = "jumpy" }'
    found = ask(f"{IN_TIME} s.toml", growing(), f'methods = ["absolute", "absolute-aci", {jumpy}]')
    future = found.results.summary.query("order == 'time'").set_index("method")
    assert future.width.jumpy < future.width["absolute-aci"]
    assert found.recommended == found.bold("width") == ["absolute-aci"]
    assert future.infinite.jumpy > 0.5
    follow(cli, found)


def test_no_figure_of_the_shuffled_rows_passes_for_one_in_time_order(ask):
    """Here the future is calm, so that the shuffled rows have the worse figures."""
    frame = errors(np.linspace(3, 1, 1500), t=np.arange(1500), g=["a", "b"] * 750)
    found = ask(f"{IN_TIME} --method absolute --method absolute-aci --by g", frame)
    future, shuffled = found.results.summary.query("method == 'absolute-aci'").itertuples()
    assert shuffled.worst_window < future.worst_window
    assert f"absolute-aci covers {future.coverage:.4f}" in found.told
    assert "would decide" not in found.told and not shuffled.recommended


def test_a_generated_series_gets_a_recommendation(ask):
    study = (
        "data = { source = 'series', change = 'drift' }\nsplit = { test = 2000, calibration = 200 }"
    )
    found = ask(
        "run s.toml --alpha 0.1 --seeds 4 --method absolute --method absolute-aci", None, study
    )
    assert found.recommended == ["absolute-aci"]
    assert f"covers {found.results.summary.coverage[1]:.3f} in time order" in found.text


def test_a_shortfall_that_time_order_allows_is_stated_with_several_settings_too(ask):
    study = "data = { source = 'series' }\nmethods = 'absolute-tracking'"
    found = ask("run s.toml --alpha 0.1 --alpha 0.11 --seeds 10", None, study)
    assert len(found.recommended) == 2 and "for α =" not in found.text
    assert re.search(r"misses the target by 0.0\d+, and the seeds are too few", found.text)


@pytest.mark.parametrize(("steps", "recommended"), [(99, []), (100, ["absolute"])])
def test_a_series_needs_ten_expected_misses(ask, steps, recommended):
    frame = errors(np.r_[np.ones(300), np.full(steps, 0.5)], t=np.arange(300 + steps))
    found = ask(f"{IN_TIME} --method absolute", frame)
    assert found.recommended == recommended
    assert ("where α = 0.1 needs 100" in found.text) == (not recommended)


def test_a_fixed_threshold_that_falls_behind_leads_to_the_forms_that_follow(ask, cli):
    first = ask(f"{IN_TIME} --method absolute", growing())
    assert first.recommended == [] and len(follow(cli, first)[0].recommended) == 1


def test_a_neglected_class_counts_in_time_order_too(ask):
    frame = rare_class().assign(t=np.arange(3000))
    found = ask(f"{SETS} --seeds 2 --time t --method lac --method lac-classwise", frame)
    assert found.recommended == ["lac-classwise"]


def test_several_data_sets_are_all_answered_and_the_page_says_the_same(ask, cli, only_figures):
    only_figures()
    rare_class(share=0.5).to_csv("even.csv", index=False)
    flags = "--probabilities even.csv --method lac --method top-k"
    found = ask(f"{SETS} {flags} --out both", rare_class())
    assert found.sentences[0] == "Use lac for even.csv, but no method for d.csv."
    assert cli("report both").out.split("\n\n")[0].splitlines() == found.sentences
    page = Path("both/index.html").read_text().split('class="answer"')[1].split("</div>")[0]
    shown = re.findall("<p>(.*)</p>", html.unescape(re.sub("</?code>", "`", page)))
    assert shown == [*found.sentences, found.next_step]


def test_several_alphas_that_agree_and_a_tolerance_that_matters(ask):
    study = 'models = "oracle"\ndata = { rows = 3000 }\nmethods = ["lac", "aps-inclusive"]'
    found = ask("run s.toml --alpha 0.01 --alpha 0.1 --seeds 30", None, study)
    assert "Use lac in both settings" in found.text
    assert "more misses" not in found.text
    lax = ask("run s.toml --alpha 0.01 --seeds 2 --out b", None, f"tolerance = 0.005\n{study}")
    assert "allows 50% more misses than asked, 1.5% in place of 1%" in lax.text


PEOPLE = np.arange(600) // 4
DAYS = pd.date_range("2020-01-01", periods=600).astype(str)


@pytest.mark.parametrize(
    ("columns", "flags", "groups"),
    [
        ({"id": PEOPLE}, "", True),
        ({"the id": PEOPLE}, "--calibration 400 --out 'a b'", True),
        ({"id": PEOPLE // 5}, "--test 0.01", True),
        ({"id": PEOPLE, "date": DAYS}, "", True),
        ({"date": DAYS}, "", False),
        ({"id": [None, *map(str, PEOPLE[1:])]}, "", True),
        ({"id": PEOPLE}, "--predictions plain.csv", True),
        ({"id": PEOPLE, "date": DAYS}, "--time date", False),
        ({"id": PEOPLE, "date": DAYS}, "--group id", False),
        ({"date": [*DAYS[1:], None]}, "", False),
    ],
)
def test_the_design_that_the_columns_suggest_runs(ask, cli, columns, flags, groups):
    errors(np.ones(600)).to_csv("plain.csv", index=False)
    found = ask(f"{INTERVALS} --seeds 2 {flags}", errors(np.ones(600), **columns))
    assert ("--no-group" in found.text) == groups and not found.results.summary.failed.any()
    assert ("so the split ignores them" in found.text) == (
        "date" in columns and "--time" not in flags
    )


@pytest.mark.parametrize(
    ("method", "command"),
    [
        ('"mine:short"', "audit"),
        ('"mine:flaky"', "replay"),
        ('{ name = "mine:short", by = 4 }', "table"),
    ],
)
def test_a_faulty_function_leads_to_the_command_that_shows_the_fault(ask, cli, method, command):
    found = ask(f"{SETS} s.toml", rare_class(share=0.5), f"methods = [{method}]")
    assert (found.recommended, found.command[0]) == ([], command)
    follow(cli, found)


def test_sets_that_hold_every_label_are_no_recommendation(ask, cli):
    found = ask(f"{SETS} --calibration 8", rare_class(share=0.5))
    assert (found.recommended, found.bold("avgC")) == ([], ["naive"])
    assert "keeps every label" in found.text and found.command[0] == "plan"
    follow(cli, found)
    mostly = ask(f"{SETS} --calibration 100 --method lac-classwise --out b", rare_class())
    full = 1 - mostly.results.summary.oneC[0]
    assert mostly.recommended == ["lac-classwise"] and f"for {full:.1%} of the rows" in mostly.text


def test_a_protecting_form_that_is_ruled_out_comes_with_the_reason(ask, cli):
    found = ask(f"{SETS} --method lac --method lac-classwise --require avgC<=1", rare_class())
    assert (found.status, found.recommended) == (0, [])
    assert re.search("lac-classwise is made for those rows, but misses avgC<=1 by", found.text)


def test_a_method_without_a_promise_leads_to_one_that_has(ask, cli):
    first = ask(f"{SETS} --method naive --seeds 5", rare_class(share=0.5))
    second = follow(cli, first, most=1)[0]
    assert (first.recommended, second.recommended) == ([], ["lac"])
    assert "this advice is provisional" in second.text


def test_a_table_of_one_word_is_a_sentence(ask):
    found = ask(
        f"{INTERVALS} --seeds 5 --by g",
        errors(np.ones(2000), g=[f"g{n % 40}" for n in range(2000)]),
    )
    assert "each of the 40 subgroups the result is “inconclusive”" in found.told
    assert found.told.count("inconclusive") < 6 and "share of rows  " not in found.told


def test_a_partly_grown_folder_tells_its_seeds_and_how_to_finish(ask, cli, monkeypatch):
    ask(f"{SETS} --method lac --seeds 20", rare_class())
    ask(f"{SETS} --method aps --seeds 50")
    with monkeypatch.context() as patch:
        patch.setattr("conformal_study.api._fill", lambda *_: None)
        found = ask(f"{SETS} --method lac --method aps --seeds 90")
    assert "unfinished" in found.sentences[0] and "20 to 50 seeds" in found.out
    assert "Means over 20 to 50 seeds" in found.results.table().to_markdown()
    assert found.command == ["run", "reports/d"]
    assert set(follow(cli, found, most=1)[0].results.summary.seeds) == {90}


def test_ssc_says_what_it_leaves_out_and_its_pooled_figure_goes_in_a_table(ask, cli):
    found = ask(SETS, rare_class())
    assert "of one size, leaving out the empty ones" in found.results._repr_html_()
    pooled = found.results.summary.SSC_pooled
    table = cli("table reports/d --metric SSC_pooled --versus naive --format markdown").out
    assert f"| {pooled[0]:.4f} ±" in table and f"{abs(pooled[1] - pooled[0]):.3f} |" in table


def test_a_study_in_python_is_told_what_to_change_there(here):
    frame = rare_class()
    for out in (None, "out"):
        said = next_step(run(out, seeds=30, data=saved(frame, "y")))
        assert said.endswith('add "lac-classwise" to `methods`.')
    assert not cs.load("out").summary.recommended.any()


def test_a_method_without_a_promise_that_is_nearer_to_the_target_is_named(ask):
    flags = "--group id --calibration 100 --method absolute-hierarchical --method absolute-aci"
    found = ask(f"{IN_TIME} {flags}", growing().assign(id=np.arange(1500) // 2))
    covered = found.results.summary.coverage[1]
    assert found.recommended == []
    assert f"absolute-aci makes no promise here and covers {covered:.3f}" in found.text


def test_a_promise_broken_on_shuffled_rows_is_not_said_to_pass_the_check(ask):
    rare_class(share=0.5, seed=1).to_csv("e.csv", index=False)
    flags = "--test-file e.csv --method mine:short --check"
    found = ask(f"{SETS} {flags}", rare_class(share=0.5))
    assert found.status == 1 and "mine:short breaks its promise" in found.text
    assert "The second file gives no verdict" in found.text


def test_a_second_file_without_positives_still_judges_the_false_alarms(ask):
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.3
    pd.DataFrame({"score": rng.normal(size=500), "y": False}).to_csv("e.csv", index=False)
    command = "run --scores d.csv --test-file e.csv --label y --alpha 0.1 --seeds 2"
    frame = pd.DataFrame({"score": rng.normal(2 * y), "y": y})
    found = ask(f"{command} --method recall --method false-alarms", frame)
    assert found.recommended == ["false-alarms"]
    assert "has no positives to be judged on" in found.text and "–" not in found.text
