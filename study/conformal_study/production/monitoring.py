"""A monitor, which judges a calibration on batch after batch of new rows."""

import os
import shlex
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.errors import InputError, NoRows, printable
from ..core.parameters import Share, checked
from ..readers.files import check_file, is_path, name_of
from ..store import history as stored
from ..store.history import History
from ..store.outputs import PAGE, write_atomically
from ..store.paths import as_argument
from .answer import answer
from .calibration import Calibration, at_present
from .page import page
from .watch import Watch, added

_OF_A_BATCH = ("batch", "file", "received", "rows", "cost", "distance")
_WITHOUT_ANSWERS = (
    "These rows lack the answers of `apply`, so they are judged as if no update had come between "
    "them."
)


def monitor(
    calibration: Calibration,
    out: str | os.PathLike[str] | None = None,
    error: float = 0.01,
    *,
    restart: bool = False,
) -> "Monitor":
    """A monitor of a calibration, which keeps its history and its page in the folder `out`.

    On an unchanged stream, it ever raises a false alarm with a probability of at most `error`.
    With `restart`, a history that the folder holds is moved to its subfolder `earlier`.

    >>> import conformal_study as cs
    >>> known = pd.DataFrame({"guess": 0.0, "y": np.linspace(0, 1, 500)})
    >>> study = cs.Study(data={"predictions": known, "label": "y"})
    >>> watcher = monitor(cs.calibrate(study, "absolute", alpha=0.1))
    >>> watcher.update(known.assign(y=2 * known.y))
    >>> watcher.alarm, watcher.history.coverage.round(2).tolist()
    (True, [0.45])
    """
    if not isinstance(calibration, Calibration):
        raise InputError("monitor takes a calibration, from `calibrate` or `load_calibration`.")
    found = Monitor(calibration, None if out is None else Path(out), error)
    found.run(None, restart)
    return found


class Monitor:
    """The history of one calibration's batches, from `monitor`."""

    def __init__(
        self, calibration: Calibration, out: Path | None, error: float, shipped: Path | None = None
    ) -> None:
        self._calibration, self._error = calibration, checked(Share, error, "error")
        self._out, self._shipped = out and out.absolute(), shipped
        self._memory = None if out else sqlite3.connect(":memory:", check_same_thread=False)
        if self._memory:
            weakref.finalize(self, self._memory.close)
        self._lock = threading.Lock()

    def update(self, rows: Any) -> None:
        """Add one batch: a file or a DataFrame of the model's outputs, with or without labels."""
        if rows is None:
            raise InputError("update takes a file or a DataFrame, not None.")
        self.run(rows, restart=False)

    def run(self, rows: Any, restart: bool) -> list[str]:
        """What the command does, which may be given no rows. Returns its remarks on them."""
        record, deployed = at_present(self._calibration)
        batch, remarks = None, []
        if is_path(rows):
            check_file(Path(rows))
        try:
            batch = None if rows is None else deployed.open(rows)
        except NoRows as error:
            remarks.append(str(error))
        if batch and batch.left_out > len(batch.sheet.frame):
            raise InputError(
                f"Most rows of {batch.sheet.name} hold none of the model's outputs. Look for a "
                "fault in the model, or remove those rows."
            )
        seen = batch and deployed.seen(batch)
        if batch and deployed.columns and not batch.has_label_column:
            label = batch.schema.label
            remarks.append(f"{batch.sheet.name} has no column '{label}', and so no labels.")
        elif batch and batch.written is None and record.settled is not None:
            remarks.append(_WITHOUT_ANSWERS)
        with self._held():
            if restart and self._out and (place := stored.set_aside(self._out)):
                remarks.append(f"The earlier history is kept in {as_argument(place)}.")
            with self._opened() as (history, watch):
                if batch and seen:
                    name = name_of(rows) if is_path(rows) else ""
                    watch, of_repeats = added(watch, history, batch, seen, name)
                    remarks += of_repeats
                html = self._out and page(
                    watch, history, deployed.measure, self._said(watch, history)
                )
            if self._out and html:  # only once the batch is stored
                write_atomically(self._out / PAGE, html.encode())
        return remarks

    @property
    def alarm(self) -> bool:
        """Whether it has raised the alarm, which then stays raised."""
        with self._held(), self._opened() as (_, watch):
            return watch.alarm

    @property
    def answer(self) -> str:
        """The sentences that the command prints."""
        with self._held(), self._opened() as (history, watch):
            return printable("\n".join(self._said(watch, history)))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each batch and claim."""
        with self._held(), self._opened() as (history, watch):
            entries = [history[number] for number in range(1, len(history) + 1)]
        measure, tests = at_present(self._calibration)[1].measure, watch.tests
        claims = [own for own in watch.record.baseline.claims if own.promised]
        totals = np.reshape(
            [own.totals[:, tests.promised] for own in entries], (-1, 3, len(claims))
        )
        units, losses = np.diff(totals[:, :2], axis=0, prepend=0).swapaxes(0, 1).reshape(2, -1)
        mean = losses / np.where(units > 0, units, np.nan)
        about = [[getattr(own, key) for key in _OF_A_BATCH] for own in entries]
        batches = pd.DataFrame(about, columns=list(_OF_A_BATCH))
        batches = batches.astype({"cost": float, "distance": float})
        table = batches.loc[batches.index.repeat(len(claims))].reset_index(drop=True)
        raised = np.tile(watch.evidence.raised[tests.promised], len(entries))
        raised = np.fmin(np.where(raised > 0, raised, np.nan), watch.outputs.raised or np.nan)
        if watch.record.alphas[1:]:
            table["alpha"] = [own.alpha for own in claims] * len(entries)
        return table.assign(
            claim=[own.column or own.grouping for own in claims] * len(entries),
            group=[own.name for own in claims] * len(entries),
            units=units,
            **{measure.name: 1 - mean if measure.is_rest else mean},
            evidence=np.exp(np.minimum(totals[:, 2].ravel() - tests.bar, 700)),
            alarm=table.batch.to_numpy(float) >= raised,
        )

    def __repr__(self) -> str:
        return self.answer

    def _said(self, watch: Watch, history: History) -> list[str]:
        measure = at_present(self._calibration)[1].measure
        return answer(watch, history, measure, self._restarting("NEW.json"))

    def _restarting(self, file: str) -> str:
        """How to start afresh."""
        if not self._out:
            return "a new monitor"
        if not self._shipped:
            return "`cs.monitor(calibration, out, restart=True)`"
        command = ["conformal-study", "monitor", file, "--out", as_argument(self._out), "--restart"]
        return f"`{shlex.join(command + ['--error', repr(self._error)] * (self._error != 0.01))}`"

    @contextmanager
    def _held(self) -> Iterator[None]:
        with stored.held(self._out) if self._out else self._lock:
            yield

    @contextmanager
    def _opened(self) -> Iterator[tuple[History, Watch]]:
        record = at_present(self._calibration)[0]
        opened = (
            stored.transaction(self._memory) if self._memory else stored.opened(self._out or Path())
        )
        with opened as history:
            if (state := history.state) and state["identity"] != record.identity:
                how = self._restarting(as_argument(self._shipped or ""))
                raise InputError(
                    printable(
                        f"{as_argument(self._out or '')} holds the history of another calibration, "
                        f"of {state['calibration']}. If you have calibrated again, start afresh "
                        f"with {how}, which keeps that history."
                    )
                )
            if state and state["error"] != self._error:
                raise InputError(
                    f"This history was begun with an error of {state['error']:g}. Pass that with "
                    "--error, or start afresh with --restart."
                )
            yield history, Watch.of(record, self._error, state)
