"""The steps from a study to thresholds that are stored for use."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from ...core.rows import TEST_FILE
from ...core.sampling import SAME_ROWS
from ...inference.analysis import Analysis
from ...inference.second_file import in_focus
from ...inference.standing import Standing
from ...store.paths import as_argument, short_names
from ..view import choose_view
from .places import where
from .steps import Step, on_folder


def deploy(analysis: Analysis) -> Iterator[Step]:
    """For the first recommendation that `calibrate` would accept."""
    rows = [row for choice in analysis.choices for row in choice.recommended]
    if analysis.task.has_aims:  # the answer may speak of one setting only
        shown = choose_view(analysis).setting
        rows.sort(key=lambda row: row.arm.setting != shown)
    if row := next((row for row in rows if row.arm.storable and not row.cell.overdrawn), None):
        purpose = analysis.task.words.use.format(method=row.method)
        aims = (own for own in analysis.choices_in[row.arm.setting] if own.shape == row.shape)
        if sum(bool(choice.recommended) for choice in aims) > 1:
            purpose += " (for another aim, name its method instead)"
        yield from _calibrate(analysis, row, purpose, "rows that it was not trained on")


def recalibrate(analysis: Analysis) -> Iterator[Step]:
    """Where a second file has failed its check."""
    row = in_focus(analysis)
    if not (row and row.broken and row.arm.storable):
        return
    if math.isinf(analysis.recalibrated(row)):
        command = ["plan", "--alpha", str(row.arm.alpha)]
        yield Step("see how many new rows you need to recalibrate", command, "")
        return
    purpose = f"recalibrate {row.method} on the second file"
    yield from _calibrate(analysis, row, purpose, "that file's rows", again=True)


def _calibrate(
    analysis: Analysis, row: Standing, purpose: str, held_out: str, again: bool = False
) -> Iterator[Step]:
    manifest, task, data = analysis.manifest, analysis.task, analysis.manifest.study["data"]
    key, tables = task.sources.saved, data if isinstance(data, list) else [data]
    keys = {*tables[0], *(factor.removeprefix("data.") for factor in manifest.factors)}
    if "source" in keys:
        return
    if key not in keys:
        how = (
            f"fit your model once, save its {task.words.saving} and the labels for {held_out}, and "
            f"give that file to the command calibrate with --{key}"
        )
        yield Step(purpose, [], how, by_hand=True)
        return
    if set(manifest.varied_factors) - set(SAME_ROWS):  # it would not know which file is meant
        return
    name, alpha = manifest.name_of(row.method), row.arm.alpha
    flags = ["--method", row.method, "--alpha", repr(alpha)]
    call = f"call `cs.calibrate(study, {row.method!r}, alpha={alpha!r})`"
    if again:
        flags += [f"--{key}", as_argument(_second_file(analysis, row, tables[0]))]
        name, call = f"{name}-recalibrated", f"{call} on a study of that file"
    command = on_folder(analysis, "calibrate", *flags, "--out", f"{name}.json")
    runs = not manifest.from_objects and not (again and isinstance(data, list))
    yield Step(purpose + where(analysis, row), command if runs else [], call)


def _second_file(analysis: Analysis, row: Standing, data: Mapping[str, Any]) -> str:
    """A cell has only the short name of a file in the grid."""
    factor, study = f"data.{TEST_FILE}", analysis.manifest.study
    if factor not in row.cell.factors:
        return data[TEST_FILE]
    names = short_names(study)
    return next(p for p in study["grid"][factor] if names.get(p, p) == row.cell.factors[factor])
