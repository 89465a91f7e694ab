"""A user's class as an online form."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from backtests import backtest, future, study
from conformal_study.methods.user_forms import _largest_below
from hypothesis import given
from hypothesis import strategies as st
from support import pool

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CODE = """
import math
import numpy as np

class Tracker:
    def __init__(self, scores, alpha, eta):
        self.first = np.sort(scores)[math.ceil(round((len(scores) + 1) * (1 - alpha), 9)) - 1]
        self.alpha, self.eta, self.misses, self.rows = alpha, eta, 0, 0

    def threshold(self):
        return self.first + self.eta * (self.misses - self.rows * self.alpha)

    def update(self, scores, thresholds):
        self.misses, self.rows = self.misses + (scores > thresholds).sum(), self.rows + len(scores)

def doubt(p, power=1):
    return -(p**power)
"""
STUDY = """
methods = [{ score = "absolute", form = "trackers:Tracker-mondrian", eta = 0.05 }]
by = "horizon"
data = { predictions = "backtest.csv", label = "y" }
split = { time = "ds", cutoff = "cutoff" }
"""


class Constant:
    def __init__(self, scores, alpha, value=1.0):
        self.value = value

    def threshold(self):
        return self.value

    def update(self, scores, thresholds):
        pass


def own(form, **keys):
    return {"score": "absolute", "form": form, **keys}


def outputs():
    p, y = pool(480, 3)
    frame = backtest().drop(columns=["model", "unique_id"]).assign(y=y)
    return {"probabilities": frame.join(pd.DataFrame(p).add_prefix("p")), "label": "y"}


@pytest.mark.parametrize("end", ["", "-mondrian"])
@pytest.mark.parametrize(
    ("score", "keys"),
    [("absolute", {}), ("aps", {}), ("raps", {"penalty": 0.2}), ("trackers:doubt", {"power": 2})],
)
def test_written_as_tracking_it_gives_our_numbers(here, score, keys, end):
    Path("trackers.py").write_text(CODE)
    ours = {"score": score, "form": f"tracking{end}"}
    ours = ours if ":" in score else {"name": f"{score}-tracking{end}"}
    methods = [
        one | keys | {"eta": 0.0313} for one in (ours, own(f"trackers:Tracker{end}", score=score))
    ]
    data = {} if score == "absolute" else {"data": outputs()}
    results = study(backtest(), methods, by="horizon", seeds=2, **data)
    numbers = results.summary[["coverage", "avgC" if data else "width"]].to_numpy()
    assert numbers[1::2] == pytest.approx(numbers[::2], rel=1e-12)
    assert results.summary.promise.tolist() == ["long run", "none"] * 2


def test_it_is_told_just_what_was_known_and_in_order_of_time():
    calls = []

    class Spy:
        def __init__(self, scores, alpha):
            calls.append(scores.tolist())

        def threshold(self):
            calls.append(len(calls))
            return calls[-1]

        def update(self, scores, thresholds):
            calls.append((scores.tolist(), thresholds.tolist()))

    frame = backtest(6, 2).assign(y=lambda rows: 10 * rows.ds + rows.cutoff)
    study(frame, own(Spy))
    assert calls[:6] == [[10, 20, 21, 31], 1, ([43], [1]), 3, ([53, 54], [1, 3]), 5]
    assert len(calls[6]) == 6  # afresh, on shuffled rows
    calls.clear()
    study(backtest(8, 4).assign(y=lambda rows: 10 * rows.ds + rows.cutoff), own(Spy))
    assert calls[0] == [10, 20, 30, 40]  # only the first cutoff's truths all arrive in time


def test_for_sets_it_sees_the_scores_of_the_manual():
    data = outputs()
    found = study(None, own(Constant, score="lac", value=0.7), data=data, split={"cutoff": None})
    tested = data["probabilities"].sort_values("ds", kind="stable")[240:].filter(like="p")
    assert future(found).avgC.item() == pytest.approx((tested >= 0.3).sum(axis=1).mean())


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_score_is_kept_just_when_the_form_sees_it_within_its_threshold(score, other):
    for threshold in (other, score + 1, np.nextafter(score + 1, -9)):
        assert (score <= _largest_below(threshold, 1)) == (score + 1 <= threshold)


def test_a_stated_promise_is_judged_and_no_theorem_backs_it():
    methods = [own(Constant, value=v, promise="at least", label=str(v)) for v in (1, 99)]
    results = study(backtest(), [*methods, own(Constant, value=98)], seeds=30)
    shuffled = results.summary.query("order == 'shuffled'")
    assert shuffled.verdict.tolist()[:2] == ["violated", "holds"]
    assert future(results).recommended.tolist() == [False, True, False]
    assert shuffled.population_lower.iloc[1] < shuffled.coverage_lower.iloc[1] + 1e-9
    assert "audit" not in repr(results)


def test_its_random_numbers_repeat_and_differ_between_seeds():
    class Random(Constant):
        def __init__(self, scores, alpha, rng):
            self.value = rng.random() + np.random.random()

    one, other = (study(backtest(), own(Random), seeds=3).replications.width for _ in range(2))
    assert one.tolist() == other.tolist() and one[1:].nunique() == 3


def test_from_a_study_file_it_runs_in_workers_and_an_edit_is_noticed(cli, here):
    (folder := here / "sub").mkdir()
    (folder / "trackers.py").write_text(CODE)
    (folder / "s.toml").write_text(STUDY)
    backtest().to_csv(folder / "backtest.csv", index=False)
    assert cli(["run", "sub/s.toml", "--seeds", "2", "--jobs", "2", "--no-report"]).status == 0
    again = ["run", "reports/s", "--seeds", "3", "--jobs", "1", "--no-report"]
    assert cli(again).status == 0
    summary = cs.load("reports/s").summary
    assert summary.method[0] == "absolute-trackers:Tracker-mondrian(eta=0.05)"
    assert summary.seeds.tolist() == [1, 3]
    (folder / "trackers.py").write_text(CODE.replace("first +", "first -"))
    assert "trackers has changed" in cli(again).err.replace(".py", "")


@pytest.mark.parametrize("value", [np.nan, None, [1.0, 2.0], "1"])
def test_a_threshold_that_is_no_number_fails_the_seed(value):
    errors = study(backtest(), own(Constant, value=value)).replications.error
    assert errors.str.contains(r"threshold\(\) must return one number").all()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (own(Constant, score="naive"), "Unknown score 'naive'"),
        (own(Constant, vlaue=1), "Did you mean 'value'"),
        (own(Constant, promise="long run"), "known only for the built-in forms"),
        (own(Constant, promise="each subgroup"), "needs subgroups"),
        (own(dict), "has no method threshold"),
        (own("aci"), "as a suffix"),
    ],
)
def test_a_faulty_entry_is_refused(entry, message):
    with pytest.raises(ValueError, match=message):
        study(backtest(horizons=1), entry)


def test_a_form_given_as_a_method_is_pointed_to_its_place():
    with pytest.raises(ValueError, match='form = "Constant"'):
        study(backtest(), Constant)
