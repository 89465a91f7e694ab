"""Each row's loss under each of some choices, which run from the boldest to the safest."""

from dataclasses import dataclass, replace

from .arrays import Floats, Ints

LOSS_ROUNDING = 1e-10  # by so much a loss may pass a level, or rise, and still count as equal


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
