"""Which method to use, at what price, and whom that leaves out. The rule is inference/choice.py."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...core.claims import COVERAGE, PAIR
from ...core.method import INWARD
from ...core.quantity import HIGHER, TESTED, ZERO
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.bounds import FEWEST_SEEDS
from ...inference.choice import Choice
from ...inference.findings import Finding, Obstacle, SummaryRow, grouped
from ..phrases import aside, capitalised, counted, joined, percent
from ..view import choose_view
from .estimators import on_the_intervals
from .evidence import wording
from .evidence.kind import Remark
from .findings import (
    achieved,
    against_target,
    amount,
    called,
    does,
    leaves_out,
    shape_name,
    title,
    where,
    where_all,
    wrong_side,
)
from .reasons import idles, passed_over, protection, why_not

_MOST_NAMED, _MOST_LINES = 4, 12
_EXTREMES = {HIGHER: "highest", ZERO: "smallest absolute"}
_LITTLE_USE = 0.1  # of the positives that are caught, or of the negatives that are left alone
_MOST_INWARD = 0.25  # a constant bound leaves a few predictions out, even of a good model


def advice(analysis: Analysis) -> list[str]:
    """A line for each purpose that must be named, or one that sums up all settings."""
    choices = spoken_of(analysis)
    lines = [_on_one_purpose(analysis, own, 1) for own in _by_purpose(analysis, choices)]
    if others := len(
        {own.setting for own in analysis.decisions} - {own.setting for own in choices}
    ):
        lines[-1] += f" The table marks what to use in the {counted(others, 'other setting')}."
    return lines


def spoken_of(analysis: Analysis) -> list[Choice]:
    """All choices, or those of one setting if they would take too many lines."""
    if len(_by_purpose(analysis, analysis.decisions)) <= _MOST_LINES:
        return analysis.decisions
    shown = analysis.choices_in[choose_view(analysis).setting]
    return [analysis.decision_of[choice.rows[0]] for choice in shown]


def each_setting(analysis: Analysis) -> list[tuple[str, str]]:
    """Titles and advice."""
    return [
        (title(analysis, choice), _on_one_purpose(analysis, [choice], _MOST_NAMED))
        for choice in analysis.choices
        if analysis.is_leading(choice.rows[0])
    ]


def _by_purpose(analysis: Analysis, choices: Sequence[Choice]) -> list[list[Choice]]:
    return list(grouped(choices, partial(_purpose, analysis)).values())


def _on_one_purpose(analysis: Analysis, choices: Sequence[Choice], most: int) -> str:
    """A sentence for each shape of output, and one of remarks."""
    said = []
    for own in grouped(choices, lambda choice: choice.shape).values():
        text, name = _recommendation(analysis, own), shape_name(analysis, own[0])
        said.append(f"For {name}, {text}." if name else f"{capitalised(text)}.")
    remarks = _remarks(analysis, choices, most)
    clauses = [f"{_name(analysis, choices, about)} {text}" for about, text in remarks]
    if not (clauses or _worst(choices, groups.underserved)):
        clauses = _all_clear(analysis, choices)
    return " ".join([*said, f"{'; '.join(clauses)}."] if clauses else said)


def _recommendation(analysis: Analysis, choices: Sequence[Choice]) -> str:
    purpose = _purpose(analysis, choices[0])
    if any(choice.recommended for choice in choices):
        said = f"use {_methods_to_use(analysis, choices)}"
        if requirements := analysis.manifest.requirements:
            purpose += f"{purpose and ' and '}meet {joined(map(str, requirements))}"
    else:
        said = _why_none(choices)
    return f"to {purpose}, {said}" if purpose else said


def _purpose(analysis: Analysis, choice: Choice) -> str:
    """It follows "to". A task's only aim has none."""
    if not choice.aim.purpose:
        return ""
    claim = choice.rows[0].aim.claim
    said = choice.aim.purpose.format(
        name=claim.quantity, side=claim.side, share=percent(claim.target), level=claim.target
    )
    scope = f"for {percent(1 - claim.delta)} of calibration sets" if claim.delta else "on average"
    return f"{said} {scope}{where(analysis, choice.rows[0], model=False)}"


