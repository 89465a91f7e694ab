"""What a user's metric may name and state, and the names that stay the user's own."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from support import pool, row, run, saved

CURVE = {"source": "curve", "rows": 300}


def likely(p_cal, y_cal, p_test, alpha):
    return p_test > alpha


def doubt(p):
    return 1 - p


def agrees(sets, y, covered, size):
    assert sets.dtype == bool
    return (sets[np.arange(len(y)), y] == covered).all() and (sets.sum(axis=1) == size).all()


def in_time():
    p, y = pool()
    frame = pd.DataFrame(p).add_prefix("p").assign(y=y, day=range(400), area=np.arange(400) % 2)
    return {"data": saved(frame, "y", columns=list(frame)[:4]), "split": {"time": "day"}}


USUAL = [
    "naive",
    "aps",
    "aps-inclusive",
    "aps-shortcut",
    "raps-classwise",
    likely,
    {"score": doubt},
]


@pytest.mark.parametrize(
    "settings",
    [
        {"methods": [*USUAL, "aps-cv+"], "models": "naive-bayes"},
        {"methods": USUAL, "data": saved(*pool())},
        {"methods": ["aps-weighted"], "data": {"rows": 300, "covariate_shift": 1}},
        {"methods": ["aps-aci", "lac-mondrian"], "by": "area", **in_time()},
    ],
)
def test_the_sets_of_a_metric_are_those_that_were_measured(settings):
    found = run(seeds=4, alpha=[0.1, 0.3], metrics=agrees, **settings).replications
    assert set(found.agrees) == {1}


def test_the_bounds_of_a_metric_are_those_that_were_measured():
    def inside(bounds, y):
        return np.mean((bounds[:, 0] <= y) & (y <= bounds[:, 1]))

    def spanned(hit, width, bounds):
        return np.mean(np.maximum(np.diff(bounds)[:, 0], 0) - width)

    methods, metrics = ["absolute", "cqr", "cv+"], [inside, spanned]
    found = run(data=CURVE, alpha=[0.1, 0.3], methods=methods, metrics=metrics).replications
    assert found.inside.tolist() == found.coverage.tolist()
    assert set(found.spanned) == {0}


def test_a_metric_is_told_which_of_the_two_the_study_has():
    with pytest.raises(ValueError, match="`bounds`, for which this study has no value.* sets,"):
        run(metrics=lambda covered, size, bounds: 0)


@pytest.mark.parametrize(
    "metric",
    [
        lambda covered, residual: 0,
        lambda score, size: 0,
        lambda a, b: 0,
        lambda hit, p: 0,
        lambda covered, size, *, group: 0,
    ],
)
def test_a_name_that_may_mean_something_else_is_refused_with_the_known_ones(metric):
    with pytest.raises(ValueError, match="covered, size, y, x, prediction, sets, alpha"):
        run(metrics={"name": metric, "label": "mine"})


def test_a_metric_gets_the_predictions_and_subgroups_of_its_rows():
    y = np.random.default_rng(0).normal(size=200)
    frame = pd.DataFrame({"y": y, "guess": y + 7, "sign": np.where(y > 0, "up", "down"), "k": 1})
    data = {"predictions": frame, "label": "y", "point": "guess"}

    def bias(y, prediction):
        return np.mean(prediction - y)

    def matched(subgroup, y):
        return np.mean(np.isin(subgroup, ["up", "sign = up and k = 1"]) == (y > 0))

    def top(prediction, y):
        return np.mean(prediction.argmax(axis=1) == y)

    for by in ("sign", ["sign", "k"]):
        found = row(run(data=data, by=by, methods="absolute", metrics=[bias, matched]))
        assert (found.bias, found.matched) == pytest.approx((7, 1))
    with pytest.raises(ValueError, match="needs subgroups"):
        run(data=data, metrics=matched)
    found = run(seeds=2, models="naive-bayes", methods=["lac", "lac-cv+"], metrics=top).summary
    assert found.top[0] == pytest.approx(found.accuracy[0]) and np.isnan(found.top[1])


def test_a_parameter_that_had_a_value_keeps_it():
    def own(covered, size, bounds=None, sets=3, better=0):
        return (bounds is None) + 10 * sets + 100 * better

    found = row(run(methods="lac", metrics=[own, {"name": own, "sets": 4}]))
    assert (found["own"], found["own(sets=4)"]) == (31, 41)
    with pytest.raises(ValueError, match="`better` is reserved"):
        run(metrics={"name": own, "better": "lower"})
    assert row(run(data=CURVE, methods="absolute", metrics=own)).own == 31


def large(covered, size):
    return (size > 1).mean()


@pytest.mark.parametrize(
    ("better", "bold"), [("lower", ["lac"]), ("higher", ["aps-inclusive"]), (None, [])]
)
def test_better_gives_a_metric_bold_and_needs_no_new_run(here, capsys, better, bold):
    study = {"seeds": 60, "tolerance": 0.1, "methods": ["lac", "aps-inclusive"]}
    run("out", metrics=large, **study)
    run("out", metrics={"name": large, **({"better": better} if better else {})}, **study)
    assert "already in" in capsys.readouterr().err
    lines = cs.load("out").table("large").to_markdown().splitlines()
    assert [line.split()[1] for line in lines if "**" in line] == bold


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"name": large, "better": "less"}, '"lower", "higher" or "zero"'),
        ({"name": "SSC", "better": "lower"}, "takes no parameters"),
        ([large, {"name": large, "better": "lower"}], "Duplicate metric 'large'"),
    ],
)
def test_a_direction_that_makes_no_sense_is_refused(metrics, message):
    with pytest.raises(ValueError, match=message):
        run(metrics=metrics)


def test_a_users_metric_gets_what_it_names_and_cannot_move_a_verdict(here):
    def right_half(covered, size, x, y, alpha):
        assert (x.shape, y.shape) == ((30, 2), size.shape)
        return covered.mean() + alpha

    def broken(covered, size):
        raise KeyError("no")

    run("out", alpha=[0.1, 0.2])
    results = run("out", alpha=[0.1, 0.2], metrics=[right_half, broken])
    summary = results.summary
    assert summary.right_half.tolist() == pytest.approx((summary.coverage + summary.alpha).tolist())
    assert summary.right_half_se.tolist() == pytest.approx(summary.coverage_se.tolist())
    assert (summary.broken.isna().all(), summary.failed.sum()) == (True, 0)
    assert "A metric has no value, because it raised KeyError" in repr(results)
    with pytest.raises(ValueError, match="needs features"):
        run(metrics=right_half, data=saved(*pool()))


@pytest.mark.parametrize(
    "metric",
    [
        lambda covered, size: size.mean() - covered.mean(),
        lambda size, covered: size.mean() - covered.mean(),
        lambda hit, width: width.mean() - hit.mean(),
        lambda width, covered: width.mean() - covered.mean(),
        lambda size, hit: size.mean() - hit.mean(),
        lambda y, size, alpha, covered: size.mean() - covered.mean() + alpha - 0.1,
        lambda *, size, covered: size.mean() - covered.mean(),
    ],
)
def test_a_metric_gets_each_value_under_its_name(metric):
    found = row(run(seeds=2, methods="lac", metrics={"name": metric, "label": "gap"}))
    assert found.gap == pytest.approx(found.avgC - found.coverage)


def test_a_metrics_label_keeps_its_values_or_is_refused(cli, only_figures):
    only_figures("distributions")
    labels = ["status", "standing", "eligible", "expected", "subgroup", "place", "index", "rows"]
    metrics = [{"name": lambda covered, size: 7, "label": label} for label in labels]
    results = run("out", seeds=3, methods="lac", metrics=metrics)
    assert results.summary.loc[0, labels].tolist() == [7] * len(labels)
    assert (cli("report out").status, "7.000" in cli("table out --metric status").out) == (0, True)
    for label in ("verdict", "notes", "first_seed_x", "avgC_se"):
        with pytest.raises(ValueError, match="Give your metric a label"):
            run(metrics={"name": lambda covered, size: 7, "label": label})


def test_a_metric_of_flags_gets_the_rows_that_the_builtin_ones_count():
    def caught(flagged, y, score):
        assert score[flagged].min() > score[~flagged].max()
        return flagged[y].mean()

    data = {"source": "rare-events", "rows": 2000}
    study = cs.Study(data=data, methods="recall", metrics=caught, alpha=[0.1, 0.2], seeds=3)
    found = cs.run(study, jobs=1).replications
    assert found.caught.tolist() == found.recall.tolist()


def nothing(p_cal, y_cal, p_test, alpha):
    return p_test > 2


@pytest.mark.parametrize(
    ("quantity", "level", "verdict"), [("empty", 0.5, "violated"), ("missed", 1, "holds")]
)
def test_sets_may_promise_another_quantity(quantity, level, verdict):
    method = {"name": nothing, "promise": {"quantity": quantity, "at_most": level}}
    missed = {"name": lambda covered: 1 - covered.mean(), "label": "missed"}
    results = run(methods=method, metrics=missed, seeds=60, tolerance=0.2)
    promised = results.claims.query("promised")
    assert (promised.quantity.item(), promised.verdict.item()) == (quantity, verdict)
    assert not results.summary.recommended.any()


@pytest.mark.parametrize(("quantity", "said"), [("avgC", "--require"), ("ssc", "mean 'SSC'")])
def test_a_promise_is_about_a_share_that_is_measured(quantity, said):
    with pytest.raises(ValueError, match=said):
        run(methods={"name": nothing, "promise": {"quantity": quantity, "at_most": 1}})
