"""Which method to use, at what price, and whom that leaves out. The rule is inference/choice.py."""

import math
from collections.abc import Callable, Iterator, Sequence

from ...core.claims import COVERAGE, PAIR
from ...core.method import INWARD
from ...core.quantity import HIGHER, TESTED, ZERO
from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.bounds import FEWEST_SEEDS
from ...inference.choice import Choice
from ...inference.findings import Finding, Obstacle, SummaryRow, grouped
from ...inference.verdict import VIOLATED
from ..phrases import capitalised, counted, joined, percent, unrounded
from ..view import choose_view
from .estimators import on_the_intervals, safest
from .evidence import wording
from .findings import (
    achieved,
    against_target,
    amount,
    called,
    does,
    is_users,
    leaves_out,
    methods_of,
    shape_name,
    title,
    where_all,
    who,
    wrong_side,
)
from .ranks import Rank, Sentence
from .reasons import idles, left_out, passed_over, what_would_help, why_not

_MOST_NAMED, _MOST_LINES = 3, 4
_EXTREMES = {HIGHER: "highest", ZERO: "smallest absolute"}
_LITTLE_USE = 0.1  # of the positives that are caught, or of the negatives that are left alone
_MOST_INWARD = 0.25  # a constant bound leaves a few predictions out, even of a good model


def advice(analysis: Analysis) -> Iterator[Sentence]:
    """One decision for each purpose, which sums up all of its settings."""
    for choices in _by_purpose(analysis, spoken := spoken_of(analysis)):
        yield from _on_one_purpose(analysis, choices)
    if len(spoken) < len(analysis.decisions):
        alpha = spoken[0].rows[0].arm.alpha
        yield Rank.LIMIT, f"This is for α = {alpha:g}, and the page has the advice for the others"
    if picked := picked_on_test_rows(analysis):
        yield Rank.BAD_NEWS, picked
        fixed = any(cell.fixed for cell in analysis.manifest.cells)  # other seeds see the same rows
        how = "on rows that took no part in this study" if fixed else "with another root_seed"
        yield Rank.VERDICT, f"Confirm the choice {how}"


def spoken_of(analysis: Analysis) -> list[Choice]:
    """All decisions, or those of one alpha if they would take too many lines."""
    if len(_by_purpose(analysis, analysis.decisions)) <= _MOST_LINES:
        return analysis.decisions
    alpha = choose_view(analysis).alpha
    return [own for own in analysis.decisions if own.rows[0].arm.alpha == alpha]


def each_setting(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Titles and advice."""
    for choice in analysis.choices:
        if analysis.is_leading(choice.rows[0]):
            said = sorted(_on_one_purpose(analysis, [choice]), key=lambda sentence: sentence[0])
            yield title(analysis, choice), " ".join(f"{text}." for _, text in said)


def _by_purpose(analysis: Analysis, choices: Sequence[Choice]) -> list[list[Choice]]:
    return list(grouped(choices, lambda choice: _purpose(analysis, choice)).values())


def _purpose(analysis: Analysis, choice: Choice) -> str:
    """What a decision starts with. A task's only aim and shape need nothing."""
    if not choice.aim.purpose:
        return f"for {name}, " if (name := shape_name(analysis, choice)) else ""
    claim = choice.rows[0].aim.claim
    said = choice.aim.purpose.format(
        name=claim.quantity, side=claim.side, share=percent(claim.target), level=claim.target
    )
    scope = f"for {percent(1 - claim.delta)} of calibration sets" if claim.delta else "on average"
    return f"to {said} {scope}, "


def _on_one_purpose(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Sentence]:
    advised, purpose = _advised(choices), _purpose(analysis, choices[0])
    if len(choices) > 1 and (safe := safest(analysis)):
        yield Rank.DECISION, f"Unless you know which setting your data are like, use {safe}"
        purpose += "if you do know, "
    if advised:
        if requirements := analysis.manifest.requirements:
            purpose += f"to meet {joined(map(str, requirements))}, "
        what = _for_several(analysis, choices) if choices[1:] else _for_one(analysis, choices[0])
    said = f"use {what}" if advised else _why_none(analysis, choices)
    yield Rank.DECISION, capitalised(purpose + said)
    for own in grouped(advised, lambda row: type(row.evidence)).values():
        yield from wording(analysis, own[0]).remarks(own)
    if short := _worst(choices, groups.underserved):
        yield from left_out(analysis, short, start="However, ")
    for choice in [own for own in choices if _is_barred(own)][:1]:
        yield from _nearest(analysis, choice, is_named=not advised)
    yield from _in_doubt(analysis, choices)
    yield from on_the_intervals(analysis, advised)
    yield from ((Rank.BAD_NEWS, text) for text in _drawbacks(analysis, choices))
    for row in [row for row in advised if row.idle and row.idle.is_worth_saying][:1]:
        yield Rank.BAD_NEWS, f"{who(analysis, row)} {idles(row)}"
        yield from ((Rank.VERDICT, text) for _, text in what_would_help(analysis, row))
    yield from _rivals(analysis, choices)
    doubts = short or _worst(choices, groups.doubtful) or _worst(choices, groups.short)
    if len(advised) == len(choices) and not doubts:
        yield from _all_clear(advised)


def _for_one(analysis: Analysis, choice: Choice) -> str:
    row = choice.recommended[0]
    said, price = called(analysis, row), _price([choice])
    if not choice.cost:
        return said
    counts = _in_counts(analysis, row)
    if tested := wording(analysis, row).tested:  # then no verdict says what it reaches
        if counts:
            return f"{said}, which{tested} {counts}"
        reaches = does(analysis, row.aim) + tested
        reaches = against_target(analysis, row.aim, tested) if row.together else reaches
        return f"{said}, which {reaches}, at {price}"
    if counts:
        return f"{said}, which {counts}"
    if len(choice.eligible) > 1 and choice.is_the_best:
        extreme = _EXTREMES.get(choice.cost.better, "lowest")
        best = choice.cost.phrases.best.format(name=choice.cost.name, extreme=extreme)
        shared = "" if choice.shared_seeds is None else " on the seeds that all methods have"
        return f"{said}, which has {best}{shared} ({price})"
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


def _for_several(analysis: Analysis, choices: Sequence[Choice]) -> str:
    shares = grouped(choices, lambda own: called(analysis, own.chosen) if own.chosen else "")
    if len(shares) == 1:
        every = "both" if len(choices) == 2 else f"all {len(choices):,}"
        every += " other" * any(own.only_qualifies for own in analysis.choices)
        price = _price(choices)
        return f"{next(iter(shares))} in {every} settings{price and f', at {price}'}"
    parts = []
    for name in sorted(shares, key=lambda name: (not name, -len(shares[name]))):
        place = where_all(analysis, shares[name], choices)
        parts.append(f"{name or 'no method'} {place}")
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED - 1 :] = ["what the page says in the others"]
    return f"{', '.join(parts[:-1])}, but {parts[-1]}"


