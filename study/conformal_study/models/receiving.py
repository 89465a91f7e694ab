"""Whether an estimator receives a table as the prepared matrix or as a DataFrame."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import USER_FAULTS, warn
from ..core.features import RawFeatures
from ..core.method import Model
from ..core.rows import Rows
from ..core.streams import Streams, globals_restored
from .estimators import Factory, parts_of
from .frozen import refuse_prepared_rows, refuse_recoded_labels
from .preparation import Features, Prepare, as_frame, check_matrix, fit_preparation, preparation
from .seeding import seeded

MATRIX, FRAME = "the prepared matrix", "the DataFrame"
_TRIAL_ROWS = 2000
Fit = Callable[[Factory, Features, Rows, Streams], Any]


def estimator_model(
    fit: Fit, factory: Factory, offers: frozenset[str], users: str | None = None
) -> Model[Any]:
    """`users` is the label of a user's estimator. Only such a one may want the DataFrame."""
    model = Model(
        partial(fit, factory, fit_preparation),
        offers | {"estimator"},
        estimator=partial(_with_preparation, factory),
    )
    return replace(model, adapt=partial(_adapted, model, fit, factory, users))


def _with_preparation(factory: Factory, rows: Rows, streams: Streams) -> tuple[Any, Any]:
    from sklearn.pipeline import make_pipeline

    if not isinstance(rows.x, RawFeatures):
        return seeded(factory, streams), rows.x
    return make_pipeline(preparation(rows.x), seeded(factory, streams)), rows.x.values


def _alone(factory: Factory, features: Features, rows: Rows, streams: Streams) -> tuple[Any, Any]:
    return seeded(factory, streams), features(rows)[0]


def _adapted(
    on_matrix: Model[Any], fit: Fit, factory: Factory, users: str | None, rows: Rows
) -> tuple[Model[Any], str]:
    table = rows.x
    on_frame = replace(
        on_matrix, fit=partial(fit, factory, as_frame), estimator=partial(_alone, factory, as_frame)
    )
    if users is not None:
        estimator = factory()
        refuse_recoded_labels(estimator, rows.classes)
        if table.raw and type(estimator).__module__.startswith("catboost"):
            return _for_catboost(on_matrix, fit, factory, table.frame), FRAME
        if _gets_frame(_column_picks(estimator), on_frame, on_matrix, users, rows):
            return on_frame, FRAME
        refuse_prepared_rows(estimator, users)
    check_matrix(table)
    return on_matrix, MATRIX


def _gets_frame(
    picks: list[Any], on_frame: Model[Any], on_matrix: Model[Any], name: str, rows: Rows
) -> bool:
    """A position means another column in the matrix than in the file, so that choice is told."""
    table, by_position = rows.x, all(map(_by_position, picks))
    if table.frame is None or table.raw or not picks:
        return bool(table.raw)
    if table.raw is False:
        if by_position or _can_fit(on_matrix, rows):
            return False
        warn(f"Model '{name}' picks columns by name or type, so it receives {FRAME} all the same.")
        return True
    if not by_position and not any(map(callable, picks)):
        return True
    if _can_fit(on_frame, rows) or not _can_fit(on_matrix, rows):
        if by_position:
            warn(
                f"Model '{name}' picks columns by position, and receives {FRAME}, with the columns "
                f"in the file's order. If it was written for {MATRIX}, pass --no-raw or set raw = "
                "false. --raw confirms the DataFrame."
            )
        return True
    warn(
        f"Model '{name}' picks columns and cannot be fitted on {FRAME}, so it receives {MATRIX}: "
        "the standardised numbers first, then indicators for text."
    )
    return False


def _for_catboost(model: Model[Any], fit: Fit, factory: Factory, frame: Any) -> Model[Any]:
    """CatBoost must be told which columns are categories, and refuses a missing one."""
    text = list(frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]))
    told = partial(_with_categories, factory, text)
    features = partial(_without_missing_text, text)
    return replace(
        model, fit=partial(fit, told, features), estimator=partial(_alone, told, features)
    )


def _with_categories(factory: Factory, text: list[Any]) -> Any:
    estimator = factory()
    unset = estimator.get_params().get("cat_features") is None
    return estimator.set_params(cat_features=text) if unset else estimator


def _without_missing_text(text: list[Any], train: Rows) -> tuple[Any, Prepare]:
    def prepare(rows: Rows) -> Any:
        return rows.x.frame.astype(dict.fromkeys(text, "str")).fillna(
            dict.fromkeys(text, "(missing)")
        )

    return prepare(train), prepare


def _column_picks(estimator: Any) -> list[Any]:
    """The columns that each part of every ColumnTransformer in the estimator is given."""
    from sklearn.compose import ColumnTransformer

    transformers = [
        part for part in parts_of(estimator).values() if isinstance(part, ColumnTransformer)
    ]
    return [columns for each in transformers for _, _, columns in each.transformers or [(0, 0, [])]]


def _by_position(columns: Any) -> bool:
    if isinstance(columns, slice):
        columns = [end for end in (columns.start, columns.stop) if end is not None]
    return not callable(columns) and not any(isinstance(c, str) for c in np.ravel(columns))


def _can_fit(model: Model[Any], rows: Rows) -> bool:
    streams = Streams(0, 0)
    sample = rows.take(streams("trial fit").permutation(len(rows))[:_TRIAL_ROWS])
    with globals_restored(), warnings.catch_warnings(action="ignore"):
        try:
            model.fit(sample, streams)(sample)
        except USER_FAULTS:
            return False
    return True
