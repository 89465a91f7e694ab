"""How a scikit-learn estimator is made afresh for each seed."""

import pkgutil
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, InputError, describe, unknown
from ..core.rows import Rows
from ..core.streams import Streams, globals_restored
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .boosters import let_catboost_be_cloned

Factory = Callable[[], Any]
Predictor = Callable[[Rows], Any]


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
