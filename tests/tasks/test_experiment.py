"""Claims about any procedure."""

import random

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from answers import told
from support import row

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SIZE = {"quantity": "rejected", "at_most": "alpha"}


def uniform(rng):
    return rng.random()


def level_test(p, alpha, factor=1):
    """Its size is exactly `factor` times alpha."""
    return {"rejected": p < factor * alpha, "p": p}


def study(*methods, source=uniform, **settings):
    usual = {"task": "experiment", "alpha": 0.2, "data": {"source": source}, "seeds": 40}
    return cs.Study(**usual | {"methods": list(methods)} | settings)


def run(*methods, out=None, jobs=1, **settings):
    return cs.run(study(*methods, **settings), out=out, jobs=jobs, report=False)


def sized(factor, promise=SIZE):
    return {"name": level_test, "factor": factor, "promise": promise, "label": f"x{factor}"}


def returning(output, promise=SIZE):
    return {"name": lambda data, alpha: output, "promise": promise, "label": "own"}


def test_a_size_is_judged_from_above_and_no_promise_gets_no_verdict():
    results = run(sized(0.5), sized(1.5), sized(2, None), seeds="auto")
    assert results.summary.verdict.tolist() == ["holds", "violated", ""]
    assert results.summary.promise.tolist() == ["at most", "at most", "none"]
    assert results.claims.method.tolist() == ["x0.5", "x1.5"]
    assert results.comparisons[["method", "other"]].drop_duplicates().values.tolist() == [
        ["x0.5", "x2"]
    ]


def test_few_seeds_that_agree_do_not_hold():
    assert row(run(returning({"rejected": 0.19}), seeds=100)).verdict == "inconclusive"


@pytest.mark.parametrize(("level", "tolerance"), [(0.5, 0.01), (0.02, 0.004), (0.999, 0.0002)])
def test_the_defaults(level, tolerance):
    method = returning({"a": 0.5}, {"quantity": "a", "at_least": level})
    usual = study(method, seeds=None)
    assert (usual.seeds, usual.max_seeds) == ("auto", 100_000)
    assert run(method)._analysis.manifest.claims[0].tolerance == tolerance
    assert run(method, tolerance=0.1)._analysis.manifest.claims[0].tolerance == 0.1


def test_every_promise_of_a_list_is_awaited_and_the_first_is_shown():
    promises = [{"quantity": "p", "at_most": 0.9}, {"quantity": "p", "at_most": 0.85, "delta": 0.1}]
    results = run(sized(1, promises), sized(2, promises[::-1]), seeds="auto")
    assert results.summary.verdict.tolist() == ["holds", "violated"]
    assert results.claims.verdict.tolist() == ["holds", "violated", "violated", "holds"]
    assert not results.summary.recommended.any()
    probable = row(results, method="x2")
    assert probable.beyond == (results.replications.p > 0.85).mean()
    assert probable.delta < probable.beyond_lower < 0.15 < probable.beyond_upper
    assert probable.p_lower < 0.5 < probable.p_upper
    assert row(run(sized(1, promises), seeds="auto")).seeds > 300
    assert "x1 and x2 break their promise" in repr(results)


def test_a_probable_level_is_drawn_among_seeds_but_not_among_means():
    promises = [{"quantity": "p", "at_most": 0.6}, {"quantity": "p", "at_most": 0.85, "delta": 0.2}]
    data = {"source": lambda rng, top: top * rng.random()}
    results = run(sized(1, promises), data=data, grid={"data.top": [0.9, 1]})

    def levels(figure, axis):
        lines = results.figure(figure).axes[0].lines
        return {line.get_data()[axis][0] for line in lines if line.get_linestyle() == "--"}

    assert (levels("grid", 1), levels("distributions", 0)) == ({0.6}, {0.6, 0.85})


def costing(cost, level=0.9):
    promise = {"quantity": "p", "at_most": level}
    return {"name": lambda p, _: {"p": p, "c": cost + p}, "promise": promise, "label": f"c{cost}"}