def _methods_to_use(analysis: Analysis, choices: Sequence[Choice]) -> str:
    said = _for_one(analysis, choices[0]) if len(choices) == 1 else _for_several(analysis, choices)
    if len(choices) == 1 and (equals := choices[0].recommended[1:]):
        names = joined((called(analysis, row) for row in equals), _MOST_NAMED - 1)
        said += f"; {names} {'are' if equals[1:] else 'is'} about as good"
    if short := _worst(choices, groups.neglected) or _worst(choices, groups.underserved):
        who = _name(analysis, choices, short[0])
        said += f"; however, {who} {leaves_out(analysis, short)}{protection(analysis, short[0])}"
    few = [own.fewest_seeds for own in choices if own.chosen and own.is_hasty]
    if few or any(row.has_few_seeds for row in _advised(choices)):
        seeds = counted(max([FEWEST_SEEDS, *few]), choices[0].rows[0].evidence.seed_name)
        said += f"; with fewer than {seeds}, this advice is provisional"
    return said


def _remarks(analysis: Analysis, choices: Sequence[Choice], most: int) -> Iterator[Remark]:
    """On who may be served badly, and on the `most` methods that lost out."""
    if lacking := [
        own for own in choices if not (own.chosen or own.lacks_a_cost or own.lacks_seeds)
    ]:
        yield from _nearest(analysis, lacking[0])
    yield from _in_doubt(analysis, choices)
    yield from on_the_intervals(analysis, choices)
    advised = _advised(choices)
    for own in grouped(advised, lambda row: type(row.evidence)).values():
        yield from wording(analysis, own[0]).remarks(own)
    for row in advised[:1]:
        if row.idle and row.idle.is_worth_saying:
            yield row, idles(row)
        elif row.arm.caveat and row.arm.caveat.pressing:
            yield row, f"needs care, since {row.arm.caveat.reason}"
    if vacuous := [row for row in advised if row.vacuous > 0.5]:
        row = max(vacuous, key=lambda row: row.vacuous)
        share = percent(row.vacuous)
        yield row, f"keeps every label, and so tells nothing, for {share} of the rows"
    yield from _of_little_use(analysis, choices)
    yield from _misleading_cost(choices)
    yield from _passed_over(analysis, choices, most)


def _for_one(analysis: Analysis, choice: Choice) -> str:
    row = choice.recommended[0]
    said = called(analysis, row)
    if not choice.cost:
        return said
    price, counts = _price([choice], [row]), _in_counts(analysis, row)
    if tested := wording(analysis, row).tested:  # then no verdict says what it reaches
        reaches = against_target(analysis, row.aim, tested)
        said += f", which {reaches if row.together else does(analysis, row.aim) + tested}"
    if counts:
        return f"{said}: it {counts}"
    if row.together and choice.is_the_best and len(analysis.decisions) == 1:
        return said  # the line before has given its score
    if len(choice.eligible) > 1 and choice.is_the_best and not tested:
        shared = "" if choice.shared_seeds is None else " on the seeds that all methods have"
        return f"{said}, which has {_best(choice)}{shared} ({price})"
    return f"{said}, at {price}"


def _in_counts(analysis: Analysis, row: SummaryRow) -> str:
    """What it does in plain numbers. Nothing if the task has none, or its rates are not of rows."""
    picture, tested = analysis.task.words.picture, row.first_seed(TESTED)
    if not picture or (tested and not row.evidence.counts_rows):
        return ""
    facts = row.cell.facts
    if not row.evidence.repeated:
        facts = facts | {among: int(count[0]) for among, count in tested.items()}
    seeds = {name: analysis.per_seed(name, row) for name in analysis.quantities}
    rates = (own.name for own in analysis.task.quantities if own.aim)
    return picture(seeds, facts) if all(len(seeds[name]) for name in rates) else ""


def on_the_others(analysis: Analysis) -> Iterator[str]:
    """Details: in one setting, the counts of the methods that the advice is not about."""
    for row in (row for row in choose_view(analysis).rows if row not in analysis.chosen):
        if counts := _in_counts(analysis, row):
            yield f"{row.method}{where(analysis, row)} {counts}."


