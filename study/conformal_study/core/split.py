"""A way to deal rows into training, calibration and test rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .clock import Timeline
from .draw import Draw, Sizes
from .rows import ROW, Rows
from .source import Source
from .streams import Streams

# The factor that tells a split from its yardstick, and its value for any yardstick.
ORDER, SHUFFLED_ORDER = "order", "shuffled"
# The factors of a study that leave the rows of its first file as they are.
SAME_ROWS = (ORDER, "split.calibration", "split.test", "data.test_file")
_SHARED = 4  # so many test rows that all seeds share count as one row of work


@dataclass(frozen=True)
class Dealer:
    """A split, set up for one source."""

    sizes: Sizes
    deal: Callable[[Rows, Sequence[Streams]], Draw]
    breaches: frozenset[str] = frozenset()
    many_seeds: bool = False  # whether one draw can hold several seeds
    periods: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # first and last times
    timeline: Timeline | None = None
    tests_all: bool = False  # the test rows are the population, so a seed's figures are exact

    @property
    def rows_of_a_seed(self) -> int:
        """About how much work one is. Test rows that all seeds share cost little."""
        return self.sizes.calibration + self.sizes.test // (_SHARED if self.tests_all else 1)


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    dealer: Callable[[Source, Sizes, object], Dealer]  # the last is the key `leakage`
    words: str = "at random in each seed"  # how the rows are dealt
    offers: str = ROW  # what it keeps of the rows, and the key of [split] that names that column
    random: bool = True  # if not, every seed would deal a file alike, so that one is run
    yardstick: str = ""  # the random split under which such a file is studied as well
    forms: tuple[str, ...] = ()  # they are made for it, and join the default methods
    # What a method may need but cannot have under it, each with the reason.
    rules_out: Mapping[str, str] = field(default_factory=dict)
