"""The [grid] table: every combination of its values is a cell."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.claims import Claim
from ..core.errors import InputError, listing, unknown
from ..core.parameters import as_list, dotted
from ..core.sampling import Sampling

SECTIONS = ("data", "split")
MAX_CELLS = 1000
Data = Mapping[str, Any] | Sequence[Mapping[str, Any]]  # [data], or several [[data]]


@dataclass(frozen=True)
class Setting:
    """One cell: its values of the grid's factors, and its [data] and [split] tables."""

    factors: dict[str, Any]
    data: dict[str, Any]
    split: dict[str, Any]
    data_key: tuple[int, ...]  # equal for the cells that differ only in their split
    sampling: Sampling = field(default_factory=Sampling)  # until the cell is completed
    trains: bool = False  # whether some of its rows train a model
    guessed: bool = False  # these two as in `Request`
    probing: bool = False
    truth: float | None = None  # as in `Request`
    scenario: int | None = None  # its place among those of its file

    @property
    def values(self) -> dict[str, Any]:
        """All that it has, by names such as "data.effect"."""
        tables = ((name, getattr(self, name)) for name in SECTIONS)
        return dotted(dict(tables)) | self.factors


def read_grid(given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Factors by dotted name, whether they came dotted or nested."""
    grid = dotted(given)
    for factor in grid:
        section, dot, key = str(factor).partition(".")
        if not dot:
            raise InputError(
                f"[grid] varies keys of [data] and [split], written as data.sigma or split.test; "
                f"not '{factor}'. Alphas, methods and models take lists at the top of the file, "
                "and a method's parameters take a `sweep` in its entry."
            )
        if section not in SECTIONS:
            raise unknown("grid factor", factor, (f"{name}.{key}" for name in SECTIONS))
        grid[factor] = as_list(grid[factor])
    check_values(grid, "The grid")
    return grid


def check_values(varied: Mapping[str, list[Any]], owner: str, times: int = 1) -> None:
    """Of a grid or a sweep, whose combinations all run so many `times`."""
    for key, values in varied.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{owner} needs at least one value of '{key}', and none twice.")
    if (count := times * math.prod(map(len, varied.values()))) > MAX_CELLS:
        raise InputError(f"{owner} has {count:,} combinations; the limit is {MAX_CELLS:,}.")


def combinations(varied: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(varied, own, strict=True)) for own in itertools.product(*varied.values())]


def expand(grid: Mapping[str, list[Any]], data: Data, split: Mapping[str, Any]) -> list[Setting]:
    """Each of several [[data]] has the whole grid, and its name is the factor `data`."""
    if isinstance(data, Mapping):
        return [_cell(factors, data, split) for factors in combinations(grid)]
    names = [table.get("name") for table in data]
    if not names or not all(isinstance(name, str) and names.count(name) == 1 for name in names):
        raise InputError('Each [[data]] needs a name of its own, such as name = "digits".')
    check_values(grid, "The study", times=len(names))
    return [
        _cell({"data": table["name"]} | factors, without(table, "name"), split)
        for table, factors in itertools.product(data, combinations(grid))
    ]


def _cell(factors: dict[str, Any], data: Mapping[str, Any], split: Mapping[str, Any]) -> Setting:
    sections = {"data": dict(data), "split": dict(split)}
    for factor, value in factors.items():
        section, _, key = factor.partition(".")
        if key:
            sections[section][key] = value
    data_key = tuple(id(factors[factor]) for factor in factors if factor.startswith("data"))
    return Setting(
        factors=factors, data=sections["data"], split=sections["split"], data_key=data_key
    )


def applies(claim: Claim, cell: Setting) -> bool:
    return all(cell.values.get(key) in values for key, values in claim.where)


def check_where(method: str, claims: Sequence[Claim], cells: Sequence[Setting]) -> None:
    """A promise that applies nowhere would pass unjudged."""
    for key, values in (condition for claim in claims for condition in claim.where):
        if not (there := [cell.values[key] for cell in cells if key in cell.values]):
            raise unknown("key of `where`", key, cells[0].values)
        for value in [own for own in values if own not in there] if values else [[]]:
            raise InputError(
                f"'{method}' makes a promise where {key} is {value!r}, but the study has only "
                f"{listing(dict.fromkeys(map(repr, there)))}."
            )
    if not all(any(applies(claim, cell) for cell in cells) for claim in claims):
        raise InputError(f"No cell has all that `where` asks for in the promise of '{method}'.")


def without(table: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}
