"""The true distribution of a user's generator."""

import shutil
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.core.streams import Streams
from conformal_study.design.studyfile import read_settings
from conformal_study.settling import settle_and_resolve
from conformal_study.sources.generators import labels_from
from scipy import optimize, stats
from scipy.special import softmax
from support import ROOT, row, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAMES = np.array(["low", "mid", "high"])


def curve_law(x, sigma):
    return stats.norm(3 * x + np.sin(2 * np.pi * x) / 2, sigma * (0.1 + 1.8 * x))


def curve(rng, rows, sigma=0.5):
    x = rng.random(rows)
    return x, curve_law(x, sigma).rvs(random_state=rng)


def chances(x, signal=2.0):
    return softmax(signal * np.asarray(x), axis=1)


def logits(rng, rows, classes=3, signal=2.0):
    x = rng.standard_normal((rows, classes))
    return x, labels_from(chances(x, signal), rng)


def worded(rng, rows):
    x, y = logits(rng, rows)
    return x, NAMES[y]


def source_of(draw, distribution, split=None, **data):
    data = {"source": draw, "distribution": distribution, "rows": 2000, **data}
    study = cs.Study(data=data, split=split or {})
    return settle_and_resolve(study, digests=False)[0].arms[0].cell.source


@pytest.mark.parametrize(
    ("builtin", "own", "grid"),
    [
        (
            {"source": "curve"},
            {"source": curve, "distribution": curve_law, "regression": True},
            {"data.sigma": [0.5, 2]},
        ),
        (
            {"source": "many-classes", "classes": 3},
            {"source": logits, "distribution": chances},
            {"data.signal": [0.5, 3]},
        ),
    ],
)
def test_a_builtin_generator_rewritten_gives_the_same_numbers(monkeypatch, builtin, own, grid):
    """A user's rows are shuffled, which a built-in generator's need not be."""
    monkeypatch.setattr("conformal_study.splits.dealing.shuffled", lambda n, _: np.arange(n))
    ours, theirs = (
        run(data=data | {"rows": 300}, grid=grid, seeds=2).replications.select_dtypes("number")
        for data in (builtin, own)
    )
    assert ours.shortfall.min() >= 0 and ours.shortfall.max() > 0.01
    pd.testing.assert_frame_equal(theirs, ours, rtol=1e-9)


def test_a_default_of_the_generator_outranks_that_of_the_function():
    rows = source_of(logits, lambda x, signal=0: chances(x, signal)).make(None, Streams(0, 0))
    assert rows.distribution(rows.condition) == pytest.approx(chances(rows.array, signal=2))


def test_rows_keep_their_truth_when_some_are_left_out_and_the_rest_sorted():
    def draw(rng, rows):
        x = pd.DataFrame({"a": rng.random(rows), "day": rng.permutation(rows), "hidden": 5.0})
        return x.assign(y=np.where(np.arange(rows) % 7, rng.normal(x.a + x.hidden), np.nan))

    def law(x):
        assert list(x) == ["a", "day", "hidden"]
        return stats.norm(x.a + x.hidden)

    source = source_of(draw, law, {"time": "day"}, label="y", drop="hidden", regression=True)
    rows = source.make(None, Streams(0, 0)).take(np.arange(100, 0, -3))
    assert rows.distribution(rows.condition).mean == pytest.approx(rows.table.values[:, 0] + 5)


@pytest.mark.parametrize("labels", [np.arange(3), NAMES, np.array([10, 2, -1])])
@pytest.mark.parametrize("as_frame", [False, True])
def test_columns_find_their_classes_in_a_draw_that_lacks_one(labels, as_frame):
    def draw(rng, rows):
        x = 2.0 * rng.integers(2, size=rows)
        y = labels[x.astype(int)]
        return pd.DataFrame({"x": x, "y": y}) if as_frame else (x, y)

    def certain(x):
        p = np.eye(3)[np.ravel(x).astype(int)]
        return p if labels[0] == 0 else pd.DataFrame(p, columns=labels)

    source = source_of(draw, certain, rows=50, **{"label": "y"} if as_frame else {})
    rows = source.make(None, Streams(0, 0))
    assert rows.classes == tuple(map(str, sorted(labels)))
    assert np.take(rows.classes, rows.y).tolist() == [
        str(labels[int(x)]) for x in rows.points(1)[:, 0]
    ]
    assert rows.distribution(rows.condition).tolist() == np.eye(3)[rows.y].tolist()


