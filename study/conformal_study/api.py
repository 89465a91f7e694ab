"""Run a study, or load one from its folder."""

import importlib.util
import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from .core.arrays import Bools
from .core.errors import InputError, warn
from .core.process import Share, interrupts_honoured
from .design.study import Study
from .engine.isolation import directory_restored, early_exit_fails
from .engine.plan import Plan
from .engine.progress import progress_bar, say
from .engine.runner import Executor, compute, local_executor
from .inference.analysis import Analysis, read_analysis, repeated_draws
from .inference.requirements import check_requirements
from .inference.stopping import Stopping, fewest_to_hold, forget_failures
from .inference.tally import Tally
from .outputs import painters, write_outputs
from .results import Results
from .settling import settle_and_resolve
from .store.batch import Batch
from .store.folder import claimed, replace_study
from .store.manifest import Manifest
from .store.results import compact, write_batch

FolderName = str | os.PathLike[str]
_MANY_FITS = 100
Workers = AbstractContextManager[Executor]


def run(
    study: Study,
    *,
    out: FolderName | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
    overwrite: bool = False,
    report: bool = True,
) -> Results:
    """Run `study` on `jobs` processes (−1: all cores), or on the Dask cluster at `scheduler`.

    With `out`, results are written to that folder as they arrive, and the report is drawn there
    unless `report` is false. Only what the folder lacks is computed, so the same call continues
    an interrupted study, or adds methods to a finished one. Without `out`, results stay in memory.

    >>> import conformal_study as cs
    >>> study = cs.Study(seeds=40, tolerance=0.05, methods=["lac", "aps"], models="oracle")
    >>> cs.run(study, jobs=1).summary.verdict.tolist()
    ['holds', 'holds']
    """
    folder = None if out is None else Path(out)
    with painters(jobs, wanted=report and folder is not None) as share:
        analysis = execute(study, folder, jobs, scheduler, overwrite, share)
    if notice := repeated_draws(analysis):
        warn(notice)
    for problem in analysis.tally.problems[:5]:
        warn(f"In {len(problem.seeds):,} seeds: {problem.note.message}")
    return Results(analysis)


def load(folder: FolderName) -> Results:
    """The results in `folder`, finished or not. Neither the data nor any user code is needed.

    >>> import tempfile
    >>> import conformal_study as cs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = cs.run(cs.Study(seeds=2, models="oracle"), out=folder, jobs=1, report=False)
    ...     cs.load(folder).summary.method.tolist()
    ['naive', 'lac', 'aps']
    """
    return Results(read_analysis(Path(folder)))


@early_exit_fails()
def execute(
    study: Study,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
    overwrite: bool,
    share: Share | None,
    answer: Callable[[Analysis], None] = lambda analysis: None,
) -> Analysis:
    """With `out`, `answer` and `share` are those of `write_outputs`."""
    if not isinstance(study, Study):
        raise InputError("run takes a Study, such as Study.from_file('study.toml').")
    with directory_restored(), interrupts_honoured():
        plan, manifest = settle_and_resolve(study, digests=out is not None)
    check_requirements(manifest, Tally(manifest))
    _warn_of_too_few_seeds(manifest)
    workers = _workers(plan, jobs, scheduler)
    if out is None:
        stopping = Stopping(manifest, None)
        _fill(plan, manifest, stopping, workers, None)
        return Analysis(manifest, stopping.tally)
    with claimed(out, manifest, overwrite, page=share is not None) as (manifest, place):
        for description in dict.fromkeys(c.description for c in manifest.cells if c.fixed):
            say(f"Read {description}.")
        stopping = Stopping(manifest, place, repair=True)
        left = _what_is_left(manifest, stopping.tally, out)
        if stopping.tally.worth_retrying().any() and forget_failures(manifest, place):
            stopping = Stopping(manifest, place, repair=True)
            left = f"Continuing {out}: seeds that failed are tried again."
        check_requirements(manifest, stopping.tally)
        say(left)
        if stopping.lacking().any():
            _fill(plan, manifest, stopping, workers, place)
        compact(place, manifest)
        if place != out:
            replace_study(out, stopping.tally.total_failure())
        analysis = Analysis(manifest, stopping.tally, out.absolute())
        write_outputs(analysis, out, answer, share)
    return analysis


def _warn_of_too_few_seeds(manifest: Manifest) -> None:
    if manifest.until_decided and (needed := fewest_to_hold(manifest)) > manifest.seeds:
        remedy = "With a tolerance of 0, no number of seeds is enough."
        if needed < math.inf:
            remedy = f"That takes at least {math.ceil(needed):,} seeds, and often far more."
        warn(
            f'max_seeds = {manifest.seeds:,} is too few to ever say "holds" of a method that just '
            f"reaches its target. {remedy}"
        )


def _what_is_left(manifest: Manifest, tally: Tally, out: Path) -> str:
    (done, seeds), started = tally.progress(), tally.done.any(axis=1)
    if done == seeds:
        return f"All {seeds:,} seeds are already in {out}."
    if not started.any() and manifest.until_decided:
        return f"Running into {out} until every row is decided, or {manifest.seeds:,} seeds."
    if not started.any():
        cells = f", over {len(manifest.cells):,} cells," if len(manifest.cells) > 1 else ""
        return f"Running {seeds:,} seeds{cells} into {out}."
    if done == 0:
        return f"Adding to {out}: {(~started).sum():,} of {started.size:,} summary rows are new."
    return f"Continuing {out}: {done:,} of {seeds:,} seeds are done."


def _workers(plan: Plan, jobs: int, scheduler: str | None) -> Workers:
    if scheduler is None:
        return nullcontext(local_executor(plan, jobs))
    if not importlib.util.find_spec("distributed"):
        raise InputError("A scheduler needs Dask, which is an extra: pip install distributed")
    from .engine.cluster import cluster_executor

    return cluster_executor(plan, scheduler)


def _fill(
    plan: Plan, manifest: Manifest, stopping: Stopping, workers: Workers, out: Path | None
) -> None:
    tally = stopping.tally
    if (refits := plan.refits(tally.lacking().sum(axis=1))) >= _MANY_FITS:
        until = f" up to {tally.seeds:,} seeds" if manifest.until_decided else ""
        say(f"The refitting methods take {refits:,} fits{until}, shared by all methods and alphas.")
    (done, seeds), checked = tally.progress(), False
    with workers as executor, progress_bar("seeds", seeds, done) as advance:

        def lacking() -> Bools:
            wanted = stopping.lacking()
            if manifest.until_decided:
                still_open = f"{stopping.open_rows:,} of {len(manifest.arms):,} rows still open"
                advance(0, tally.progress()[1], f"seeds to the next look, {still_open}")
            return wanted

        def keep(batch: Batch) -> None:
            nonlocal checked
            if out:
                write_batch(out, batch, manifest)
            tally.add(batch)
            checked = checked or check_requirements(manifest, tally)
            advance(batch.seeds)

        compute(executor, manifest.arms, lacking, keep)
