"""Every random choice of an estimator comes from the seed, whatever its library calls that."""

import copy
import inspect
from functools import cache
from numbers import Integral
from typing import Any

from ..core.streams import Streams, seed_globals
from .estimators import THREADS, Factory, library_of, unfrozen_parts

_OTHER_NAMES = ("seed", "random_seed")  # as in LightGBM, XGBoost and CatBoost


def seeded(factory: Factory, streams: Streams) -> Any:
    """A new estimator whose every `random_state`, however deep, comes from the seed."""
    seed = streams.integer("model")
    seed_globals(seed)
    estimator = factory()
    if hasattr(estimator, "random_state") and not _is_retired(estimator.random_state):
        estimator.random_state = seed
    # Asking for the parameters is slow, and needless for a lone estimator of scikit-learn's.
    holds_others = any(map(_may_nest, getattr(estimator, "__dict__", {}).values()))
    if holds_others or not type(estimator).__module__.startswith("sklearn."):
        _seed_parts(estimator, seed)
    return estimator


def _seed_parts(estimator: Any, seed: int) -> None:
    if not (hasattr(estimator, "get_params") and hasattr(estimator, "set_params")):
        return
    parameters, parts = estimator.get_params(), unfrozen_parts(estimator)
    keys = sorted(key for key in parameters if key.endswith("__random_state"))
    keys += sorted(key for key, value in parameters.items() if _is_fixed_splitter(value))
    keys += sorted(
        prefix + name
        for prefix, part in parts.items()
        for name in _further_seeds(part)
        if prefix + name not in keys
    )
    # Members of an ensemble must not share a state.
    changes = {
        key: _reseeded(parameters.get(key), state)
        for state, key in enumerate(keys, seed + 1)
        if not _is_retired(parameters.get(key))
    }
    for prefix, part in parts.items():
        if library := library_of(part):
            changes[prefix + THREADS[library]] = 1
        # CatBoost would leave the folder catboost_info behind.
        if _unset(part, "allow_writing_files") and _unset(part, "train_dir"):
            changes[f"{prefix}allow_writing_files"] = False
    if changes:
        estimator.set_params(**changes)


def _further_seeds(part: Any) -> list[str]:
    """CatBoost keeps no attribute for its seed, and refuses two names for it at once."""
    given = part.get_params()
    names = [name for name in _OTHER_NAMES if name in given and _is_seed(given[name])]
    hidden = "random_state" in given or (not names and _unset(part, "random_state"))
    return [*names, "random_state"] if hidden and not hasattr(part, "random_state") else names


def _unset(part: Any, name: str) -> bool:
    kind: type = type(part)
    return name in _declared(kind) and part.get_params().get(name) is None


@cache
def _declared(kind: type) -> frozenset[str]:
    try:
        return frozenset(inspect.signature(kind).parameters)
    except ValueError:  # some compiled classes do not tell
        return frozenset()


def _is_seed(value: Any) -> bool:
    return value is None or (isinstance(value, Integral) and not isinstance(value, bool))


def _is_retired(value: Any) -> bool:
    """scikit-learn's mark of a parameter that it no longer uses, and warns of if it is set."""
    return isinstance(value, str) and value == "deprecated"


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
