"""Rows that each lie in three subgroups at once, as overlapping.toml studies them."""

import pandas as pd
from scipy import stats


def draw(rng, rows):
    x = pd.DataFrame(rng.integers(6, size=(rows, 3)), columns=["first", "second", "third"])
    x["position"] = rng.standard_normal(rows)
    return x.assign(y=distribution(x).rvs(random_state=rng))


def distribution(x):
    sd = 1 + 2 * (x["first"] == 0) + (x["second"] == 0) + 0.2 * x["third"]
    return stats.norm(2 * x["position"], sd)
