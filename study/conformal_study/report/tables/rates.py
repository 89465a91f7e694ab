"""The table of several rates, such as recall and false alarms, in each subgroup."""

from collections.abc import Sequence

from ...core.claims import SUBGROUP
from ...inference.aims import short_subgroups
from ...inference.analysis import Analysis
from ...inference.groups import lowest_first
from ...inference.standing import Standing
from ..phrases import heading, number
from ..words.findings import group_name


def rates_by_subgroup(
    analysis: Analysis, rows: Sequence[Standing], many: int
) -> list[dict[str, str]]:
    """A line for each subgroup and rate. Of more than `many`, the worst come first."""
    titles = "subgroup", "rate", "of rows"
    findings = [own for row in rows for own in row.in_subgroups]
    short = {own for row in rows for own in short_subgroups(row)}
    if len(findings) > many * len(rows):
        aimed = lowest_first(own for row in rows for own in row.about(SUBGROUP))
        findings = [*sorted(aimed, key=lambda own: own not in short), *findings]
    table: dict[tuple[str, str], dict[str, str]] = {}
    for own in findings:
        about = group_name(own), own.claim.quantity
        blank = dict(zip(titles, (*about, f"{own.units:,.0f}"), strict=True))
        cells = table.setdefault(about, blank | {heading(row.method, titles): "–" for row in rows})
        mean = number(own.mean.value, analysis.quantities[own.claim.quantity].digits)
        cells[heading(own.arm.method, titles)] = f"{mean} misses" if own in short else mean
    return list(table.values())
