"""Calibrate one method on all rows of a study's saved outputs."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from ..core import rank_rule
from ..core.errors import InputError
from ..core.rows import FEATURES, GROUP, TEST_FILE
from ..core.source import subject_of
from ..core.streams import Streams
from ..design import needs
from ..design.data import open_source, request_of
from ..design.entries import build_method
from ..design.study import Study, design_of
from ..store.calibration_file import CalibrationRecord
from ..store.manifest import PRODUCT
from .calibration import Calibration
from .choosing import not_storable, the_alpha, the_cell, the_entry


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
    data = {key: value for key, value in cell.data.items() if key not in (TEST_FILE, FEATURES)}
    source = open_source(task, data, request_of(cell, study.by))[0]
    assert task.serving and source.fixed
    if task.models:
        split, model = cell.sampling, task.models.builtin("saved", {})
        offers = needs.offered(task, source, split, model)
        if reason := needs.unmet(offers, split, "saved", model, entry.label, built):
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