def _for_several(analysis: Analysis, choices: Sequence[Choice]) -> str:
    shares = grouped(choices, lambda own: called(analysis, own.chosen) if own.chosen else "")
    if len(shares) == 1:
        every = "both" if len(choices) == 2 else f"all {len(choices):,}"
        every += " other" * any(own.only_qualifies for own in analysis.choices)
        said, price = (
            f"{next(iter(shares))} in {every} settings",
            _price(choices, _advised(choices)),
        )
        return f"{said}, at {price}" if price else said
    parts = []
    for name in sorted(shares, key=lambda name: (not name, -len(shares[name]))):
        own = shares[name]
        place = where_all(analysis, own) or f"in {len(own):,} of the {len(choices):,} settings"
        parts.append(f"{name or 'none of the methods'} {place}{aside(_price(own, _advised(own)))}")
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED - 1 :] = ["what the table marks in the other settings"]
    return f"{', '.join(parts[:-1])}, but {parts[-1]}"


def _advised(choices: Sequence[Choice]) -> list[SummaryRow]:
    return [choice.chosen for choice in choices if choice.chosen]


def _price(choices: Sequence[Choice], rows: Sequence[SummaryRow]) -> str:
    size = choices[0].size
    return amount(size, [row.mean(size.name) for row in rows]) if size and rows else ""


def _best(choice: Choice) -> str:
    assert choice.cost
    extreme = _EXTREMES.get(choice.cost.better, "lowest")
    return choice.cost.phrases.best.format(name=choice.cost.name, extreme=extreme)


def _why_none(choices: Sequence[Choice]) -> str:
    if any(choice.lacks_a_cost and choice.aim.purpose for choice in choices):
        return "no method is recommended: the test rows show nothing of what each one costs"
    if any(choice.lacks_a_cost for choice in choices):
        return (
            "to choose among those that keep their promise, list a cost first under `metrics`, "
            'with better = "lower", "higher" or "zero"'
        )
    said = "no method is recommended" + (" in any setting" if len(choices) > 1 else "")
    if few := [choice.fewest_seeds for choice in choices if choice.lacks_seeds]:
        return f"{said}: under {few[0]:,} seeds may well miss a rare one that costs much"
    if not all(choice.eligible for choice in choices):
        return said
    far = f"far {wrong_side(choices[0].nearest.aim)} the target"
    return f"{said}: each one that would qualify leaves a class or subgroup {far}"


def _nearest(analysis: Analysis, choice: Choice) -> Iterator[Remark]:
    """To being recommended. One that is nearer to the target, but has no promise, is named too."""
    row, why = choice.nearest, why_not(analysis, choice, choice.nearest)
    if choice.eligible:
        protect = protection(analysis, groups.neglected(row)[0])
        yield row, f"has {_price([choice], [row])}, but {why}{protect}"
        return
    yield row, f"comes nearest to qualifying, but {why}" if len(choice.rows) > 1 else why
    if choice.obstacles[row] is Obstacle.NO_PROMISE and (short := groups.neglected(row)):
        yield row, leaves_out(analysis, short)
    if choice.obstacles[row] is Obstacle.TOO_LITTLE:
        unpromised = (own for own in choice.rows if choice.obstacles[own] is Obstacle.NO_PROMISE)
        if nearer := [own for own in unpromised if abs(own.aim.lead) < -row.aim.lead]:
            best = min(nearer, key=lambda own: abs(own.aim.lead))
            yield best, why_not(analysis, choice, best)


def _in_doubt(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Remark]:
    """The gravest doubt about a chosen method that the recommendation has not voiced."""
    if found := _worst(choices, groups.doubtful):
        remark = (
            f", but the file has too few of them to judge ({found[0].units:,.0f} independent ones)"
        )
        if found[0].limited_by_seeds:
            remark = ", but the seeds are too few to judge that"
        elif found[0].blocks:
            remark = ", which one series cannot tell from chance"
    elif _worst(choices, groups.underserved):
        return
    elif found := _worst(choices, groups.short):
        remark = ", a small but real shortfall"
    elif found := _worst(choices, groups.short_in_file):
        remark = " in this file, but that may not hold for new data"
    if found:
        yield found[0], achieved(analysis, found[0]) + remark


