"""Seeds that drew the same data, which the verdicts take for independent all the same."""

import numpy as np

from .analysis import Analysis
from .standing import grouped
from .student import FEWEST_SEEDS


def repeated_draws(analysis: Analysis) -> str:
    """A notice, or nothing. A generator that always gives the same rows is a fixed data set."""
    for digests in analysis.tally.draws.values():
        drawn = digests[digests != 0]
        if 1 < (distinct := len(np.unique(drawn))) < len(drawn):
            return (
                f"The verdicts cannot be trusted, because {len(drawn):,} seeds drew only "
                f"{distinct:,} different data sets: let your generator draw from the `rng` that it "
                "is given, and not from one of its own."
            )
    for rows in grouped(analysis.rows, lambda row: row.arm.cell).values():
        # Without a random split, only the user's functions can make one seed differ from another.
        if rows[0].cell.sampling.is_random:
            continue
        values = (analysis.per_seed(name, row) for name in analysis.quantities for row in rows)
        enough = max(row.seeds for row in rows) >= FEWEST_SEEDS
        if enough and all((own == own[:1]).all() for own in values):
            return (
                "Every seed gave the same numbers, so the verdicts may rest on a single draw: "
                "check that your functions draw from the `rng` that they are given."
            )
    return ""
