"""Calibrate one method on all rows of a study's saved outputs."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from ..core import rank_rule
from ..core.errors import InputError, listing, unknown
from ..core.rank_rule import check_alpha
from ..core.rows import FEATURES, GROUP, TEST_FILE, TIME
from ..core.sampling import SAME_ROWS
from ..core.source import subject_of
from ..core.streams import Streams
from ..design import needs
from ..design.data import is_saved
from ..design.entries import Entry, build_method, expanded, read_entries
from ..design.grid import Setting, without
from ..design.splitting import with_keys
from ..design.study import Study, design_of, redesigned
from ..methods.forms import FORMS, PARTITIONS, PLAIN
from ..settling import Settler
from ..store.calibration_file import CalibrationRecord
from ..store.manifest import PRODUCT
from ..tasks.task import Task
from .calibration import Calibration


def calibrate(study: Study, method: Any = None, *, alpha: float | None = None) -> Calibration:
    """Calibrate a built-in `method` on every row of the study's saved outputs.

    `method` and `alpha` may be left out where the study has only one.

    >>> import conformal_study as cs
    >>> study = cs.Study(data={"probabilities": [[0.75, 0.25]] * 9, "label": [0] * 8 + [1]})
    >>> calibrate(study, "lac", alpha=0.2).thresholds[["n", "threshold"]]
       n  threshold
    0  9       0.25
    """
    if not isinstance(study, Study):
        raise InputError("calibrate takes a Study, such as Study.from_file('study.toml').")
    task, cell = design_of(study).task, the_cell(study)
    entry, alpha = the_entry(study, method), the_alpha(study, alpha)
    built = build_method(task, entry)[0]
    if not built.fixed:
        raise not_storable(task, entry.label, built.score)
    rank_rule.warn_if_confidence(alpha, task.words.asked_for)
    if cell.data.get(TEST_FILE) is not None and cell.split[TIME] is None:
        cell = with_keys(task, cell, time=False)  # that file has said which rows are to come
    alphas = study.alpha if alpha in study.alpha else (alpha,)
    settler = Settler(redesigned(study, [cell], alpha=alphas))
    (cell,) = settler.settled([replace(cell, data=without(cell.data, TEST_FILE, FEATURES))])
    settler.opener(cell).give_notices()
    source = settler.opener(cell).source
    assert task.serving and source.fixed
    if task.models:
        model = task.models.builtin("saved", {})
        if reason := needs.unmet(task, source, cell.sampling, "saved", model, entry.label, built):
            raise InputError(reason)

    streams = Streams(study.root_seed, 0)
    calibrated = task.serving.calibrate(entry.name, entry.parameters, source, alpha, streams)
    record = CalibrationRecord(
        task=task.name,
        source=subject_of(source.description),
        rows=len(source.fixed),
        groups=source.count if source.unit == GROUP else None,
        root_seed=study.root_seed,
        version=version(PRODUCT),
        **asdict(calibrated),
    )
    return Calibration(record)


def the_cell(study: Study) -> Setting:
    """Cells that differ only in their sizes or their second file have the same rows to offer."""
    task, cells = design_of(study).task, design_of(study).asked
    if not task.serving:
        raise InputError(f'The task "{task.name}" has no thresholds to calibrate.')
    if not task.models and not any(is_saved(cell.data) for cell in cells):
        raise InputError(
            f"Only your own rows can be calibrated. Give them with --{task.sources.saved}."
        )
    if not any(is_saved(cell.data) for cell in cells):
        raise InputError(
            f"Only a model's saved outputs can be calibrated, and this study fits its model afresh "
            f"in each seed. Fit yours once, and save its {task.words.saving} for rows that it was "
            f"not trained on, beside their labels. Then give that file with --{task.sources.saved}."
        )
    varied = (name for name in cells[0].factors if len({repr(c.factors[name]) for c in cells}) > 1)
    if several := [name for name in varied if name not in SAME_ROWS]:
        raise InputError(
            f"The study has several values of {listing(several)}, and a calibration has one. Name "
            "the one that you mean with its flag, or in a study of its own."
        )
    return cells[0]


def the_entry(study: Study, method: Any) -> Entry:
    """A method that the study lists keeps the parameters that it has there."""
    listed = _expanded(study.methods)
    if isinstance(method, str):
        labelled = [entry for entry in listed if entry.label == method]
        if "(" in method and not labelled:  # no built-in name has parameters
            raise unknown("method", method, (entry.label for entry in listed))
        swept = [entry for entry in listed if entry.swept and entry.swept.label == method]
        listed = labelled or [entry for entry in listed if entry.name == method] or swept
    if method is not None and not (listed and isinstance(method, str)):
        listed = _expanded(read_entries("method", [method]))
    _refuse_several("method", [entry.label for entry in listed])
    (entry,) = listed
    if not entry.is_builtin:
        raise InputError(
            f"'{entry.label}' is your own code, which a calibration file cannot hold. Call it "
            "yourself where the model runs, or calibrate a built-in method."
        )
    return entry


def _expanded(entries: Iterable[Entry]) -> list[Entry]:
    """The user's code cannot be calibrated, so it is not imported."""
    each = (expanded("method", [entry]) if entry.is_builtin else [entry] for entry in entries)
    return [entry for own in each for entry in own]


def the_alpha(study: Study, alpha: float | None) -> float:
    if alpha is None:
        _refuse_several("alpha", study.alpha)
    return study.alpha[0] if alpha is None else check_alpha(alpha)


def not_storable(task: Task, label: str, score: str) -> InputError:
    fixed = (name for name, form in FORMS.items() if form().fixed and name != PLAIN)
    forms = listing(f"-{name}" for name in (*PARTITIONS, *fixed))
    return InputError(
        f"'{label}' has no fixed threshold from the calibration rows, so nothing can be stored. "
        f"Calibrate a score such as {score or task.methods.to_suggest([label])}, plain or in one "
        f"of the forms {forms}. If the new rows are unlike these, calibrate on rows that are like "
        "them, or under -mondrian by the column whose shares differ."
    )


def _refuse_several(key: str, values: Iterable[object]) -> None:
    if len(several := list(values)) > 1:
        raise InputError(
            f"The study has more than one {key} ({listing(several)}). Name one with --{key}, or in "
            f"Python with `{key}=`."
        )