@pytest.mark.parametrize(
    ("better", "best"), [("lower", ["c0", "c1"]), ("higher", ["c0", "c2"]), (None, ["c0"])]
)
def test_the_best_cost_is_recommended_among_equal_promises(better, best):
    metric = {"name": "c", "better": better} if better else "c"
    summary = run(costing(0, 0.95), costing(1), costing(2), metrics=metric, seeds=300).summary
    assert summary.method[summary.recommended].tolist() == best


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"rejcted": 1}, "'rejected' is missing or NaN. The method returned rejcted."),
        ({"rejected": np.nan}, "'rejected' is missing or NaN"),
        ({"rejected": 95}, "'rejected' is 95.0, but must lie between 0 and 1"),
        ({"rejected": -0.1}, "'rejected' is -0.1"),
        ({"rejected": "0.5"}, "one number under 'rejected', got str"),
        ({"rejected": np.zeros(2)}, "one number under 'rejected', got ndarray"),
        ({"rejected": 0, 3: 1}, "got the key 3"),
        ({"rejected": 0, "seed": 1}, "have a column 'seed'"),
        (True, "expected a dict"),
    ],
)
def test_a_wrong_output_fails_its_seed(output, message):
    results = run(returning(output), sized(1))
    assert results.summary.failed.tolist() == [40, 0]
    assert message in results.replications.error[0]
    assert results.replications.rejected[:40].isna().all()


@pytest.mark.parametrize(
    ("output", "failed"), [(np.zeros(3), 2), (None, 2), ({}, 0), ({"a": np.ma.masked}, 0)]
)
def test_a_study_that_measured_nothing_is_still_reported(tmp_path, output, failed):
    nothing = study(returning(output, None), seeds=2)
    results = cs.run(nothing, out=tmp_path, jobs=1)
    assert (row(results).failed, (tmp_path / "index.html").exists()) == (failed, True)
    assert results.table().to_markdown().startswith("| method |\n")


def test_failed_seeds_cannot_help_a_promise():
    def picky(p, alpha):
        return {"rejected": 0} if p > 0.5 else {}

    assert row(run({"name": picky, "promise": SIZE}, seeds=500)).verdict == "inconclusive"


def test_each_method_gets_its_own_copy_and_fresh_randomness():
    def draw(rng):
        return {"x": np.array([rng.random(), np.random.random(), random.random()])}

    def spoil(data, alpha, rng):
        seen = dict(zip("abc", data["x"], strict=True))
        data["x"][:] = 0
        return seen | {"d": rng.random(), "e": np.random.random()}

    methods = [{"name": spoil, "label": label} for label in "12"]
    found = run(*methods, source=draw, alpha=[0.1, 0.2]).replications[list("abcde")]
    assert found.nunique().tolist() == [40] * 5
    assert len(np.unique(found)) == 200


def test_a_draw_that_ignores_its_generator_is_noticed():
    notice = "Every seed gave the same numbers"
    assert notice in repr(run(sized(1), source=lambda rng: np.random.default_rng(0).random()))
    assert notice not in repr(run(sized(1)))


def test_growing_and_workers_give_the_numbers_of_one_run(here, capsys):
    def rare(p, alpha):
        return {"z": p, "a": p} if p > 0.9 else {"z": p}

    run(level_test, out="out", seeds=20)
    run(level_test, rare, out="out", seeds=90, jobs=2)
    promised = {"name": level_test, "promise": SIZE}
    grown, fresh = run(promised, rare, out="out", seeds=90), run(promised, rare, seeds=90)
    assert "All 90 seeds are already" in capsys.readouterr().err
    for results in (grown, cs.load("out")):
        pd.testing.assert_frame_equal(results.replications, fresh.replications)
        pd.testing.assert_frame_equal(results.summary, fresh.summary)
    assert "in which a has no value for rare" in repr(fresh)
    assert "z" not in run(promised, out="out").summary


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": None}, "needs your functions"),
        ({"methods": "lac"}, "no built-in method"),
        ({"methods": uniform}, r"cannot be called with \(data, alpha\)"),
        ({"data": {}}, "needs your function that draws"),
        ({"data": {"source": uniform, "rows": 3}}, "Unknown parameter of 'uniform' 'rows'"),
        ({"data": {"source": "gaussians"}}, "is for classification"),
        ({"split": {"test": 5}}, r"no rows to split"),
        ({"models": "knn"}, "has no models"),
        ({"metrics": uniform}, "a number that your methods return"),
        ({"methods": sized(1, "exact")}, "names a quantity"),
        ({"methods": sized(1, SIZE | {"at_least": 0})}, "either at_least or at_most"),
        ({"methods": sized(1, SIZE | {"at_most": 5})}, "less than or equal to 1"),
        ({"methods": sized(1, SIZE | {"at_most": "2 alpha"})}, '"1 - alpha" or a number'),
        ({"methods": sized(1, SIZE | {"delta": 1})}, "delta cannot be 1"),
        ({"methods": sized(1, {"quantity": "p", "at_mots": 1})}, "Did you mean 'at_most'"),
    ],
)
def test_bad_input_is_refused_before_the_run(settings, message):
    with pytest.raises(ValueError, match=message):
        run(sized(1), **settings)


