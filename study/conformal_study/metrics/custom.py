"""A user's metric, which is a function of one seed's test rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, InputError, describe, warn
from ..core.quantity import Quantity
from ..core.rows import FEATURES
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .measurement import Measurement

_ALWAYS, _ON_REQUEST = ("covered", "size"), ("y", "x", "alpha")
_OUTPUTS = ("sets", "bounds")


def harmless(measure: Callable[[Measurement], Any], seen: Measurement) -> Any:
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
    by_name: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return *self.by_position, *self.by_name


def user_metric(
    features: Callable[[Measurement], Any],
    output: str,
    reference: Reference,
    parameters: Mapping[str, Any],
) -> Quantity:
    """`metric(covered, size) -> float`, which may also name the `output` and a few others."""
    declared = reference.signature.parameters if reference.signature else {}
    unset = {name: own for name, own in declared.items() if name not in parameters}
    required = [name for name, own in unset.items() if own.default is own.empty]
    # A parameter of that name that has a default is the function's own.
    asked = [output] if output in required else []
    if "weights" in required and list(declared).index("weights") >= len(_ALWAYS):
        asked.append("weights")
    binding = _binding(reference, unset, required, asked)
    for name in set(_OUTPUTS).intersection(required) - {output}:
        problem = f"Metric '{reference.name}' names `{name}`, but this study has only `{output}`."
        if not list(declared).index(name) < len(binding.by_position) <= len(declared):
            raise InputError(problem)
        warn(f"{problem} It gets `{binding.by_position[list(declared).index(name)]}` there.")
    reference.check_call(binding.by_position, {**dict.fromkeys(binding.by_name), **parameters})
    metric = partial(_measure, reference, Arguments(parameters), binding, features)
    needs = frozenset([FEATURES] if "x" in binding.names else [])
    return Quantity(reference.name, partial(harmless, metric), needs=needs, on_request=True)


def _binding(
    reference: Reference, unset: Mapping[str, Parameter], required: list[str], output: list[str]
) -> _Binding:
    """By name, unless the function calls both `covered` and `size` something else."""
    declared, first = reference.signature.parameters if reference.signature else {}, list(unset)[:2]
    if set(_ALWAYS).isdisjoint([*first, *required]) and set(output).isdisjoint(first):
        later = reference.parameters_after(2).keys() & unset.keys()
        return _Binding(_ALWAYS, tuple(name for name in (*_ON_REQUEST, *output) if name in later))
    offered = *_ALWAYS, *_ON_REQUEST, *output
    unnamed, by_position = [name for name in _ALWAYS if name not in declared], []
    for name, own in declared.items():
        if own.kind not in (own.POSITIONAL_ONLY, own.POSITIONAL_OR_KEYWORD) or name not in unset:
            break
        if name in offered:
            by_position.append(name)
        elif name in required and unnamed:  # as `width` in metric(covered, width)
            by_position.append(unnamed.pop(0))
        else:
            break
    by_name = [name for name in offered if name in unset and name not in by_position]
    return _Binding(tuple(by_position), tuple(by_name))


def _measure(
    reference: Reference,
    parameters: Mapping[str, Any],
    binding: _Binding,
    features: Callable[[Measurement], Any],
    seen: Measurement,
) -> Floats:
    draw, outcome, found = seen.trial.draw, seen.outcome, np.empty(seen.outcome.tied.shape)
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
        if "sets" in binding.names and outcome.sets:
            values["sets"] = outcome.sets(a, b)
        if "bounds" in binding.names and outcome.bounds:
            values["bounds"] = np.column_stack([bound[a, b] for bound in outcome.bounds])
        seed_globals(draw.streams[b].integer("metric"))
        given = [values[name] for name in binding.by_position]
        named = {name: values[name] for name in binding.by_name}
        found[a, b] = float(reference.target(*given, **parameters, **named))
    return found
