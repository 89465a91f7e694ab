"""From a study to a plan and its manifest: files are read, code is imported, and all is checked."""

import itertools
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core import rank_rule
from ..core.errors import InputError, StudyWarning, listing, warn
from ..core.method import Method, Model
from ..core.rows import CLASSES, DISTRIBUTION, FEATURES, SAVED, Source
from ..engine.plan import Arm, Cell, Plan
from ..store.manifest import Manifest
from ..tasks.task import Task
from ..usercode.reference import Reference
from .data import is_file, open_source, open_split
from .entries import build_method, build_model
from .grid import Setting
from .record import Recording
from .study import Study, design_of

_UNMET = {
    FEATURES: "needs features to train on, and saved probabilities have none; leave models out",
    DISTRIBUTION: "needs the true conditional law, which only the built-in generators know",
    SAVED: "stands for saved probabilities, and this study has none",
    CLASSES: "needs classes, and a regression has none",
}


def resolve(study: Study, digests: bool) -> tuple[Plan, Manifest]:
    """`digests` of files and code take time, and only a study that is stored needs them."""
    task, recording = design_of(study).task, Recording(study, digests)
    with _collected_notices() as notices:
        models = [(entry, *build_model(task, entry)) for entry in study.models]
        methods = [(entry, *build_method(task, entry)) for entry in study.methods]
        cells = list(_cells(study, recording.short_names))
        for (_, cell, _), (model, fitted, _), (method, applied, _) in itertools.product(
            cells, models, methods
        ):
            _check_together(task, cell.source, model.label, fitted, method.label, applied)
        if any(method.claims for _, method, _ in methods):
            _warn_of_few_rows(
                min(cell.split.sizes.calibration for _, cell, _ in cells), study.alpha
            )
        rank_rule.warn_if_confidence(min(study.alpha))  # a sweep over alphas may well pass 0.5
    manifest = recording.manifest(cells, models, methods, notices)
    combinations = itertools.product(cells, models, methods, study.alpha)
    arms = [
        Arm(record.key, cell[1], model[1], method[1], alpha)
        for record, (cell, model, method, alpha) in zip(manifest.arms, combinations, strict=True)
    ]
    references = dict.fromkeys(code for *_, code in (*models, *methods, *cells) if code)
    return Plan(task, study.root_seed, tuple(arms), tuple(references)), manifest


def _cells(
    study: Study, short_names: Mapping[str, str]
) -> Iterator[tuple[Setting, Cell, Reference | None]]:
    """Cells that differ only in their split share a source, so that a file is read once."""
    design, opened = design_of(study), {}
    for setting in design.cells:
        if setting.data_key not in opened:
            source, reference = _open_named(design.task, setting, short_names)
            pool = uuid.uuid4().hex if SAVED in source.offers else ""
            opened[setting.data_key] = source, reference, pool
        source, reference, pool = opened[setting.data_key]
        yield setting, Cell(source, open_split(source, setting), pool), reference


def _open_named(
    task: Task, setting: Setting, short_names: Mapping[str, str]
) -> tuple[Source, Reference | None]:
    """Readers call a file `p.npy`, which will not do where a grid has two of that name."""
    files = [value for key, value in setting.data.items() if is_file(key, value)]

    def named(text: str) -> str:
        for name, short in {Path(file).name: short_names[file] for file in files}.items():
            text = text.replace(name, short)
        return text

    try:
        with warnings.catch_warnings(record=True) as caught:
            source, reference = open_source(task, setting.data)
    except InputError as error:
        raise InputError(named(str(error))) from None
    for warning in caught:
        warn(named(str(warning.message)))
    return replace(source, description=named(source.description)), reference


@contextmanager
def _collected_notices() -> Iterator[list[str]]:
    """Collect the product's warnings for the report, and pass each on once."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StudyWarning)
        yield notices
    notices += dict.fromkeys(str(warning.message) for warning in caught)
    for notice in notices:
        warn(notice)


def _check_together(
    task: Task, source: Source, model_name: str, model: Model[Any], name: str, method: Method[Any]
) -> None:
    if model.needs not in source.offers:
        raise InputError(f"Model '{model_name}' {_UNMET[model.needs]}.")
    for lacking in sorted(method.data_needs - source.offers - task.sources.offer):
        raise InputError(f"Method '{name}' {_UNMET[lacking]}.")
    if lacking_predictions := method.needs - model.offers:
        raise InputError(
            f"Model '{model_name}' cannot serve method '{name}', which needs "
            f"{listing(lacking_predictions)}; the model offers {listing(sorted(model.offers))}. "
            "Name the methods to run, with --method or `methods`."
        )


def _warn_of_few_rows(fewest: int, alphas: tuple[float, ...]) -> None:
    for alpha in alphas:
        if fewest < rank_rule.rows_needed(alpha):
            warn(rank_rule.too_few_rows(fewest, alpha))
