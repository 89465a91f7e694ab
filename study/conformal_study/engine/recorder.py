"""Collects what the seeds of one batch yield, their exceptions and warnings included."""

import itertools
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..core.arrays import Array, Floats, Ints
from ..core.errors import USER_FAULTS, RunError, describe
from ..core.outcome import Numbers
from ..store.batch import Batch, Group, Note
from ..store.columns import check_names
from .isolation import machine_fault
from .plan import Plan


class Recorder:
    """Here `arms` are positions in the batch's plan."""

    def __init__(
        self,
        plan: Plan,
        seeds: range,
        caught: list[warnings.WarningMessage],
        checkpoint: Callable[[], None],
    ) -> None:
        self._plan, self._seeds, self._caught, self._checkpoint = plan, seeds, caught, checkpoint
        shape = len(plan.arms), len(seeds)
        self._metrics: dict[str, Floats] = {
            quantity.name: np.full(shape, np.nan) for quantity in plan.quantities
        }
        self._by_size: Array = np.zeros((*shape, 0, 2), np.int32)
        self._by_group: Array = np.zeros((*shape, 0, 3), np.int32)
        self._draws: Ints = np.zeros(shape, np.int64)
        self._groups: dict[Group, int] = {}
        self._places: dict[tuple[str, tuple[str, ...]], Ints] = {}
        self._notes: dict[int, list[Note]] = {}
        self._first_seed: dict[int, dict[str, Floats]] = {}

    @contextmanager
    def guard(self, seeds: range, arms: Sequence[int]) -> Iterator[None]:
        """Let an exception fail these arms of these seeds, and nothing else.

        A fault of the machine stops the run instead, since the seed may well succeed next time.
        """
        notes = []
        try:
            yield
        except USER_FAULTS as error:
            if fault := machine_fault(error):
                raise RunError(f"The run stopped at seed {seeds.start} with {fault}.") from error
            notes.append(Note("error", describe(error), traceback.format_exc()))
        self._checkpoint()
        messages = dict.fromkeys(describe(warning.message) for warning in self._caught)  # type: ignore[arg-type]
        self._caught.clear()
        if notes := notes + [Note("warning", message) for message in messages]:
            for arm, seed in itertools.product(arms, seeds):
                self._notes.setdefault(self._record(arm, seed), []).extend(notes)

    def record(self, seeds: range, arms: range, numbers: Numbers, digest: int) -> None:
        if new := [name for name in numbers.values if name not in self._metrics]:
            # First, so that a failure leaves no part of a result behind.
            check_names(self._plan.task, new)
            self._metrics |= {name: np.full(self._draws.shape, np.nan) for name in new}
        first = self._seeds.start
        at = slice(arms.start, arms.stop), slice(seeds.start - first, seeds.stop - first)
        for name, value in numbers.values.items():
            self._metrics[name][at] = np.nan if value is None else value
        self._draws[at] = digest
        if numbers.by_size is not None:
            strata = numbers.by_size.shape[-2]
            self._by_size = _widened(_able_to_hold(self._by_size, numbers.by_size), strata)
            self._by_size[at][:, :, :strata] = numbers.by_size
        for (grouping, names), counts in numbers.by_group.items():
            places = self._places_of(grouping, names)
            self._by_group = _able_to_hold(self._by_group, counts)
            self._by_group[at][:, :, places] = counts
        for name, values in numbers.first_seed.items():
            by_arm = np.broadcast_to(values, (len(arms), values.shape[-1])).astype(np.float32)
            for arm, own in zip(arms, by_arm, strict=True):
                self._first_seed.setdefault(self._record(arm, 0), {})[name] = own

    def batch(self) -> Batch:
        arms, records = len(self._plan.arms), len(self._plan.arms) * len(self._seeds)
        return Batch(
            arms=tuple(arm.key for arm in self._plan.arms),
            arm=np.repeat(np.arange(arms), len(self._seeds)),
            seed=np.tile(np.arange(self._seeds.start, self._seeds.stop), arms),
            metrics={name: values.ravel() for name, values in self._metrics.items()},
            by_size=self._by_size.reshape(records, *self._by_size.shape[2:]),
            groups=tuple(self._groups),
            by_group=self._by_group.reshape(records, *self._by_group.shape[2:]),
            notes=self._notes,
            first_seed=self._first_seed,
            draws=self._draws.ravel(),
        )

    def _record(self, arm: int, seed: int) -> int:
        return arm * len(self._seeds) + seed - self._seeds.start

    def _places_of(self, grouping: str, names: tuple[str, ...]) -> Ints:
        """The classes of a user's generator may differ from seed to seed."""
        if (grouping, names) not in self._places:
            places = [self._groups.setdefault((grouping, n), len(self._groups)) for n in names]
            self._places[grouping, names] = np.array(places)
            self._by_group = _widened(self._by_group, len(self._groups))
        return self._places[grouping, names]


def _able_to_hold(counts: Array, new: Array) -> Array:
    """Counts are whole numbers, unless they are sums of weights or of losses."""
    return counts.astype(float, copy=False) if new.dtype.kind == "f" else counts


def _widened(counts: Array, groups: int) -> Array:
    """`counts` with room for at least so many groups."""
    lacking = groups - counts.shape[2]
    return np.pad(counts, [(0, 0), (0, 0), (0, lacking), (0, 0)]) if lacking > 0 else counts
