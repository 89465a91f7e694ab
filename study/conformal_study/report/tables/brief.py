"""The one table that goes with the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.levels import as_percent, leading
from ...core.quantity import CLAIMED, Quantity
from ...inference.analysis import Analysis
from ...inference.causes import cause_of
from ...inference.findings import SummaryRow, grouped
from ..phrases import capitalised, factor_name, number, setting, unrounded
from ..view import choose_view
from ..words.design import how_tested
from ..words.evidence import wording
from ..words.evidence.kind import Status
from .layout import with_steadier
from .screen import Cells, by_model, estimate

_MOST_ROWS, _MOST_QUANTITIES = 32, 5
_GRAVITY = "broken", "short", "open", "unpromised", "kept"  # the looks of a status


@dataclass(frozen=True)
class Brief:
    title: str
    cells: list[Cells]
    statuses: list[Status]


def brief_table(analysis: Analysis) -> Brief:
    """What all rows share stands in the title, and a column that no row fills is left out."""
    manifest, every = analysis.manifest, list(filter(analysis.is_leading, analysis.own_rows))
    rows = by_model(analysis, _few_enough(analysis, every))
    statuses = [_status(analysis, row) for row in rows]
    shown = _quantities(analysis)
    places = [_place(analysis, row) for row in rows]
    varied = [name for name in places[0] if len({own[name] for own in places}) > 1]
    table = [
        {name: place[name] for name in varied}
        | {"method": row.method, "use": "yes" * (row in analysis.chosen), "verdict": status.text}
        | (_of_levels(analysis, row) if row.together else _figures(analysis, row, shown))
        for row, place, status in zip(rows, places, statuses, strict=True)
    ]
    filled = [name for name in table[0] if any(cells[name] for cells in table)]
    arm = rows[0].arm
    shared = setting(
        manifest,
        arm.cell
        if len({row.arm.cell for row in every}) > len({r.arm.cell for r in rows})
        else None,
        None if "model" in varied else arm.model,
        None if "alpha" in varied or manifest.has_levels else arm.alpha,
    )
    title = ", ".join(filter(None, [shared, how_tested(analysis, rows)]))
    if len(rows) < len(every):
        title += f" ({len(rows)} of the {len(every):,} rows of summary.csv)"
    title = capitalised(title) if title.startswith(("model ", "saved ", "as ")) else title
    return Brief(title, [{name: cells[name] for name in filled} for cells in table], statuses)


def _few_enough(analysis: Analysis, rows: list[SummaryRow]) -> list[SummaryRow]:
    """A long table would push the answer off the screen, so it keeps to what the figures show."""
    if len(rows) <= _MOST_ROWS:
        return rows
    view = choose_view(analysis)
    for key in ("alpha", "cell", "model"):
        if len(rows) > _MOST_ROWS:
            rows = [row for row in rows if getattr(row.arm, key) == getattr(view, key)] or rows
    return rows


def _place(analysis: Analysis, row: SummaryRow) -> Cells:
    manifest = analysis.manifest
    names: Sequence[str] = manifest.varied_factors
    heading = ", ".join(factor_name(manifest, name) for name in names)
    values = ", ".join(str(row.cell.factors[name]) for name in names)
    heading = f"data.{heading}" if heading in ("model", "alpha", "method") else heading
    return {heading: values, "model": row.arm.model, "alpha": f"{row.arm.alpha:g}"}


def _status(analysis: Analysis, row: SummaryRow) -> Status:
    """The gravest of its levels."""
    levels = grouped(row.levels, wording(analysis, row).status)
    status = min(levels, key=lambda own: _GRAVITY.index(own.look))
    some = f" at {len(levels[status])} of {len(row.levels)} levels" if len(levels) > 1 else ""
    return Status(status.text + some, status.look)


def _quantities(analysis: Analysis) -> list[Quantity]:
    quantities = analysis.quantities
    wanted = {*analysis.manifest.asked_metrics, *(own.name for own in quantities.claimed)}
    fitting = sorted(quantities.headline, key=lambda own: own.name not in wanted)
    shown = [own for own in quantities.headline if own in fitting[:_MOST_QUANTITIES]]
    return [*with_steadier(analysis, shown, analysis.unsteady), *quantities.over_seeds]


def _figures(analysis: Analysis, row: SummaryRow, shown: Sequence[Quantity]) -> Cells:
    cells = {}
    for quantity in shown:
        with_error = quantity.role == CLAIMED or quantity in analysis.quantities.measures
        mean = number(row.mean(quantity.name), quantity.digits)
        plain = quantity.meaning and not with_error
        cells[quantity.name] = mean if plain else estimate(row, quantity)
    failed = f"{row.failed:,}" if row.failed and row.derived else ""
    return cells | {"cause": cause_of(row), "failed": failed}


def _of_levels(analysis: Analysis, row: SummaryRow) -> Cells:
    """Whole distributions have one line for all levels."""
    alphas = analysis.manifest.alphas
    shown = {leading(alphas), min(alphas, key=lambda alpha: abs(alpha - 0.5))}
    covered = {
        f"{as_percent(own.arm.alpha)}%": number(own.mean(own.aim.claim.quantity))
        for own in row.levels[::-1]
        if own.arm.alpha in shown
    }
    scores = {own.name: unrounded(row.mean(own.name), 2) for own in analysis.quantities.of_levels}
    return covered | scores


def terms_of_levels(analysis: Analysis) -> str:
    meant = "; ".join(f"{own.name} is {own.meaning}" for own in analysis.quantities.of_levels)
    return (
        "A column such as 90% has the coverage at that level, and the verdict is the worst of all "
        f"levels. summary.csv has each. Here {meant}. Lower is better."
    )
