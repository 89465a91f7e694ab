"""What to do next, the most pressing first."""

import math
from collections.abc import Iterable, Iterator, Sequence

from ...core.claims import SUBGROUP
from ...core.errors import FEW_CUTOFFS
from ...core.rows import CUTOFF, GROUP, HORIZON, TIME
from ...core.sampling import Sampling
from ...inference import groups
from ...inference.aims import short_subgroups
from ...inference.analysis import Analysis
from ...inference.eligibility import Obstacle
from ...inference.findings import Finding
from ...inference.horizons import unexamined_shortfall
from ...inference.remedy import builtin_score, protecting_forms, remedy
from ...inference.standing import Status
from ...inference.student import FEWEST_SEEDS
from ...store.manifest import MAX_REPLICATIONS
from ...store.paths import as_argument
from ..phrases import joined
from .deploying import deploy, recalibrate
from .findings import whose
from .steps import Step, on_folder

_MORE_SEEDS = 4  # the factor by which the limit of `auto` is raised
_OWN_THRESHOLDS = "try a threshold that follows each {} by itself"
_UNSUITED = {Obstacle.TOO_LITTLE, Obstacle.NO_PROMISE}  # another form may mend these
_PURPOSES = {
    GROUP: "test on new values of “{}”, which a split at random may flatter",
    TIME: "test on later rows, which a split at random may flatter",
    CUTOFF: "let each forecast use only what was known at its cutoff",
}


def next_step(analysis: Analysis) -> str:
    return f"Next, {'; '.join(map(str, _first_steps(analysis)))}."


def later_step(analysis: Analysis) -> list[str]:
    """How to put the recommendation to use, unless the answer says that or to recalibrate."""
    if any(recalibrate(analysis)):
        return []
    return [f"Later, {step}." for step in deploy(analysis) if step not in _first_steps(analysis)]


def _first_steps(analysis: Analysis) -> list[Step]:
    """One that must be done by hand is followed by one that can be run."""
    first = next(steps := _steps(analysis))
    return [first, next(step for step in steps if not step.by_hand)] if first.by_hand else [first]


def _steps(analysis: Analysis) -> Iterator[Step]:
    done, seeds = analysis.tally.progress()
    if done < seeds:
        yield Step("finish the study", _run(analysis), "run it again with the same `out`")
    yield from _replay(analysis)
    yield from recalibrate(analysis)
    if any(notice.kind == FEW_CUTOFFS for notice in analysis.manifest.notices):
        how = "backtest at more cutoffs, or at ones that lie further apart"
        yield Step("get figures that you can rely on", [], how, by_hand=True)
    choices = analysis.choices
    neglecting = (row for choice in choices if not choice.recommended for row in choice.eligible)
    yield from _protect(analysis, (own for row in neglecting for own in groups.neglected(row)))
    yield from _other_split(analysis)
    yield from _audit(analysis)
    if any(row.status is Status.ESTIMATED for row in analysis.own_rows):
        command = _run(analysis, "--resample", apart="resampled")
        yield Step("judge what is promised of single seeds", command, "leave `resample` true")
    rivals = (
        choice.obstacles[row]
        for choice in choices
        for row in (choice.passed_over if choice.recommended else choice.rows)
    )
    if Obstacle.UNDECIDED in rivals:
        yield from _more_seeds(analysis)
    recommended = [row for choice in choices for row in choice.recommended]
    yield from _protect(analysis, (own for row in recommended for own in groups.underserved(row)))
    if not any(row.overall for row in analysis.rows):
        yield Step("get a verdict", [], "state a `promise` for each method in a study file")
    yield from (_for_an_aim if analysis.task.has_aims else _what_is_lacking)(analysis)
    yield from _each_by_itself(analysis)
    yield from _adjust_faster(analysis)
    if not (recommended or any(choice.lacks_a_cost for choice in choices)):
        command = on_folder(analysis, "table", "--format", "markdown")
        yield Step("see how near each method comes", command, "call `results.table()`")
    still_open = any(row.status is Status.OPEN for row in analysis.own_rows)
    provisional = any(row.seeds < FEWEST_SEEDS and not row.cell.one_series for row in recommended)
    # A theorem backs what can be deployed, so an open verdict waits unless one was asked for.
    if not (provisional or (still_open and analysis.manifest.until_decided)):
        yield from deploy(analysis)
    if still_open:
        yield from _more_seeds(analysis)
    yield Step("get the table for a paper", on_folder(analysis, "table"), "call `results.table()`")


