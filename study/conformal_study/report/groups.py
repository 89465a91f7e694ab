"""What the answer says about classes and subgroups: who is short, and what was promised them."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..core.claims import CLASS, OVERALL
from ..inference.analysis import Analysis
from ..inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from .words import counted, joined, number, setting

_MOST_NAMED = 3
# For each kind of group: the form that promises to cover it, and the plural of its name.
_KINDS = {"subgroup": ("mondrian", "subgroups"), "class": ("classwise", "classes")}


def of_kind(analysis: Analysis, kind: str) -> pd.DataFrame:
    """The claims about classes, or those about subgroups."""
    claims = analysis.claims[analysis.claims.claim != OVERALL]
    return claims[(claims.claim == CLASS) == (kind == "class")]


def beside_the_verdict(analysis: Analysis) -> Iterator[str]:
    """What an overall "holds" must not be read without."""
    for kind in _KINDS:
        claims = of_kind(analysis, kind)
        if len(broken := claims[claims.promised & (claims.verdict == VIOLATED)]):
            yield f"The promise to cover each {kind} is broken by {joined(broken.method.unique())}."
    if len(short := _short_unpromised(analysis, of_kind(analysis, "subgroup"))):
        overall = analysis.summary.promise[short.index].to_numpy()
        worst = _worst(short[overall != "none"] if (overall != "none").any() else short).iloc[0]
        yield (
            f"But {worst.method} covers only {number(worst.coverage)} of the rows with "
            f"{worst.claim} = {worst.group}."
        )


def on_groups(analysis: Analysis) -> Iterator[str]:
    """A sentence or three for each method that promises its groups anything, or fails some."""
    for kind in _KINDS:
        for method, own in of_kind(analysis, kind).groupby("method", sort=False):
            promised = own[own.promised]
            if len(broken := promised[promised.verdict == VIOLATED]):
                shortfall = _shortfall(analysis, kind, _worst(broken))
                yield f"{method} breaks its promise to cover each {kind}. {shortfall}"
            elif len(promised):
                yield _kept(analysis, kind, str(method), promised)
            if len(short := _short_unpromised(analysis, own)):
                worst = _worst(short)
                yield (
                    f"{method} does not cover every {kind}, and never promised to. "
                    f"{_shortfall(analysis, kind, worst)} {_remedy(analysis, kind, worst.index[0])}"
                ).strip()


def _short_unpromised(analysis: Analysis, claims: pd.DataFrame) -> pd.DataFrame:
    """Where a method is violated overall, it is no news that its groups are."""
    fine_overall = (analysis.summary.verdict[claims.index] != VIOLATED).to_numpy()
    return claims[~claims.promised & (claims.verdict == VIOLATED) & fine_overall]


def _worst(violated: pd.DataFrame) -> pd.DataFrame:
    """The rows of the arm in which a group falls furthest short, from the lowest up."""
    arm = violated.index[(violated.target - violated.coverage).argmax()]
    return violated.loc[[arm]].sort_values("coverage", kind="stable")


def _kept(analysis: Analysis, kind: str, method: str, promised: pd.DataFrame) -> str:
    if (promised.verdict == HOLDS).all():
        tolerance = analysis.manifest.tolerance
        return f"{method} keeps its promise to cover each {kind}, to within {tolerance:g}."
    undecided, every = (
        len(rows.drop_duplicates(["claim", "group"]))
        for rows in (promised[promised.verdict == INCONCLUSIVE], promised)
    )
    return (
        f"{method} promises to cover each {kind}. None is violated, but these seeds leave "
        f"{undecided:,} of {every:,} undecided."
    )


def _shortfall(analysis: Analysis, kind: str, own: pd.DataFrame) -> str:
    def named(row: Any) -> str:
        name = f"“{row.group}”" if kind == "class" else f"{row.claim} = {row.group}"
        return f"{name} ({number(row.coverage)})"

    names = [named(row) for row in own[:_MOST_NAMED].itertuples()]
    if len(own) > _MOST_NAMED:
        names.append(counted(len(own) - _MOST_NAMED, "other"))
    first, where = own.iloc[0], ""
    if (analysis.summary.method == first.method).sum() > 1:
        where = f", with {setting(analysis.manifest, first.cell, first.model, first.alpha)}"
    noun = _KINDS[kind][1] if len(own) > 1 else kind
    return f"It falls short of {first.target:g} for the {noun} {joined(names)}{where}."


def _remedy(analysis: Analysis, kind: str, arm: int) -> str:
    """The method that promises to cover these groups, and what it costs if it was run."""
    rows, size = analysis.summary, analysis.task.metrics.size
    row, score = rows.loc[arm], analysis.manifest.arms[arm].score
    if not score:
        return ""
    remedy = f"{score}-{_KINDS[kind][0]}"
    alike = rows[(rows.cell == row.cell) & (rows.model == row.model) & (rows.alpha == row.alpha)]
    if (found := alike[(alike.method == remedy) & (alike.seeds > 0)]).empty:
        return (
            f"The remedy is {remedy}, which calibrates each {kind} by itself. Add it to the "
            f"methods to see its price in {size}."
        )
    if remedy == row.method:
        return ""
    price = f"{size} {number(found[size].iloc[0])} instead of {number(row[size])}"
    if math.isinf(found[size].iloc[0]):
        price += f", because some {_KINDS[kind][1]} have too few calibration rows"
    return f"The remedy is {remedy}, which calibrates each {kind} by itself. It has {price}."


def subgroup_table(analysis: Analysis, arms: list[int]) -> list[dict[str, str]]:
    """One row for each subgroup, and one column for each of these arms."""
    claims = of_kind(analysis, "subgroup")
    table: dict[str, dict[str, str]] = {}
    for _, own in claims[claims.index.isin(arms)].groupby(level=0):
        shares = own.rows / own.groupby("claim").rows.transform("sum")
        for row, share in zip(own.itertuples(), shares, strict=True):
            name = f"{row.claim} = {row.group}"
            cells = table.setdefault(name, {"subgroup": name, "share of rows": f"{share:.1%}"})
            cells[row.method] = f"{number(row.coverage)} {row.verdict}"
    columns = dict.fromkeys(column for cells in table.values() for column in cells)
    return [{column: cells.get(column, "–") for column in columns} for cells in table.values()]
