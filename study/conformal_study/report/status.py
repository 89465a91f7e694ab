"""How a row of the summary stands to its promise. The stored verdict alone does not say that."""

from dataclasses import dataclass

import pandas as pd

from ..inference.analysis import Analysis
from ..inference.verdict import HOLDS, VIOLATED


@dataclass(frozen=True)
class Status:
    words: str
    look: str  # a class of the page's style sheet, and a style of the terminal


KEPT = Status("holds: promise kept", "kept")
BROKEN = Status("violated: promise broken", "broken")
BROKEN_IN_PART = Status("promise broken in part", "broken")  # for a group, or by the exact law
OPEN = Status("inconclusive", "open")
UNJUDGED = Status("inconclusive: one series", "open")
FAILED = Status("failed in every seed", "broken")
ONE_SERIES = Status("no promise: one series", "unpromised")
TOO_LITTLE = Status("no promise: covers too little", "short")
TOO_MUCH = Status("no promise: covers too much", "unpromised")
ENOUGH = Status("no promise: covers enough", "unpromised")
UNKNOWN = Status("no promise: inconclusive", "unpromised")
LOOKS = {s.words: s.look for s in list(globals().values()) if isinstance(s, Status)}


def statuses(analysis: Analysis) -> pd.Series:
    """One for each row of the summary."""
    manifest, broken, found = analysis.manifest, set(analysis.broken.index), []
    for row in analysis.summary.itertuples():
        one_series = manifest.cells[row.cell].one_series
        if row.failed and not row.seeds:
            status = FAILED
        elif row.promise != "none":
            kept = KEPT if row.verdict == HOLDS else UNJUDGED if one_series else OPEN
            kept = BROKEN_IN_PART if row.Index in broken else kept
            status = BROKEN if row.verdict == VIOLATED else kept
        elif row.verdict == HOLDS:
            status = TOO_MUCH if row.coverage_lower > row.target + manifest.tolerance else ENOUGH
        elif row.verdict == VIOLATED:
            status = TOO_LITTLE
        else:
            status = ONE_SERIES if one_series else UNKNOWN
        found.append(status)
    return pd.Series(found, dtype=object)
