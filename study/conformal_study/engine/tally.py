"""All results of a study, folded together from its batches in any order."""

import re
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Bools, Floats, Ints
from .batch import Batch, Note, widened


@dataclass
class Trouble:
    """Notes that differ at most in their numbers."""

    cell: int  # of the earliest note
    note: Note
    seeds: int = 0
    arms: set[int] = field(default_factory=set)


class Tally:
    def __init__(self, cells: int, arms: int, seeds: int, metrics: tuple[str, ...]) -> None:
        self.done: Bools = np.zeros((cells, seeds), dtype=bool)
        self.metrics: dict[str, Floats] = {
            name: np.full((cells, arms, seeds), np.nan) for name in metrics
        }
        # Per cell, summed over seeds: the rows missed and covered.
        self.by_size: list[Ints] = [np.zeros((arms, 0, 2), dtype=np.int64) for _ in range(cells)]
        self.by_class: list[dict[str, Ints]] = [{} for _ in range(cells)]
        self.portraits: dict[int, dict[str, Floats]] = {}
        self.messages: dict[str, int] = {"": 0}
        self.errors: Ints = np.zeros((cells, arms, seeds), dtype=np.int32)  # into `messages`
        self._troubles: dict[tuple[str, str], Trouble] = {}

    @property
    def troubles(self) -> list[Trouble]:
        """Errors before warnings, the most frequent first."""
        return sorted(
            self._troubles.values(), key=lambda t: (t.note.kind, -t.seeds, t.note.message)
        )

    def add(self, batch: Batch) -> None:
        """Take the seeds of `batch` that the study asks for and does not have yet."""
        cell, first = batch.cell, batch.seeds.start
        fresh = np.flatnonzero(~self.done[cell, first : batch.seeds.stop])
        seeds = first + fresh
        taken = slice(None) if len(fresh) == len(batch.seeds) else fresh
        for name in self.metrics.keys() & batch.metrics.keys():
            self.metrics[name][cell][:, seeds] = batch.metrics[name][taken].T
        sums = {name: c[taken].sum(axis=0, dtype=np.int64) for name, c in batch.counts.items()}
        if "size" in sums:
            self.by_size[cell] = widened(self.by_size[cell], sums["size"].shape[1])
            self.by_size[cell][:, : sums["size"].shape[1]] += sums["size"]
        for index, name in enumerate(batch.classes):
            self.by_class[cell][name] = self.by_class[cell].get(name, 0) + sums["class"][:, index]
        if batch.portrait:
            self.portraits[cell] = batch.portrait
        wanted = set(seeds.tolist()) if batch.notes else set()
        self._add_notes(cell, [note for note in batch.notes if note.seed in wanted])
        self.done[cell, seeds] = True

    def _add_notes(self, cell: int, notes: list[Note]) -> None:
        counted = set()
        for note in notes:
            if note.kind == "error":
                code = self.messages.setdefault(note.message, len(self.messages))
                self.errors[cell, slice(*note.arms), note.seed] = code
            key = note.kind, re.sub(r"[-+]?\d[\d.e+-]*", "0", note.message)
            trouble = self._troubles.setdefault(key, Trouble(cell, note))
            if (cell, note.seed) < (trouble.cell, trouble.note.seed):
                trouble.cell, trouble.note = cell, note
            trouble.arms.update(range(*note.arms))
            trouble.seeds += (key, note.seed) not in counted
            counted.add((key, note.seed))
