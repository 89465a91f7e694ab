"""A sampling design: how rows are dealt, as a product of independent choices."""

from dataclasses import dataclass, replace

from .rows import ROW

# Which rows are tested. The data of an experiment are not divided.
HELD_OUT, LATEST, SECOND, ALL, UNDIVIDED = "held out", "latest", "second file", "all", "undivided"
# The factor that tells a design from its yardstick, and its value for any yardstick.
ORDER, SHUFFLED = "order", "shuffled"
# The factors of a study that leave the rows of its first file as they are.
SAME_ROWS = (ORDER, "split.calibration", "split.test", "data.test_file")
# Those that give other models' outputs for the same rows: columns, and files with equal labels.
MODEL_COLUMNS = ("data.point", "data.score")
MODEL_FILES = ("data.probabilities", "data.predictions", "data.scores")


@dataclass(frozen=True)
class Sampling:
    """
    >>> Sampling(tested=SECOND, in_time=True).yardstick.is_random
    True
    """

    unit: str = ROW  # what is dealt whole: rows, or groups
    tested: str = HELD_OUT  # with ALL, the calibration rows are drawn from them with replacement
    in_time: bool = False  # the test rows come one after another, and so do their truths
    weighted: bool = False  # the test rows count by their weights
    shuffled: bool = False  # it is the yardstick: the same sizes, but dealt at random

    @property
    def is_random(self) -> bool:
        """If not, every seed would deal a file alike, so that one seed is run."""
        return self.shuffled or self.tested in (HELD_OUT, ALL)

    @property
    def yardstick(self) -> "Sampling":
        """The design under which such a file is studied as well."""
        return replace(self, shuffled=True)

    @property
    def order(self) -> str:
        """Its value of the factor ORDER."""
        return SHUFFLED if self.is_random else "given" if self.tested == SECOND else "time"

    @property
    def words(self) -> str:
        """They follow "the rows are dealt"."""
        if self.tested == ALL:
            return (
                f"afresh in each seed: the calibration {self.unit}s are drawn with replacement, "
                f"and all {self.unit}s are tested"
            )
        if self.is_random:
            return "at random in each seed"
        if self.tested == SECOND:
            return "as the two files give them" + (", in time order" if self.in_time else "")
        return "in time order"

    @property
    def forms(self) -> tuple[str, ...]:
        """They are made for it, and join the default methods."""
        online = ("rolling", "decay", "aci", "tracking") if self.in_time else ()
        return online + (() if self.unit == ROW else ("hierarchical",))
