"""A user's metric, which is a function of one seed's test rows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats
from ..core.errors import USER_FAULTS, InputError, describe, listing, warn
from ..core.quantity import Quantity
from ..core.rows import FEATURES, SUBGROUPS, Rows
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .measurement import Measurement

_USUAL = ("covered", "size", "y", "x", "alpha")
_FURTHER = ("prediction", "subgroup", "weights")  # with a default, these are the function's own
_OUTPUTS = ("sets", "bounds")
_ALSO_CALLED = {
    "covered": re.compile(r"_?(c|cov|covers?|covered|coverage|hits?|inside|is_covered)"),
    "size": re.compile(r"_?(s|(set_?|interval_)?(size|width|length)s?)"),
}
_NEEDS = {"x": FEATURES, "subgroup": SUBGROUPS}
Reading = Callable[[Measurement], Any]


def harmless(measure: Reading, seen: Measurement) -> Any:
    """A metric only describes, so its failure must not cost the seed or move a verdict."""
    try:
        return measure(seen)
    except (MemoryError, OSError):
        raise
    except USER_FAULTS as error:
        if seen.outcome.tied.size > 1:
            raise  # the engine then tries each seed and alpha by itself
        warn(f"A metric has no value, because it raised {describe(error)}")
        return None


@dataclass(frozen=True)
class _Binding:
    """Which of our values a metric's function gets, and how."""

    by_position: tuple[str, ...]
    by_name: Mapping[str, str]  # ours, under the function's own

    @property
    def names(self) -> tuple[str, ...]:
        return *self.by_position, *self.by_name.values()


def user_metric(
    features: Reading,
    prediction: Reading,
    output: str,
    reference: Reference,
    parameters: Mapping[str, Any],
) -> Quantity:
    """`metric(covered, size) -> float`, which may also name the `output` and a few others."""
    binding = _binding(reference, parameters, output)
    reference.check_call(binding.by_position, {**dict.fromkeys(binding.by_name), **parameters})
    metric = partial(_measure, reference, Arguments(parameters), binding, features, prediction)
    needs = frozenset(_NEEDS[name] for name in binding.names if name in _NEEDS)
    return Quantity(reference.name, partial(harmless, metric), needs=needs, on_request=True)


def _binding(reference: Reference, parameters: Mapping[str, Any], output: str) -> _Binding:
    """By name, since a guess from the position would give a wrong number without any sign."""
    declared = reference.signature.parameters.values() if reference.signature else None
    if declared is None or any(own.kind is own.VAR_POSITIONAL for own in list(declared)[:1]):
        return _Binding(_USUAL[:2], {})
    by_position, by_name, known = [], {}, (*_USUAL, output, *_FURTHER)
    for own in (own for own in declared if own.name not in parameters):
        collects = own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD)
        if collects or (own.default is not own.empty and own.name not in _USUAL):
            continue
        meant = next((key for key, form in _ALSO_CALLED.items() if form.fullmatch(own.name)), "")
        meant = meant or ("covered" if not own.name.strip("_") else own.name)
        if meant in _OUTPUTS and meant != output:
            raise InputError(
                f"Metric '{reference.name}' names `{meant}`, but this study has only `{output}`."
            )
        if meant not in known:
            raise InputError(
                f"Metric '{reference.name}' has the parameter `{own.name}`, for which there is no "
                f"value. It may name {listing(known)}. Give any other parameter a default."
            )
        if own.kind is own.POSITIONAL_ONLY:
            by_position.append(meant)
        else:
            by_name[own.name] = meant
    return _Binding(tuple(by_position), by_name)


def _measure(
    reference: Reference,
    parameters: Mapping[str, Any],
    binding: _Binding,
    features: Reading,
    prediction: Reading,
    seen: Measurement,
) -> Floats:
    draw, outcome, found = seen.trial.draw, seen.outcome, np.empty(seen.outcome.tied.shape)
    if "prediction" in binding.names:
        predictions = prediction(seen)
    for a, b in np.ndindex(found.shape):
        values: dict[str, Any] = {
            "covered": outcome.covered[a, b].copy(),
            "size": outcome.size[a, b].astype(np.result_type(outcome.size, int)),
            "y": draw.y_test[b].copy(),
            "alpha": float(seen.alphas[a]),
        }
        if "weights" in binding.names:
            weights = draw.test_weights
            values["weights"] = np.ones(seen.rows) if weights is None else weights[b].copy()
        if "x" in binding.names:
            values["x"] = features(seen).take(draw.test[b], axis=0)
        if "prediction" in binding.names:
            values["prediction"] = predictions[b].copy()
            if np.isnan(values["prediction"]).any():
                raise ValueError("a method that fits its own models has no `prediction` to give")
        if "subgroup" in binding.names:
            values["subgroup"] = draw.held.once(_subgroup_names).take(draw.test[b])
        if "sets" in binding.names and outcome.sets:
            values["sets"] = outcome.sets(a, b)
        if "bounds" in binding.names and outcome.bounds:
            values["bounds"] = np.column_stack([bound[a, b] for bound in outcome.bounds])
        seed_globals(draw.streams[b].integer("metric"))
        given = [values[name] for name in binding.by_position]
        named = {own: values[name] for own, name in binding.by_name.items()}
        found[a, b] = float(reference.target(*given, **parameters, **named))
    return found


def _subgroup_names(rows: Rows) -> Array:
    """The values of a lone `by` column, or else names such as "area = north and plan = basic"."""
    first, *others = rows.subgroups.values()
    column = rows.combinations if others and rows.combinations else first
    return np.array(column.names, object)[column.codes]
