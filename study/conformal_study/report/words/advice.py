"""Which method to use, and why."""

from ...inference.analysis import Analysis
from ...inference.choice import Choice, is_eligible
from ...inference.standing import Status
from ..phrases import joined, setting
from ..view import View
from .findings import amount


def recommendation(analysis: Analysis, view: View) -> str:
    """One sentence: for the view's setting, or else for the first that has a method to use."""
    if not (choices := analysis.choices):
        return why_none(analysis)
    here = [choice for choice in choices if choice.best.arm.setting == view.setting]
    choice = (here or choices)[0]
    if len(alike := [c for c in choices if c.best.arm.setting == choice.best.arm.setting]) > 1:
        each = joined(f"{c.best.method} for {_aim(c)}" for c in alike)
        return f"The methods promise different things: use {each}{_with(analysis, choice)}."
    everywhere = [c.best.method for c in choices] == [choice.best.method] * len(analysis.settings)
    if everywhere and len(choices) > 1:
        why = "is the only method that is shown to keep its promise"
        if any(c.rivals or c.passed_over for c in choices) and analysis.quantities.cost:
            why = f"has {_best(analysis)} among the methods that are shown to keep their promise"
        return f"Use {choice.best.method}, which in every setting {why}."
    return f"Use {choice.best.method}{_with(analysis, choice)}: {_reason(analysis, choice)}."


def recommendations(analysis: Analysis) -> list[tuple[str, str]]:
    """The choice in each setting that has one."""
    return [
        (
            setting(analysis.manifest, *c.best.arm.setting),
            f"{c.best.method}: {_reason(analysis, c)}.",
        )
        for c in analysis.choices
    ]


def _with(analysis: Analysis, choice: Choice) -> str:
    if len(analysis.settings) == 1:
        return ""
    return f" with {setting(analysis.manifest, *choice.best.arm.setting)}"


def _aim(choice: Choice) -> str:
    claim = choice.best.aim.claim
    sense = "on average" if claim.delta is None else "in most seeds"
    return f"“{claim.quantity}” {claim.side} {claim.target:g} {sense}"


def _best(analysis: Analysis) -> str:
    cost = analysis.quantities.cost
    assert cost
    return cost.phrases.best.format(
        name=cost.name, extreme="highest" if cost.better > 0 else "lowest"
    )


def why_none(analysis: Analysis) -> str:
    kept = [row for row in analysis.rows if row.status is Status.KEPT]
    cost = analysis.quantities.cost
    if any(is_eligible(row, cost) for row in kept):
        return (
            "To choose among those that keep their promise, list a cost first under `metrics`, "
            'with better = "lower" or "higher".'
        )
    if not kept:
        lacking = "to keep a promise here"
    elif cost and any(row.reaches_aim for row in kept):
        lacking = f"to keep its promise at a finite {cost.name}"
        if kept[0].cell.n_calibration:
            lacking += ", which takes more calibration rows"
    else:
        lacking = "both to keep its promise and to cover as much as you asked for"
    return f"No method is shown {lacking}, so none is recommended."


def _reason(analysis: Analysis, choice: Choice) -> str:
    cost, best = analysis.quantities.cost, choice.best
    price = f" ({amount(cost, best.mean(cost.name))})" if cost else ""
    also = f" and reach {best.aim.target:g}" if choice.passed_over else ""
    if not choice.rivals:
        return f"it is the only method that is shown to keep its promise{also}{price}"
    reason = f"it has {_best(analysis)} among the methods that keep their promise{also}{price}"
    if choice.close:
        close = joined((row.method for row in choice.close), 4)
        reason += f", though these seeds do not tell it from {close}"
    return reason