def shifted(rng, effect, n=1):
    return rng.random() * (1 - effect)


def only_without_effect(factor, where=None):
    return sized(factor, SIZE | {"where": where or {"data": {"effect": 0}}})


POWER = {
    "source": shifted,
    "grid": {"data.effect": [0, 0.5]},
    "metrics": [{"name": "rejected", "better": "higher"}],
}


def test_one_study_gives_a_size_and_a_power():
    results = run(*map(only_without_effect, (0.4, 0.7, 2)), seeds=1500, **POWER)
    size, power = (own for _, own in results.summary.groupby("cell"))
    assert size.verdict.tolist() == ["holds", "holds", "violated"]
    assert power.verdict.tolist() == [""] * 3
    assert power.rejected.tolist() == pytest.approx([0.16, 0.28, 0.8], abs=0.04)
    assert (size.recommended.tolist(), power.recommended.tolist()) == (
        [True, True, False],
        [False, True, False],
    )
    assert results.answer.count("Use ") == 1 and "Use x0.7," in results.answer
    assert "but breaks its promise (effect = 0)" in told(results)


def test_a_power_counts_where_the_size_at_the_same_n_is_right():
    def by_size(data, alpha):
        return level_test(data[0], alpha, 2 if data[1] == 1 else 0.5)

    method = only_without_effect(1) | {"name": by_size}
    del method["factor"]
    grid = {"data.n": [1, 2], "data.effect": [0, 0.5]}
    settings = POWER | {"grid": grid, "source": lambda rng, effect, n: (shifted(rng, effect), n)}
    assert run(method, seeds=600, **settings).summary.chosen.tolist() == [False, False, True, True]


def test_a_test_gains_no_power_by_giving_no_answer():
    def shy(p, alpha):
        return {"rejected": None if 0.1 < p < 0.5 and p % 0.01 > 0.002 else p < 0.4 * alpha}

    coy = {"promise": {"quantity": "small", "at_most": 1}}
    metrics = [{"name": "rejected", "better": "higher"}]
    methods = [
        coy | {"name": lambda p, alpha: shy(p, alpha) | {"small": 0}, "label": "shy"},
        coy
        | {"name": lambda p, alpha: {"rejected": p < 0.5 * alpha, "small": 0}, "label": "frank"},
    ]
    summary = run(*methods, seeds=2000, metrics=metrics).summary
    assert summary.rejected[0] > summary.rejected[1] and summary.chosen.tolist() == [False, True]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"data.efect": 0}, "Did you mean 'data.effect'"),
        ({"data.effect": [0, 0.4]}, "where data.effect is 0.4, but the study has only 0, 0.5"),
        ("data.effect = 0", "`where` names the cells"),
    ],
)
def test_a_promise_that_applies_nowhere_is_refused(where, message):
    with pytest.raises(ValueError, match=message):
        study(only_without_effect(1, where), **POWER)


@pytest.mark.parametrize(
    ("offsets", "recommended"),
    [
        ((-0.22, -0.03, 0.1), [False, True, False]),
        ((0.3, 0.002, -0.002), [False, True, True]),
        ((0.3, 0.2, -0.2), [False, True, True]),
    ],
)
def test_nearest_to_zero_is_best(offsets, recommended):
    def off(by, turns):
        return lambda p, alpha: {"rejected": 0, "off": by + 0.1 * np.sin(turns * 2 * np.pi * p)}

    methods = [
        {"name": off(by, turns), "promise": SIZE, "label": str(by)}
        for turns, by in enumerate(offsets, 1)
    ]
    results = run(*methods, seeds=2000, metrics=[{"name": "off", "better": "zero"}])
    assert results.summary.recommended.tolist() == recommended
    assert results.table("off").to_markdown().count("**") == 2 * sum(recommended)


def test_a_parameter_called_score_names_no_model():
    summary = run(
        sized(0.1), source=lambda rng, score: 1, grid={"data.score": [1, 2]}, seeds=99
    ).summary
    assert summary.chosen.tolist() == [True, True]
