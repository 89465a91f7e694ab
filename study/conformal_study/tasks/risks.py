"""What decisions and losses share: each picks one threshold, so that a risk stays below α."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.claims import Claim, nominal, usual_tolerance
from ..core.draw import Draw
from ..core.errors import InputError, unknown
from ..core.method import NO_FITS, Caveat, Fixed, Method, Output, Trial
from ..core.parameters import with_defaults
from ..core.quantity import Quantity, measured
from ..core.rows import Rows
from ..methods.forms import without_suffixes
from ..metrics.measurement import Observed, count_by
from .task import Defaults

Made = TypeVar("Made")


def tolerance(level: float, alpha: float) -> float:
    """
    >>> tolerance(0.1, 0.1), tolerance(0.01, 0.1), tolerance(0.99, 0.1)
    (0.005, 0.001, 0.001)
    """
    return usual_tolerance(min(level, nominal(level)))


DEFAULTS = Defaults("Do the thresholds keep their promises?", "auto", tolerance)
FIGURES = (
    *("second-file", "risks", "trade-off", "subgroup-rates"),
    *("sweep", "grid", "verdicts", "convergence"),
)


def made(
    rules: Mapping[str, Callable[..., Made]], task: str, name: str, parameters: Mapping[str, Any]
) -> tuple[Made, dict[str, Any]]:
    """The rule of that name, and all its parameters."""
    if name not in rules:
        if (plain := without_suffixes(name)[0]) in rules:
            raise InputError(f"Forms are for sets and intervals, so {plain} takes no suffix.")
        raise unknown(f"method for {task}", name, rules)
    values = with_defaults(rules[name], parameters, f"method '{name}'")
    return rules[name](**values), values


def rule_as_method(
    apply: Callable[[Trial[Any], Sequence[float]], Output],
    parameters: dict[str, Any],
    claim: Claim,
    promised: bool,
    caveat: Callable[[Rows, int, float], Caveat | None],
    among: bool | None = None,
) -> Method[Any, Output]:
    """It is judged on its `claim`, whether it promises that or not. See `Fixed` for `among`."""
    return Method(
        apply,
        (claim,) if promised else (),
        frozenset(),
        refits=NO_FITS,
        parameters=parameters,
        fixed=Fixed(rank=None) if among is None else Fixed(among=among),
        storable=True,
        judged_on=(claim,),
        caveat=caveat,
    )


def with_users_metrics(
    ours: object, observed: Observed[Any], quantities: Sequence[Quantity]
) -> dict[str, Any]:
    """The task's own quantities are functions of `ours`, and a user's of what was `observed`."""
    offered = [own for own in quantities if own.needs <= observed.trial.offers]
    found = measured(ours, (own for own in offered if not own.on_request))
    return found | measured(observed, (own for own in offered if own.on_request))


def subgroup_totals(values: Array, draw: Draw, codes: Ints, count: int) -> Array:
    """As in `Numbers.by_group`, of `values` (A, B, m) between 0 and 1. `codes` are of all rows."""
    totals = count_by(codes.take(draw.test), values, count, draw.test_weights)
    in_file = np.bincount(codes, draw.held.test_weights, count)[:, None]
    return np.concatenate([totals, np.broadcast_to(in_file, (*totals.shape[:-1], 1))], axis=-1)


def curve_rows(draw: Draw) -> tuple[Ints, Floats | None]:
    """Those on which a figure shows every possible choice, and their weights.

    They are all rows, unless the test rows may differ from the others.
    """
    rows = draw.test[0] if draw.clock or draw.given else np.arange(len(draw.held))
    return rows, None if draw.held.test_weights is None else draw.held.test_weights[rows]


def on_new_rows(does: str, claim: Claim) -> str:
    """A calibration's promise. `does` follows "it will"."""
    if claim.delta:
        return f"On new rows it will {does}, for all but {100 * claim.delta:g}% of calibration sets"
    return f"On new rows it will {does}, on average over calibration sets"
