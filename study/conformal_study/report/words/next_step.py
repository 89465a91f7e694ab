"""What to do next, the most pressing first."""

import math
from collections.abc import Iterator, Sequence

from ...core.claims import COVERAGE
from ...core.errors import DATES, REPEATED_ID
from ...core.estimates import ESTIMATE, LOWER
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.findings import Obstacle
from ...inference.remedy import builtin_score, lighter_method
from ...inference.verdict import VIOLATED
from ...store.manifest import MAX_REPLICATIONS
from ...store.paths import as_argument
from ..phrases import capitalised
from ..view import DATA
from .advice import spoken_of
from .evidence import wordings
from .findings import called, is_users
from .levels import with_a_floor
from .steps import Step, add_by_hand, add_methods, calibrate, on_folder, protect, rerun

_MORE_SEEDS = 4  # the factor by which the limit of `auto` is raised
_UNSUITED = {Obstacle.TOO_LITTLE, Obstacle.NO_PROMISE}  # another form may mend these


def next_step(analysis: Analysis) -> str:
    first, *others = map(str, _first_steps(analysis))
    return " ".join([f"Next, {first}.", *(f"{capitalised(step)}." for step in others)])


def later_steps(analysis: Analysis) -> list[str]:
    """How to put the recommendation to use, unless the answer says that or something urgent."""
    if any(step for words in wordings(analysis) for step in words.urgent_steps()):
        return []
    return [f"Later, {step}." for step in _deploy(analysis) if step not in _first_steps(analysis)]


def _first_steps(analysis: Analysis) -> list[Step]:
    """One that must be done by hand is followed by one that can be run."""
    first = next(steps := _steps(analysis))
    return [first, next(step for step in steps if not step.by_hand)] if first.by_hand else [first]


def _is_for_a_paper(analysis: Analysis) -> bool:
    """Whether the study compares several data sets, or tries the user's own method."""
    manifest = analysis.manifest
    data_sets = {DATA, *(f"data.{key}" for key in analysis.task.sources.files)}
    several = data_sets.intersection(manifest.varied_factors).difference(manifest.model_factors)
    return bool(several) or any(is_users(analysis, row) for row in analysis.own_rows)


def _steps(analysis: Analysis) -> Iterator[Step]:
    done, seeds = analysis.tally.progress()
    if done < seeds:
        out = "the same" if analysis.manifest.can_continue else "another"
        yield Step("finish the study", rerun(analysis), f"run it again with {out} `out`")
    yield from _replay(analysis)
    yield from (step for words in wordings(analysis) for step in words.urgent_steps())
    choices, for_a_paper = analysis.decisions, _is_for_a_paper(analysis)
    # A paper reports whom a method leaves out. Whoever is to deploy it must mend that first.
    to_mend = [] if for_a_paper else spoken_of(analysis)
    for row in (row for choice in to_mend if not choice.chosen for row in choice.eligible):
        yield from protect(analysis, groups.neglected(row))
    yield from _other_split(analysis)
    yield from _audit(analysis)
    unjudged = [r for r in analysis.own_rows if r.undecided and r.first.needs_resampling]
    if not all(row.first.proved for row in unjudged):
        yield from _resample(analysis)
    rivals = (
        choice.obstacles[row]
        for choice in choices
        for row in (choice.passed_over if choice.recommended else choice.rows)
    )
    if Obstacle.UNDECIDED in rivals or any(choice.lacks_seeds for choice in choices):
        yield from _more_seeds(analysis)
    recommended = [choice.chosen for choice in choices if choice.chosen]
    advised = (choice.chosen for choice in to_mend if choice.chosen)
    yield from protect(analysis, (own for row in advised for own in groups.underserved(row)))
    yield from _lighter_forms(analysis, to_mend)
    if not any(row.overall for row in analysis.rows):
        yield _to_get_a_verdict(analysis)
    if recommended and all(row.evidence.overdrawn for row in recommended):
        how = f"collect {min(row.cell.n_calibration for row in recommended):,} labelled rows"
        yield Step("get what this study forecasts", [], how)
    yield from _other_forms(analysis)
    if not recommended:
        yield from _what_caveats_advise(analysis)
    yield from _other_methods(analysis)
    yield from (step for words in wordings(analysis) for step in words.later_steps())
    if not (recommended or for_a_paper or any(choice.lacks_a_cost for choice in choices)):
        command = on_folder(analysis, "table", "--format", "markdown")
        yield Step("see how near each method comes", command, "call `results.table()`")
    still_open = any(row.waits_for_seeds for row in analysis.own_rows)
    provisional = any(row.has_few_seeds for row in recommended)
    paper = Step(
        "get the table for a paper", on_folder(analysis, "table"), "call `results.table()`"
    )
    # A theorem backs the built-in methods, so their open verdicts wait unless they were asked for.
    if not (provisional or (still_open and analysis.manifest.until_decided)):
        if not for_a_paper and (deploying := list(_deploy(analysis))):
            yield from (*with_a_floor(analysis), *deploying)
        elif for_a_paper and all(r.first.proved for r in analysis.own_rows if r.waits_for_seeds):
            yield paper
    if still_open:
        yield from _more_seeds(analysis)
    if unjudged:
        yield from _resample(analysis)
    yield paper


