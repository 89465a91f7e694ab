"""What is stored of a file: how it was read, and how much it says of its population."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .levels import Limits


@dataclass(frozen=True)
class Lead:
    """How a horizon is derived: it is the distance from a row's cutoff to its time."""

    time: str  # the name of a column
    cutoff: str
    time_format: str
    unit: str  # such as "day", or nothing if the times are plain numbers
    step: float = 1  # the unit of those


@dataclass(frozen=True)
class Timing:
    """How the rows of a file were put in time order."""

    lead: Lead  # its cutoff is empty if no column has those
    delay: int = 0  # in its units: how long after its time a truth is taken to arrive
    horizon: int = 0  # in time stamps, if that was given in place of a column
    last_cutoff: float = 0  # of the file, as in `Rows.moments`


@dataclass(frozen=True)
class Subgrouping:
    """The subgroups of one `by` column: its values, or ranges of its numbers."""

    column: str
    names: tuple[str, ...]
    cuts: tuple[float, ...] = ()  # the upper end of each range, of which the last is open
    alone: tuple[bool, ...] = ()  # for each cut, whether that very value is a subgroup by itself
    lead: Lead | None = None  # if the subgroups are horizons, which no column holds


@dataclass(frozen=True)
class Stacking:
    """The columns of a file in which one forecast has several rows. Any of them may be empty."""

    level: str = ""  # in long form: it holds a quantile's level, or a class
    value: str = ""
    compare: str = ""  # it holds the name of the model
    model: str = ""  # the one that was read
    drop: tuple[str, ...] = ()  # those that do not identify a forecast


@dataclass(frozen=True)
class Schema:
    """How a file was read, so that later files of its kind can be read in the same way."""

    # The column of each class, kind of prediction or feature. Of two classes, one may have none.
    outputs: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # all that the file had
    named: bool = True  # if not, the columns have only numbers
    header: bool = True  # whether a text file starts with their names
    label: str = ""  # the column or array of the labels, if the file held them
    classes: tuple[str, ...] = ()
    logits: bool = False
    by: tuple[Subgrouping, ...] = ()
    positive: str = ""  # the label of the rows that are to be flagged
    negative: str = ""
    group: str = ""  # the name of a column
    weights: str = ""  # another
    mean_weight: float = 1.0
    timing: Timing | None = None
    # What a threshold follows, without being one for each combination.
    effects: tuple[Subgrouping, ...] = ()
    features: tuple[str, ...] = ()
    stacking: Stacking | None = None
    limits: Limits | None = None

    @property
    def time_columns(self) -> list[str]:
        lead = self.timing.lead if self.timing else None
        return list(filter(None, (lead.time, lead.cutoff))) if lead else []


@dataclass(frozen=True)
class Hints:
    """The columns of a file that suggest more structure than its study asks for."""

    repeated_id: str = ""
    id_values: int = 0
    dates: tuple[str, ...] = ()
    cutoff: str = ""
    series: str = ""  # it tells the series of a panel apart
    plotted: str = ""  # the values that `Rows.plotted` share, such as "shop = 7"
    points: Mapping[str, str] = field(default_factory=dict)  # each model's column, in `Rows.rivals`


@dataclass(frozen=True)
class Sample:
    """Its units are what is taken for independent: rows or groups."""

    size: int  # the rows or groups that a split deals
    units: int
    # By grouping and name, the units that have a row in that class or subgroup. Under weights it
    # is their effective number.
    units_in: Mapping[str, Mapping[str, int | float]] = field(default_factory=dict)
    id_column: str = ""  # in a folder of format 2 or 3, the units may be its values

    def beside(self, other: "Sample") -> "Sample":
        """Two files together, which have the same groupings."""
        units_in = {
            grouping: {
                name: count + self.units_in[grouping].get(name, 0) for name, count in own.items()
            }
            for grouping, own in other.units_in.items()
        }
        size, units = self.size + other.size, self.units + other.units
        return Sample(size, units, units_in)


@dataclass(frozen=True)
class SecondFile:
    sample: Sample
