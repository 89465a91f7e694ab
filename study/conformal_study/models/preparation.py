"""What an estimator receives of a table: the DataFrame, or a matrix of prepared numbers.

The matrix is imputed, scaled and encoded by the training rows.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import USER_FAULTS, InputError, warn
from ..core.method import Model
from ..core.rows import MAX_CATEGORIES, MAX_VALUES, RawFeatures, Rows
from ..core.streams import Streams, globals_restored
from .estimators import (
    THREADS,
    Factory,
    library_of,
    parts_of,
    refuse_prepared_rows,
    refuse_recoded_labels,
    seeded,
    unfrozen_parts,
)

Prepare = Callable[[Rows], Any]
# From training rows to what an estimator gets of them, and a function for other rows.
Features = Callable[[Rows], tuple[Any, Prepare]]
MATRIX, FRAME = "the prepared matrix", "the DataFrame"
_TRIAL_ROWS = 2000
Fit = Callable[[Factory, Features, Rows, Streams], Any]


def fit_preparation(train: Rows) -> tuple[Any, Prepare]:
    """The prepared training rows, and a function that prepares other rows in the same way.

    Only a table is prepared. The models of one seed share the work.
    """
    if not isinstance(train.x, RawFeatures):
        return train.as_drawn, lambda rows: rows.as_drawn
    complete = _is_complete(train.table)

    def prepare(rows: Rows) -> Any:
        pipeline, _ = train.once(_fitted, complete and _is_complete(rows.table))
        return rows.once(_transformed, pipeline)

    return train.once(_fitted, complete)[1], prepare


def _is_complete(table: RawFeatures) -> bool:
    return table.numeric == table.values.shape[1] and not np.isnan(table.values).any()


def given_features(rows: Rows, scaled: bool = False) -> Any:
    """Those of saved outputs, prepared on all rows alike, since none of them trains."""
    table = rows.features
    assert table
    if not scaled and _is_complete(table):
        return table.values
    check_matrix(table)
    return preparation(table, scaled).fit_transform(table.values)


def check_matrix(table: RawFeatures) -> None:
    """A small file can become a huge matrix, since every category gets a column."""
    categories = table.values[:, table.numeric :].max(axis=0, initial=0) + 1
    columns = table.numeric + int(np.minimum(categories, MAX_CATEGORIES).sum())
    if (values := len(table.values) * columns) > MAX_VALUES:
        raise InputError(
            f"With indicator columns for its text, the table would have {columns:,} columns and "
            f"take {8e-9 * values:.1f} GB, past the limit of {8e-9 * MAX_VALUES:g} GB. Leave some "
            "columns out with --drop, use fewer rows, or give your own model the table with --raw."
        )


def _fitted(train: Rows, complete: bool) -> tuple[Any, Any]:
    """On complete numbers, laid out by column, the scaler alone gives the same bits far sooner."""
    from sklearn.preprocessing import StandardScaler

    check_matrix(train.table)  # a method or a metric may ask for the matrix where no model does
    scaler = StandardScaler().set_output(transform="default")
    pipeline = scaler if complete else preparation(train.table)
    return pipeline, pipeline.fit_transform(np.asfortranarray(train.table.values))


def _transformed(rows: Rows, pipeline: Any) -> Any:
    return pipeline.transform(np.asfortranarray(rows.table.values))


def preparation(table: RawFeatures, scaled: bool = True) -> Any:
    """An unfitted scikit-learn transformer of `table.values`."""
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False
    )
    numeric = make_pipeline(imputer, StandardScaler()) if scaled else imputer
    columns = list(range(table.values.shape[1]))
    transformer = ColumnTransformer(
        [
            ("numeric", numeric, columns[: table.numeric]),
            ("text", encoder, columns[table.numeric :]),
        ]
    )
    return transformer.set_output(transform="default")  # whatever the user's `set_config` says


def estimator_model(
    fit: Fit, factory: Factory, offers: frozenset[str], users: str | None = None
) -> Model[Any]:
    """`users` is the label of a user's estimator. Only such a one may want the DataFrame."""

    def with_preparation(rows: Rows, streams: Streams) -> tuple[Any, Any]:
        from sklearn.pipeline import make_pipeline

        if not isinstance(rows.x, RawFeatures):
            return seeded(factory, streams), rows.as_drawn
        return make_pipeline(preparation(rows.table), seeded(factory, streams)), rows.table.values

    def adapt(rows: Rows) -> tuple[Model[Any], str]:
        table = rows.table
        if users is not None:
            estimator = factory()
            refuse_recoded_labels(estimator, rows.classes)
            picks = _column_picks(estimator)
            if table.frame is not None and (table.raw or picks):
                on_frame = _on_frame(on_matrix, fit, factory, rows)
                if table.raw or _gets_frame(picks, on_frame, on_matrix, users, rows):
                    return on_frame, FRAME
            refuse_prepared_rows(estimator, users)
        check_matrix(table)
        return on_matrix, MATRIX

    fit_on_matrix = partial(fit, factory, fit_preparation)
    on_matrix = Model(fit_on_matrix, offers | {"estimator"}, estimator=with_preparation)
    return replace(on_matrix, adapt=adapt)