def _of_little_use(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Remark]:
    """A subgroup may pay for its promise by getting next to no flags, or flags for all its rows."""
    for choice in (own for own in choices if own.chosen and own.cost):
        assert choice.chosen and choice.cost
        costs = [f for f in choice.chosen.in_subgroups if f.claim.quantity == choice.cost.name]
        dear = [own for own in costs if own.claim.as_coverage(own.mean.value) < _LITTLE_USE]
        if dear and len(dear) < len(costs):
            first, *others = groups.lowest_first(dear)
            alike = f", and does about as badly for {counted(len(others), 'other subgroup')}"
            yield first, f"then {achieved(analysis, first)}{alike * bool(others)}"
            return


def _misleading_cost(choices: Sequence[Choice]) -> Iterator[Remark]:
    """A distance does not say on which side of the prediction a bound lies."""
    for row in (row for choice in choices for row in choice.eligible):
        if row.shape and (inward := row.in_first_seed(INWARD)) > _MOST_INWARD:
            said = (
                f"leaves the prediction itself out for about {percent(inward, 2)} of the rows, so "
                f"a smaller {row.shape.cost} need not be a tighter bound: correct the model's bias "
                "before you choose"
            )
            yield row, said
            return


def _all_clear(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    """With a rival that is unfair, which may be the method that the reader uses today."""
    # The line before the advice has told of the groups of a second file.
    said, rows = [], [row for row in _advised(choices) if not row.evidence.has_law_of_a_run]
    if kinds := [own.kind for row in rows for own in row.of_groups if own.kind != PAIR]:
        caveat = " with that choice"
        if any(row.has_few_seeds for row in rows):
            caveat = ", though so few runs give no verdict on that"
        elif any(math.isnan(row.aim.at_best) and not row.evidence.repeated for row in rows):
            caveat = ", though this series could not show that"
        said.append(f"No {joined(kinds, link='or')} is shown to fall short{caveat}")
    elif any(row.cell.n_test and row.aim.claim.quantity == COVERAGE for row in rows):
        said.append("No subgroup was examined, and some may be covered less than the average")
    rivals = (row for choice in choices for row in choice.eligible)
    if short := groups.worst_of(map(groups.underserved, rivals)):
        said.append(f"{_name(analysis, choices, short[0])} {leaves_out(analysis, short)}")
    return said


def _passed_over(analysis: Analysis, choices: Sequence[Choice], most: int) -> Iterator[Remark]:
    """The nearest ones, and one that more seeds would decide."""
    losers = [(choice, row) for choice in choices for row in choice.passed_over]
    losers.sort(key=lambda pair: -pair[0].nearness(pair[1]))
    undecided = [pair for pair in losers if pair[0].obstacles[pair[1]] is Obstacle.UNDECIDED]
    for choice, row in dict.fromkeys([*losers[:most], *undecided[:1]]):
        yield row, passed_over(analysis, choice, row)


def _worst(choices: Sequence[Choice], find: Callable[[SummaryRow], list[Finding]]) -> list[Finding]:
    """Of the recommended method in which such a group falls furthest short."""
    return groups.worst_of(map(find, _advised(choices)))


def _name(analysis: Analysis, choices: Sequence[Choice], of: SummaryRow | Finding) -> str:
    """Its method and model, and its setting if the sentence is about several."""
    row = analysis.rows[of.position]
    return called(analysis, row) + (where(analysis, row, model=False) if len(choices) > 1 else "")


def on_sweeps(analysis: Analysis) -> str:
    """A sentence for the answer. Nothing if no parameter has several values."""
    if not (said := picked_on_test_rows(analysis)):
        return ""
    if any(cell.fixed for cell in analysis.manifest.cells):  # other seeds would see the same rows
        return f"{said} Confirm it on rows that took no part in this study."
    return f"{said} Confirm it in a study with another root_seed."


def picked_on_test_rows(analysis: Analysis) -> str:
    """Values that change what a method promises are no rivals, so none of them is picked."""
    manifest, swept = analysis.manifest, analysis.manifest.swept
    rivals = (
        [swept[row.method] for row in choice.rows if row.method in swept]
        for choice in analysis.choices
    )
    names = [
        name
        for own in rivals
        for points in grouped(own, lambda point: point.entry).values()
        for name in points[0].values
        if len({repr(point.values[name]) for point in points}) > 1
    ]
    if not names:
        return ""
    rows = "the test rows" if manifest.cells[0].n_test else "the data that also test it"
    best = f"The best {'value' if len(set(names)) == 1 else 'choice'} of {joined(names)}"
    return f"{best} was picked on {rows}, so it may look better than it is."
