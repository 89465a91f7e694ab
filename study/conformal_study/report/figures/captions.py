"""The end of a figure's caption: the data, rows and seeds that lie behind it."""

from collections.abc import Sequence

from ...inference.findings import SummaryRow
from ...store.manifest import CellRecord, Manifest
from ..phrases import setting, span
from ..view import DATA, View
from .panels import Drawn


def whole_caption(drawn: Drawn, view: View) -> str:
    parts = _setting(view.analysis.manifest, drawn.rows or view.rows, drawn.first_seed)
    unsaid = "; ".join(part for part in parts if part not in drawn.caption)
    return f"{drawn.caption} Setting: {unsaid}." if unsaid else drawn.caption


def _setting(manifest: Manifest, rows: Sequence[SummaryRow], first_seed: bool) -> list[str]:
    """All that the rows behind a figure have in common."""
    cells = [row.cell for row in rows]
    first = cells[0]
    parts = []
    if len({cell.description for cell in cells}) == 1:
        parts.append(first.subject)
    elif source := _source(manifest):
        parts.append(f"data: {source}")
    parts += [
        f"{name} = {value}"
        for name, value in first.factors.items()
        if all(cell.factors[name] == value for cell in cells)
    ]
    by_data = dict.fromkeys((cell.factors.get(DATA), _sizes(cell)) for cell in cells)
    if len({sizes for _, sizes in by_data}) == 1:
        parts.append(_sizes(first))
    elif len(by_data) == len({name for name, _ in by_data}):
        parts += [f"{name}: {sizes}" for name, sizes in by_data]
    if len(models := {row.arm.model for row in rows}) == 1:
        parts.append(setting(manifest, model=models.pop()))
    if len(alphas := {row.arm.alpha for row in rows}) == 1:
        parts.append(setting(manifest, alpha=alphas.pop()))
    seeds, name = span([row.seeds for row in rows]), rows[0].evidence.seed_name
    if seeds == "1":
        parts.append(f"1 {name}")
    else:
        parts.append(f"the first of {seeds} {name}s" if first_seed else f"{seeds} {name}s")
    return parts


def _sizes(cell: CellRecord) -> str:
    if not cell.n_test:
        return ""
    return f"{cell.n_calibration:,} calibration and {cell.n_test:,} test {cell.sampling.unit}s"


def _source(manifest: Manifest) -> str:
    """The generator of a study whose cells differ in its parameters."""
    data = manifest.study["data"]
    varies = {DATA, "data.source"} & set(manifest.factors)
    return "" if varies or not isinstance(data, dict) else data.get("source", "")