def _gets_frame(
    picks: list[Any], on_frame: Model[Any], on_matrix: Model[Any], name: str, rows: Rows
) -> bool:
    """A position means another column in the matrix than in the file, so that choice is told."""
    table, by_position = rows.table, all(map(_by_position, picks))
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


def _on_frame(model: Model[Any], fit: Fit, factory: Factory, rows: Rows) -> Model[Any]:
    """Boosting libraries take text only as categories, unless a pipeline encodes it for them."""

    def fed(made: Factory, prepare: Prepare) -> Model[Any]:
        return replace(
            model,
            fit=partial(fit, made, lambda train: (prepare(train), prepare)),
            estimator=lambda rows, streams: (seeded(made, streams), prepare(rows)),
        )

    estimator, frame = factory(), rows.table.frame
    as_it_is = fed(factory, lambda rows: rows.table.frame)
    libraries = set(map(library_of, unfrozen_parts(estimator).values())) - {""}
    text = list(frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]))
    if not (libraries and text):
        return as_it_is
    if "catboost" in libraries:  # it refuses a missing category
        words = partial(_as_words, text, "(missing)")
    else:
        words = partial(_as_words, [c for c in text if frame[c].dtype != "category"], np.nan)
    # From all rows, so that a category has the same code in each part of a split.
    types = dict(words(frame)[text].astype("category").dtypes)
    with_categories = partial(_with_categories, factory, text)
    told = fed(with_categories, lambda rows: words(rows.table.frame).astype(types))
    is_bare = type(estimator).__module__.partition(".")[0] in THREADS
    return told if is_bare or (not _can_fit(as_it_is, rows) and _can_fit(told, rows)) else as_it_is


def _with_categories(factory: Factory, text: list[Any]) -> Any:
    estimator = factory()
    for part in unfrozen_parts(estimator).values():
        if library_of(part) == "xgboost":
            part.set_params(enable_categorical=True)
        elif library_of(part) == "catboost" and part.get_params().get("cat_features") is None:
            part.set_params(cat_features=text)
    return estimator


def _as_words(columns: list[Any], missing: Any, frame: Any) -> Any:
    from ..readers.typed import TEXT

    return frame.astype(dict.fromkeys(columns, TEXT)).fillna(dict.fromkeys(columns, missing))


def _column_picks(estimator: Any) -> list[Any]:
    """The columns that each part of a ColumnTransformer is given, and CatBoost's `cat_features`."""
    from sklearn.compose import ColumnTransformer

    picks = []
    for part in parts_of(estimator).values():
        if isinstance(part, ColumnTransformer):
            picks += [columns for _, _, columns in part.transformers or [(0, 0, [])]]
        elif library_of(part) == "catboost" and np.size(part.get_params().get("cat_features", [])):
            picks.append(part.get_params()["cat_features"])
    return picks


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
