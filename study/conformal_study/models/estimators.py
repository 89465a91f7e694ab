"""How a scikit-learn estimator is made afresh for each seed."""

import copy
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, InputError, describe, unknown
from ..core.rows import Rows
from ..core.streams import Streams, seed_globals
from ..usercode.reference import Reference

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
    return partial(_make, reference, parameters)


def check_estimator(factory: Factory, name: str, prediction: str) -> None:
    """Refuse before the run an estimator that would fail in every seed."""
    try:
        estimator = factory()
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except USER_FAULTS as error:
        raise InputError(f"Model '{name}' cannot be made: {describe(error)}") from None
    for method in ("fit", prediction):
        if not hasattr(estimator, method):
            raise InputError(f"Model '{name}' has no {method} method, which this study needs.")


def seeded(factory: Factory, streams: Streams) -> Any:
    """A new estimator whose every `random_state`, however deep, comes from the seed."""
    seed = streams.integer("model")
    seed_globals(seed)
    estimator = factory()
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    # Asking for the parameters is slow, and needless unless some of them are estimators.
    holds_others = any(map(_may_nest, getattr(estimator, "__dict__", {}).values()))
    if holds_others and hasattr(estimator, "get_params"):
        parameters = estimator.get_params()
        keys = sorted(key for key in parameters if key.endswith("__random_state"))
        keys += sorted(key for key, value in parameters.items() if _is_fixed_splitter(value))
        # Members of an ensemble must not share a state.
        estimator.set_params(
            **{key: _reseeded(parameters[key], state) for state, key in enumerate(keys, seed + 1)}
        )
    return estimator


def predicted(estimator: Any, x: Any) -> Floats:
    values = np.asarray(estimator.predict(x.copy()), dtype=float).ravel()
    if len(values) != len(x) or not np.isfinite(values).all():
        raise ValueError("predict must give one finite number per row")
    return values


def _may_nest(value: Any) -> bool:
    return (
        isinstance(value, list | tuple) or hasattr(value, "get_params") or _is_fixed_splitter(value)
    )


def _is_fixed_splitter(value: Any) -> bool:
    """Such as `KFold(shuffle=True, random_state=0)`, into which `get_params` does not look.

    One without a `random_state` draws from NumPy's global generator, which is seeded.
    """
    return hasattr(value, "split") and getattr(value, "random_state", None) is not None


def _reseeded(parameter: Any, state: int) -> Any:
    """What replaces a splitter or the value of a `random_state`."""
    if not _is_fixed_splitter(parameter):
        return state
    splitter = copy.copy(parameter)  # a factory may give the same one to every estimator
    splitter.random_state = state
    return splitter


def _is_estimator(target: Any) -> bool:
    return hasattr(target, "fit") and not isinstance(target, type)


def _make(reference: Reference, parameters: Mapping[str, Any]) -> Any:
    from sklearn.base import clone

    if not _is_estimator(reference.target):
        return reference.target(**parameters)
    estimator = clone(reference.target, safe=False)
    return estimator.set_params(**parameters) if parameters else estimator
