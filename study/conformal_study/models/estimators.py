"""How an estimator is made afresh for each seed, and what must be known of its parts."""

import pkgutil
import sys
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, InputError, describe, listing, unknown
from ..core.rows import Rows
from ..core.streams import Streams, globals_restored
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference

Factory = Callable[[], Any]
Predictor = Callable[[Rows], Any]
# The parameter of each that sets its number of threads, whatever OpenMP's limit is.
THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
_SAVE_ITS_OUTPUT = (
    "Save its output for rows that it was not trained on, and study that with --probabilities, "
    "or for a regression with --predictions."
)


def unfitted(predictor: Predictor, train: Rows, streams: Streams) -> Predictor:
    """The fit of a model that has nothing to learn."""
    return predictor


def named_estimator(path: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Factory:
    """A built-in estimator. scikit-learn is imported here, so that saved data never loads it."""
    estimator = pkgutil.resolve_name(path)
    valid = estimator().get_params()
    for key in given.keys() - valid.keys():
        raise unknown(f"parameter of {estimator.__name__}", key, valid)
    return partial(estimator, **{**defaults, **given})


def user_estimator(reference: Reference, parameters: Mapping[str, Any]) -> Factory:
    if not _is_estimator(reference.target):
        reference.check_call((), parameters)
    return partial(_make, reference, Arguments(parameters))


def check_estimator(factory: Factory, name: str, prediction: str) -> None:
    """Refuse before the run an estimator that would fail in every seed."""
    try:
        estimator = factory()
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except USER_FAULTS as error:
        raise InputError(f"Model '{name}' cannot be made: {describe(error)}") from None
    if not hasattr(estimator, "fit"):
        raise InputError(f"Model '{name}' has no fit method, which this study needs.")
    if not (hasattr(estimator, prediction) or _gains(estimator, prediction)):
        raise InputError(f"Model '{name}' has no {prediction} method, which this study needs.")


def _gains(estimator: Any, method: str) -> bool:
    """A stack or a search has the method only once it is fitted. It may refuse made-up rows."""
    x, y = np.random.default_rng(0).random((60, 4)), np.arange(60) % 2
    if not hasattr(type(estimator), method):
        return False
    with globals_restored(), warnings.catch_warnings(action="ignore"):
        try:
            estimator.fit(x, y)
        except USER_FAULTS:
            return any(map(_is_chosen_in_fit, parts_of(estimator).values()))
    return hasattr(estimator, method)


def _is_chosen_in_fit(part: Any) -> bool:
    return any(
        hasattr(part, key) for key in ("final_estimator", "param_grid", "param_distributions")
    )


def parts_of(estimator: Any) -> dict[str, Any]:
    """The estimator and all those inside it, each under the prefix of its parameters."""
    if not hasattr(estimator, "get_params"):
        return {}
    inner = {f"{key}__": value for key, value in estimator.get_params().items()}
    return {"": estimator} | {
        prefix: part
        for prefix, part in inner.items()
        if hasattr(part, "get_params") and not isinstance(part, type)
    }


def unfrozen_parts(estimator: Any) -> dict[str, Any]:
    """Those whose parameters can be set, which a FrozenEstimator forbids."""
    from sklearn.frozen import FrozenEstimator

    parts = parts_of(estimator)
    frozen = tuple(prefix for prefix, part in parts.items() if isinstance(part, FrozenEstimator))
    return {prefix: part for prefix, part in parts.items() if not prefix.startswith(frozen)}


def predicted(estimator: Any, x: Any) -> Floats:
    values = np.asarray(estimator.predict(x.copy()), dtype=float).ravel()
    if len(values) != len(x) or not np.isfinite(values).all():
        raise ValueError("predict must give one finite number per row")
    return values


def _is_estimator(target: Any) -> bool:
    return hasattr(target, "fit") and not isinstance(target, type)


def _make(reference: Reference, parameters: Mapping[str, Any]) -> Any:
    from sklearn.base import clone

    is_object = _is_estimator(reference.target)
    estimator = reference.target if is_object else reference.target(**parameters)
    let_catboost_be_cloned()  # only now, since a factory may import it
    if not is_object:
        return estimator
    estimator = clone(estimator, safe=False)
    return estimator.set_params(**parameters) if parameters else estimator


def library_of(part: Any) -> str:
    """One of the three, also for a user's subclass; otherwise empty."""
    homes = (kind.__module__.partition(".")[0] for kind in type(part).__mro__)
    return next((home for home in homes if home in THREADS), "")


def let_catboost_be_cloned() -> None:
    """Its `get_params` copies each list, such as `cat_features`, and `clone` then refuses it.

    The class is mended, since a search, a stack or a user's method clones by itself.
    """
    base: Any = getattr(sys.modules.get("catboost"), "CatBoost", None)
    if base and not hasattr(base, "__sklearn_clone__"):
        base.__sklearn_clone__ = lambda self: type(self)(**self.get_params())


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
            f"standardised features that it has never seen. {_SAVE_ITS_OUTPUT}"
        )


def refuse_recoded_labels(estimator: Any, classes: tuple[str, ...]) -> None:
    for part in frozen_parts(estimator) if classes else ():
        if hasattr(part, "classes_") and not np.array_equal(part.classes_, range(len(classes))):
            raise InputError(
                f"The model was fitted already, on the classes {listing(part.classes_)}, but a "
                f"study numbers its classes from 0 to {len(classes) - 1}. {_SAVE_ITS_OUTPUT}"
            )
