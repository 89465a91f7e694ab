"""What decisions and losses share: each picks one threshold, so that a risk stays below α."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..core.claims import Claim
from ..core.errors import unknown
from ..core.method import NO_FITS, Caveat, Fixed, Method, Trial
from ..core.parameters import with_defaults
from ..core.quantity import Quantity
from ..core.rank_rule import as_typed
from ..core.rows import Rows
from ..methods.promises import spelt_out
from .task import Defaults

Made = TypeVar("Made")


def tolerance(level: float) -> float:
    """A tenth of the errors that a claim allows, and at most the usual 0.005.

    >>> tolerance(0.1), tolerance(0.01), tolerance(0.99)
    (0.005, 0.001, 0.001)
    """
    return min(0.005, float(min(as_typed(level), 1 - as_typed(level)) / 10))


def most_seeds(tolerance: float) -> int:
    """Enough to rule out a rare, total failure that is worth the tolerance.

    >>> most_seeds(0.005), most_seeds(0.001)
    (20000, 30000)
    """
    return max(20_000, math.ceil(30 / as_typed(tolerance))) if tolerance else 20_000


DEFAULTS = Defaults("Do the thresholds keep their promises?", "auto", most_seeds, tolerance)
FIGURES = (
    *("second-file", "risks", "trade-off", "subgroup-rates"),
    *("sweep", "grid", "verdicts", "convergence"),
)


def made(
    rules: Mapping[str, Callable[..., Made]], task: str, name: str, parameters: Mapping[str, Any]
) -> tuple[Made, dict[str, Any]]:
    """The rule of that name, and all its parameters."""
    if name not in rules:
        raise unknown(f"method for {task}", name, rules)
    values = with_defaults(rules[name], parameters, f"method '{name}'")
    return rules[name](**values), values


def rule_as_method(
    apply: Callable[[Trial[Any], Sequence[float]], Any],
    parameters: dict[str, Any],
    claim: Claim,
    promised: bool,
    caveat: Callable[[Rows, int, float], Caveat | None],
) -> Method[Any, Any]:
    """It is judged on its `claim`, whether it promises that or not."""
    return Method(
        apply,
        (claim,) if promised else (),
        frozenset(),
        refits=NO_FITS,
        parameters=parameters,
        fixed=Fixed(rank=None),
        judged_on=(claim,),
        caveat=caveat,
    )


def promises_about(quantities: Sequence[Quantity], promise: Any) -> tuple[Claim, ...]:
    names = [quantity.name for quantity in quantities if quantity.aim]
    for claim in (claims := spelt_out(promise)):
        if claim.quantity not in names:
            raise unknown("quantity of a promise", claim.quantity, names)
    return claims


def on_new_rows(does: str, claim: Claim) -> str:
    """A calibration's promise. `does` follows "it will"."""
    if claim.delta:
        return f"On new rows it will {does}, for all but {100 * claim.delta:g}% of calibration sets"
    return f"On new rows it will {does}, on average over calibration sets"
