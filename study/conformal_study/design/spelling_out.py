"""The keys `sweep` and `latex` of an entry, which are ours unless the user's code declares them."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.parameters import checked, plain
from ..methods.user_forms import find_form
from ..store.manifest import Swept
from ..usercode.reference import Reference, find_reference, is_builtin, is_users
from .entries import Entry, assignments, distinct, with_parameters
from .grid import MAX_CELLS

LATEX, SWEEP = "latex", "sweep"


def spelled_out(kind: str, entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The entries as they run. The user's code is imported where one of the keys may be its own."""
    found: list[Entry] = []
    for place, given in enumerate(entries):
        keys = given.parameters.keys() & ({LATEX, SWEEP} if kind == "method" else {LATEX})
        codes = _code_of(given) if keys else []
        entry = _with_latex(given, codes) if LATEX in keys else given
        found += _swept(entry, place) if SWEEP in keys and _has_sweep(entry, codes) else [entry]
    return distinct(kind, tuple(found))


def _code_of(entry: Entry) -> list[Reference]:
    form = [find_form(entry.form, ()).reference] if is_users(entry.form) else []
    return form if is_builtin(entry.name) else [find_reference(entry.name), *form]


def _declares(codes: list[Reference], key: str) -> bool:
    """An estimator that is made already has its parameters in `get_params`."""
    return any(
        code.takes(key) if callable(code.target) else key in _parameters_of(code.target)
        for code in codes
    )


def _parameters_of(estimator: Any) -> Mapping[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _takes_any(codes: list[Reference], key: str) -> bool:
    """Through `**keywords`."""
    return any(callable(code.target) and code.accepts(key) for code in codes)


def _without(entry: Entry, key: str) -> Entry:
    return with_parameters(entry, {k: v for k, v in entry.parameters.items() if k != key})


def _with_latex(entry: Entry, codes: list[Reference]) -> Entry:
    given = entry.parameters[LATEX]
    if _declares(codes, LATEX):
        return entry
    if _takes_any(codes, LATEX):  # it gets the value too
        is_label = isinstance(given, str) and not _fault_in(given)
        return replace(entry, latex=_as_mathematics(given)) if is_label else entry
    entry = _without(entry, LATEX)
    if fault := _fault_in(checked(str, given, f"`latex` of '{entry.label}'")):
        raise InputError(f"`latex` of '{entry.label}' cannot be {given!r}: {fault}.")
    return replace(entry, latex=_as_mathematics(given))


def _unescaped(latex: str) -> str:
    return re.sub(r"\\.", "", latex)


def _as_mathematics(latex: str) -> str:
    """A label that has dollar signs says by itself where its mathematics is."""
    return latex if "$" in _unescaped(latex) else f"${latex}$"


def _fault_in(latex: str) -> str:
    """What would break the whole table, and not only this label."""
    bare = _unescaped(latex)
    depths = [0, *itertools.accumulate({"{": 1, "}": -1}.get(letter, 0) for letter in bare)]
    faults = {
        "it is empty": not latex.strip(" $"),
        "it has a control character, which may be a lost backslash. Use single quotes in a study "
        "file, and a raw string in Python": not latex.isprintable(),
        "its braces do not match": min(depths) < 0 or depths[-1] > 0,
        "its dollar signs must come in pairs, as in $a$": bare.count("$") % 2 or "$$" in latex,
        "%, & and # need a backslash before them": re.search("[%&#]", bare),
        "it has a backslash too many": "\\\\" in latex or "\\" in bare,
    }
    return next((fault for fault, found in faults.items() if found), "")


def _has_sweep(entry: Entry, codes: list[Reference]) -> bool:
    if _declares(codes, SWEEP):
        return False
    return isinstance(entry.parameters[SWEEP], Mapping) or not _takes_any(codes, SWEEP)


def _swept(entry: Entry, place: int) -> list[Entry]:
    """Each has the label, and so the stored results, that it would have if it were written out."""
    rest = _without(entry, SWEEP)
    values, found = _values(entry.parameters[SWEEP], rest), []
    for combination in itertools.product(*values.values()):
        point = dict(zip(values, combination, strict=True))
        parameters: dict[str, Any] = {}
        for key, value in entry.parameters.items():
            parameters |= point if key == SWEEP else {key: value}
        one = with_parameters(entry, parameters)
        if one.label == entry.label:  # the user's own label
            one = replace(one, label=f"{entry.label}({assignments(point)})")
        shown = {key: _recorded(key, value) for key, value in point.items()}
        found.append(replace(one, swept=Swept(entry=place, label=rest.label, values=shown)))
    return found


def _values(sweep: Any, entry: Entry) -> dict[str, list[Any]]:
    if not (isinstance(sweep, Mapping) and sweep and all(isinstance(key, str) for key in sweep)):
        raise InputError(
            f"`sweep` of '{entry.label}' is a table of parameters and their values, such as "
            f"sweep = {{ penalty = [0.01, 0.1] }}; not {sweep!r}."
        )
    found = {}
    for key, given in sweep.items():
        if key in entry.parameters:
            raise InputError(f"'{entry.label}' both sets and sweeps '{key}'. Leave one out.")
        several = isinstance(given, list | tuple | range | np.ndarray)
        found[key] = values = [
            plain(value) if entry.is_builtin or np.isscalar(value) else value
            for value in (given if several else [given])
        ]
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(
                f"The sweep of '{entry.label}' needs at least one value of '{key}', and none twice."
            )
    if (count := math.prod(map(len, found.values()))) > MAX_CELLS:
        raise InputError(
            f"The sweep of '{entry.label}' has {count:,} combinations; the limit is {MAX_CELLS:,}."
        )
    return found


def _recorded(key: str, value: Any) -> int | float | str:
    """A number, or else the text that the label has."""
    if type(value) in (int, float):
        return value
    return assignments({key: value}).removeprefix(f"{key}=")
