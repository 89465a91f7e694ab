"""What the `x` of some rows may hold."""

from dataclasses import dataclass, replace
from typing import Any

from .arrays import Array, Floats, Ints

MAX_CATEGORIES = 50  # of one text column; the rarest share a feature
LOSS_ROUNDING = 1e-10  # by so much a loss may pass a level, or rise, and still count as equal


@dataclass(frozen=True, eq=False)
class RawFeatures:
    values: Floats  # the numeric columns first, then the text columns as category numbers
    numeric: int  # how many columns are numeric
    frame: Any = None  # the same rows as a DataFrame, kept if the study has a user's model
    raw: bool | None = None  # whether every user's model is to get `frame`, if the study says

    @property
    def size(self) -> int:
        return self.values.size

    def __getitem__(self, rows: Ints | slice) -> "RawFeatures":
        frame = None if self.frame is None else self.frame.iloc[rows]
        return replace(self, values=self.values[rows], frame=frame)


@dataclass(frozen=True, eq=False)
class LossTable:
    losses: Floats  # (rows, choices)
    sizes: Floats | None  # what each choice costs, in the same shape
    names: tuple[str, ...]  # of the choices, or none if they are only numbered
    rising: str = ""  # a clause that says where a loss rises along its row, if any does

    @property
    def is_reversed(self) -> bool:
        return bool(self.losses[:, 0].mean() < self.losses[:, -1].mean())

    def __getitem__(self, rows: Ints | slice) -> "LossTable":
        sizes = None if self.sizes is None else self.sizes[rows]
        return replace(self, losses=self.losses[rows], sizes=sizes)


def column_name(names: tuple[str, ...] | list[str], position: int) -> str:
    """
    >>> column_name(["0.9", "0.5"], 1), column_name([], 1)
    ('column “0.5”', 'column 1 (counted from 0)')
    """
    return f"column “{names[position]}”" if names else f"column {position} (counted from 0)"


@dataclass(frozen=True, eq=False)
class AsDrawn:
    """A generator's own object: a DataFrame of features, or the data of an experiment."""

    data: Any

    @property
    def size(self) -> int:
        return self.data.size

    def __getitem__(self, rows: Ints | slice) -> "AsDrawn":
        return AsDrawn(self.data.iloc[rows])


# An array holds a generator's features, or saved probabilities, predictions or scores.
RowData = Array | RawFeatures | LossTable | AsDrawn
