"""Which column of a finished simulation holds what, where the user has not said so."""

import re
from collections.abc import Collection, Mapping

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
    LOWER: "(ci|conf)?(lower|low|lo)(ci|cl)?|lci|lcl|lwr|ll|lb|x?25",
    UPPER: "(ci|conf)?(upper|high|hi)(ci|cl)?|uci|ucl|upr|ul|ub|x?975",
    REPETITION: "repetition|replicat(e|ion)|(id)?rep(no|id)?|iter(ation)?|sim(id)?|dataset|seed|i",
    COMPARE: "method|estimator",
}
_LAST_RESORT = ("seed", "i")  # a file often has these beside the number of the repetition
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
    if LOWER not in found and UPPER not in found and not (usual.get(LOWER) and usual.get(UPPER)):
        usual[LOWER] = usual[UPPER] = []  # alone, ll is rather a log-likelihood
    for key, columns in usual.items():
        if columns[1:]:
            raise InputError(
                f"Any of {listing(columns)} could hold {_HOLDS[key]} in {sheet.name}. Name one "
                f"with --{key}."
            )
        if columns:
            found[key] = columns[0]
    _check_enough(sheet, found)
    if LOWER not in found and sheet.has(["df"]) and sheet.find("df") not in taken:
        warn(
            "The column “df” is not used, since the intervals take the normal quantile. To judge "
            "Student's intervals, save their bounds, and name those with --lower and --upper."
        )
    return found


def _usual(sheet: Sheet, key: str, taken: set[str]) -> list[str]:
    free = (column for column in sheet.frame if column not in taken)
    found = [own for own in free if re.fullmatch(_USUAL[key], re.sub(r"[\W_]", "", name_key(own)))]
    return [own for own in found if name_key(own) not in _LAST_RESORT] or found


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


def described(sheet: Sheet, columns: Mapping[str, str], by: Collection[str]) -> str:
    said = ", ".join(f"{_HOLDS[key]} in “{columns[key]}”" for key in _HOLDS if key in columns)
    used = {*columns.values(), *by, sheet.saved_index}
    unused = [column for column in sheet.columns if column not in used]
    return f"{said}, and no use for {listing(unused)}" if unused else said
