"""The [grid] table: every combination of its values is a cell."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import InputError, unknown
from ..core.parameters import plain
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


def as_list(value: Any) -> list[Any]:
    """A single value serves for a list of one."""
    value = plain(value)
    return value if isinstance(value, list) else [value]


def read_grid(given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Factors by dotted name, whether they came dotted or nested."""
    grid: dict[str, Any] = {}
    for key, value in given.items():
        nested = {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, Mapping) else None
        grid |= {key: value} if nested is None else nested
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
        grid[factor] = values = as_list(grid[factor])
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"Grid factor {factor} needs at least one value, and none twice.")
    if (cells := math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise InputError(f"The grid has {cells:,} cells; the limit is {MAX_CELLS:,}.")
    return grid


def expand(grid: Mapping[str, list[Any]], data: Data, split: Mapping[str, Any]) -> list[Setting]:
    """Each of several [[data]] has the whole grid, and its name is the factor `data`."""
    if isinstance(data, Mapping):
        return _cells(grid, data, split)
    names = [table.get("name") for table in data]
    if not names or not all(isinstance(name, str) and names.count(name) == 1 for name in names):
        raise InputError('Each [[data]] needs a name of its own, such as name = "digits".')
    cells = [
        replace(cell, factors={"data": name} | cell.factors, data_key=(place, *cell.data_key))
        for place, (name, table) in enumerate(zip(names, data, strict=True))
        for cell in _cells(grid, {key: v for key, v in table.items() if key != "name"}, split)
    ]
    if len(cells) > MAX_CELLS:
        raise InputError(f"The study has {len(cells):,} cells; the limit is {MAX_CELLS:,}.")
    return cells


def _cells(
    grid: Mapping[str, list[Any]], data: Mapping[str, Any], split: Mapping[str, Any]
) -> list[Setting]:
    settings = []
    for places in itertools.product(*(range(len(values)) for values in grid.values())):
        place = dict(zip(grid, places, strict=True))
        factors = {factor: values[place[factor]] for factor, values in grid.items()}
        data_key = tuple(place[factor] for factor in grid if factor.startswith("data."))
        sections = {"data": dict(data), "split": dict(split)}
        for factor, value in factors.items():
            section, _, key = factor.partition(".")
            sections[section][key] = value
        settings.append(Setting(factors, sections["data"], sections["split"], data_key))
    return settings
