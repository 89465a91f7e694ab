"""Methods against each other on the same seeds."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..core.arrays import Floats
from ..store.manifest import Manifest
from ..tasks import TASKS
from .summary import mean_and_error
from .tally import Tally
from .verdict import VIOLATED

CONFIDENCE = 0.95  # jointly, over the pairs of one cell, model and alpha


def compare_methods(manifest: Manifest, tally: Tally, summary: pd.DataFrame) -> pd.DataFrame:
    """Paired differences, `method` minus `other`. A violated method is in no pair."""
    keys = [*manifest.factors, "model", "alpha", "cell"]
    columns = [*keys, "method", "other", "metric", "difference", "se", "lower", "upper"]
    ranked = summary[(summary.verdict != VIOLATED) & (summary.seeds > 1)]
    rows: list[tuple[Any, ...]] = []
    for _, group in ranked.groupby(["cell", "model", "alpha"], sort=False):
        setting = tuple(group.iloc[0][keys])
        rows += [(*setting, *pair) for pair in _pairs(manifest, tally, group)]
    return pd.DataFrame(rows, columns=columns)


def _pairs(manifest: Manifest, tally: Tally, group: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    pairs = list(itertools.combinations(group.method.items(), 2))
    for ((arm, method), (other_arm, other)), metric in itertools.product(
        pairs, dict.fromkeys([*TASKS[manifest.task].metrics.compared, *manifest.asked_metrics])
    ):
        values = tally.metrics[metric]
        yield method, other, metric, *paired(values[arm], values[other_arm], len(pairs))


def paired(one: Floats, other: Floats, pairs: int) -> tuple[float, float, float, float]:
    """The mean difference, its standard error, and its bounds as one of so many `pairs`."""
    with np.errstate(invalid="ignore"):  # two infinite widths have no difference
        differences = one - other
    mean, error = mean_and_error(differences)
    seeds = np.count_nonzero(~np.isnan(differences))
    reach = -stdtrit(seeds - 1, (1 - CONFIDENCE) / 2 / pairs) if seeds > 1 else math.nan
    return mean, error, mean - reach * error, mean + reach * error
