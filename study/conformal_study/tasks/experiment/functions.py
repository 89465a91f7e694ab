"""The user's functions in an experiment.

`draw(rng, **parameters)` returns any data, and `method(data, alpha)` returns a dict of numbers.
Each key of that dict is a quantity.
"""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from numbers import Real
from typing import Any

import numpy as np

from ...core.claims import Claim
from ...core.draw import Sizes
from ...core.errors import InputError
from ...core.method import NO_FITS, Method, Numbers, Trial
from ...core.quantity import Quantity
from ...core.rows import AsDrawn, Rows
from ...core.source import Request, Source
from ...core.streams import Streams, seed_globals
from ...methods.user_methods import WrongOutput
from ...usercode.pickling import Arguments
from ...usercode.reference import Reference
from ..task import Parameters


def source(reference: Reference, parameters: Parameters, request: Request) -> Source:
    if request.by:
        raise InputError("An experiment has no rows to sort into subgroups, so leave out `by`.")
    reference.check_call(("rng",), parameters)
    make = partial(_drawn, reference, Arguments(parameters), request.truth)
    return Source(0, make, f"fresh data in each seed from {reference.name}", frozenset())


def _drawn(
    reference: Reference,
    parameters: Parameters,
    truth: float | None,
    sizes: Sizes,
    streams: Streams,
) -> Rows:
    """The truth, if there is one, stands in place of the labels."""
    seed_globals(_global_seeds(streams)["data"])
    data = reference.target(streams("data"), **parameters)
    return Rows(AsDrawn(data), np.array([] if truth is None else [truth]))


@lru_cache(maxsize=1)
def _global_seeds(streams: Streams) -> dict[str, int]:
    """Starting a stream takes longer than many a method does, so all calls of a seed share one."""
    rng = streams("globals")
    return {"data": int(rng.integers(2**32)), "method": int(rng.integers(2**32))}


def method(
    reference: Reference, parameters: Parameters, claims: tuple[Claim, ...]
) -> Method[Any, Any]:
    random = "rng" in reference.parameters_after(2).keys() - parameters.keys()
    reference.check_call(("data", "alpha"), {**parameters, "rng": None} if random else parameters)
    apply = partial(_apply, reference, Arguments(parameters), random)
    return Method(apply, claims, frozenset(), vectorised=False, refits=NO_FITS)


def _apply(
    reference: Reference,
    parameters: Parameters,
    random: bool,
    trial: Trial[Any],
    alphas: Sequence[float],
) -> Any:
    (streams,) = trial.draw.streams
    seed_globals(_global_seeds(streams)["method"])
    named = {**parameters, "rng": streams("method")} if random else parameters
    return reference.target(copy.deepcopy(trial.draw.held.as_drawn), alphas[0], **named)


def numbers(
    output: Any, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    if not isinstance(output, Mapping):
        raise WrongOutput(
            f'expected a dict of numbers such as {{"covered": True}}, got {type(output).__name__}'
        )
    return Numbers({name: _number(name, value) for name, value in output.items()})


def _number(name: object, value: Any) -> float | None:
    if not (isinstance(name, str) and name):
        raise WrongOutput(f"expected a name for each number, got the key {name!r}")
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = np.ravel(value).tolist()[0]  # `item` would give 0 for a masked one
    if value is not None and not isinstance(value, Real):
        raise WrongOutput(f"expected one number under '{name}', got {type(value).__name__}")
    return None if value is None else float(value)
