"""A seed can be judged only if it gives every claimed quantity, as a number between 0 and 1.

That is checked as results are read, so a promise can be added or mended without a new run.
"""

from dataclasses import replace

import numpy as np

from ..core.errors import listing
from ..store.batch import Batch, Note
from ..store.manifest import Manifest
from ..tasks import TASKS


def admitted(batch: Batch, manifest: Manifest) -> Batch:
    """`batch`, in which every other seed has failed."""
    if TASKS[manifest.task].quantities:  # ours lack a value only where no test row bears on them
        return batch
    arms = [manifest.arm_of.get(key) for key in batch.arms]
    claimed = [{claim.quantity for claim in arm.claims} if arm else set() for arm in arms]
    faults: dict[int, Note] = {}
    for name in sorted(set().union(*claimed)):
        values = batch.metrics.get(name, np.full(len(batch.seed), np.nan))
        at_stake = np.array([name in own for own in claimed])[batch.arm]
        for record in np.flatnonzero(at_stake & ~((values >= 0) & (values <= 1))).tolist():
            if all(note.kind != "error" for note in batch.notes.get(record, ())):
                faults.setdefault(
                    record, Note("error", _fault(batch, record, name, values[record]))
                )
    if not faults:
        return batch
    failed = np.isin(np.arange(len(batch.seed)), list(faults))
    metrics = {name: np.where(failed, np.nan, values) for name, values in batch.metrics.items()}
    notes = {record: [note, *batch.notes.get(record, ())] for record, note in faults.items()}
    return replace(batch, metrics=metrics, notes=batch.notes | notes)


def _fault(batch: Batch, record: int, name: str, value: float) -> str:
    if not np.isnan(value):
        return f"The claimed quantity '{name}' is {value}, but must lie between 0 and 1."
    given = sorted(other for other, values in batch.metrics.items() if not np.isnan(values[record]))
    returned = f" The method returned {listing(given)}." if given else ""
    return f"The claimed quantity '{name}' is missing or NaN.{returned}"