def _advised(choices: Sequence[Choice]) -> list[SummaryRow]:
    return [choice.chosen for choice in choices if choice.chosen]


def _price(choices: Sequence[Choice]) -> str:
    size = choices[0].size
    return amount(size, [row.mean(size.name) for row in _advised(choices)]) if size else ""


def _is_barred(choice: Choice) -> bool:
    """Whether something rules out each of its methods."""
    return not (choice.chosen or choice.lacks_a_cost or choice.lacks_seeds)


def _why_none(analysis: Analysis, choices: Sequence[Choice]) -> str:
    said = "no method is recommended" + " in any setting" * (len(choices) > 1)
    if any(choice.lacks_a_cost and choice.aim.purpose for choice in choices):
        return f"{said}, because the test rows show nothing of what each one costs"
    if any(choice.lacks_a_cost for choice in choices):
        return (
            "to choose among the methods that keep their promise, list a cost first under "
            '`metrics`, with better = "lower", "higher" or "zero"'
        )
    if few := [choice.fewest_seeds for choice in choices if choice.lacks_seeds]:
        return f"{said}, because under {few[0]:,} seeds may well miss a rare one that costs much"
    choice, row = choices[0], choices[0].nearest
    if choice.eligible:
        far = f"a class or subgroup far {wrong_side(row.aim)} the target"
        return f"{said}, because each one that would qualify leaves {far}"
    name = who(analysis, row)
    name = f"the nearest, {name}," if choice.rows[1:] and not choice.aim.purpose else name
    return f"{said}, because {name} {why_not(analysis, choice, row)}"


def _nearest(analysis: Analysis, choice: Choice, is_named: bool) -> Iterator[Sentence]:
    """To being recommended. One that is nearer to the target, but has no promise, is named too."""
    row, obstacles = choice.nearest, choice.obstacles
    if choice.eligible:
        yield from left_out(analysis, groups.neglected(row))
    elif not is_named and obstacles[row] is not Obstacle.BROKEN:
        why = why_not(analysis, choice, row)
        yield Rank.BAD_NEWS, f"{who(analysis, row)} comes nearest to qualifying, but {why}"
    if obstacles[row] is Obstacle.USELESS:
        yield from what_would_help(analysis, choice.gravest[row])
    if obstacles[row] is Obstacle.NO_PROMISE and (short := groups.neglected(row)):
        yield Rank.REMARK, f"{who(analysis, row)} {leaves_out(analysis, short)}"
    if obstacles[row] is Obstacle.TOO_LITTLE:
        unpromised = (own for own in choice.rows if obstacles[own] is Obstacle.NO_PROMISE)
        if nearer := [own for own in unpromised if abs(own.aim.lead) < -row.aim.lead]:
            best = min(nearer, key=lambda own: abs(own.aim.lead))
            yield Rank.VERDICT, f"{who(analysis, best)} {why_not(analysis, choice, best)}"


