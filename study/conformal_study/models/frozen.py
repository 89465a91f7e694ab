"""Estimators that were fitted before the study, and so expect the rows and labels of that fit."""

from typing import Any

import numpy as np

from ..core.errors import InputError, listing
from .estimators import parts_of

_REMEDY = (
    "Save its output for rows that it was not trained on, and study that with --probabilities, "
    "or for a regression with --predictions."
)


def frozen_parts(estimator: Any) -> list[Any]:
    from sklearn.frozen import FrozenEstimator

    found = []
    for part in parts_of(estimator).values():
        if isinstance(part, FrozenEstimator):
            found.append(part)
        elif isinstance(cv := getattr(part, "cv", None), str) and cv == "prefit":
            found += [inner for prefix, inner in parts_of(part).items() if prefix]
    return found


def refuse_prepared_rows(estimator: Any, name: str) -> None:
    if frozen_parts(estimator):
        raise InputError(
            f"Model '{name}' was fitted already, as a FrozenEstimator is, but would receive "
            f"standardised features that it has never seen. {_REMEDY}"
        )


def refuse_recoded_labels(estimator: Any, classes: tuple[str, ...]) -> None:
    for part in frozen_parts(estimator) if classes else ():
        if hasattr(part, "classes_") and not np.array_equal(part.classes_, range(len(classes))):
            raise InputError(
                f"The model was fitted already, on the classes {listing(part.classes_)}, but a "
                f"study numbers its classes from 0 to {len(classes) - 1}. {_REMEDY}"
            )
