"""The small type at the foot of a figure, which lets it stand alone."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ...inference.findings import SummaryRow
from ...store.manifest import CellRecord, Manifest
from ..phrases import Name, model_in_words, setting, span
from ..view import DATA, View
from .lettering import inches, one_line, wrapped
from .panels import LABEL_SIZE, NOTE_SIZE, Drawn


def add_footnote(drawn: Drawn, view: View) -> None:
    """It comes last, since it fixes the figure's height."""
    figure = drawn.figure
    parts = _setting(view.analysis.manifest, drawn.rows or view.rows, drawn.first_seed)
    width, lines = figure.get_figwidth() - 0.15, [""]
    for part in map(one_line, parts):
        # A line ends between two parts, so that "α = 0.1" stays together.
        if lines[-1] and inches(f"{lines[-1]} · {part}", NOTE_SIZE) > width:
            lines.append("")
        line = f"{lines[-1]} · {part}" if lines[-1] else part
        lines[-1:] = wrapped(line, NOTE_SIZE, width).split("\n")
    note = "\n".join(lines)
    foot = 0.09 + 0.125 * (note.count("\n") + 1) + (0.03 if "$" in note else 0)  # inches
    height = figure.get_figheight() + foot
    figure.set_figheight(height)
    figure.text(0.008, 0.04 / height, note, fontsize=NOTE_SIZE, color="#555555", va="bottom")
    if label := figure.get_supxlabel():  # the layout would put it on top of the note
        figure.supxlabel(label, y=foot / height, fontsize=LABEL_SIZE)
        foot += 0.16 * (label.count("\n") + 1)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=(0, foot / height, 1, 1 - foot / height)))


def heighten(figure: Figure, by: float) -> None:
    """Give the panels of a finished figure so many more inches. Its foot stays as it is."""
    shrunk = figure.get_figheight() / (figure.get_figheight() + by)
    figure.set_figheight(figure.get_figheight() + by)
    for label in (own for own in figure.texts if not own.get_rotation()):
        label.set_y(label.get_position()[1] * shrunk)
    engine: Any = figure.get_layout_engine()
    foot = engine.get()["rect"][1] * shrunk
    engine.set(rect=(0, foot, 1, 1 - foot))


def _setting(manifest: Manifest, rows: Sequence[SummaryRow], first_seed: bool) -> list[str | Name]:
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
    seeds, name = span([row.seeds for row in rows]), rows[0].evidence.seed_name
    if seeds == "1":
        parts.append(f"1 {name}")
    else:
        parts.append(f"the first of {seeds} {name}s" if first_seed else f"{seeds} {name}s")
    return [part for part in parts if str(part)]


def _sizes(cell: CellRecord) -> str:
    if not cell.n_test:
        return ""
    return f"{cell.n_calibration:,} calibration and {cell.n_test:,} test {cell.sampling.unit}s"


def _source(manifest: Manifest) -> str:
    """The generator of a study whose cells differ in its parameters."""
    data = manifest.study["data"]
    varies = {DATA, "data.source"} & set(manifest.factors)
    return "" if varies or not isinstance(data, dict) else data.get("source", "")