def _in_doubt(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Sentence]:
    """The gravest doubt about a chosen method, short of a group that it is shown to underserve."""
    if found := _worst(choices, groups.doubtful):
        rank, units = Rank.BAD_NEWS, f"{found[0].units:,.0f} independent ones"
        remark = f"but the file has too few of them to judge ({units})"
        if found[0].limited_by_seeds:
            remark = "but the seeds are too few to judge that"
        elif found[0].blocks:
            remark = "which one series cannot tell from chance"
    elif _worst(choices, groups.underserved):
        return
    elif found := _worst(choices, groups.short):
        rank, remark = Rank.REMARK, "a small but real shortfall"
    elif found := _worst(choices, groups.short_in_file):
        rank, remark = Rank.DETAIL, "but that may not hold for new data"
    if found:
        yield rank, f"{who(analysis, found[0])} {achieved(analysis, found[0])}, {remark}"


def _drawbacks(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[str]:
    advised = _advised(choices)
    few = [own.fewest_seeds for own in choices if own.chosen and own.is_hasty]
    if few or any(row.has_few_seeds for row in advised):
        seeds = counted(max([FEWEST_SEEDS, *few]), advised[0].evidence.seed_name)
        yield f"With fewer than {seeds}, this advice is provisional"
    if vacuous := [row for row in advised if row.vacuous > 0.5]:
        row = max(vacuous, key=lambda row: row.vacuous)
        tells = f"keeps every label, and so tells nothing, for {percent(row.vacuous)} of the rows"
        yield f"{who(analysis, row)} {tells}"
    # A subgroup may pay for its promise by getting next to no flags, or flags for all its rows.
    for row, cost in ((own.chosen, own.cost.name) for own in choices if own.chosen and own.cost):
        costs = [own for own in row.in_subgroups if own.claim.quantity == cost]
        dear = [own for own in costs if own.claim.as_coverage(own.mean.value) < _LITTLE_USE]
        if dear and len(dear) < len(costs):
            yield f"{who(analysis, row)} then {leaves_out(analysis, groups.lowest_first(dear))}"
            break
    # A distance does not say on which side of the prediction a bound lies.
    for row in (row for choice in choices for row in choice.eligible):
        if row.shape and (inward := row.in_first_seed(INWARD)) > _MOST_INWARD:
            yield (
                f"Correct the model's bias before you choose, since {who(analysis, row)} leaves "
                f"the prediction itself out for about {percent(inward, 2)} of the rows"
            )
            break


def _rivals(analysis: Analysis, choices: Sequence[Choice]) -> Iterator[Sentence]:
    """One of them may be the method that the reader uses today."""
    losers = [(choice, row) for choice in choices for row in choice.passed_over]
    losers.sort(key=lambda pair: -pair[0].nearness(pair[1]))
    for place, (choice, row) in enumerate(losers[:_MOST_NAMED]):
        obstacle, rank = choice.obstacles[row], Rank.DETAIL
        if not obstacle and row.arm.setting != choice.recommended[0].arm.setting:
            rank = Rank.BAD_NEWS  # a better model may be worth mending
        elif row.verdict != VIOLATED and obstacle is not Obstacle.NO_PROMISE:
            rank = Rank.REMARK if not place or obstacle is Obstacle.UNDECIDED else rank
        yield rank, f"{who(analysis, row)} {passed_over(analysis, choice, row)}"
    if len(choices) == 1 and choices[0].recommended[1:]:
        best, *equals = (called(analysis, row) for row in choices[0].recommended)
        are = "are" if equals[1:] else "is"
        yield Rank.REMARK, f"{joined(equals, _MOST_NAMED)} {are} about as good as {best}"
    if len(choices) == 1 and (best_row := choices[0].chosen) and (size := choices[0].size):
        beaten = (row for row in choices[0].eligible if row not in choices[0].recommended)
        for row in [row for row in beaten if is_users(analysis, row)][:1]:
            has = f"{called(analysis, row)} has {amount(size, [row.mean(size.name)])}"
            against = f"{unrounded(best_row.mean(size.name))} for {called(analysis, best_row)}"
            yield Rank.BAD_NEWS, f"{has}, against {against}"
    named = {row for _, row in losers}.union(_advised(choices))
    others = (row for own in choices if own.chosen for row in own.eligible if row not in named)
    if short := groups.worst_of(map(groups.underserved, others)):
        yield Rank.REMARK, f"{who(analysis, short[0])} {leaves_out(analysis, short)}"


def _all_clear(advised: Sequence[SummaryRow]) -> Iterator[Sentence]:
    rows = [row for row in advised if not row.evidence.has_law_of_a_run]  # it has words of its own
    if kinds := [own.kind for row in rows for own in row.of_groups if own.kind != PAIR]:
        blind = any(math.isnan(row.aim.at_best) and not row.evidence.repeated for row in rows)
        if not (blind or any(row.has_few_seeds for row in rows)):
            none = f"No {joined(kinds, link='or')} is shown to fall short"
            yield Rank.REMARK, f"{none} with {joined(methods_of(rows), _MOST_NAMED, 'or')}"
    elif any(row.cell.n_test and row.aim.claim.quantity == COVERAGE for row in rows):
        yield Rank.REMARK, "No subgroup was examined, and some may be covered less than the average"


def _worst(choices: Sequence[Choice], find: Callable[[SummaryRow], list[Finding]]) -> list[Finding]:
    """Of the recommended method in which such a group falls furthest short."""
    return groups.worst_of(map(find, _advised(choices)))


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
