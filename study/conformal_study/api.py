"""Run a study, or load one from its folder."""

import importlib.util
import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from .design.record import digests, make_manifest
from .design.resolve import resolve
from .design.study import Study
from .engine.batch import Batch
from .engine.isolation import directory_restored, early_exit_fails, interrupts_honoured
from .engine.plan import Plan
from .engine.runner import Executor, compute, local_executor
from .engine.tally import Tally
from .errors import InputError, StudyWarning, warn
from .inference.findings import Findings, empty_tally
from .progress import progress_bar, say
from .results import Results
from .store import folder as store
from .store.manifest import Manifest
from .store.outputs import has_report, remove_report

Folder = str | os.PathLike[str]


def run(
    study: Study,
    *,
    out: Folder | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
) -> Results:
    """Run `study` on `jobs` processes (−1: all cores), or on the Dask cluster at `scheduler`.

    With `out`, results are written to that folder as they arrive, the same call continues an
    interrupted study, and the report is drawn there unless `report` is false. Without it they
    are kept in memory.
    """
    folder = None if out is None else Path(out)
    findings = execute(study, folder, jobs, scheduler, overwrite, report)
    for trouble in findings.tally.troubles[:5]:
        warn(f"In {trouble.seeds:,} seeds: {trouble.note.message}")
    return Results(findings)


def load(folder: Folder) -> Results:
    """The results in `folder`, finished or not. Neither the data nor any user code is needed."""
    return Results(read_findings(Path(folder)))


def read_findings(folder: Path) -> Findings:
    manifest = store.read_manifest(folder)
    return Findings(manifest, _stored(folder, manifest, repair=False))


@early_exit_fails()
def execute(
    study: Study, out: Path | None, jobs: int, scheduler: str | None, overwrite: bool, report: bool
) -> Findings:
    if not isinstance(study, Study):
        raise InputError("run takes a Study, such as Study.from_file('study.toml').")
    if type(jobs) is not int or jobs == 0:
        raise InputError(
            f"jobs cannot be {jobs!r}: give a number of processes, or -1 for all cores."
        )
    with _notices() as notices, directory_restored(), interrupts_honoured():
        plan = resolve(study)
    manifest, workers = make_manifest(study, plan, notices), _executor(plan, jobs, scheduler)
    if out is None:
        tally = empty_tally(manifest)
        _fill(tally, workers, manifest, None)
        return Findings(manifest, tally)

    manifest = manifest.model_copy(update={"digests": digests(study, plan)})
    with store.claimed(out, manifest, overwrite):
        for description in dict.fromkeys(c.description for c in manifest.cells if c.fixed):
            say(f"Read {description}.")
        findings = Findings(manifest, tally := _stored(out, manifest, repair=True))
        if tally.done.all():
            say(f"All {tally.done.size:,} seeds are already in {out}.")
        else:
            if tally.done.any():
                say(
                    f"Continuing {out}: {tally.done.sum():,} of {tally.done.size:,} seeds are done."
                )
            else:
                say(f"Running {tally.done.size:,} seeds into {out}.")
            _fill(tally, workers, manifest, out)
        _write_outputs(findings, out, report)
    return findings


@contextmanager
def _notices() -> Iterator[list[str]]:
    """Collect the product's warnings for the report, and pass each on once."""
    notices: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StudyWarning)
        yield notices
    notices += dict.fromkeys(str(warning.message) for warning in caught)
    for notice in notices:
        warn(notice)


def _stored(folder: Path, manifest: Manifest, repair: bool) -> Tally:
    tally = empty_tally(manifest)
    for batch in store.read_batches(folder, range(manifest.seeds), repair):
        tally.add(batch)
    return tally


def _executor(plan: Plan, jobs: int, scheduler: str | None) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(local_executor(plan, jobs))
    if not importlib.util.find_spec("distributed"):
        raise InputError("A scheduler needs Dask, which is an extra: pip install distributed")
    from .engine.cluster import cluster_executor

    return cluster_executor(plan, scheduler)


def _fill(
    tally: Tally, workers: AbstractContextManager[Executor], manifest: Manifest, out: Path | None
) -> None:
    done = tally.done
    with workers as executor, progress_bar("seeds", done.size, int(done.sum())) as advance:

        def keep(batch: Batch) -> None:
            if out:
                store.write_batch(out, batch, manifest)
            tally.add(batch)
            advance(len(batch.seeds))

        compute(executor, done, keep)


def _write_outputs(findings: Findings, out: Path, report: bool) -> None:
    from .report.tables import write_tables

    if has_report(out, findings.stamp):
        write_tables(findings, out)
    elif report:
        from .report.page import draw_report

        draw_report(findings, out)
    else:
        remove_report(out)
        write_tables(findings, out)
