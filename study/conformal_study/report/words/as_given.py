"""What a model's own bounds cover, and what it costs to repair them."""

from ...inference.analysis import Analysis
from ...inference.standing import Standing
from ..phrases import number, percent, unrounded
from .places import where


def on_own_bounds(analysis: Analysis) -> str:
    """A clause on the setting in which they do worst. Nothing if the study does not have them."""
    if not (as_given := analysis.task.methods.as_given):
        return ""
    if not (rows := [r for r in analysis.own_rows if r.method == as_given.method and r.seeds]):
        return ""
    row = min(rows, key=lambda row: row.aim.margin.value)
    said = f"The model's own bounds cover {number(row.aim.mean.value)}"
    if row.in_time_order:
        said += " in time order"
    elif row.cell.is_given:
        said += " of the second file"
    said += f" for a target of {row.aim.target:g}{where(analysis, row)}"
    setting = analysis.settings[row.arm.setting]
    if repairs := [own for own in setting if own.arm.score == as_given.repair and own.seeds]:
        repair = min(repairs, key=lambda own: (own not in analysis.recommended, not own.promised))
        said += f", and {_repair(analysis, row, repair)}"
    return said


def _repair(analysis: Analysis, row: Standing, repair: Standing) -> str:
    assert analysis.quantities.cost
    cost = analysis.quantities.cost.name
    before, after = row.mean(cost), repair.mean(cost)
    does = "reaches only" if repair.broken else "brings that to"
    said = (
        f"{repair.method} {does} {number(repair.aim.mean.value)} at a mean {cost} of "
        f"{unrounded(after)} in place of {unrounded(before)}"
    )
    if not 0 < before * after < float("inf"):
        return said
    if after >= 1.5 * before:
        return f"{said}, which is {after / before:,.1f} times as wide"
    more = "wider" if after >= before else "narrower"
    return f"{said}, which is {percent(abs(after / before - 1), 2)} {more}"
