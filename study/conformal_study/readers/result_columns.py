"""Which column of a finished simulation holds what, where the user has not said so."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ..core.errors import InputError, listing, warn
from ..core.estimates import ESTIMATE, LOWER, SE, TRUTH, UPPER
from ..core.parameters import Name
from ..core.source import Request
from .files import as_names
from .sheet import Sheet, name_key

REPETITION, COMPARE = "repetition", "compare"
# As R's broom, rsimsum and Stata's simsum have them, without what stands between the letters.
# Names such as theta and beta are as often the truth as its estimate.
_USUAL = {
    ESTIMATE: "estimate|est|b|coef|(theta|beta)hat",
    SE: "se|(std|standard)err(or)?",
    LOWER: "(ci)?lower(ci)?|conflow|lci|lcl|lwr",
    UPPER: "(ci)?upper(ci)?|confhigh|uci|ucl|upr",
    REPETITION: "repetition|replicat(e|ion)|(id)?rep(no|id)?|iter(ation)?|sim(id)?|dataset|seed",
    COMPARE: "method|estimator",
}
_HOLDS = {
    TRUTH: "the truth",
    ESTIMATE: "the estimates",
    SE: "their standard errors",
    LOWER: "the lower bounds",
    UPPER: "the upper bounds",
    REPETITION: "the repetitions",
    COMPARE: "the methods",
}


def columns_of(
    sheet: Sheet, truth: str | float | None, named: Mapping[str, Name], request: Request
) -> dict[str, str]:
    """By their keys in [data]. The truth is among them only if it is no number."""
    found = {key: sheet.find(name) for key, name in named.items() if name is not None}
    if truth is None:
        raise InputError(
            f"Say what the estimates of {sheet.name} should be, with --truth and then a number or "
            "the column that holds it."
        )
    if isinstance(truth, str):
        found[TRUTH] = sheet.find(truth if sheet.has([truth]) else truth.removeprefix("data."))
    scenarios = [sheet.find(name) for name in request.by]
    _refuse_two_uses(found, scenarios)
    taken = {*found.values(), *scenarios, *map(sheet.find, as_names(request.drop))}
    usual = {key: _usual(sheet, key, taken) for key in _USUAL if key not in found}
    if SE in found and usual.get(LOWER) and usual.get(UPPER):
        bounds = f"--lower {usual.pop(LOWER)[0]} --upper {usual.pop(UPPER)[0]}"
        warn(f"The intervals come from the standard errors. For the file's own, pass {bounds}.")
    for key, columns in usual.items():
        if columns[1:]:
            raise InputError(
                f"Any of {listing(columns)} could hold {_HOLDS[key]} in {sheet.name}. Name one "
                f"with --{key}."
            )
        with suppress(IndexError):
            found[key] = columns[0]
    _check_enough(sheet, found)
    return found


def _usual(sheet: Sheet, key: str, taken: set[str]) -> list[str]:
    free = (column for column in sheet.frame if column not in taken)
    return [own for own in free if re.fullmatch(_USUAL[key], re.sub(r"[\W_]", "", name_key(own)))]


def _refuse_two_uses(found: Mapping[str, str], scenarios: list[str]) -> None:
    """Only the truth may also tell the scenarios apart."""
    flags: dict[str, str] = {}
    for key, column in (*found.items(), *(("by", column) for column in scenarios)):
        if (other := flags.setdefault(column, key)) != key and {other, key} != {TRUTH, "by"}:
            raise InputError(f"--{other} and --{key} cannot both name the column '{column}'.")


def _check_enough(sheet: Sheet, found: Mapping[str, str]) -> None:
    if (LOWER in found) != (UPPER in found):
        raise InputError(
            "Name both bounds of the intervals, with --lower and --upper. For an open end, fill a "
            "column with -Inf or Inf."
        )
    if ESTIMATE not in found and (SE in found or LOWER not in found):
        raise InputError(
            f"Name the column of {sheet.name} that holds the estimates, with --estimate. It has "
            f"{listing(sheet.columns)}."
        )


def described(columns: Mapping[str, str]) -> str:
    return ", ".join(
        f"{holds} in “{columns[key]}”" for key, holds in _HOLDS.items() if key in columns
    )
