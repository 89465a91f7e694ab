"""The sources that read a file. Their keyword-only arguments are the keys of [data].

The readers are imported on use: a worker is handed the rows, and need not load pandas.
"""

from typing import Any

from ..core.parameters import Names
from ..core.rows import SAVED, Source


def probabilities(
    *,
    probabilities: Any = None,
    label: Any = None,
    columns: Names = None,
    logits: bool = False,
    header: bool = True,
) -> Source:
    """A classifier's saved probabilities, for rows that it was not trained on."""
    from ..readers.probabilities import read_probabilities

    return Source.of(*read_probabilities(probabilities, label, columns, logits, header), SAVED)


def table(
    classes: bool, *, table: Any = None, label: Any = None, drop: Names = None, header: bool = True
) -> Source:
    """Features and a label, which names `classes` or else is a number."""
    from ..readers.tables import class_targets, number_targets, read_table

    targets = class_targets if classes else number_targets
    return Source.of(*read_table(targets, table, label, drop, header))
