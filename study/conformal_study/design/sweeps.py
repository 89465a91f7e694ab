"""A method's `sweep`, which stands for one entry for each combination of its values."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.parameters import plain
from ..store.manifest import Swept
from .entries import SWEEP, Entry, assignments, check_our_keys, distinct, with_parameters
from .grid import MAX_CELLS


def expanded(kind: str, entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The entries as they run. Checking them may import the user's code."""
    found: list[Entry] = []
    for place, entry in enumerate(entries):
        sweeps = kind == "method" and SWEEP in entry.parameters
        check_our_keys(entry, sweeps)
        found += _swept(entry, place) if sweeps else [entry]
    return distinct(kind, tuple(found))


def _swept(entry: Entry, place: int) -> list[Entry]:
    """Each has the label, and so the stored results, that it would have if it were written out."""
    rest = with_parameters(entry, {k: v for k, v in entry.parameters.items() if k != SWEEP})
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
