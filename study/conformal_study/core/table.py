"""The features of a table, before any model has prepared them."""

from dataclasses import dataclass, replace

from .arrays import Floats, Ints

MAX_CATEGORIES = 50  # of one text column; the rarest share a feature


@dataclass(frozen=True, eq=False)
class Table:
    values: Floats  # the numeric columns first, then the text columns as category numbers
    numeric: int  # how many columns are numeric

    @property
    def size(self) -> int:
        return self.values.size

    def __getitem__(self, rows: Ints | slice) -> "Table":
        return replace(self, values=self.values[rows])
