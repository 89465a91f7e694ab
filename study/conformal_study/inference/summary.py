"""One row for each cell, model, method and alpha: means, standard errors and verdicts."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..metrics.measurement import POOLED_SHARE, worst_stratum
from ..store.manifest import Manifest
from ..tasks import TASKS
from .claims import keys_of
from .law import check_law
from .tally import Tally
from .verdict import FAMILY_ERROR


def mean_and_error(values: Floats) -> tuple[float, float]:
    """Over the seeds that have a value. The seed is the unit of every standard error."""
    values = values[~np.isnan(values)]
    mean = float(values.mean()) if len(values) else math.nan
    if len(values) < 2 or not math.isfinite(mean):
        return mean, math.nan
    return mean, float(values.std(ddof=1)) / math.sqrt(len(values))


def summarise(manifest: Manifest, tally: Tally, claims: pd.DataFrame) -> pd.DataFrame:
    judged = claims[~claims.index.duplicated()].to_dict("records")
    rows = [_row(manifest, tally, arm, verdict) for arm, verdict in enumerate(judged)]
    tests = {}
    for position, (arm, row) in enumerate(zip(manifest.arms, rows, strict=True)):
        n, m, k = row["n_calibration"], row["n_test"], arm.claims[0].rank
        if k is not None and k <= n and row["seeds"] and not row["failed"]:
            coverage = tally.metrics["coverage"][position, tally.done[position]]
            tests[position] = check_law(np.rint(coverage * m).astype(int), n, m, k)
    for position, test in tests.items():
        # A black box hides its scores, so nothing can show that they do not tie.
        tied = rows[position]["tied"] > 0 or manifest.arms[position].black_box
        rows[position] |= {"law_p": test.p, "law": test.status(FAMILY_ERROR / len(tests), tied)}
    return pd.DataFrame(rows)


def _row(manifest: Manifest, tally: Tally, position: int, judged: dict[str, Any]) -> dict[str, Any]:
    arm, metrics = manifest.arms[position], TASKS[manifest.task].metrics
    cell, claim = manifest.cells[arm.cell], arm.claims[0]
    means = {name: mean_and_error(values[position]) for name, values in tally.metrics.items()}
    failed = int(np.count_nonzero(tally.errors[position]))
    row = keys_of(manifest, position) | {
        "n_calibration": cell.n_calibration,
        "n_test": cell.n_test,
        "seeds": int(tally.done[position].sum()) - failed,
        "failed": failed,
        metrics.fit: means[metrics.fit][0],
        "coverage": means["coverage"][0],
        "coverage_se": means["coverage"][1],
        "expected_coverage": (claim.rank or math.nan) / (cell.n_calibration + 1),
    }
    for name in manifest.estimated:
        row[name], row[f"{name}_se"] = means[name]
        if name == "SSC":
            row["SSC_pooled"] = float(worst_stratum(tally.by_size[position], POOLED_SHARE))
    return row | {
        "tied": means["tied"][0],
        "promise": claim.promise,
        "verdict": judged["verdict"],
        "law_p": math.nan,
        "law": "",
        **{name: judged[name] for name in ("coverage_lower", "coverage_upper", "seeds_needed")},
        "cell": arm.cell,
        "target": judged["target"],
        "bounds": "betting" if manifest.until_decided else "student",
    }
