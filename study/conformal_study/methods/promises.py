"""What a user may write after `promise =`, as claims: a name, or tables that spell them out."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from annotated_types import Ge, Le

from ..core import rank_rule
from ..core.claims import (
    AT_LEAST,
    AT_MOST,
    BREACHES,
    CLASS,
    PROBABLE,
    SECOND_FILE,
    SUBGROUP,
    Claim,
    alpha_itself,
    nominal,
)
from ..core.draw import Sizes
from ..core.errors import InputError, unknown
from ..core.parameters import Share, as_list, checked, dotted
from .refitting import twice_alpha

EXACT, EACH_CLASS, EACH_SUBGROUP = "exact", "each class", "each subgroup"
_NAMED = {
    EXACT: (Claim(rank=rank_rule.rank),),
    AT_LEAST: (Claim(),),
    EACH_CLASS: (Claim(), Claim(CLASS)),
    EACH_SUBGROUP: (Claim(), Claim(SUBGROUP)),
    "twice alpha": (Claim(level=twice_alpha),),
    "none": (),
}
_SIDES = {"at_least": AT_LEAST, "at_most": AT_MOST}
_KEYS = ("quantity", *_SIDES, "delta", "where")
# What a user states is judged, whatever the rows are like. But a second file is a single run,
# which only a known law can judge.
_ALWAYS = frozenset(BREACHES) - {SECOND_FILE}


def named(promise: Any) -> tuple[Claim, ...]:
    """For sets and intervals. A method that states none is taken to make the usual one."""
    if promise is None:
        return (Claim(),)
    if isinstance(promise, Mapping | list | tuple):
        return spelt_out(promise)
    if promise == "long run":
        raise InputError(
            'The promise "long run" comes with a bound, which is known only for the built-in '
            'forms. To have your method\'s coverage judged, write promise = "at least".'
        )
    if promise not in list(_NAMED):
        raise unknown("promise", promise, _NAMED)
    return tuple(replace(claim, survives=_ALWAYS) for claim in _NAMED[promise])


def spelt_out(promise: Any) -> tuple[Claim, ...]:
    """A table, or a list of them. A method that states none promises nothing."""
    if promise in (None, "none"):
        return ()
    return tuple(map(_claim, promise if isinstance(promise, list | tuple) else [promise]))


def _claim(table: Any) -> Claim:
    keys = list(table) if isinstance(table, Mapping) else []
    for key in keys:
        if key not in _KEYS:
            raise unknown("key of a promise", key, _KEYS)
    sides = [key for key in keys if key in _SIDES]
    if "quantity" not in keys or len(sides) != 1:
        raise InputError(
            "A promise names a quantity and has either at_least or at_most, as in "
            f'{{ quantity = "covered", at_least = "1 - alpha" }}; not {table!r}.'
        )
    claim = Claim(
        quantity=checked(str, table["quantity"], "A promise's quantity"),
        side=_SIDES[sides[0]],
        level=_level(sides[0], table[sides[0]]),
        survives=_ALWAYS,
        where=_where(table["where"]) if "where" in keys else (),
    )
    if "delta" not in keys:
        return claim
    return replace(claim, sense=PROBABLE, delta=checked(Share, table["delta"], "delta"))


def _where(given: Any) -> tuple[tuple[str, tuple[Any, ...]], ...]:
    if not (isinstance(given, Mapping) and (keys := dotted(given))):
        raise InputError(
            "`where` names the cells of a promise, as in where = { data.effect = 0 }; not "
            f"{given!r}."
        )
    return tuple((str(key), tuple(as_list(values))) for key, values in keys.items())


def _level(key: str, given: Any) -> Callable[[float, Sizes], float]:
    if not isinstance(given, str):
        return partial(_fixed, checked(Annotated[float, Ge(0), Le(1)], given, key))
    levels = {"alpha": alpha_itself, "1-alpha": nominal}
    typed = given.replace(" ", "").replace("α", "alpha").replace("−", "-")
    if typed not in levels:
        raise InputError(f'{key} takes "alpha", "1 - alpha" or a number, not {given!r}.')
    return levels[typed]  # type: ignore[return-value]


def _fixed(level: float, alpha: float, sizes: Sizes) -> float:
    return level