def _run(analysis: Analysis, *flags: str, apart: str = "") -> list[str]:
    """With `apart`, the results cannot join the stored ones, and go to a folder of that ending."""
    if analysis.manifest.from_objects or not analysis.folder:
        return []
    if not analysis.manifest.can_continue:
        apart = apart or "again"
    out = ["--out", f"{as_argument(analysis.folder)}-{apart}"] if apart else []
    return on_folder(analysis, "run", *flags, *out)


def _adding(methods: Iterable[str]) -> list[str]:
    return [part for method in methods for part in ("--method", method)]


def _add(analysis: Analysis, purpose: str, methods: Sequence[str], by: str = "") -> Step:
    named = joined(f'"{method}"' for method in methods)
    flags, in_python = _adding(methods), f"add {named} to `methods`"
    if by:
        flags, in_python = ["--by", by, *flags], f"set `by={by!r}` and {in_python}"
    return Step(purpose, _run(analysis, *flags), in_python)


def _add_by_hand(purpose: str, forms: Iterable[str]) -> Step:
    """No flag can give a user's score a form."""
    how = f"list your score with {joined(forms, link='or')} under `methods`"
    return Step(purpose, [], how, by_hand=True)


def _with_forms(analysis: Analysis, forms: Iterable[str]) -> list[str]:
    """The study's first built-in score in each of these forms, unless it has that already."""
    manifest, methods = analysis.manifest, analysis.task.methods
    scores = (arm.score for arm in manifest.arms if arm.score in methods.scores)
    score = next(scores, methods.to_suggest(manifest.methods))
    return [
        f"{score}-{form}" for form in forms if score and f"{score}-{form}" not in manifest.methods
    ]


def _replay(analysis: Analysis) -> Iterator[Step]:
    for problem in analysis.tally.problems:
        if problem.note.kind == "error":
            cell, seed, _ = problem.first
            flags = ["--seed", str(seed), *(["--cell", str(cell)] if cell else [])]
            command = on_folder(analysis, "replay", *flags)
            yield Step("see why a seed failed", command, "read `results.replications.error`")


def _protect(analysis: Analysis, short: Iterable[Finding]) -> Iterator[Step]:
    for finding in groups.lowest_first(short):
        if not (found := remedy(analysis, finding)).row:
            does = "protects" if found.promised else "is made for"
            purpose = f"try the form that {does} each {finding.kind}"
            purpose = _OWN_THRESHOLDS.format("subgroup") if found.long_run else purpose
            if analysis.rows[finding.position].shape:
                yield _add_by_hand(purpose, found.methods)
            else:
                yield _add(analysis, purpose, found.methods)


def _each_by_itself(analysis: Analysis) -> Iterator[Step]:
    """In time order, one threshold may not suit all subgroups, horizons or series."""
    for choice in analysis.choices:
        row = choice.recommended[0] if choice.recommended else choice.nearest
        if not (row.cell.timeline and row.cell.fixed and row.seeds):
            continue
        yield from _protect(
            analysis, (own for own in groups.short_in_file(row) if own.kind == SUBGROUP)
        )
        too_short = choice.obstacles[row] is Obstacle.SHORT_SERIES
        if analysis.manifest.study.get("by") or too_short or row.shape:
            continue
        score = builtin_score(analysis, row)
        methods = [f"{score}-{form}" for form in protecting_forms(row, SUBGROUP)]
        if unexamined_shortfall(analysis, row):
            yield _add(analysis, _OWN_THRESHOLDS.format(HORIZON), methods, by=HORIZON)
        elif column := row.cell.timeline.series_column:
            yield _add(analysis, f"see how each value of “{column}” fares", methods, by=column)


def _adjust_faster(analysis: Analysis) -> Iterator[Step]:
    for choice in analysis.choices:
        row = choice.nearest
        if row.promises_long_run and choice.obstacles[row] is Obstacle.TOO_LITTLE:
            how = "give it a larger `gamma` (for -aci) or `eta` (for -tracking) in a study file"
            yield Step(f"make {row.method} adjust faster", [], how, by_hand=True)


def _other_split(analysis: Analysis) -> Iterator[Step]:
    """The verdicts may be about a split that does not match real use."""
    if keys := analysis.manifest.other_split:
        key, column = next(iter(keys.items()))
        split = Sampling(unit=GROUP) if key == GROUP else Sampling(in_time=True)
        flags = [part for name, value in keys.items() for part in (f"--{name}", str(value))]
        if not all(choice.shape for choice in analysis.choices):
            flags += _adding(_with_forms(analysis, split.forms))
        yield Step(
            _PURPOSES[key].format(column),
            _run(analysis, *flags, apart=f"by-{key}"),
            f"run a study with `split={keys!r}`",
        )


