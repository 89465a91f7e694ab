"""The steps that an answer may suggest: a command that runs as printed, or its like in Python."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.claims import QUARTER
from ...core.rows import TEST_FILE
from ...core.sampling import MODEL_COLUMNS, MODEL_FILES, SAME_ROWS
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


def add_methods(
    analysis: Analysis,
    purpose: str,
    methods: Sequence[str],
    by: str = "",
    model: Sequence[str] = (),
) -> Step:
    """With the flag for one `model`, the study of that alone goes into a folder of its own."""
    flags, in_python = (["--by", by], [f"set `by={by!r}`"]) if by else ([], [])
    if named := [f'"{method}"' for method in methods]:
        in_python.append(f"add {joined(named)} to `methods`")
    in_python += [f"set `models={name!r}`" for name in model[1:]]
    command = rerun(analysis, *flags, *adding(methods), *model, apart="alone" * bool(model))
    return Step(purpose, command, " and ".join(in_python))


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
            purpose = f"protect each {finding.kind}"
            if row.shape:
                yield add_by_hand(purpose, found.methods)
            elif finding.kind == QUARTER and not found.by:
                how = f"save the model's predictions, and study {found.method} with --by COLUMN:4"
                if row.cell.fixed:  # a generator has no predictions to save
                    yield Step(purpose, [], f"{how} for their column", by_hand=True)
            else:
                methods = [*found.methods, *filter(None, [found.lighter])]
                own_quarters = _one_model(analysis, row) if found.by else []
                yield add_methods(analysis, purpose, methods, found.by, own_quarters)


def calibrate(
    analysis: Analysis, row: SummaryRow, purpose: str, held_out: str, again: bool = False
) -> Iterator[Step]:
    manifest, task, data = analysis.manifest, analysis.task, analysis.manifest.study["data"]
    key, tables = task.sources.saved, data if isinstance(data, list) else [data]
    keys = {*tables[0], *(factor.removeprefix("data.") for factor in manifest.factors)}
    if "source" in keys:
        return
    if key not in keys:
        saved = f"its {task.words.saving} and the labels for {held_out}"
        how = f"fit the model once, save {saved}, and calibrate that method on that file"
        how += f", with --{key} and this study's other flags"
        yield Step(purpose, [], how, by_hand=True)
        return
    models = manifest.model_factors
    if set(manifest.varied_factors) - {*SAME_ROWS, *models}:  # it would not know which is meant
        return
    name, alpha = manifest.name_of(row.method), row.arm.alpha
    flags, arguments = ["--method", row.method], repr(row.method)
    if not row.together:
        flags, arguments = [*flags, "--alpha", repr(alpha)], f"{arguments}, alpha={alpha!r}"
    call = f"call `cs.calibrate(study, {arguments})`"
    if rival := _one_model(analysis, row):
        flags, call = flags + rival, f"{call} on a study with `models={row.arm.model!r}`"
    for factor in (own for own in models if not (again and own in MODEL_FILES)):
        flags += [f"--{factor.removeprefix('data.')}", _as_typed(analysis, row, factor)]
    if models and not again:
        call = f"{call} on a study of that model alone"
    if again and not isinstance(data, list):
        flags += [f"--{key}", _as_typed(analysis, row, f"data.{TEST_FILE}")]
    if again:
        name, call = f"{name}-recalibrated", f"{call} on a study of that file"
    command = on_folder(analysis, "calibrate", *flags, "--out", f"{name}.json")
    runs = not manifest.from_objects and not (again and isinstance(data, list))
    yield Step(purpose + where(analysis, row, model=again), command if runs else [], call)


def _one_model(analysis: Analysis, row: SummaryRow) -> list[str]:
    """The flag that chooses the row's model, if its file has several."""
    return ["--model", row.arm.model] if len(row.cell.facts.get("models", ())) > 1 else []


def _as_typed(analysis: Analysis, row: SummaryRow, factor: str) -> str:
    """The row's file or column. A cell has only the short name of a file in the grid."""
    study, value = analysis.manifest.study, row.cell.factors.get(factor)
    if factor in MODEL_COLUMNS:
        return str(value)
    if value is None:
        return as_argument(study["data"][factor.removeprefix("data.")])
    names = short_names(study)
    return as_argument(next(p for p in study["grid"][factor] if names.get(p, p) == value))
