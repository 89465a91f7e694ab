"""Run a study, or load one from its folder."""

import importlib.util
import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.arrays import Bools
from .core.errors import InputError, listing, warn
from .core.estimates import REPETITIONS
from .core.parameters import as_list
from .core.process import Share, interrupts_honoured
from .core.rank_rule import check_alpha
from .design.additions import Additions, stored_in, with_additions
from .design.study import Study, design_of
from .design.studyfile import stored_settings
from .engine.isolation import directory_restored, early_exit_fails
from .engine.plan import Plan
from .engine.progress import progress_bar, say
from .engine.runner import Executor, compute, local_executor
from .inference.analysis import Analysis, read_analysis, repeated_draws
from .inference.requirements import check_requirements
from .inference.stopping import Stopping, fewest_to_hold, forget_failures
from .inference.tally import Tally
from .outputs import painters, write_outputs
from .replaying import replayed
from .results import Results
from .settling import settle_and_resolve
from .store.batch import Batch
from .store.folder import claimed, replace_study
from .store.manifest import Manifest
from .store.results import compact, write_batch
from .tasks.experiment import FINISHED
from .usercode.reference import short_name

if TYPE_CHECKING:
    from .production.calibration import Calibration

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
    return Results(analysis, study)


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


def calibrate(
    study: Study | Results, method: Any = None, *, alpha: float | Sequence[float] | None = None
) -> "Calibration":
    """Calibrate a built-in `method` on every row of a study's saved outputs.

    `method` and `alpha` may be left out where the study has only one. Intervals may have a list
    of alphas, and by default have all of the study's. Given the results of a study, it takes the
    method and the model that they recommend.

    >>> study = Study(data={"probabilities": [[0.75, 0.25]] * 9, "label": [0] * 8 + [1]})
    >>> calibrate(study, "lac", alpha=0.2).thresholds[["n", "threshold"]]
       n  threshold
    0  9       0.25
    """
    from .production import calibrating

    if isinstance(study, Study):
        return calibrating.calibrate(study, method, alpha)
    if not isinstance(study, Results):
        raise InputError("calibrate takes a Study, or the results of `run` or `load`.")
    analysis, manifest = study._analysis, study._analysis.manifest
    if not study._study and manifest.from_objects:
        raise InputError("These results do not hold their data. Give calibrate the Study itself.")
    design = study._study or Study(**stored_settings(manifest, analysis.folder))
    wanted = manifest.alphas if alpha is None else list(map(check_alpha, as_list(alpha)))
    chosen = [row for row in analysis.chosen if row.arm.alpha in wanted]
    if method is None and len(methods := {row.method for row in chosen}) == 1:
        (method,) = methods
    elif method is None and len(manifest.methods) > 1:
        which = f"several methods ({listing(sorted(methods))})" if methods else "no method"
        raise InputError(f"These results recommend {which}. Name the one to calibrate.")
    models = [{own: row.cell.factors[own] for own in manifest.model_factors} for row in chosen]
    is_one = models and all(own == models[0] for own in models)
    rivals = {row.arm.model for row in chosen}.intersection(manifest.rivals)
    rival = rivals.pop() if len(rivals) == 1 else None
    return calibrating.calibrate(design, method, alpha, models[0] if is_one else None, rival)


@early_exit_fails()
def execute(
    study: Study,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
    overwrite: bool,
    share: Share | None,
    answer: Callable[[Analysis], None] = lambda analysis: None,
    added: Additions | None = None,
) -> Analysis:
    """With `out`, `answer` and `share` are those of `write_outputs`.

    `added` is what flags have added to the study there, which by default the folder knows.
    """
    if not isinstance(study, Study):
        raise InputError("run takes a Study, such as Study.from_file('study.toml').")
    stored = None if overwrite else stored_in(out)
    added = (stored.added if stored else {}) if added is None else added
    asked = study
    if stored and stored.task == design_of(study).task.key:
        study = with_additions(study, stored, added)
    with directory_restored(), interrupts_honoured():
        plan, manifest = settle_and_resolve(study, digests=out is not None)
    manifest = manifest.model_copy(update={"added": dict(added)})
    check_requirements(manifest, Tally(manifest))
    _warn_of_too_few_seeds(manifest)
    workers = _workers(plan, jobs, scheduler)
    if out is None:
        stopping = Stopping(manifest, None)
        _fill(plan, manifest, stopping, workers, None)
        return Analysis(manifest, stopping.tally)
    with claimed(out, manifest, overwrite, page=share is not None) as (manifest, place):
        if study.question != design_of(study).task.defaults.question:
            say(study.question)
        for description in dict.fromkeys(
            c.description for c in manifest.cells if c.fixed or REPETITIONS in c.facts
        ):
            say(f"Read {description}.")
        if study is not asked:
            kept = (short_name(str(item)) for items in added.values() for item in items)
            say(f"Keeping what flags have added to {out}: {listing(kept)}.")
        if stored and (dropped := [own for own in stored.methods if own not in manifest.methods]):
            say(f"Leaving out {listing(dropped)}, whose results stay in {out} for a later run.")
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

        if plan.task is FINISHED:
            keep(replayed(plan, lacking()))
        compute(executor, manifest.arms, lacking, keep)