def test_a_frame_with_the_labels_false_and_true_gets_the_map_and_the_metrics():
    def draw(rng, rows):
        x, y = logits(rng, rows, classes=2)
        return pd.DataFrame(x, columns=["a", "b"]).assign(y=y == 1, w=1 + rng.random(rows))

    data = {"source": draw, "distribution": lambda x: chances(x[["a", "b"]]), "label": "y"}
    data |= {"rows": 300, "drop": "w"}
    results = run(data=data, methods="lac", seeds=1)
    assert row(results, method="lac").relative_avgC == pytest.approx(1)
    assert results.figure("map").axes[0].images
    weighted = row(run(data=data | {"weights": "w"}, methods="lac", seeds=1))
    assert weighted.shortfall > 0 and np.isnan(weighted.get("relative_avgC", np.nan))


def from_one(rng, rows):
    x, y = logits(rng, rows)
    return x, y + 1


@pytest.mark.parametrize(
    ("draw", "distribution", "said"),
    [
        (logits, lambda x: chances(x)[:, 0], r"the shape \(2000,\)"),
        (logits, lambda x: chances(x).T, r"the shape \(3, 2000\)"),
        (logits, lambda x: 0.99 * chances(x), "sum to 1"),
        (logits, lambda x: chances(x) + np.array([1, -1, 0]), "not negative"),
        (logits, lambda x: chances(x) * np.nan, "row 0 is nan"),
        (logits, lambda x: pd.DataFrame(chances(x), columns=[0, 1, 1]), "the same name"),
        (logits, lambda x: 1 / 0, "fails to give the distribution: ZeroDivisionError"),
        (logits, lambda x, unheard: x, "cannot be called"),
        (logits, "chances", "names a function"),
        (worded, chances, "no column for the class high"),
        (from_one, chances, "no column for the class 3"),
        (logits, lambda x: chances(x)[:, [1, 0, 2]], "does not match"),
        (logits, lambda x: chances(x, signal=1), "does not match"),
        ("gaussians", chances, "generator of your own"),
        (lambda rng, rows, distribution: None, chances, "another name"),
    ],
)
def test_wrong_probabilities_are_refused_before_the_run(draw, distribution, said):
    with pytest.raises(InputError, match=said):
        source_of(draw, distribution)


@pytest.mark.parametrize(
    ("distribution", "said"),
    [
        (lambda x: x, "such as scipy.stats.norm"),
        (lambda x: stats.norm(x[:, None]), r"not \(2000, 1\)"),
        (lambda x: stats.norm(x, x - 0.5), "NaN or invalid"),
        (lambda x: curve_law(x, sigma=0.5**2), "does not match"),
        (lambda x: curve_law(x, sigma=0.5**0.5), "does not match"),
    ],
)
def test_a_wrong_law_is_refused_before_the_run(distribution, said):
    with pytest.raises(InputError, match=said):
        source_of(curve, distribution, regression=True)


def test_counts_are_refused():
    def counts(rng, rows):
        return (x := rng.random(rows)), rng.poisson(50 * x)

    with pytest.raises(InputError, match="discrete"):
        source_of(counts, lambda x: stats.poisson(50 * x), regression=True)


