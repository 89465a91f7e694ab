"""The metrics that a study asks for beside the usual ones, the user's own among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, describe, warn
from ..core.rows import FEATURES
from ..core.streams import seed_globals
from ..usercode.pickling import Arguments
from ..usercode.reference import Reference
from .measurement import Measurement, Metric

_ALWAYS, _ON_REQUEST = ("covered", "size"), ("y", "x", "alpha")


@dataclass(frozen=True)
class Extra:
    metric: Metric
    needs: frozenset[str] = frozenset()

    def __call__(self, seen: Measurement) -> Any:
        """A metric only describes, so its failure must not cost the seed or move a verdict."""
        try:
            return self.metric(seen)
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
    reference: Reference, parameters: Mapping[str, Any], features: Callable[[Measurement], Any]
) -> Extra:
    """`metric(covered, size) -> float`, which may also name `y`, `x` and `alpha`."""
    binding = _binding(reference, parameters)
    reference.check_call(binding.by_position, {**dict.fromkeys(binding.by_name), **parameters})
    metric = partial(_measure, reference, Arguments(parameters), binding, features)
    return Extra(metric, frozenset([FEATURES] if "x" in binding.names else []))


def _binding(reference: Reference, parameters: Mapping[str, Any]) -> _Binding:
    """By name, unless the function calls both `covered` and `size` something else."""
    declared = reference.signature.parameters if reference.signature else {}
    unset = {name: own for name, own in declared.items() if name not in parameters}
    required = [name for name, own in unset.items() if own.default is own.empty]
    if set(_ALWAYS).isdisjoint([*list(unset)[:2], *required]):
        later = reference.parameters_after(2).keys() & unset.keys()
        return _Binding(_ALWAYS, tuple(name for name in _ON_REQUEST if name in later))
    unnamed, by_position = [name for name in _ALWAYS if name not in declared], []
    for name, own in declared.items():
        if own.kind not in (own.POSITIONAL_ONLY, own.POSITIONAL_OR_KEYWORD) or name not in unset:
            break
        if name in (*_ALWAYS, *_ON_REQUEST):
            by_position.append(name)
        elif name in required and unnamed:  # as `width` in metric(covered, width)
            by_position.append(unnamed.pop())
        else:
            break
    by_name = [n for n in (*_ALWAYS, *_ON_REQUEST) if n in unset and n not in by_position]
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
        if "x" in binding.names:
            values["x"] = features(seen).take(draw.test[b], axis=0)
        seed_globals(draw.streams[b].integer("metric"))
        given = [values[name] for name in binding.by_position]
        named = {name: values[name] for name in binding.by_name}
        found[a, b] = float(reference.target(*given, **parameters, **named))
    return found
