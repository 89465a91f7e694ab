"""All results of a study, folded together from batches that may come in any order."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.errors import listing
from ..core.quantity import CLAIMED
from ..metrics.measurement import deciding_rows
from ..store.batch import Batch, Group, Note
from ..store.columns import check_names
from ..store.manifest import Manifest
from ..tasks import TASKS
from .bounds import Sums, sums_over_seeds
from .evidence import evidence_of

# In a traceback, which also shows the errors that led to the last.
_FAILED_IMPORT = re.compile(r"^[\w.]*(ImportError|ModuleNotFoundError)\b", re.MULTILINE)
_NO_ESTIMATE = Note("error", "The estimate, its standard error or a bound is no usable number.")


@dataclass
class Problem:
    """Exceptions, or warnings, whose messages differ at most in their numbers."""

    note: Note  # the earliest
    first: tuple[int, int, int]  # its cell, seed and arm
    seeds: set[tuple[int, int]] = field(default_factory=set)  # each with its cell
    arms: set[int] = field(default_factory=set)


class Tally:
    """Here an arm is its position in the manifest, which is also its row in the summary."""

    def __init__(self, manifest: Manifest) -> None:
        shape, self._manifest = (len(manifest.arms), 0), manifest
        self._positions = {arm.key: position for position, arm in enumerate(manifest.arms)}
        self._cells = np.array([arm.cell for arm in manifest.arms])
        self.done: Bools = np.zeros(shape, dtype=bool)
        self._most_seeds = np.array([evidence_of(cell).most_seeds for cell in manifest.cells])
        self.metrics: dict[str, Floats] = {
            name: np.full(shape, np.nan) for name in manifest.metrics
        }
        # Summed over seeds without rounding, so that the order of the batches cannot matter.
        self.by_size: list[Array] = [np.zeros((0, 2), np.int64) for _ in manifest.arms]
        self._size_sums: list[Array] = [np.zeros((0, 7), np.int64) for _ in manifest.arms]
        self.deciding_rows: Array = np.zeros(shape, np.float32)  # of SSC
        self._by_group: list[dict[tuple[Group, ...], Array]] = [{} for _ in manifest.arms]
        self.first_seed: dict[int, dict[str, Floats]] = {}
        self.draws: dict[int, Ints] = {}  # by cell, where it has any: each seed's `Batch.draws`
        self.messages: dict[str, int] = {"": 0}
        self.errors: Ints = np.zeros(shape, dtype=np.int32)  # values of `messages`
        self._failed_imports: set[int] = set()  # among those values
        self._problems: dict[tuple[str, str], Problem] = {}

    @property
    def seeds(self) -> int:
        """The first so many are wanted, and any others are ignored."""
        return self.done.shape[1]

    def extend(self, seeds: int) -> None:
        room = (0, 0), (0, seeds - self.seeds)
        self.done, self.errors = np.pad(self.done, room), np.pad(self.errors, room)
        self.deciding_rows = np.pad(self.deciding_rows, room)
        for name, values in self.metrics.items():
            self.metrics[name] = np.pad(values, room, constant_values=np.nan)
        self.draws = {cell: np.pad(digests, room[1]) for cell, digests in self.draws.items()}

    @property
    def problems(self) -> list[Problem]:
        """Errors before warnings, and the most frequent first."""
        return sorted(
            self._problems.values(), key=lambda p: (p.note.kind, -len(p.seeds), p.note.message)
        )

    def progress(self) -> tuple[int, int]:
        """The seeds that are done in every arm of their cell, and the seeds of all cells."""
        wanted = int(self._in_any_arm(self.done | self.lacking()).sum())
        return wanted - int(self._in_any_arm(self.lacking()).sum()), wanted

    def lacking(self) -> Bools:
        """(arms, seeds): what is still to be run."""
        return ~self.done & (np.arange(self.seeds) < self._most_seeds[self._cells, None])

    def succeeded(self, arm: int) -> Bools:
        return self.done[arm] & (self.errors[arm] == 0)

    def failed_seeds(self) -> int:
        return int(self._in_any_arm(self.errors > 0).sum())

    def worth_retrying(self) -> Bools:
        """(arms, seeds): failures that may be the environment's. Any other would just recur."""
        failed = self.errors > 0
        throughout = (failed == self.done).all(axis=1, keepdims=True)
        return (failed & throughout) | np.isin(self.errors, list(self._failed_imports))

    def total_failure(self) -> str:
        """The most frequent error, if no seed of any arm has succeeded."""
        return "" if (self.done & (self.errors == 0)).any() else self.problems[0].note.message

    def by_group(self, arm: int) -> dict[Group, Floats]:
        """Each group's `sums_over_seeds`. A generator's classes may differ from seed to seed."""
        merged: dict[Group, Array] = {}
        for groups, sums in self._by_group[arm].items():
            for group, own in zip(groups, sums, strict=True):
                merged[group] = merged.get(group, 0) + own
        return {group: sums.astype(float) for group, sums in merged.items()}

    def sums_of_size(self, arm: int, size: int) -> Sums:
        return Sums(int(self.succeeded(arm).sum()), *map(float, self._size_sums[arm][size, :-1]))

    def add(self, batch: Batch) -> None:
        """Take the records of `batch` that the study asks for and does not have yet."""
        arms = np.array([self._positions.get(key, -1) for key in batch.arms])[batch.arm]
        wanted = (arms >= 0) & (batch.seed < self.seeds)
        wanted[wanted] = ~self.done[arms[wanted], batch.seed[wanted]]
        if not wanted.any():
            return
        batch = failing_unjudgeable(batch, self._manifest)
        taken = slice(None) if wanted.all() else wanted
        at = arms[taken], batch.seed[taken]
        if not (task := TASKS[self._manifest.task]).quantities:  # the methods name their own
            for name in batch.metrics.keys() - self.metrics.keys():
                if not np.isnan(batch.metrics[name][taken]).all():
                    self.metrics[name] = np.full(self.done.shape, np.nan)
                    check_names(task, self.metrics, {own.quantity for own in self._manifest.claims})
        for name in self.metrics.keys() & batch.metrics.keys():
            self.metrics[name][at] = batch.metrics[name][taken]
        self._add_counts(at[0], batch.by_size[taken], batch.groups, batch.by_group[taken])
        if batch.by_size.shape[1] > 1:
            self.deciding_rows[at] = deciding_rows(batch.by_size[taken])
        drawn = wanted & (batch.draws != 0)
        for cell in np.unique(self._cells[arms[drawn]]).tolist():
            own = drawn & (self._cells[arms] == cell)
            digests = self.draws.setdefault(cell, np.zeros(self.seeds, np.int64))
            digests[batch.seed[own]] = batch.draws[own]
        for record, seen in batch.first_seed.items():
            if wanted[record]:
                self.first_seed[int(arms[record])] = seen
        for record, notes in batch.notes.items():
            for note in notes if wanted[record] else ():
                self._add_note(note, int(arms[record]), int(batch.seed[record]))
        self.done[at] = True

    def _add_counts(
        self, arms: Ints, by_size: Array, groups: tuple[Group, ...], by_group: Array
    ) -> None:
        starts = np.flatnonzero(np.diff(arms, prepend=-1))
        sizes = np.add.reduceat(by_size, starts, dtype=np.result_type(by_size, np.int64))
        sums = sums_over_seeds(by_group, starts)
        occurring = by_size[:, : np.nonzero(sizes)[1].max(initial=-1) + 1]
        of_sizes = sums_over_seeds(np.pad(occurring, [(0, 0), (0, 0), (0, 1)]), starts)
        for place, arm in enumerate(arms[starts].tolist()):
            self.by_size[arm] = _added(self.by_size[arm], sizes[place])
            self._size_sums[arm] = _added(self._size_sums[arm], of_sizes[place])
            self._by_group[arm][groups] = self._by_group[arm].get(groups, 0) + sums[place]

    def _add_note(self, note: Note, arm: int, seed: int) -> None:
        if note.kind == "error":
            self.errors[arm, seed] = self.messages.setdefault(note.message, len(self.messages))
            if _FAILED_IMPORT.search(note.traceback):
                self._failed_imports.add(self.messages[note.message])
        place = int(self._cells[arm]), seed, arm
        kind = note.kind, re.sub(r"[-+]?\d[\d.e+-]*", "0", note.message)
        problem = self._problems.setdefault(kind, Problem(note, place))
        if place < problem.first:
            problem.note, problem.first = note, place
        problem.seeds.add(place[:2])
        problem.arms.add(arm)

    def _in_any_arm(self, flags: Bools) -> Bools:
        """From (arms, seeds) to (cells, seeds)."""
        return np.logical_or.reduceat(flags, np.flatnonzero(np.diff(self._cells, prepend=-1)))


