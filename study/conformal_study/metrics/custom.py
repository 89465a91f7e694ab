"""The metrics that a study asks for beside the usual ones, the user's own among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import USER_FAULTS, describe, warn
from ..core.streams import seed_globals
from ..usercode.reference import Reference
from .measurement import Measurement, Metric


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


def user_metric(
    reference: Reference, parameters: Mapping[str, Any], features: Callable[[Measurement], Any]
) -> Metric:
    """`metric(covered, size) -> float`, which may also name `y`, `x` and `alpha`."""
    asked = reference.parameters_after(2).keys() & {"y", "x", "alpha"} - parameters.keys()
    reference.check_call(("covered", "size"), {**dict.fromkeys(asked), **parameters})
    return partial(_measure, reference, parameters, frozenset(asked), features)


def _measure(
    reference: Reference,
    parameters: Mapping[str, Any],
    asked: frozenset[str],
    features: Callable[[Measurement], Any],
    seen: Measurement,
) -> Floats:
    draw, outcome, found = seen.trial.draw, seen.outcome, np.empty(seen.outcome.tied.shape)
    for a, b in np.ndindex(found.shape):
        named: dict[str, Any] = {"y": draw.y_test[b].copy(), "alpha": float(seen.alphas[a])}
        if "x" in asked:
            named["x"] = features(seen).take(draw.test[b], axis=0)
        seed_globals(draw.streams[b].integer("metric"))
        given = (
            outcome.covered[a, b].copy(),
            outcome.size[a, b].astype(np.result_type(outcome.size, int)),
        )
        found[a, b] = float(reference.target(*given, **parameters, **{k: named[k] for k in asked}))
    return found
