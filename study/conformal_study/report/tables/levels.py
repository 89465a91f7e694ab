"""The table of whole distributions, which has one line for all levels of a model and method."""

from ...core.levels import as_percent, leading
from ...inference.analysis import Analysis
from ...inference.findings import SummaryRow, grouped
from ..phrases import number, unrounded
from ..words.evidence import wording
from ..words.evidence.kind import Status

_GRAVITY = "broken", "short", "open", "unpromised", "kept"  # the looks of a status


def lines(analysis: Analysis) -> list[dict[str, str]]:
    manifest = analysis.manifest
    shown = sorted({leading(manifest.alphas), min(manifest.alphas, key=lambda a: abs(a - 0.5))})
    table = []
    for row in filter(analysis.is_leading, analysis.own_rows):
        cells = {name: str(row.cell.factors[name]) for name in manifest.varied_factors}
        cells |= {"model": row.arm.model} if len(manifest.models) > 1 else {}
        cells["method"] = row.method
        cells |= {"use": "yes" * (row in analysis.chosen)} if analysis.chosen else {}
        cells["verdict"] = status_of(analysis, row).text
        for own in (own for own in row.levels[::-1] if own.arm.alpha in shown):
            cells[f"{as_percent(own.arm.alpha)}%"] = number(own.mean(own.aim.claim.quantity))
        for name in (quantity.name for quantity in analysis.quantities.of_levels):
            cells[name] = unrounded(row.mean(name), 2)
        table.append(cells)
    return table


def status_of(analysis: Analysis, row: SummaryRow) -> Status:
    """The gravest of its levels."""
    levels = grouped(row.levels, wording(analysis, row).status)
    status = min(levels, key=lambda own: _GRAVITY.index(own.look))
    some = f" at {len(levels[status])} of {len(row.levels)} levels" if len(levels) > 1 else ""
    return Status(status.text + some, status.look)


def terms(analysis: Analysis) -> str:
    meant = "; ".join(f"{own.name} is {own.meaning}" for own in analysis.quantities.of_levels)
    return (
        "A column such as 90% has the coverage at that level, and the verdict is the worst of all "
        f"levels. summary.csv has each. Here {meant}. Lower is better."
    )
