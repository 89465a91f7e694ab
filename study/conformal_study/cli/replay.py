"""One seed of a stored study, run again."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import InputError, StudyWarning, warn
from ..design.study import Study
from ..engine.isolation import directory_restored, early_exit_fails
from ..engine.worker import run_batch
from ..inference.evidence import evidence_of
from ..inference.tally import failing_unjudgeable
from ..report.pages.terminal import plain_console, print_table
from ..settling import settle_and_resolve
from ..store.batch import Batch, Note
from ..store.changes import conflicts
from ..store.folder import read_manifest
from ..store.manifest import Manifest
from ..store.results import read_batches

ArmName = tuple[str, str, float]  # model, method and alpha


@dataclass(frozen=True)
class Seed:
    """What one seed of one cell gave."""

    metrics: dict[ArmName, dict[str, float]]
    notes: list[Note]  # each message once

    def show(self, conclusion: str) -> bool:
        """Says whether no arm has failed."""
        own, console = self.metrics.values(), plain_console()
        names = dict.fromkeys(n for values in own for n in values if not np.isnan(values[n]))
        rows = [
            ({"model": model} if model else {})
            | {"method": method, "alpha": f"{alpha:g}"}
            | {name: f"{values.get(name, np.nan):.10g}" for name in names}
            for (model, method, alpha), values in self.metrics.items()
        ]
        print_table(console, rows, "method")
        notes = (n.traceback.rstrip() or f"{n.kind.title()}: {n.message}" for n in self.notes)
        for said in (*notes, conclusion):
            console.print(f"\n{said}", soft_wrap=True)
        return all(note.kind != "error" for note in self.notes)


def replay_seed(folder: Path, cell: int, seed: int) -> bool:
    """Print the seed's numbers. Says whether it has succeeded, and differs from none stored."""
    manifest = read_manifest(folder)
    if cell >= len(manifest.cells):
        raise InputError(f"There is no cell {cell}; the last is {len(manifest.cells) - 1}.")
    stored = _of_seed(read_batches(folder, manifest, range(seed, seed + 1)), manifest, cell, seed)
    seeds = manifest.seeds if evidence_of(manifest.cells[cell]).repeated else 1
    if not stored.metrics and (seed >= seeds or manifest.from_objects):
        raise InputError(
            f"{folder} has no seed {seed}; its seeds run from 0 to {seeds - 1} at most."
        )
    if manifest.from_objects:
        why = "a study of Python objects cannot be run from here"
        return stored.show(f"These are the stored results: {why}.")
    fresh, now = _run_again(manifest, cell, seed)
    if not stored.metrics:
        return fresh.show(f"Seed {seed} is not stored yet.")
    # Other versions of the libraries may round differently.
    rounding = 0 if now.libraries == manifest.libraries else 1e-6
    changed = dict.fromkeys(
        name
        for setting, values in stored.metrics.items()
        for name, value in values.items()
        if not np.isclose(fresh.metrics[setting].get(name, np.nan), value, rounding, 0, True)
    )
    outcome = "equals the stored results"
    if changed:
        outcome = f"differs from the stored results in {', '.join(changed)}"
    return fresh.show(f"Seed {seed} of cell {cell} {outcome}.") and not changed


@early_exit_fails()
def _run_again(manifest: Manifest, cell: int, seed: int) -> tuple[Seed, Manifest]:
    """Changed code is run all the same, since mending a failed seed is what a replay is for."""
    with warnings.catch_warnings(action="ignore", category=StudyWarning), directory_restored():
        plan, now = settle_and_resolve(Study(**manifest.study), digests=True)
    if changes := conflicts(manifest, now):
        warn(f"Since the study was run, {'; '.join(changes)}.")
    arms = [position for position, arm in enumerate(now.arms) if arm.cell == cell]
    return _of_seed([run_batch(plan.only(arms), range(seed, seed + 1))], now, cell, seed), now


def _of_seed(batches: Iterable[Batch], manifest: Manifest, cell: int, seed: int) -> Seed:
    found = {
        batch.arms[batch.arm[record]]: (batch, record)
        for batch in (failing_unjudgeable(batch, manifest) for batch in batches)
        for record in np.flatnonzero(batch.seed == seed).tolist()
    }
    metrics: dict[ArmName, dict[str, float]] = {}
    notes: dict[str, Note] = {}
    for arm in manifest.arms:
        if arm.cell == cell and arm.key in found:
            batch, record = found[arm.key]
            own = {name: float(values[record]) for name, values in batch.metrics.items()}
            metrics[arm.model, arm.method, arm.alpha] = own
            notes |= {note.message: note for note in batch.notes.get(record, [])}
    return Seed(metrics, list(notes.values()))
