"""One seed of a stored study, run again."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .arrays import Floats
from .design.record import digests, make_manifest
from .design.resolve import resolve
from .design.study import Study
from .engine.batch import Batch, Note
from .engine.isolation import directory_restored, early_exit_fails
from .engine.worker import run_batch
from .errors import InputError, StudyWarning, warn
from .store.folder import read_batches, read_manifest
from .store.manifest import Manifest, differences


@dataclass(frozen=True)
class Replay:
    manifest: Manifest
    metrics: dict[str, Floats]  # by arm
    notes: list[Note]
    differs: bool
    conclusion: str

    def rows(self) -> list[dict[str, str]]:
        shown = {name: v.tolist() for name, v in self.metrics.items() if not np.isnan(v).all()}
        return [
            {"model": model, "method": method, "alpha": f"{alpha:g}"}
            | {name: f"{values[arm]:.10g}" for name, values in shown.items()}
            for arm, (model, method, alpha) in enumerate(self.manifest.arms)
        ]


def replay_seed(folder: Path, cell: int, seed: int) -> Replay:
    manifest = read_manifest(folder)
    if cell >= len(manifest.cells):
        raise InputError(f"There is no cell {cell}; the last is {len(manifest.cells) - 1}.")
    batches = read_batches(folder, range(seed, seed + 1))
    stored = next((_of_seed(batch, seed) for batch in batches if batch.cell == cell), None)
    if stored is None and (seed >= manifest.seeds or manifest.from_objects):
        raise InputError(
            f"{folder} has no seed {seed}; its seeds run from 0 to {manifest.seeds - 1}."
        )
    if stored and manifest.from_objects:
        conclusion = (
            "These are the stored results: a study of Python objects cannot be run from here."
        )
        return Replay(manifest, *stored, False, conclusion)

    metrics, notes = _of_seed(_run_again(manifest, cell, seed), seed)
    if stored is None:
        return Replay(manifest, metrics, notes, False, f"Seed {seed} is not stored yet.")
    changed = [k for k, v in stored[0].items() if not np.array_equal(v, metrics[k], equal_nan=True)]
    outcome = (
        f"differs from the stored results in {', '.join(changed)}"
        if changed
        else "equals the stored results"
    )
    return Replay(manifest, metrics, notes, bool(changed), f"Seed {seed} of cell {cell} {outcome}.")


@early_exit_fails()
def _run_again(manifest: Manifest, cell: int, seed: int) -> Batch:
    """Changed code is run all the same, since mending a failed seed is what a replay is for."""
    study = Study(**manifest.study)
    with warnings.catch_warnings(action="ignore", category=StudyWarning), directory_restored():
        plan = resolve(study)
    now = make_manifest(study, plan, []).model_copy(update={"digests": digests(study, plan)})
    if changes := list(differences(manifest, now)):
        warn(f"Since the study was run, {'; '.join(changes)}.")
    return run_batch(plan.only(cell), cell, range(seed, seed + 1))


def _of_seed(batch: Batch, seed: int) -> tuple[dict[str, Floats], list[Note]]:
    """Its metrics, and each of its messages once."""
    metrics = {name: values[seed - batch.seeds.start] for name, values in batch.metrics.items()}
    return metrics, list({note.message: note for note in batch.notes if note.seed == seed}.values())
