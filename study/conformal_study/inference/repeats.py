"""Seeds that drew the same rows, which the verdicts take for independent all the same."""

import numpy as np

from .tally import Tally


def repeated_draws(tally: Tally) -> str:
    """A notice, or nothing. A generator that always gives the same rows is a fixed data set."""
    for digests in tally.draws.values():
        drawn = digests[digests != 0]
        if 1 < (distinct := len(np.unique(drawn))) < len(drawn):
            return (
                f"The verdicts cannot be trusted, because {len(drawn):,} seeds drew only "
                f"{distinct:,} different data sets: let your generator draw from the `rng` that it "
                "is given, and not from one of its own."
            )
    return ""
