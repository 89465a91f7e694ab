"""A number that each seed yields, with all that verdicts and reports need to know of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .arrays import Array, Floats

LOWER, HIGHER, ZERO = -1, 1, 2  # which values are better; with ZERO, those nearest to it
# Its role: methods make promises about it, pay for them with it, or it measures the model.
CLAIMED, COST, FIT, OTHER = "claimed", "cost", "fit", "other"
RAW = "raw"  # or others are worked out from it, and no summary shows it
TESTED = "tested_"  # before an aim's `among`, the key in `Numbers.first_seed` that counts those


@dataclass(frozen=True)
class Phrases:
    """How sentences speak of a quantity. The defaults suit any."""

    amount: str = "a mean {name} of {value}"
    best: str = "the {extreme} mean {name}"
    noun: str = "mean “{name}”"
    does: str = "has a mean “{name}” of {value}"  # it follows a method's name
    target: str = "{side} {level}"
    promise: str = "that the mean of “{name}” is {side} {level}"
    in_group: str = "has a mean “{name}” of {value} on the rows {whose}"
    happens: str = ""  # of a yes or no: what the method does in a seed in which it is 1


OF_COVERAGE = Phrases(
    amount="a coverage of {value}", noun="coverage", does="covers {value}", target="{level}"
)


@dataclass(frozen=True)
class Aim:
    """What the advice needs to know of a claimed quantity. The defaults suit coverage."""

    # It follows "to", with the fields `name`, `side`, `level` and `share`. A sole aim needs none.
    purpose: str = ""
    costs: tuple[str, ...] = ()  # the first that has a value decides; with none, the study's cost
    idle: tuple[str, ...] = ()  # each is 1 in a seed in which a method is of no use
    among: str = "test rows"  # those that it is a share of
    chosen: bool = False  # the method decides which rows those are
    strict: bool = False  # a subgroup that is underserved rules a method out, at any price


@dataclass(frozen=True)
class Shape:
    """Outputs that are no rivals of a task's usual ones, and have a cost of their own."""

    noun: str  # such as "an upper bound alone"
    usual: str  # what the others are then called
    marker: str  # the quantity that has `value` in each seed of a method that gives them
    value: int
    cost: str
    void: tuple[str, ...]  # the quantities that say nothing of them


@dataclass(frozen=True, eq=False)
class Summed:
    """A figure of all seeds, which is the mean of these `shares`, with its standard error."""

    shares: Floats
    error: float


@dataclass(frozen=True)
class Quantity:
    name: str
    measure: Callable[[Any], Array | None] | None = None  # None if a method returns it
    meaning: str = ""  # it follows "<name> is", and a user's quantity has none
    better: int = 0  # neither way, as for coverage, of which more can be a waste
    role: str = OTHER
    phrases: Phrases = Phrases()
    needs: frozenset[str] = frozenset()  # of the rows; elsewhere it has no value
    on_request: bool = False  # it is measured only when a study asks
    shown: bool = False  # in tables and figures, unasked
    compared: bool = False  # between each pair of methods, unasked
    with_error: bool = True  # the summary gives its standard error
    digits: int = 3  # decimals on a screen, if it has a `meaning` and so a known scale
    in_users_units: bool = False  # then it has none, and its error decides
    near: str = ""  # the claimed quantity against whose target it is read
    # For a minimum over sizes: given all seeds' counts, the size that decides a steadier figure.
    pooled: Callable[[Array], int | None] | None = None
    ranked_by: str = ""  # for a size, the cost that decides in its place
    # Theory knows how it varies over seeds, which Student's bounds and an exact law rely on.
    known_spread: bool = False
    aim: Aim | None = None
    is_share: bool = True  # it lies between 0 and 1, as a claimed quantity must
    # Given all per-seed numbers of an arm, if its figure or its error is not that of a plain mean.
    summed: Callable[[Mapping[str, Floats]], Summed] | None = None
    rests_on: frozenset[str] = frozenset()  # of what an estimator gives, such as its `se`
    in_each_seed: bool = True  # if not, it is only `summed`, and never stored

    def sign_at(self, value: float) -> int:
        """Multiplying by it turns this value so that less is better.

        >>> Quantity("bias", better=ZERO).sign_at(-0.2), Quantity("power", better=HIGHER).sign_at(1)
        (-1, -1)
        """
        return (-1 if value < 0 else 1) if self.better == ZERO else -self.better


# It has no value in a single seed.
BEYOND = Quantity(
    "beyond",
    meaning="the share of seeds that miss the method's own target",
    with_error=False,
    digits=2,
)


def measured(seen: Any, quantities: Iterable[Quantity]) -> dict[str, Any]:
    """By name. `seen` is whatever the task's quantities are functions of."""
    return {own.name: own.measure(seen) for own in quantities if own.measure}
