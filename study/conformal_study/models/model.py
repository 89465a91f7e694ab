"""What a model is, and how a scikit-learn estimator is made afresh for each seed."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..errors import USER_FAULTS, InputError, describe, unknown
from ..sources.source import Draw
from ..streams import Streams, seed_globals
from ..usercode.reference import Reference

Factory = Callable[[], Any]


@dataclass(frozen=True)
class Model:
    predict: Callable[[Draw, Streams], Any]
    offers: frozenset[str]  # named predictions
    needs: str = "features"  # of the source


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
        keys = sorted(key for key in estimator.get_params() if key.endswith("__random_state"))
        # Members of an ensemble must not share a state.
        estimator.set_params(**{key: seed + offset for offset, key in enumerate(keys, 1)})
    return estimator


def _may_nest(value: Any) -> bool:
    return isinstance(value, list | tuple) or hasattr(value, "get_params")


def _is_estimator(target: Any) -> bool:
    return hasattr(target, "fit") and not isinstance(target, type)


def _make(reference: Reference, parameters: Mapping[str, Any]) -> Any:
    from sklearn.base import clone

    if not _is_estimator(reference.target):
        return reference.target(**parameters)
    estimator = clone(reference.target, safe=False)
    return estimator.set_params(**parameters) if parameters else estimator
