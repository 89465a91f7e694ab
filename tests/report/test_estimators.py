"""The figures of estimators, and of large grids."""

import itertools

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from estimates import estimator, judged, simulated
from legibility import faults_of
from matplotlib.colors import to_hex

FACTORS = ["n", "law", "gap"]


@pytest.fixture(scope="module")
def results():
    parts = (
        simulated(120, seed, sound=estimator(), biased=estimator(gap)).assign(n=n, law=law, gap=gap)
        for seed, (n, law, gap) in enumerate(itertools.product([5, 50], "ab", [0.5, 2]))
    )
    return judged(pd.concat(parts), by=FACTORS)


def panel(figure, title):
    return next(ax for ax in figure.axes if title in (ax.get_title(), ax.get_ylabel()))


def reaches(ax):
    return np.concatenate([np.array(own.get_segments())[:, :, 1] for own in ax.collections])


@pytest.mark.parametrize("name", ["bias", "empse", "relerror", "mse", "becover", "power"])
def test_each_measure_has_its_error_bars(results, name):
    figure, summary = results.figure("measures"), results.summary
    ends = summary[name].to_numpy()[:, None] + np.outer(summary[f"{name}_se"], [-2, 2])
    assert reaches(panel(figure, name)) == pytest.approx(ends)


def test_the_grid_of_any_experiment_has_error_bars():
    data, method = {"source": lambda rng, n: n * rng.random()}, lambda data, alpha: {"x": data}
    study = cs.Study(
        task="experiment", data=data, methods=[method], grid={"data.n": [1, 2]}, seeds=9
    )
    found = cs.run(study, jobs=1)
    lengths = np.ptp(reaches(found.figure("grid").axes[0]), axis=1)
    assert lengths == pytest.approx(4 * found.summary.x_se.to_numpy())


def test_the_zip_has_the_misses_on_top(results):
    lines = results.figure("zip", cell=1).axes[1].collections[0]
    ends = np.array(lines.get_segments())
    holds = (ends[:, 0, 0] <= 0) & (ends[:, 1, 0] >= 0)
    assert holds.mean() == pytest.approx(results.summary.coverage[3])
    assert ends[holds, 0, 1].max() < ends[~holds, 0, 1].min()
    colours = np.array(list(map(to_hex, lines.get_colors())))
    assert set(colours[holds]).isdisjoint(colours[~holds])


def test_the_nested_loop_steps_through_every_cell(results):
    figure = results.figure("nested-loop")
    biased = panel(figure, "bias").patches[1].get_data().values
    assert biased == pytest.approx(results.summary.query("method == 'biased'").bias.to_numpy())
    changes = [np.count_nonzero(np.diff(own.get_data().values)) for own in figure.axes[-1].patches]
    assert changes == [1, 3, 7]
    with pytest.raises(ValueError, match="three factors"):
        judged(simulated(40)).figure("nested-loop")


@pytest.mark.parametrize("name", ["measures", "zip", "nested-loop"])
def test_they_can_be_read_in_one_column(results, name):
    assert faults_of(results.figure(name, width=3.25)) == []
