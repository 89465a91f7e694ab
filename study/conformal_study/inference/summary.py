"""One row per cell, model, method and alpha: means, standard errors and verdicts."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..engine.tally import Tally
from ..methods.rank_rule import rank
from ..metrics import POOLED_SHARE, worst_stratum
from ..store.manifest import Manifest
from ..tasks import TASKS
from .law import check_law
from .verdict import FAMILY_ERROR, judge


def mean_and_error(values: Floats) -> tuple[float, float]:
    """Over the seeds that have a value. The seed is the unit of every standard error."""
    values = values[~np.isnan(values)]
    mean = float(values.mean()) if len(values) else math.nan
    if len(values) < 2 or not math.isfinite(mean):
        return mean, math.nan
    return mean, float(values.std(ddof=1)) / math.sqrt(len(values))


def summarise(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    task = TASKS[manifest.task]
    rows: list[dict[str, Any]] = []
    family = len(manifest.cells) * len(manifest.arms)
    law_tests = {}
    for index, cell in enumerate(manifest.cells):
        n, m = cell.n_calibration, cell.n_test
        pooled = worst_stratum(tally.by_size[index], POOLED_SHARE)
        for arm, (model, method, alpha) in enumerate(manifest.arms):
            values = {name: table[index, arm] for name, table in tally.metrics.items()}
            coverage = values["coverage"][~np.isnan(values["coverage"])]
            failed = int(tally.done[index].sum()) - len(coverage)
            promise, k = cell.promises[method], rank(n, alpha)
            judgement = judge(coverage, failed, alpha, n, m, manifest.tolerance, family)
            row: dict[str, Any] = {
                **cell.factors,
                **{"model": model, "method": method, "alpha": alpha},
                **{"n_calibration": n, "n_test": m, "seeds": len(coverage), "failed": failed},
                task.fit_metric: mean_and_error(values[task.fit_metric])[0],
            }
            row["coverage"], row["coverage_se"] = mean_and_error(coverage)
            row["expected_coverage"] = k / (n + 1) if promise == "exact" else math.nan
            for name in task.metrics:
                row[name], row[f"{name}_se"] = mean_and_error(values[name])
                if name == "SSC":
                    row["SSC_pooled"] = pooled[arm]
            row |= {
                "tied": mean_and_error(values["tied"])[0],
                "promise": promise,
                "verdict": judgement.verdict,
                "law_p": math.nan,
                "law": "",
                "coverage_lower": judgement.lower,
                "coverage_upper": judgement.upper,
                "seeds_needed": judgement.seeds_needed,
                "cell": index,
            }
            if promise == "exact" and k <= n and len(coverage) and not failed:
                law_tests[len(rows)] = check_law(np.rint(coverage * m).astype(int), n, m, k)
            rows.append(row)
    for number, test in law_tests.items():
        # A black box hides its scores, so nothing can show that they do not tie.
        tied = rows[number]["tied"] > 0 or rows[number]["method"] in manifest.black_boxes
        status = test.status(FAMILY_ERROR / len(law_tests), tied)
        rows[number] |= {"law_p": test.p, "law": status}
    return pd.DataFrame(rows)
