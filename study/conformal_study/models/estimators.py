"""How an estimator is made afresh and seeded in each seed, and what must be known of its parts."""

import copy
import inspect
import pkgutil
import sys
import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, InputError, describe, listing, unknown
from ..core.streams import Streams, globals_restored, seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference

_OTHER_NAMES = ("seed", "random_seed")  # as in LightGBM, XGBoost and CatBoost
# The parameter of each that sets its number of threads, whatever OpenMP's limit is.
THREADS = {"lightgbm": "n_jobs", "xgboost": "n_jobs", "catboost": "thread_count"}
_SAVE_ITS_OUTPUT = (
    "Save its output for rows that it was not trained on, and study that with --probabilities, "
    "or for a regression with --predictions."
)

Factory = Callable[[], Any]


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


def named_estimator(path: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Factory:
    """A built-in estimator. scikit-learn is imported here, so that saved data never loads it."""
    estimator = pkgutil.resolve_name(path)
    valid = estimator().get_params()
    for key in given.keys() - valid.keys():
        raise unknown(f"parameter of {estimator.__name__}", key, valid)
    return partial(estimator, **{**defaults, **given})


def user_estimator(reference: Reference, given: Mapping[str, Any]) -> Factory:
    """Of a class, a factory, or an estimator that is copied."""
    parameters = Arguments(given)
    is_object = hasattr(reference.target, "fit") and not isinstance(reference.target, type)
    if not is_object:
        reference.check_call((), parameters)

    def make() -> Any:
        from sklearn.base import clone

        estimator = reference.target if is_object else reference.target(**parameters)
        let_catboost_be_cloned()  # only now, since a factory may import it
        if not is_object:
            return estimator
        estimator = clone(estimator, safe=False)
        return estimator.set_params(**parameters) if parameters else estimator

    return make


def check_estimator(factory: Factory, name: str, prediction: str) -> None:
    """Refuse before the run an estimator that would fail in every seed."""
    try:
        estimator = factory()
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except USER_FAULTS as error:
        raise InputError(f"Model '{name}' cannot be made: {describe(error)}") from None
    for method in ("fit", prediction):
        if not (hasattr(estimator, method) or _gains(estimator, method)):
            raise InputError(f"Model '{name}' has no {method} method, which this study needs.")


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
