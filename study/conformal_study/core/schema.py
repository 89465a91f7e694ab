"""How a file was read, so that later files of its kind can be read in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Subgrouping:
    """The subgroups of one `by` column: its values, or ranges of its numbers."""

    column: str
    names: tuple[str, ...]
    cuts: tuple[float, ...] = ()  # the upper end of each range, of which the last is open
    alone: tuple[bool, ...] = ()  # for each cut, whether that very value is a subgroup by itself


@dataclass(frozen=True)
class Schema:
    # The column of each class, kind of prediction or feature. Of two classes, one may have none.
    outputs: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # all that the file had
    named: bool = True  # if not, the columns have only numbers
    header: bool = True  # whether a text file starts with their names
    label: str = ""  # the column or array of the labels, if the file held them
    classes: tuple[str, ...] = ()
    logits: bool = False
    by: tuple[Subgrouping, ...] = ()
