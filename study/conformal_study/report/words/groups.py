"""What the answer says about classes and subgroups: who is short, and what was promised them."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...core.claims import CLASS, OVERALL
from ...core.rows import GROUP
from ...inference.analysis import Analysis
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ...methods import intervals, sets
from ...methods.rules import FORMS
from .advice import ENOUGH_ROWS
from .phrases import counted, joined, number, own_column, setting
from .series import in_one_series

_MOST_NAMED = 3
# For each kind of group: the form that promises to cover it, and the plural of its name.
_KINDS = {"subgroup": ("mondrian", "subgroups"), "class": ("classwise", "classes")}


def of_kind(analysis: Analysis, kind: str) -> pd.DataFrame:
    """The claims about classes, or those about subgroups."""
    claims = analysis.claims[analysis.claims.claim != OVERALL]
    return claims[(claims.claim == CLASS) == (kind == "class")]


def for_whom(analysis: Analysis) -> Iterator[str]:
    """What an overall "holds" must not be read without, in one sentence for each kind of group."""
    for kind in _KINDS:
        claims = of_kind(analysis, kind)
        if len(broken := claims[claims.promised & (claims.verdict == VIOLATED)]):
            worst = _worst(broken).iloc[0]
            yield f"The promise to cover each {kind} is broken: {_covers_only(analysis, worst)}."
        elif len(future := claims[in_one_series(analysis, claims)]):
            # One series gives no verdict, and the shuffled rows say nothing about the future.
            if len(future := future[future.rows >= ENOUGH_ROWS]):
                worst = future.iloc[(future.target - future.coverage).argmax()]
                if worst.coverage < worst.target - analysis.manifest.tolerance:
                    yield f"In this one series, {_covers_only(analysis, worst)}."
        elif len(short := _short_unpromised(analysis, claims)):
            promising = (analysis.summary.promise[short.index] != "none").to_numpy()
            if promising.any() or kind == "subgroup":
                worst = _worst(short[promising] if promising.any() else short)
                remedy = _remedy(analysis, kind, worst.index[0])
                covers = _covers_only(analysis, worst.iloc[0])
                yield f"But {covers}, which it never promised{remedy}."


def left_open(analysis: Analysis) -> Iterator[str]:
    """The promised groups that a finished run with `seeds = "auto"` has not decided."""
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if not (manifest.until_decided and manifest.waits_for_groups) or done < seeds:
        return
    for kind, (_, plural) in _KINDS.items():
        claims = of_kind(analysis, kind)
        own = claims[claims.promised & (claims.verdict == INCONCLUSIVE)]
        own = own[~in_one_series(analysis, own)].sort_values("coverage", kind="stable")
        if names := list(dict.fromkeys(_name(kind, row) for row in own.itertuples())):
            yield (
                f"It stays open whether the promise of {joined(own.method.unique(), 3)} holds for "
                f"the {plural if len(names) > 1 else kind} {joined(names, 6)}: there are too few "
                f"rows to decide that within {manifest.seeds:,} seeds, the limit of --max-seeds."
            )


def _name(kind: str, claim: Any) -> str:
    return f"“{claim.group}”" if kind == "class" else f"{claim.claim} = {claim.group}"


def _covers_only(analysis: Analysis, claim: Any) -> str:
    rows = (
        f"of class “{claim.group}”"
        if claim.claim == CLASS
        else f"with {claim.claim} = {claim.group}"
    )
    where = _where(analysis, claim)
    return f"{claim.method} covers only {number(claim.coverage)} of the rows {rows}{where}"


def _where(analysis: Analysis, claim: Any) -> str:
    if (analysis.summary.method == claim.method).sum() == 1:
        return ""
    return f" ({setting(analysis.manifest, claim.cell, claim.model, claim.alpha)})"


def on_groups(analysis: Analysis) -> Iterator[str]:
    """Two sentences for each method that promises its groups anything, or fails some."""
    for kind in _KINDS:
        for method, own in of_kind(analysis, kind).groupby("method", sort=False):
            promised = own[own.promised]
            if len(broken := promised[promised.verdict == VIOLATED]):
                shortfall = _shortfall(analysis, kind, _worst(broken))
                yield f"{method} breaks its promise to cover each {kind}. {shortfall}"
            elif len(promised):
                yield _kept(analysis, kind, str(method), promised)
            if len(short := _short_unpromised(analysis, own)):
                shortfall = _shortfall(analysis, kind, _worst(short))
                yield f"{method} does not cover every {kind}, and never promised to. {shortfall}"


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
        len(rows.drop_duplicates(["cell", "claim", "group"]))
        for rows in (promised[promised.verdict == INCONCLUSIVE], promised)
    )
    return (
        f"{method} promises to cover each {kind}. None is violated, but these seeds leave "
        f"{undecided:,} of {every:,} undecided."
    )


def _shortfall(analysis: Analysis, kind: str, own: pd.DataFrame) -> str:
    worst = own[:_MOST_NAMED].itertuples()
    names = [f"{_name(kind, row)} ({number(row.coverage)})" for row in worst]
    if len(own) > _MOST_NAMED:
        names.append(counted(len(own) - _MOST_NAMED, "other"))
    first = own.iloc[0]
    noun = _KINDS[kind][1] if len(own) > 1 else kind
    where = _where(analysis, first)
    return f"It falls short of {first.target:g} for the {noun} {joined(names)}{where}."


def _remedy(analysis: Analysis, kind: str, arm: int) -> str:
    """A clause on the method that promises to cover these groups, with its price if it was run."""
    rows, size, manifest = analysis.summary, analysis.task.metrics.size, analysis.manifest
    row, score, (form, plural) = rows.loc[arm], manifest.arms[arm].score, _KINDS[kind]
    if not set(manifest.cells[row.cell].breaches) <= FORMS[form]().claims[-1].survives:
        return f"; no built-in method promises to cover each {kind} in this setting"
    remedy = f"{score or analysis.task.methods.plainest}-{form}"
    alike = rows[(rows.cell == row.cell) & (rows.model == row.model) & (rows.alpha == row.alpha)]
    if (found := alike[(alike.method == remedy) & (alike.seeds > 0)]).empty:
        if score and score not in (*sets.SCORES, *intervals.SCORES):
            remedy = f'its score with form = "{form}"'
        return f"; add {remedy}, which does, to see its price in {size}"
    price = f"{size} {number(found[size].iloc[0])} instead of {number(row[size])}"
    if math.isinf(found[size].iloc[0]):
        price += f", because some {plural} have too few calibration rows"
    return f"; {remedy} does, at {price}"


def subgroup_note(analysis: Analysis) -> str:
    note = "Only a -mondrian method promises the target in each subgroup."
    if any(cell.unit == GROUP for cell in analysis.manifest.cells):
        note = (
            "These pool the rows, so a large group counts for more than in the overall coverage. "
            "A new group with few rows may be covered less."
        )
    return note


def subgroup_table(analysis: Analysis, arms: list[int]) -> list[dict[str, str]]:
    """One row for each subgroup, and one column for each of these arms."""
    claims = of_kind(analysis, "subgroup")
    table: dict[str, dict[str, str]] = {}
    first, second = (
        own_column(name, analysis.manifest.methods) for name in ("subgroup", "share of rows")
    )
    for _, own in claims[claims.index.isin(arms)].groupby(level=0):
        shares = own.rows / own.groupby("claim").rows.transform("sum")
        for row, share in zip(own.itertuples(), shares, strict=True):
            name = f"{row.claim} = {row.group}"
            cells = table.setdefault(name, {first: name, second: f"{share:.1%}"})
            cells[row.method] = f"{number(row.coverage)} {row.verdict}"
    columns = dict.fromkeys(column for cells in table.values() for column in cells)
    return [{column: cells.get(column, "–") for column in columns} for cells in table.values()]
