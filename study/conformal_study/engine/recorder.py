"""Collects what the seeds of one batch yield, their exceptions and warnings included."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ..arrays import Array, Floats, Ints
from ..errors import USER_FAULTS, RunError, describe
from ..metrics import Measured
from .batch import Batch, Note, widened
from .isolation import machine_fault


class Recorder:
    def __init__(
        self,
        seeds: range,
        arms: int,
        metrics: tuple[str, ...],
        caught: list[warnings.WarningMessage],
        checkpoint: Callable[[], None],
    ) -> None:
        self._checkpoint = checkpoint
        self._seeds, self._arms, self._caught = seeds, arms, caught
        self._metrics = {name: np.full((len(seeds), arms), np.nan) for name in metrics}
        self._counts: dict[str, Ints] = {}
        self._classes: dict[str, int] = {}
        self._notes: list[Note] = []
        self._portrait: dict[str, Floats] = {}

    @contextmanager
    def guard(self, seeds: range, arms: range) -> Iterator[None]:
        """Let an exception fail these arms of these seeds, and nothing else.

        A fault of the machine stops the run instead, since the seed may well succeed next time.
        """
        span, earlier = (arms.start, arms.stop), len(self._caught)
        try:
            yield
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The run stopped at seed {seeds.start} with {fault}.") from error
            message, trace = describe(error), traceback.format_exc()
            self._notes += [Note("error", seed, span, message, trace) for seed in seeds]
        self._checkpoint()
        for message in dict.fromkeys(describe(w.message) for w in self._caught[earlier:]):  # type: ignore[arg-type]
            self._notes += [Note("warning", seed, span, message) for seed in seeds]
        del self._caught[earlier:]

    def record(
        self, seeds: range, arms: range, measured: Measured, classes: tuple[str, ...]
    ) -> None:
        first = self._seeds.start
        at = slice(seeds.start - first, seeds.stop - first), slice(arms.start, arms.stop)
        for name, values in measured.metrics.items():
            self._metrics[name][at].T[...] = values
        for name, counts in measured.counts.items():
            groups = self._class_groups(classes) if name == "class" else slice(counts.shape[-2])
            width = len(self._classes) if name == "class" else counts.shape[-2]
            if name not in self._counts:
                self._counts[name] = np.zeros((len(self._seeds), self._arms, width, 2), np.int32)
            self._counts[name] = widened(self._counts[name], width)
            self._counts[name][at][:, :, groups] = counts.swapaxes(0, 1)

    def portray(self, arms: range, columns: dict[str, Array]) -> None:
        for name, values in columns.items():
            blank = np.full((self._arms, values.shape[-1]), np.nan, dtype=np.float32)
            self._portrait.setdefault(name, blank)[arms.start : arms.stop] = values

    def batch(self, cell: int) -> Batch:
        return Batch(
            cell,
            self._seeds,
            self._metrics,
            self._counts,
            tuple(self._classes),
            tuple(self._notes),
            self._portrait,
        )

    def _class_groups(self, classes: tuple[str, ...]) -> slice | list[int]:
        """The classes of a user's generator may differ from seed to seed."""
        if classes == tuple(self._classes):
            return slice(len(classes))
        return [self._classes.setdefault(name, len(self._classes)) for name in classes]