def _audit(analysis: Analysis) -> Iterator[Step]:
    for row in analysis.rows:
        if row.arm.auditable and row.status is Status.BROKEN:
            name = analysis.manifest.name_of(row.method)
            flags = ["--regression"] if analysis.task.sources.regression else []
            command = [] if name.startswith("<") else ["audit", as_argument(name), *flags]
            yield Step(f"find the fault in {row.method}", command, "pass it to `cs.audit`")


def _more_seeds(analysis: Analysis) -> Iterator[Step]:
    manifest = analysis.manifest
    most = MAX_REPLICATIONS // len(manifest.arms)
    if not manifest.until_decided and manifest.study.get("max_seeds", 0) <= most:
        command = _run(analysis, "--seeds", "auto")
        yield Step("decide what is still open", command, 'run it with `seeds="auto"`')
    elif (seeds := min(_MORE_SEEDS * manifest.seeds, most)) > manifest.seeds:
        key = "max_seeds" if manifest.until_decided else "seeds"
        command = _run(analysis, f"--{key.replace('_', '-')}", str(seeds))
        yield Step("try to decide what is still open", command, f"run it with `{key}={seeds}`")


def _what_is_lacking(analysis: Analysis) -> Iterator[Step]:
    """For the settings in which no method is eligible."""
    manifest, methods = analysis.manifest, analysis.task.methods
    usual = (choice for choice in analysis.choices if not choice.shape)  # as built-in methods are
    nearest = {choice.obstacles[choice.nearest]: choice.nearest for choice in usual}
    sampling, *others = {row.cell.sampling for row in analysis.own_rows}
    suffixes = () if others else sampling.forms
    purpose = "try what is made for this way of splitting the rows"
    if (forms := _with_forms(analysis, suffixes)) and nearest.keys() & _UNSUITED:
        yield _add(analysis, purpose, forms)
    if suffixes and any(c.shape and c.obstacles[c.nearest] in _UNSUITED for c in analysis.choices):
        yield _add_by_hand(purpose, (f"the form {suffix}" for suffix in suffixes))
    row = nearest.get(Obstacle.NO_PROMISE) or nearest.get(Obstacle.TOO_LITTLE)
    if (
        row
        and row.overall
        and row.aim.claim.pooled
        and (forms := _with_forms(analysis, ["weighted"]))
    ):
        yield _add(analysis, "try the form that corrects for the weights", forms)
    score = methods.to_suggest(manifest.methods)
    if row and not row.cell.breaches and score not in ("", *manifest.methods):
        yield _add(analysis, "try a method that promises what you ask", [score])
    if (row := nearest.get(Obstacle.USELESS)) and row.cell.n_calibration:
        command = ["plan", "--alpha", str(row.arm.alpha)]
        rows = "calibration" if math.isnan(row.effective_rows) else "effective calibration"
        yield Step(f"see how many {rows} {row.cell.unit}s you need", command, "")


def _for_an_aim(analysis: Analysis) -> Iterator[Step]:
    """A subgroup that falls short, or what keeps every aim from having a method."""
    recommended = [row for choice in analysis.choices for row in choice.recommended]
    for finding in groups.worst_of(map(short_subgroups, recommended))[:1]:
        how = f"calibrate {finding.arm.method} on a file of those rows alone"
        yield Step(f"give the rows {whose(finding)} a threshold of their own", [], how, True)
    if recommended and all(row.cell.overdrawn for row in recommended):
        how = f"collect {min(row.cell.n_calibration for row in recommended):,} labelled rows"
        yield Step("get what this study forecasts", [], how)
    if recommended:
        return
    caveats = [row.arm.caveat for row in analysis.rows if row.arm.caveat]
    for caveat in (caveat for caveat in caveats if caveat.unmet):
        yield Step("get a promise", [], caveat.remedy)
    alphas = [
        own.alpha for own in caveats if own.alpha and own.alpha not in analysis.manifest.alphas
    ]
    if alphas:
        larger = f"{min(alphas):g}"
        command = _run(analysis, "--alpha", larger)
        yield Step("see what a larger α gives", command, f"add {larger} to `alpha`")
    unused = [m for m in analysis.task.methods.defaults if m not in analysis.manifest.methods]
    if unused:
        yield _add(analysis, "try the built-in methods", unused)
