"""Per-seed results, as workers return them and as files hold them."""

from dataclasses import dataclass
from typing import Literal

from ..core.arrays import Array, Floats, Ints

Group = tuple[str, str]  # a grouping and one of its groups, such as ("class", "cat")


@dataclass(frozen=True)
class Note:
    """An exception or a warning."""

    kind: Literal["error", "warning"]
    message: str
    traceback: str = ""


@dataclass(frozen=True)
class Batch:
    """R records, each of one arm in one seed. Those of one arm are next to each other."""

    arms: tuple[str, ...]  # keys
    arm: Ints  # (R,), positions in `arms`
    seed: Ints  # (R,)
    metrics: dict[str, Floats]  # (R,); NaN where the seed failed
    by_size: Array  # (R, strata, 2): test rows missed and covered; as floats, their weights
    groups: tuple[Group, ...]
    by_group: Array  # (R, groups, 3): the same or sums of losses, and the rows that calibrate
    notes: dict[int, list[Note]]  # by record
    first_seed: dict[int, dict[str, Floats]]  # by record: the test rows of seed 0, for plots
    draws: Ints  # (R,): a digest of the rows that a user's generator drew, or 0

    @property
    def seeds(self) -> int:
        """How many there are in a batch from a worker, whose arms all have the same ones."""
        return len(self.seed) // len(self.arms)
