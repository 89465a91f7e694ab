"""`sweep`, and the other key that an entry hands to a user's function only if that declares it."""

from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from legibility import faults_of
from support import lac, pool, run, saved

DATA = saved(*pool(300, 6))
PICKED = "was picked on the test rows"


def raps(*penalties, **more):
    return {"name": "raps", "sweep": {"penalty": list(penalties)}, **more}


def test_a_sweep_equals_its_entries_written_out():
    swept = run(methods=["lac", {"name": "raps", "sweep": {"penalty": [0, 0.1], "free": [1, 2]}}])
    entries = [{"name": "raps", "penalty": p, "free": k} for p in (0, 0.1) for k in (1, 2)]
    written = run(methods=["lac", *entries])
    pd.testing.assert_frame_equal(swept.summary, written.summary)
    pd.testing.assert_frame_equal(swept.replications, written.replications)
    assert swept.summary.avgC.nunique() > 3
    assert f"penalty and free {PICKED}" in repr(swept)
    assert PICKED in swept.table().to_latex(caption="Mine")
    assert PICKED not in repr(written) + repr(run(methods=raps(0.1)))


def test_adding_a_value_computes_only_that_one(cli):
    Path("mine.py").write_text(
        "def score(p, power):\n    open('calls', 'a').write(f'{power} ')\n    return -p**power\n"
    )

    def powers_called(values):
        Path("s.toml").write_text(
            f'methods = [{{ score = "mine:score", sweep = {{ power = {values} }} }}, "lac"]\n'
            'seeds = 2\nmodels = "oracle"\ndata.rows = 200\n'
        )
        Path("calls").write_text("")
        assert cli("run s.toml --jobs 1 --no-report").status == 0
        return set(Path("calls").read_text().split())

    assert (powers_called([1, 3]), powers_called([1, 2, 3])) == ({"1", "3"}, {"2"})
    assert PICKED in cli("run reports/s --method aps --jobs 1 --no-report").out
    results = cs.load("reports/s")
    assert results.summary.method.tolist()[2:] == ["mine:score(power=3)", "lac", "aps"]
    assert results._analysis.manifest.name_of("lac") == "lac"


def test_a_label_and_an_array_of_values():
    entry = {"name": "raps", "label": "R", "free": 2, "sweep": {"penalty": np.array([0.5, 1])}}
    methods = run(seeds=1, methods=entry).summary.method.tolist()
    assert methods == ["R(penalty=0.5)", "R(penalty=1.0)"]


def test_one_value_of_a_sweep_can_be_calibrated():
    study = cs.Study(alpha=0.1, methods=raps(0.01, 0.3), data=DATA)
    chosen = cs.calibrate(study, "raps(penalty=0.3)").thresholds
    assert chosen.equals(cs.calibrate(study, {"name": "raps", "penalty": 0.3}).thresholds)
    with pytest.raises(ValueError, match=r"more than one method \(raps\(penalty=0.01"):
        cs.calibrate(study, "raps")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (raps(), "at least one value of 'penalty'"),
        (raps(1, 1), "none twice"),
        (raps(1, penalty=2), "both sets and sweeps"),
        (raps(1, -1), "'penalty' of method 'raps' cannot be -1"),
        ({"name": "raps", "sweep": [1, 2]}, "a table of parameters"),
        ({"name": "raps", "sweep": {"penalti": [1]}}, "Did you mean 'penalty'"),
        ({"name": "raps", "penalty": [1, 2]}, "write sweep = { penalty"),
        (raps(*range(1001)), "the limit is 1,000"),
        ({"name": "lac", "latex": "a_{1"}, "braces"),
        ({"name": "lac", "latex": "$a"}, "dollar signs"),
        ({"name": "lac", "latex": "5%"}, "need a backslash"),
        ({"name": "lac", "latex": "\tau"}, "lost backslash"),
    ],
)
def test_a_bad_entry_is_refused_at_once(entry, message):
    with pytest.raises(ValueError, match=message):
        cs.Study(methods=entry)


@pytest.mark.parametrize("ours", [{"sweep": {"k": [1]}}, {"sweep": 3}, {"latex": False}])
def test_a_key_of_an_entry_is_no_parameter_of_a_users_function(ours):
    def own(p_cal, y_cal, p_test, alpha, k=0, sweep=0, latex=0):
        return lac(p_cal, y_cal, p_test, alpha)

    assert run(seeds=1, methods=own, data=DATA).summary.failed[0] == 0
    with pytest.raises(ValueError, match=f"`{next(iter(ours))}` is reserved"):
        run(seeds=1, methods={"name": own, **ours}, data=DATA)


def test_nor_is_it_among_any_keywords():
    seen = []

    def open_ended(p_cal, y_cal, p_test, alpha, **options):
        seen.append(options)
        return lac(p_cal, y_cal, p_test, alpha)

    run(seeds=1, methods={"name": open_ended, "sweep": {"k": [3, 4]}, "latex": "f"}, data=DATA)
    assert seen == [{"k": 3}, {"k": 4}]


def test_the_figure_draws_each_metric_along_the_parameter():
    results = run(methods=["lac", raps(1, 0.01, 0.1)], data=DATA)
    level, *swept = results.summary.itertuples()
    axes = results.figure("sweep").axes
    assert [ax.get_title() for ax in axes] == ["coverage", "oneC", "avgC", "SSC"]
    for ax in axes:
        curve, values = ax.lines[0], [getattr(own, ax.get_title()) for own in swept]
        assert curve.get_xdata().tolist() == [0.01, 0.1, 1]
        assert curve.get_ydata() == pytest.approx([*values[1:], values[0]])
        assert [getattr(level, ax.get_title())] * 2 in [list(own.get_ydata()) for own in ax.lines]
    with pytest.raises(ValueError, match="nothing to show"):
        results.figure("sweep", methods="lac")


def test_values_that_are_no_numbers_get_a_place_each():
    def score(p, kind):
        return -p if kind == "plain" else -p / p.max(axis=1, keepdims=True)

    results = run(seeds=2, methods={"score": score, "sweep": {"kind": ["plain", "ratio"]}})
    ticks = results.figure("sweep").axes[0].get_xticklabels()
    assert [own.get_text() for own in ticks] == ["plain", "ratio"]


def test_long_values_are_rounded_for_show_and_their_ticks_are_thinned():
    results = run(seeds=2, methods=["lac", "aps", raps(*np.logspace(-2, 0, 8))], data=DATA)
    assert results.summary.method[3].startswith("raps(penalty=0.0193069")
    assert "raps(penalty=0.01931)" in results.table().to_markdown()
    figure = results.figure("sweep", width=3.25, methods=["lac", "raps"])
    assert (figure.axes[0].get_gridspec().ncols, faults_of(figure)) == (2, [])
    assert "aps" not in [own.get_text() for own in figure.legends[0].get_texts()]


def test_nothing_is_picked_among_values_that_promise_different_things():
    method = {"name": "precision", "sweep": {"delta": [0.1, 0.2]}}
    data = {"source": "rare-events", "rows": 2000}
    assert PICKED not in repr(run(seeds=2, methods=method, data=data, models=None))
