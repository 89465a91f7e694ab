"""Calibrate one method on all rows of a study's saved outputs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from ..core import rank_rule
from ..core.errors import InputError, listing, unknown
from ..core.parameters import as_list
from ..core.rank_rule import check_alpha
from ..core.rows import FEATURES, GROUP, TEST_FILE, TIME
from ..core.sampling import SAME_ROWS
from ..core.source import Source, subject_of
from ..core.streams import Streams
from ..design import needs
from ..design.data import is_saved
from ..design.entries import Entry, build_method, expanded, read_entries
from ..design.grid import Setting, without
from ..design.resolve import NO_MODEL
from ..design.splitting import open_split, with_keys
from ..design.study import Study, design_of, redesigned
from ..settling import Settler
from ..splits.time_order import Cut
from ..store.calibration_file import CalibrationRecord
from ..store.manifest import PRODUCT, digest_of
from ..store.paths import renamed, short_names
from ..tasks.serving import Order
from .baseline import baseline_of
from .calibration import Calibration


def calibrate(
    study: Study,
    method: Any,
    alpha: Any,
    factors: Mapping[str, Any] | None = None,
    model: str | None = None,
) -> Calibration:
    """`factors` choose among the cells of a grid, and `model` among those that a file names."""
    task, cell = design_of(study).task, the_cell(study, factors or {})
    entry, asked = the_entry(study, method), _asked_alphas(alpha)
    built = build_method(task, entry)[0]
    if not built.storable:
        raise InputError(
            f"'{entry.label}' has no threshold from the calibration rows, so nothing can be "
            f"stored. Calibrate a score such as {task.methods.to_suggest([entry.label])}."
        )
    if cell.data.get(TEST_FILE) is not None and cell.split[TIME] is None:
        cell = with_keys(task, cell, time=False)  # that file has said which rows are to come
    # An online form goes on through a second file, as it does in the study.
    read = {TEST_FILE: TIME in built.needs, FEATURES: built.reads_features}
    cell = replace(cell, data=without(cell.data, *(key for key in read if not read[key])))
    settler = _settler(study, cell, entry, asked, model)
    alphas = asked or settler.study.alpha
    assert task.serving
    if not task.serving.holds_several:
        _refuse_several("alpha", alphas)
    rank_rule.warn_if_confidence(min(alphas), task.words.asked_for)
    (cell,) = settler.settled([cell])
    settler.opener(cell).give_notices()
    source = settler.opener(cell).source
    assert source.fixed
    _refuse_several("model", source.fixed.rivals, "`models=` of the study")
    saved = task.models.builtin("saved", {}) if task.models else NO_MODEL.value
    if reason := needs.unmet(task, source, cell.sampling, "saved", saved, entry.label, built):
        raise InputError(reason)
    if not built.wants <= source.offers:
        needs.warn_of_lacking_weights([source], entry.label)

    order = Order(
        method=entry.name,
        parameters=entry.parameters,
        source=source,
        alphas=alphas,
        streams=Streams(study.root_seed, 0),
        cut=partial(_cut, source, cell),
    )
    calibrated, seen = task.serving.calibrate(order)
    claims = task.serving.deployed(calibrated).claims()
    record = CalibrationRecord(
        task=task.name,
        source=subject_of(source.description),
        rows=len(source.fixed),
        groups=source.count if source.unit == GROUP else None,
        root_seed=study.root_seed,
        version=version(PRODUCT),
        baseline=baseline_of(claims, seen, source.fixed, order.alpha, weighted=bool(built.wants)),
        **vars(calibrated),
    )
    identity = digest_of(record.model_dump_json(exclude={"version", "source"}))
    return Calibration(record.model_copy(update={"identity": identity}))


def _settler(
    study: Study, cell: Setting, entry: Entry, alphas: tuple[float, ...], model: str | None
) -> Settler:
    """It reads the file as the study does, but for this one method."""
    changes: dict[str, Any] = {"methods": (replace(entry, optional=False),)}
    if alphas:
        changes["alpha"] = study.alpha if {*alphas} <= {*study.alpha} else alphas
    if model:
        changes["models"] = read_entries("model", [model])
    return Settler(redesigned(study, [cell], **changes))


def _cut(source: Source, cell: Setting) -> Cut:
    cut = open_split(source, cell).cut
    assert cut and source.fixed
    return cut(source.fixed)


def the_cell(study: Study, factors: Mapping[str, Any]) -> Setting:
    """Cells that differ only in their sizes or their second file have the same rows to offer."""
    task, cells = design_of(study).task, design_of(study).asked
    cells = tuple(own for own in cells if _has(study, own, factors)) or cells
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


def _has(study: Study, cell: Setting, factors: Mapping[str, Any]) -> bool:
    """Results know a file by its short name."""
    own = renamed(cell.factors, short_names(study.grid))
    return all(str(own.get(name)) == str(value) for name, value in factors.items())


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


def _asked_alphas(alpha: Any) -> tuple[float, ...]:
    return () if alpha is None else tuple(sorted(set(map(check_alpha, as_list(alpha)))))


def _refuse_several(key: str, values: Iterable[object], in_python: str = "") -> None:
    if len(several := list(values)) > 1:
        raise InputError(
            f"The study has more than one {key} ({listing(several)}), and such a calibration has "
            f"one. Name it with --{key}, or in Python with {in_python or f'`{key}=`'}."
        )
