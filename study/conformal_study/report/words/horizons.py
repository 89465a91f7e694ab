"""What the answer says about forecasts that look several steps ahead."""

from ...inference.analysis import Analysis
from ...inference.eligibility import lags
from ...inference.horizons import by_horizon
from ...inference.standing import Standing
from ..phrases import joined, percent
from .findings import costs_of

_MOST_NAMED = 3
MEANING = "A horizon counts the time stamps from a forecast's cutoff to its time."


def on_the_shortfall(analysis: Analysis, row: Standing) -> str:
    """It follows the method's coverage, and is left out where chance would explain all."""
    found = by_horizon(analysis, row)
    if not (lags(row) or any(h.is_short for h in found)):
        return ""
    largest = sorted((own for own in found if own.share), key=lambda own: -own.share)[:_MOST_NAMED]
    if len(largest) < 2:
        return "".join(f", and horizon {own.steps} has all of its shortfall" for own in largest)
    first, *others = ((percent(own.share, 2), own.steps) for own in largest)
    parts = [f"{first[0]} of its shortfall at horizon {first[1]}"]
    return f", with {joined([*parts, *(f'{share} at horizon {steps}' for share, steps in others)])}"


def horizon_note(analysis: Analysis, focus: Standing) -> str:
    """It goes under the table of horizons."""
    cost = costs_of(analysis, analysis.settings[focus.arm.setting])
    return (
        f"{MEANING} Each figure is a coverage, with the {cost} in brackets. The shortfall is "
        f"the misses of {focus.method} beyond α, added up over the horizons that have too many."
    )
