"""One study over several data sets."""

import conformal_study as cs
import numpy as np
import pytest
from support import pool, saved

NUMBERS = ["coverage", "avgC", "SSC", "covgap", "accuracy", "tied"]


def two_sets():
    return [
        {"name": "few", **saved(*pool(300, 3))},
        {"name": "many", **saved(*pool(500, 7, seed=1))},
    ]


def several(data, out=None, **settings):
    return cs.run(
        cs.Study(**{"seeds": 5, "alpha": 0.1, "data": data, **settings}),
        jobs=1,
        out=out,
        report=False,
    )


def test_each_data_set_gives_what_it_gives_alone_and_more_can_be_added(here):
    few, many = two_sets()
    several([many], "out")
    together = several([few, many, {"name": "fitted", "rows": 300}], "out").summary
    assert together.groupby("data", sort=False).model.unique().map(list).tolist() == [
        ["saved"],
        ["saved"],
        ["logistic"],
    ]
    alone = several(saved(*pool(500, 7, seed=1))).summary
    assert (
        together.query("data == 'many'")[NUMBERS].to_numpy().tolist()
        == alone[NUMBERS].to_numpy().tolist()
    )
    with pytest.raises(ValueError, match=r"has changed \(cell data = many"):
        several([many | saved(*pool(500, 7, seed=2))], "out")
    with pytest.raises(ValueError, match="needs a name of its own"):
        several([few, few])


def test_a_grid_that_crosses_files_and_labels_points_to_several_data(here):
    for seed in (0, 1):
        for name, array in zip("py", pool(100, seed=seed), strict=True):
            np.save(f"{name}{seed}.npy", array)
    grid = {"data.probabilities": ["p0.npy", "p1.npy"], "data.label": ["y0.npy", "y1.npy"]}
    with pytest.warns(UserWarning, match=r"one \[\[data\]\] for each"):
        several({}, grid=grid)
