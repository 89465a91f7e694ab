"""The seeds of a finished simulation, as one batch.

They take no time to compute and cannot be lost, so many small batches would only be slow to store.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .core.arrays import Bools
from .engine.plan import Plan
from .engine.worker import run_batch
from .inference.findings import grouped
from .store.batch import Batch


def replayed(plan: Plan, lacking: Bools) -> Batch:
    """Of every arm that lacks a seed. `lacking` has a row for each arm."""
    wanted = np.flatnonzero(lacking.any(axis=1)).tolist()
    cells = grouped(wanted, lambda arm: plan.arms[arm].cell).values()
    ends = (np.flatnonzero(lacking[arms].any(axis=0))[-1] + 1 for arms in cells)
    return _joined(
        [run_batch(plan.only(a), range(end)) for a, end in zip(cells, ends, strict=True)]
    )


def _joined(batches: Sequence[Batch]) -> Batch:
    """They have the same quantities, and no groups of rows."""
    first_arms = itertools.accumulate((len(own.arms) for own in batches), initial=0)
    starts = itertools.accumulate((len(own.seed) for own in batches), initial=0)
    by_record: dict[str, Any] = {
        name: np.concatenate([getattr(own, name) for own in batches])
        for name in ("seed", "by_size", "by_group", "draws")
    }
    return replace(
        batches[0],
        arms=tuple(key for own in batches for key in own.arms),
        arm=np.concatenate([own.arm + n for own, n in zip(batches, first_arms, strict=False)]),
        metrics={
            name: np.concatenate([own.metrics[name] for own in batches])
            for name in batches[0].metrics
        },
        notes={
            start + record: notes
            for own, start in zip(batches, starts, strict=False)
            for record, notes in own.notes.items()
        },
        **by_record,
    )