def _added(one: Array, other: Array) -> Array:
    """Of two tables by size, of which one may go further."""
    longer, shorter = sorted([one, other], key=len, reverse=True)
    total = longer.astype(np.result_type(longer, shorter))
    total[: len(shorter)] += shorter
    return total


def failing_unjudgeable(batch: Batch, manifest: Manifest) -> Batch:
    """`batch`, in which a seed has failed unless it gives each claimed quantity between 0 and 1.

    That is checked as results are read, so a promise can be added or mended without a new run.
    An estimator has also failed if it gives no number at all.
    """
    task = TASKS[manifest.task]
    ours = {quantity.name: quantity for quantity in (*task.quantities, *task.measures)}
    shares = {name for name, own in ours.items() if own.aim or own.role == CLAIMED or own.summed}
    arms = [manifest.arm_of.get(key) for key in batch.arms]
    claimed = [{claim.quantity for claim in arm.claims} if arm else set() for arm in arms]
    faults: dict[int, Note] = {}
    if task.measures:
        empty = np.logical_and.reduce(np.isnan(list(batch.metrics.values())))
        faults = dict.fromkeys(_without_error(batch, empty), _NO_ESTIMATE)
    for name in sorted(set().union(*claimed) - shares):
        values = batch.metrics.get(name, np.full(len(batch.seed), np.nan))
        at_stake = np.array([name in own for own in claimed])[batch.arm]
        for record in _without_error(batch, at_stake & ~((values >= 0) & (values <= 1))):
            faults.setdefault(record, Note("error", _fault(batch, record, name, values[record])))
    if not faults:
        return batch
    failed = np.isin(np.arange(len(batch.seed)), list(faults))
    notes = {record: [note, *batch.notes.get(record, ())] for record, note in faults.items()}
    return replace(
        batch,
        metrics={name: np.where(failed, np.nan, values) for name, values in batch.metrics.items()},
        by_size=batch.by_size * ~failed[:, None, None],
        by_group=batch.by_group * ~failed[:, None, None],
        notes=batch.notes | notes,
    )


def _without_error(batch: Batch, marked: Bools) -> list[int]:
    """The marked records that have not failed already."""
    records = np.flatnonzero(marked).tolist()
    return [at for at in records if all(note.kind != "error" for note in batch.notes.get(at, ()))]


def _fault(batch: Batch, record: int, name: str, value: float) -> str:
    if not np.isnan(value):
        return f"The claimed quantity '{name}' is {value}, but must lie between 0 and 1."
    given = sorted(other for other, values in batch.metrics.items() if not np.isnan(values[record]))
    returned = f" The method returned {listing(given)}." if given else ""
    return f"The claimed quantity '{name}' is missing or NaN.{returned}"
