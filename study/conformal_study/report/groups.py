"""What the answer says about classes: for whom a method falls short, and what it promised them."""

from collections.abc import Iterator

import pandas as pd

from ..core.claims import OVERALL
from ..inference.analysis import Analysis
from ..inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from .words import counted, joined, number, setting

_MOST_NAMED = 3


def on_groups(analysis: Analysis) -> Iterator[str]:
    """One sentence or two for each method that promises its classes anything, or fails some."""
    claims = analysis.claims[analysis.claims.claim != OVERALL]
    for method, own in claims.groupby("method", sort=False):
        promised = own[own.promised]
        if len(broken := promised[promised.verdict == VIOLATED]):
            yield f"{method} breaks its promise to cover each class. {_short(analysis, broken)}"
        elif len(promised):
            yield _kept(analysis, str(method), promised)
        # Where a method is violated overall, it is no news that its classes are.
        fine_overall = (analysis.summary.verdict[own.index] != VIOLATED).to_numpy()
        if len(short := own[~own.promised & (own.verdict == VIOLATED) & fine_overall]):
            yield (
                f"{method} does not cover every class, and never promised to. "
                f"{_short(analysis, short)}"
            )


def _kept(analysis: Analysis, method: str, promised: pd.DataFrame) -> str:
    if (promised.verdict == HOLDS).all():
        tolerance = analysis.manifest.tolerance
        return f"{method} keeps its promise to cover each class, to within {tolerance:g}."
    undecided = promised[promised.verdict == INCONCLUSIVE].group.unique()
    return (
        f"{method} promises to cover each class. None is violated, but these seeds leave "
        f"{len(undecided):,} of {promised.group.nunique():,} undecided."
    )


def _short(analysis: Analysis, violated: pd.DataFrame) -> str:
    """The groups that fall short, in the setting where one does so most."""
    arm = violated.index[(violated.target - violated.coverage).argmax()]
    own = violated.loc[[arm]].sort_values("coverage", kind="stable")
    named = [f"“{row.group}” ({number(row.coverage)})" for row in own[:_MOST_NAMED].itertuples()]
    if len(own) > _MOST_NAMED:
        named.append(counted(len(own) - _MOST_NAMED, "other"))
    first, where = own.iloc[0], ""
    if (analysis.summary.method == first.method).sum() > 1:
        where = f", with {setting(analysis.manifest, first.cell, first.model, first.alpha)}"
    noun = "classes" if len(own) > 1 else "class"
    return f"It falls short of {first.target:g} for the {noun} {joined(named)}{where}."
