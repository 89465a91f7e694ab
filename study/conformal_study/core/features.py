"""The features of a table or of saved outputs, before any model has prepared them."""

from dataclasses import dataclass, replace
from typing import Any

from .arrays import Floats, Ints

MAX_CATEGORIES = 50  # of one text column; the rarest share a feature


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