def test_rows_that_depend_on_each_other_are_not_taken_for_a_mismatch():
    def draw(rng, rows):
        who = np.arange(rows) % 20
        y = rng.normal(size=20)[who] + 0.01 * rng.normal(size=rows)
        return pd.DataFrame({"x": rng.random(rows), "who": who, "y": y})

    keys = {"distribution": lambda x: stats.norm(), "label": "y", "regression": True}
    assert source_of(draw, split={"group": "who"}, **keys).unit == "group"
    with pytest.raises(InputError, match="depend on each other"):
        source_of(draw, drop="who", split={"group": False}, **keys)


def test_only_the_oracle_needs_a_mean():
    def wild(rng, rows):
        return rng.random(rows), rng.standard_cauchy(rows)

    data = {"source": wild, "distribution": lambda x: stats.cauchy(), "regression": True}
    seeds = run(data=data, models=["knn", "oracle"], methods="absolute", seeds=1).replications
    assert seeds.shortfall[0] > 0 and "finite mean" in seeds.error[1]


def test_any_other_value_is_a_parameter_of_the_generator():
    def draw(rng, rows, distribution):
        return np.zeros(rows), getattr(rng, distribution)(size=rows)

    rows = source_of(draw, "exponential", regression=True).make(None, Streams(0, 0))
    assert rows.y.min() > 0 and rows.distribution is None
    data = {"source": lambda rng, distribution: distribution, "distribution": "t:3"}
    method = {"name": lambda data, alpha: {"letters": len(data)}, "label": "count"}
    study = cs.Study(task="experiment", data=data, methods=method, seeds=1)
    assert cs.run(study, jobs=1, report=False).summary.letters.item() == 3


def test_the_function_is_part_of_a_stored_study(cli):
    Path("a").mkdir()
    Path("a/rows.py").write_text("def draw(rng, rows): return rng.random((2, rows))")
    law = "from scipy import stats\ndef law(x): return stats.uniform(0, {})"
    Path("a/truth.py").write_text(law.format(1))
    Path("a/s.toml").write_text(
        'models = "oracle"\nmethods = "cqr"\ndata = { source = "rows:draw", rows = 300, '
        'distribution = "truth:law", regression = true }'
    )
    quick = "--no-report --out out --jobs"
    assert cli(f"run a/s.toml --seeds 2 {quick} 2").status == 0
    assert cli(f"run out --seeds 3 {quick} 1").status == 0
    shutil.move("a", "b")
    assert cli(f"run b/s.toml --seeds 4 {quick} 1").status == 0
    assert "equals the stored results" in cli("replay out --seed 1").out
    Path("b/truth.py").write_text(law.format(1.001))
    assert "module truth has changed" in cli(f"run b/s.toml --seeds 5 {quick} 1").err


def shipped(name, **changes):
    return run(**read_settings(ROOT / f"simulations/{name}.toml") | changes)


def test_the_overlapping_subgroups_are_covered_as_theory_says():
    first, second, third = np.indices((6, 6, 6))
    noise = stats.norm(0, 1 + 2 * (first == 0) + (second == 0) + 0.2 * third)
    reach = optimize.brentq(lambda q: noise.cdf(q).mean() - 0.95, 0, 9)
    covered = 2 * noise.cdf(reach) - 1
    results = shipped("overlapping", seeds=10, methods="absolute", models="oracle")
    found = row(results)
    assert found.width == pytest.approx(2 * reach, abs=0.3)
    assert found.shortfall == pytest.approx(np.maximum(0.9 - covered, 0).mean(), abs=0.007)
    assert results.claims.coverage.min() == pytest.approx(covered[0].mean(), abs=0.03)
    assert results.figure("along-x").get_supxlabel() == "Prediction"


def test_one_threshold_neglects_the_hard_ones_among_many_classes():
    results = shipped("rare-classes", seeds=4)
    hard = results.classes[results.classes["class"].astype(int) < 10].groupby("method").coverage
    assert hard.mean()["lac"] < 0.8 < 0.88 < hard.mean()["lac-classwise"]
    assert row(results, method="lac").relative_avgC == pytest.approx(1)
