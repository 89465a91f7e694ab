"""The small type at the foot of a figure, which lets it stand alone."""

from collections.abc import Sequence

from ...inference.standing import Standing
from ...store.manifest import CellRecord, Manifest
from ..names import Name, model_in_words
from ..phrases import setting, span
from ..view import DATA


def setting_of(manifest: Manifest, rows: Sequence[Standing], first_seed: bool) -> list[Name]:
    """All that the rows behind a figure have in common."""
    cells = [row.cell for row in rows]
    first = cells[0]
    parts: list[str | Name] = []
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
        parts.append(model_in_words(manifest, models.pop()))
    if len(alphas := {row.arm.alpha for row in rows}) == 1:
        parts.append(setting(manifest, alpha=alphas.pop()))
    seeds = span([row.seeds for row in rows])
    if seeds == "1":
        parts.append("1 seed")
    else:
        parts.append(f"the first of {seeds} seeds" if first_seed else f"{seeds} seeds")
    return [part if isinstance(part, Name) else Name(part) for part in parts if str(part)]


def _sizes(cell: CellRecord) -> str:
    if not cell.n_test:
        return ""
    return f"{cell.n_calibration:,} calibration and {cell.n_test:,} test {cell.unit}s"


def _source(manifest: Manifest) -> str:
    """The generator of a study whose cells differ in its parameters."""
    data = manifest.study["data"]
    varies = {DATA, "data.source"} & set(manifest.factors)
    return "" if varies or not isinstance(data, dict) else data.get("source", "")
