"""A user's metric, which is a function of one seed's test rows."""

import re
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats
from ..core.errors import USER_FAULTS, InputError, describe, listing, warn
from ..core.quantity import Quantity
from ..core.rows import SUBGROUPS, Rows
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .measurement import Observed

_ALSO_CALLED = {
    "covered": re.compile(r"_?(c|cov|covers?|covered|coverage|hits?|inside|is_covered)"),
    "size": re.compile(r"_?(s|(set_?|interval_)?(size|width|length)s?)"),
}


@dataclass(frozen=True)
class Value:
    """Something that a metric may ask for by name."""

    of: Callable[[Any, int, int], Any]  # given what was observed, and the places of alpha and seed
    needs: str = ""  # of the rows
    optional: bool = False  # a parameter of this name that has a default is the function's own


def _alpha(seen: Observed[Any], a: int, b: int) -> float:
    return float(seen.alphas[a])


def _labels(seen: Observed[Any], a: int, b: int) -> Array:
    return seen.trial.draw.y_test[b]


def _weights(seen: Observed[Any], a: int, b: int) -> Floats:
    draw = seen.trial.draw
    return np.ones(draw.test.shape[1]) if draw.test_weights is None else draw.test_weights[b]


def _subgroups(seen: Observed[Any], a: int, b: int) -> Array:
    return seen.trial.draw.held.once(_subgroup_names).take(seen.trial.draw.test[b])


def _subgroup_names(rows: Rows) -> Array:
    """The values of a lone `by` column, or else names such as "area = north and plan = basic"."""
    first, *others = rows.subgroups.values()
    column = rows.combinations if others and rows.combinations else first
    return np.array(column.names, object)[column.codes]


LABELS = Value(_labels)
_OF_EVERY_TASK = {
    "alpha": Value(_alpha),
    "subgroup": Value(_subgroups, SUBGROUPS, optional=True),
    "weights": Value(_weights, optional=True),
}


def harmless(measure: Callable[[Any], Any], seen: Observed[Any]) -> Any:
    """A metric only describes, so its failure must not cost the seed."""
    try:
        return measure(seen)
    except (MemoryError, OSError):
        raise
    except USER_FAULTS as error:
        if seen.shape != (1, 1):
            raise  # the engine then tries each seed and alpha by itself
        warn(f"A metric has no value, because it raised {describe(error)}")
        return None


def user_metric(
    of_task: Mapping[str, Value], reference: Reference, parameters: Mapping[str, Any]
) -> Quantity:
    """A function whose parameters cannot be seen gets the first two values of its task."""
    by_position, by_name = _binding({**of_task, **_OF_EVERY_TASK}, reference, parameters)
    reference.check_call(tuple(by_position), {**dict.fromkeys(by_name), **parameters})
    metric = partial(_measure, reference, Arguments(parameters), by_position, by_name)
    needs = frozenset(own.needs for own in (*by_position.values(), *by_name.values()) if own.needs)
    return Quantity(reference.name, partial(harmless, metric), needs=needs, on_request=True)


def _binding(
    known: Mapping[str, Value], reference: Reference, parameters: Mapping[str, Any]
) -> tuple[dict[str, Value], dict[str, Value]]:
    """By name, since a guess from the position would give a wrong number without any sign."""
    declared = reference.signature.parameters.values() if reference.signature else None
    if declared is None or any(own.kind is own.VAR_POSITIONAL for own in list(declared)[:1]):
        return dict(list(known.items())[:2]), {}
    by_position: dict[str, Value] = {}
    by_name: dict[str, Value] = {}
    for own in (own for own in declared if own.name not in parameters):
        collects = own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD)
        is_ours = own.name in known and not known[own.name].optional
        if collects or (own.default is not own.empty and not is_ours):
            continue
        alike = (key for key, form in _ALSO_CALLED.items() if form.fullmatch(own.name))
        meant = next(alike, own.name if own.name.strip("_") else next(iter(known)))
        if meant not in known:
            raise InputError(
                f"Metric '{reference.name}' has the parameter `{own.name}`, for which this study "
                f"has no value. It may name {listing(known)}. Give any other parameter a default."
            )
        (by_position if own.kind is own.POSITIONAL_ONLY else by_name)[own.name] = known[meant]
    return by_position, by_name


def _measure(
    reference: Reference,
    parameters: Mapping[str, Any],
    by_position: Mapping[str, Value],
    by_name: Mapping[str, Value],
    seen: Observed[Any],
) -> Floats:
    found = np.empty(seen.shape)
    for a, b in np.ndindex(found.shape):
        given = [copy(value.of(seen, a, b)) for value in by_position.values()]
        named = {name: copy(value.of(seen, a, b)) for name, value in by_name.items()}
        seed_globals(seen.trial.draw.streams[b].integer("metric"))
        found[a, b] = float(reference.target(*given, **parameters, **named))
    return found