def _to_get_a_verdict(analysis: Analysis) -> Step:
    how = "state a `promise` for each method in a study file"
    if not analysis.rows[0].evidence.can_run_more:
        how = "name the file's standard errors with --se, or its bounds with --lower and --upper"
    elif analysis.task.measures:
        how = "let each method return `se`, or `lower` and `upper`"
    elif {ESTIMATE, LOWER} & analysis.quantities.keys():
        how = "give the value that is estimated as `truth`, at the top of the study file"
    return Step("get a verdict", [], how)


def _with_forms(analysis: Analysis, choices: Sequence[Choice], forms: Sequence[str]) -> list[str]:
    """The first built-in score of each aim in each of these forms, unless the study has that."""
    methods = analysis.task.methods
    rows = (min(own.rows, key=lambda row: row.arm.score not in methods.scores) for own in choices)
    found = methods.in_forms(dict.fromkeys(builtin_score(analysis, row) for row in rows), forms)
    return [name for name in found if name not in analysis.manifest.methods]


def _resample(analysis: Analysis) -> Iterator[Step]:
    if all(row.evidence.can_resample for row in analysis.own_rows):
        command = rerun(analysis, "--resample", apart="resampled")
        yield Step("judge what is promised of single seeds", command, "set `resample` to true")


def _lighter_forms(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Step]:
    rows = (choice.chosen or choice.nearest for choice in choices)
    if method := next(filter(None, (lighter_method(analysis, row) for row in rows)), ""):
        yield add_methods(analysis, "try the form that needs fewer calibration rows", [method])


def _replay(analysis: Analysis) -> Iterator[Step]:
    for problem in analysis.tally.problems:
        if problem.note.kind == "error" and analysis.rows[0].evidence.can_run_more:
            cell, seed, _ = problem.first
            flags = ["--seed", str(seed), *(["--cell", str(cell)] if cell else [])]
            command = on_folder(analysis, "replay", *flags)
            yield Step("see why a seed failed", command, "read `results.replications.error`")


def _other_split(analysis: Analysis) -> Iterator[Step]:
    """Up to format 3, a study noticed dates and ids, and still dealt its rows at random."""
    manifest = analysis.manifest
    if not manifest.waits_for_advice and {own.kind for own in manifest.notices} & {
        REPEATED_ID,
        DATES,
    }:
        yield Step("test on rows like those that you will meet", rerun(analysis), "run it again")


def _audit(analysis: Analysis) -> Iterator[Step]:
    for row in analysis.rows:
        if (
            row.arm.auditable
            and row.broken
            and row.first.claim.quantity == COVERAGE
            and row.aim.verdict == VIOLATED
            and row.evidence.repeated
        ):
            name = analysis.manifest.name_of(row.method)
            flags = ["--regression"] if analysis.task.sources.regression else []
            command = [] if name.startswith("<") else ["audit", as_argument(name), *flags]
            yield Step(f"find the fault in {row.method}", command, "pass it to `cs.audit`")


