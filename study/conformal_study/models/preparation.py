"""The numeric matrix that an estimator gets: imputed, scaled and encoded by its training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.features import MAX_CATEGORIES, RawFeatures
from ..core.rows import MAX_VALUES, Rows

Prepare = Callable[[Rows], Any]
# From training rows to what an estimator gets of them, and a function for other rows.
Features = Callable[[Rows], tuple[Any, Prepare]]


def as_frame(train: Rows) -> tuple[Any, Prepare]:
    """For an estimator that prepares a table by itself."""
    return train.table.frame, lambda rows: rows.table.frame


def fit_preparation(train: Rows) -> tuple[Any, Prepare]:
    """The prepared training rows, and a function that prepares other rows in the same way.

    Only a table is prepared. The models of one seed share the work.
    """
    if not isinstance(train.x, RawFeatures):
        return train.as_drawn, lambda rows: rows.as_drawn
    pipeline, x = train.once(_fitted)
    return x, lambda rows: rows.once(_transformed, pipeline)


def given_features(rows: Rows, scaled: bool = False) -> Any:
    """Those of saved outputs, prepared on all rows alike, since none of them trains."""
    table = rows.features
    assert table
    if not scaled and table.numeric == table.values.shape[1] and not np.isnan(table.values).any():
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


def _fitted(train: Rows) -> tuple[Any, Any]:
    check_matrix(train.table)  # a method or a metric may ask for the matrix where no model does
    pipeline = preparation(train.table)
    return pipeline, pipeline.fit_transform(train.table.values)


def _transformed(rows: Rows, pipeline: Any) -> Any:
    return pipeline.transform(rows.table.values)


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
