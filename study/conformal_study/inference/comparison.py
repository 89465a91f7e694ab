"""Methods against each other on the same seeds, and classes against the promise."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..engine.tally import Tally
from ..sources.labels import label_order
from ..store.manifest import Manifest
from ..tasks import TASKS
from .summary import mean_and_error
from .verdict import VIOLATED

CONFIDENCE = 0.95  # jointly, over the pairs of one cell, model and alpha


def compare_methods(manifest: Manifest, tally: Tally, summary: pd.DataFrame) -> pd.DataFrame:
    """Paired differences, `method` minus `other`. A violated method is in no pair."""
    keys = [*manifest.factors, "model", "alpha", "cell"]
    columns = [*keys, "method", "other", "metric", "difference", "se", "lower", "upper"]
    ranked = summary[(summary.verdict != VIOLATED) & (summary.seeds > 1)]
    rows = [
        (*group.iloc[0][keys], *pair)
        for _, group in ranked.groupby(["cell", "model", "alpha"], sort=False)
        for pair in _pairs(manifest, tally, group)
    ]
    return pd.DataFrame(rows, columns=columns)


def _pairs(manifest: Manifest, tally: Tally, group: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    pairs = list(itertools.combinations(group.method.items(), 2))
    for ((row, method), (other_row, other)), metric in itertools.product(
        pairs, TASKS[manifest.task].compared
    ):
        values = tally.metrics[metric].reshape(-1, manifest.seeds)
        with np.errstate(invalid="ignore"):  # two infinite widths have no difference
            differences = values[row] - values[other_row]
        mean, error = mean_and_error(differences)
        seeds = np.count_nonzero(~np.isnan(differences))
        reach = -stdtrit(seeds - 1, (1 - CONFIDENCE) / 2 / len(pairs)) if seeds > 1 else math.nan
        yield method, other, metric, mean, error, mean - reach * error, mean + reach * error


def class_coverage(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    """Test rows and their coverage by class, pooled over seeds. An absent class has no row."""
    columns = [*manifest.factors, "model", "method", "alpha", "cell", "class", "rows", "coverage"]
    rows = []
    for index, cell in enumerate(manifest.cells):
        names = sorted(tally.by_class[index], key=lambda name: (label_order(name), name))
        for (arm, keys), name in itertools.product(enumerate(manifest.arms), names):
            missed, covered = tally.by_class[index][name][arm].tolist()
            if total := missed + covered:
                rows.append((*cell.factors.values(), *keys, index, name, total, covered / total))
    return pd.DataFrame(rows, columns=columns)
