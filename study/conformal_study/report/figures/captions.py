"""The end of a figure's caption: the data, rows and seeds that lie behind it."""

from ..phrases import seeds_of, setting, span
from ..view import View
from .panels import Drawn


def whole_caption(drawn: Drawn, view: View) -> str:
    """It adds what the figure's rows have in common, unless the caption says that already."""
    rows, manifest = drawn.rows or view.rows, view.analysis.manifest
    cells, first = [row.cell for row in rows], rows[0].cell
    parts = [first.subject] if len({cell.description for cell in cells}) == 1 else []
    for name, value in first.factors.items():
        if all(cell.factors[name] == value for cell in cells):
            parts.append(f"{name} = {value}")
    if first.n_test:
        n, m = span([cell.n_calibration for cell in cells]), span([cell.n_test for cell in cells])
        parts.append(f"{n} calibration and {m} test {first.sampling.unit}s")
    for key in ("model", "alpha"):
        if len(values := {getattr(row.arm, key) for row in rows}) == 1 and values != {"saved"}:
            parts.append(setting(manifest, **{key: values.pop()}))
    unsaid = [part for part in parts if part not in drawn.caption]
    return f"{drawn.caption} Setting: {'; '.join([*unsaid, seeds_of(rows)])}."