def _more_seeds(analysis: Analysis) -> Iterator[Step]:
    manifest = analysis.manifest
    if not analysis.rows[0].evidence.can_run_more:
        yield from (step for words in wordings(analysis) for step in words.more_seeds())
        return
    most = MAX_REPLICATIONS // len(manifest.arms)
    if not manifest.until_decided and manifest.study.get("max_seeds", 0) <= most:
        command = rerun(analysis, "--seeds", "auto")
        yield Step("decide what is still open", command, 'run it with `seeds="auto"`')
    elif (seeds := min(_MORE_SEEDS * manifest.seeds, most)) > manifest.seeds:
        key = "max_seeds" if manifest.until_decided else "seeds"
        command = rerun(analysis, f"--{key.replace('_', '-')}", str(seeds))
        yield Step("try to decide what is still open", command, f"run it with `{key}={seeds}`")


def _other_forms(analysis: Analysis) -> Iterator[Step]:
    """For the settings in which no method is eligible, those that are made for their design."""
    unsuited = [own for own in analysis.decisions if own.obstacles[own.nearest] in _UNSUITED]
    first, *others = (row.evidence.forms for row in analysis.own_rows)
    suffixes = [form for form in first if all(form in own for own in others)]
    purpose = "try what is made for such rows"
    usual = [choice for choice in unsuited if not choice.shape]  # as built-in methods are
    if usual and (forms := _with_forms(analysis, usual, suffixes)):
        yield add_methods(analysis, purpose, forms)
    if suffixes and len(usual) < len(unsuited):
        yield add_by_hand(purpose, (f"the form {suffix}" for suffix in suffixes))


def _what_caveats_advise(analysis: Analysis) -> Iterator[Step]:
    caveats = [row.arm.caveat for row in analysis.own_rows if row.arm.caveat]
    for caveat in (caveat for caveat in caveats if caveat.unmet):
        yield Step("get a promise", [], caveat.remedy)
    alphas = [
        own.alpha for own in caveats if own.alpha and own.alpha not in analysis.manifest.alphas
    ]
    if alphas:
        larger = f"{min(alphas):g}"
        command = rerun(analysis, "--alpha", larger)
        yield Step("see what a larger α gives", command, f"add {larger} to `alpha`")


def _other_methods(analysis: Analysis) -> Iterator[Step]:
    manifest, methods = analysis.manifest, analysis.task.methods
    usual = (choice for choice in analysis.decisions if not choice.shape)
    nearest = {choice.obstacles[choice.nearest]: choice.nearest for choice in usual}
    unused = [name for name in methods.defaults if name not in manifest.methods]
    # Where the design voids the promise of one built-in method, it voids those of all.
    may_help = any(row.arm.black_box or row.evidence.exchangeable for row in analysis.own_rows)
    if score := methods.to_suggest(manifest.methods):
        row = nearest.get(Obstacle.NO_PROMISE) or nearest.get(Obstacle.TOO_LITTLE)
        if row and row.evidence.exchangeable and score not in manifest.methods:
            yield add_methods(analysis, "try a method that promises what you ask", [score])
    elif unused and may_help and not (analysis.recommended or "aim" in manifest.study):
        yield add_methods(analysis, "try the built-in methods", unused)
    if (row := nearest.get(Obstacle.USELESS)) and row.cell.n_calibration and not row.idle:
        command = ["plan", "--alpha", str(row.levels[0].arm.alpha)]
        rows = "calibration" if math.isnan(row.effective_rows) else "effective calibration"
        yield Step(f"see how many {rows} {row.cell.sampling.unit}s you need", command, "")


def _deploy(analysis: Analysis) -> Iterator[Step]:
    """For the first method that the answer names and `calibrate` would accept."""
    rows = [choice.chosen for choice in spoken_of(analysis) if choice.chosen]
    for row in [row for row in rows if row.arm.storable and not row.evidence.overdrawn][:1]:
        purpose = analysis.task.words.use.format(method=called(analysis, row))
        yield from calibrate(analysis, row, purpose, "rows that it was not trained on")
