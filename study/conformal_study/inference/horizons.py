"""How forecasts fare at each horizon, which is how many time stamps ahead they were made."""

from dataclasses import dataclass

import numpy as np

from ..core.outcome import HORIZONS
from .analysis import Analysis
from .population import POPULATION_ERROR, clopper_pearson
from .standing import Standing


@dataclass(frozen=True)
class AtHorizon:
    steps: int
    rows: int
    coverage: float
    size: float
    # Its share of the shortfall, which is the misses beyond α at the horizons that have any.
    share: float
    is_short: bool  # by more than chance would explain among independent rows


def by_horizon(analysis: Analysis, row: Standing) -> list[AtHorizon]:
    """From the nearest on. Nothing if all forecasts have the same one."""
    if not (kept := analysis.first_seed(row, HORIZONS)):
        return []
    steps, rows, covered = (kept[name].astype(int) for name in ("steps", "rows", "covered"))
    target, coverage = row.aim.target, covered / rows
    lacking = np.maximum(target * rows - covered, 0).round(6)
    shares, error = lacking / (lacking.sum() or 1), POPULATION_ERROR / len(steps)
    short = [clopper_pearson(*own, error)[1] < target for own in zip(coverage, rows, strict=True)]
    columns = steps, rows, coverage, kept["size"], shares, np.array(short)
    return [AtHorizon(*own) for own in zip(*(column.tolist() for column in columns), strict=True)]


def unexamined_shortfall(analysis: Analysis, row: Standing) -> AtHorizon | None:
    """The worst horizon that falls short, unless the horizons are among the study's subgroups."""
    if not row.cell.timeline or row.cell.timeline.horizon_column:
        return None
    short = (own for own in by_horizon(analysis, row) if own.is_short)
    return min(short, key=lambda own: own.coverage, default=None)
