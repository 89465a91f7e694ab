"""The steps that an answer may suggest: a command that runs as printed, or its like in Python."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.rows import TEST_FILE
from ...core.sampling import SAME_ROWS
from ...inference.analysis import Analysis
from ...inference.findings import Finding, SummaryRow
from ...inference.groups import lowest_first
from ...inference.remedy import remedy
from ...store.paths import as_argument, short_names
from ..phrases import joined
from .findings import where, whose


@dataclass(frozen=True)
class Step:
    purpose: str  # it follows "to"
    command: Sequence[str]  # the arguments of conformal-study, or none if it cannot do this
    in_python: str
    by_hand: bool = False  # no command and no call can do it

    def __str__(self) -> str:
        if self.command:
            return f"to {self.purpose}, run `conformal-study {shlex.join(self.command)}`"
        return f"to {self.purpose}, {self.in_python}"


def on_folder(analysis: Analysis, command: str, *flags: str) -> list[str]:
    return [command, as_argument(analysis.folder), *flags] if analysis.folder else []


def rerun(analysis: Analysis, *flags: str, apart: str = "") -> list[str]:
    """With `apart`, the results cannot join the stored ones, and go to a folder of that ending."""
    if analysis.manifest.from_objects or not analysis.folder:
        return []
    if not analysis.manifest.can_continue:
        apart = apart or "again"
    out = ["--out", f"{as_argument(analysis.folder)}-{apart}"] if apart else []
    return on_folder(analysis, "run", *flags, *out)


def adding(methods: Iterable[str]) -> list[str]:
    return [part for method in methods for part in ("--method", method)]


def add_methods(analysis: Analysis, purpose: str, methods: Sequence[str], by: str = "") -> Step:
    flags, in_python = (["--by", by], [f"set `by={by!r}`"]) if by else ([], [])
    if named := [f'"{method}"' for method in methods]:
        in_python.append(f"add {joined(named)} to `methods`")
    return Step(purpose, rerun(analysis, *flags, *adding(methods)), " and ".join(in_python))


def add_by_hand(purpose: str, forms: Iterable[str]) -> Step:
    """No flag can give a user's score a form."""
    how = f"list your score with {joined(forms, link='or')} under `methods`"
    return Step(purpose, [], how, by_hand=True)


def protect(analysis: Analysis, short: Iterable[Finding]) -> Iterator[Step]:
    for finding in lowest_first(short):
        row, found = analysis.rows[finding.position], remedy(analysis, finding)
        if not found and row in analysis.choice_of[row].eligible:
            how = f"calibrate {finding.arm.method} on a file of those rows alone"
            yield Step(
                f"give the rows {whose(finding)} a threshold of their own", [], how, by_hand=True
            )
        elif found and not found.row:
            purpose = f"try the form that is made for each {finding.kind}"
            if row.shape:
                yield add_by_hand(purpose, found.methods)
            else:
                yield add_methods(analysis, purpose, found.methods)


def calibrate(
    analysis: Analysis, row: SummaryRow, purpose: str, held_out: str, again: bool = False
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


def _second_file(analysis: Analysis, row: SummaryRow, data: Mapping[str, Any]) -> str:
    """A cell has only the short name of a file in the grid."""
    factor, study = f"data.{TEST_FILE}", analysis.manifest.study
    if factor not in row.cell.factors:
        return data[TEST_FILE]
    names = short_names(study)
    return next(p for p in study["grid"][factor] if names.get(p, p) == row.cell.factors[factor])
