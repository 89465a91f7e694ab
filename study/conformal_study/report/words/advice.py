"""Which method to use, at what price, and whom that leaves out. The rule is inference/choice.py."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ...inference import groups
from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.eligibility import Obstacle, allowance, lags
from ...inference.findings import Finding
from ...inference.horizons import unexamined_shortfall
from ...inference.standing import Standing, grouped
from ...inference.student import FEWEST_SEEDS
from ...store.manifest import CellRecord
from ..phrases import aside, continuing, joined, number, percent
from .aims import on_aim
from .findings import achieved, amount
from .places import shape_name, title, varied, where, where_all
from .reasons import leaves_out, passed_over, protection, why_not

_MOST_NAMED = 4
_MOST_INWARD = 0.25  # a constant bound leaves a few predictions out, even of a good model
_WHY_NONE = {
    None: "each one that keeps its promise leaves a class or subgroup far below the target",
    Obstacle.FAILED: "seeds failed in each one",
    Obstacle.BROKEN: "none keeps a promise here",
    Obstacle.SHORT_SERIES: "the series is too short",
    Obstacle.NO_PROMISE: "none keeps a promise here",
    Obstacle.CHANGED: "the data have changed, and none is shown to cover enough",
    Obstacle.TOO_LITTLE: "none that makes a promise reaches the target",
    Obstacle.REQUIREMENT: "none that keeps its promise meets the requirements",
}
_NOTHING_TO_ADD = Obstacle.FAILED, Obstacle.BROKEN, Obstacle.NO_PROMISE


def recommendation(analysis: Analysis, choices: Sequence[Choice]) -> str:
    """One sentence for each shape of output, on one setting or on several."""
    said = []
    for own in grouped(choices, lambda choice: choice.shape).values():
        advice, name = _recommendation(analysis, own), shape_name(analysis, own[0])
        said.append(f"For {name}, {continuing(advice)}" if name else advice)
    return " ".join(said)


def _recommendation(analysis: Analysis, choices: Sequence[Choice]) -> str:
    if not any(choice.recommended for choice in choices):
        return _why_none(analysis, choices)
    said = _for_one(choices[0]) if len(choices) == 1 else _for_several(analysis, choices)
    if len(choices) > 1:
        said += _on_ties(choices)
    if short := _worst(choices, groups.underserved):
        alone = len(choices) == len(choices[0].recommended) == 1
        who = ", but it" if alone else f"; however, {_name(analysis, choices, short[0])}"
        said += f"{who} {leaves_out(analysis, short)}{protection(analysis, short[0])}"
    if any(row.seeds < FEWEST_SEEDS and not row.cell.one_series for row in _advised(choices)):
        said += f"; with fewer than {FEWEST_SEEDS} seeds, this advice is provisional"
    if requirements := analysis.manifest.requirements:
        return f"To meet {joined(map(str, requirements))}, use {said}."
    return f"Use {said}."


def left_out(analysis: Analysis, choices: Sequence[Choice], most: int = 1) -> str:
    """One sentence on who may be covered too little, and on the `most` methods that lost out."""
    lacking = [choice for choice in choices if not (choice.recommended or choice.lacks_a_cost)]
    if len(choices) == 1:
        lacking = [one for one in lacking if one.obstacles[one.nearest] not in _NOTHING_TO_ADD]
    said = [_nearest(analysis, choices, choice) for choice in lacking[:1]]
    said += _in_doubt(analysis, choices)
    said += _short_at_a_horizon(analysis, choices)
    if len(choices) > 1:  # the advice for one setting says this itself
        said += _short_in_time_order(analysis, choices)
    said += _mostly_vacuous(analysis, choices)
    said += _misleading_cost(analysis, choices)
    said += _passed_over(analysis, choices, most)
    if not said and not _worst(choices, groups.underserved):
        said += [*_all_clear(analysis, choices), *_unfair_rival(analysis, choices)]
    return f"{'; '.join(said)}." if said else ""


def each_setting(analysis: Analysis) -> list[tuple[str, str]]:
    """Titles and advice."""
    if analysis.task.has_aims:
        return [(title(analysis, choice), on_aim(analysis, choice)) for choice in analysis.choices]
    return [
        (
            title(analysis, choice),
            f"{recommendation(analysis, [choice])} {left_out(analysis, [choice], _MOST_NAMED)}",
        )
        for choice in analysis.choices
    ]


def _for_one(choice: Choice) -> str:
    (best, *others), cost = choice.recommended, choice.cost
    said = joined((row.method for row in choice.recommended), _MOST_NAMED, link="or")
    if not cost:
        return said
    price = _price([choice], choice.recommended)
    if others:
        if choice.differ_in_file:
            told = f"{best.method} does best on this file, but that may not hold for new data"
        else:
            told = "these seeds cannot tell them apart"
        return f"{said}, at {price}: {told}"
    if best.in_time_order:
        return f"{said}, which covers {_in_time_order(best)} at {price}"
    if len(choice.eligible) > 1 and not choice.passed_over:
        return f"{said}, which has {_best(choice)} ({price})"
    return f"{said}, at {price}"


def _in_time_order(row: Standing) -> str:
    said = f"{number(row.aim.mean.value)} in time order"
    if lags(row):
        said += (
            f" (short of {row.aim.target:g}, but within the {number(allowance(row))} that chance "
            "allows one such series)"
        )
    return said


def _for_several(analysis: Analysis, choices: Sequence[Choice]) -> str:
    shares = list(_by_method(choices))
    if len(shares) == 1:
        methods, _ = shares[0]
        every = "both" if len(choices) == 2 else f"all {len(choices):,}"
        price = _price(choices, _rows_of(methods, choices))
        said = (
            f"{joined(methods, _MOST_NAMED, link='or')} in {every} settings of {varied(analysis)}"
        )
        return f"{said}, at {price}" if price else said
    parts = []
    for methods, own in shares:
        named = joined(methods, _MOST_NAMED, link="or") if methods else "none of the methods"
        place = where_all(analysis, own) or f"in {len(own):,} of the {len(choices):,} settings"
        parts.append(f"{named} {place}{aside(_price(own, _rows_of(methods, own)))}")
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED - 1 :] = ["what the table marks in the other settings"]
    return f"{', '.join(parts[:-1])}, but {parts[-1]}"


def _on_ties(choices: Sequence[Choice]) -> str:
    if any(choice.differ_in_file for choice in choices):
        return "; some methods tie, as what separates them on the file may not hold for new data"
    if any(len(choice.recommended) > 1 for choice in choices):
        return "; some methods tie, as these seeds cannot tell them apart"
    return ""


def _by_method(choices: Sequence[Choice]) -> Iterator[tuple[list[str], list[Choice]]]:
    """Few parts, each with the methods recommended throughout it. The last may have none."""
    left = {choice: [row.method for row in choice.recommended] for choice in choices}
    while counts := Counter(method for methods in left.values() for method in methods):
        ((commonest, _),) = counts.most_common(1)
        part = {choice: methods for choice, methods in left.items() if commonest in methods}
        yield [name for name in counts if all(name in own for own in part.values())], list(part)
        left = {choice: methods for choice, methods in left.items() if choice not in part}
    if left:
        yield [], list(left)


def _rows_of(methods: Sequence[str], choices: Sequence[Choice]) -> list[Standing]:
    return [row for choice in choices for row in choice.recommended if row.method in methods]


def _advised(choices: Sequence[Choice]) -> list[Standing]:
    """The recommended methods that the advice names."""
    return [row for methods, own in _by_method(choices) for row in _rows_of(methods, own)]


def _price(choices: Sequence[Choice], rows: Sequence[Standing]) -> str:
    cost = choices[0].cost
    return amount(cost, [row.mean(cost.name) for row in rows]) if cost and rows else ""


def _best(choice: Choice) -> str:
    assert choice.cost
    extreme = "highest" if choice.cost.better > 0 else "lowest"
    return choice.cost.phrases.best.format(name=choice.cost.name, extreme=extreme)


def _why_none(analysis: Analysis, choices: Sequence[Choice]) -> str:
    if any(choice.lacks_a_cost for choice in choices):
        return (
            "To choose among those that keep their promise, list a cost first under `metrics`, "
            'with better = "lower" or "higher".'
        )
    said = "No method is recommended" + (" in any setting" if len(choices) > 1 else "")
    obstacle, *others = {choice.obstacles[choice.nearest] for choice in choices}
    if not others and obstacle is None and analysis.manifest.requirements:
        said = f"{said} under these requirements"
        return f"{said}: each that meets them leaves a class or subgroup far below the target."
    return f"{said}." if others or obstacle not in _WHY_NONE else f"{said}: {_WHY_NONE[obstacle]}."


def _nearest(analysis: Analysis, choices: Sequence[Choice], choice: Choice) -> str:
    row = choice.nearest
    name = _name(analysis, choices, row)
    if choice.eligible:
        price = _price([choice], [row])
        has = f"has {_best(choice)} here ({price})" if len(choice.eligible) > 1 else f"has {price}"
        protect = protection(analysis, groups.neglected(row)[0])
        return f"{name} {has}, but {why_not(analysis, choice, row)}{protect}"
    nearest = " comes nearest, but" if len(choice.rows) > 1 else ""
    return f"{name}{nearest} {why_not(analysis, choice, row)}"


def _in_doubt(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    """The gravest doubt about a recommended method that the recommendation has not voiced."""
    if found := _worst(choices, groups.doubtful):
        remark = _too_few(found[0], analysis.rows[found[0].position].cell)
    elif _worst(choices, groups.underserved):
        return []
    elif found := _worst(choices, groups.short):
        remark = ", a small but real shortfall"
    elif found := _worst(choices, groups.short_in_file):
        remark = " in this file, but that may not hold for new data"
    else:
        return []
    return [f"{_name(analysis, choices, found[0])} {achieved(analysis, found[0])}{remark}"]


def _short_at_a_horizon(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    short = {row: at for row in _advised(choices) if (at := unexamined_shortfall(analysis, row))}
    if not (row := min(short, key=lambda row: short[row].coverage - row.aim.target, default=None)):
        return []
    coverage, steps = number(short[row].coverage), short[row].steps
    return [f"{_name(analysis, choices, row)} covers only {coverage} at horizon {steps}"]


def _short_in_time_order(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    rows = (row for row in _advised(choices) if row.in_time_order and lags(row))
    if not (row := min(rows, key=lambda row: row.aim.margin.value, default=None)):
        return []
    return [f"{_name(analysis, choices, row)} covers {_in_time_order(row)}"]


def _mostly_vacuous(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    rows = (row for row in _advised(choices) if row.vacuous > 0.5)
    if not (row := max(rows, key=lambda row: row.vacuous, default=None)):
        return []
    name = _name(analysis, choices, row)
    return [
        f"{name} keeps every label, and so tells nothing, for {percent(row.vacuous)} of the rows"
    ]


def _misleading_cost(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    """A distance does not say on which side of the prediction a bound lies."""
    rows = (row for choice in choices if choice.shape for row in choice.eligible)
    if not (row := next((row for row in rows if analysis.inward(row) > _MOST_INWARD), None)):
        return []
    assert row.shape
    return [
        f"{_name(analysis, choices, row)} leaves the prediction itself out for about "
        f"{percent(analysis.inward(row), 2)} of the rows, so a smaller {row.shape.cost} need not "
        "be a tighter bound: correct the model's bias before you choose"
    ]


def _too_few(finding: Finding, cell: CellRecord) -> str:
    if finding.limited_by_seeds and not cell.one_series:
        return ", but the seeds are too few to judge that"
    return f", but the file has too few of them to judge ({finding.units:,.0f} independent ones)"


def _all_clear(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    rows = _advised(choices)
    if not (rows and analysis.task.asked):
        return []
    if not (kinds := [own.kind for row in rows for own in row.of_groups]):
        return ["No subgroup was examined, and some may be covered less than the average"]
    said = f"No {joined(kinds, link='or')} is shown to fall short"
    if any(row.cell.is_given for row in rows):
        return [f"{said} on the second file"]
    if any(row.cell.one_series for row in rows):
        return [f"{said}, though one series gives no verdict on that"]
    few = any(row.seeds < FEWEST_SEEDS for row in rows)
    return [f"{said}, though the seeds are too few to tell" if few else f"{said} with that choice"]


def _unfair_rival(analysis: Analysis, choices: Sequence[Choice]) -> list[str]:
    """It is no smaller, and yet it may be the method that the reader uses today."""
    rivals = (row for choice in choices for row in choice.eligible)
    if short := groups.worst_of(map(groups.underserved, rivals)):
        return [f"{_name(analysis, choices, short[0])} {leaves_out(analysis, short)}"]
    return []


def _passed_over(analysis: Analysis, choices: Sequence[Choice], most: int) -> list[str]:
    """The nearest ones, and one that more seeds would decide."""
    losers = [(choice, row) for choice in choices for row in choice.passed_over]
    losers.sort(key=lambda pair: -pair[0].nearness(pair[1]))
    undecided = [pair for pair in losers if pair[0].obstacles[pair[1]] is Obstacle.UNDECIDED]
    return [
        f"{_name(analysis, choices, row)} {passed_over(analysis, choice, row)}"
        for choice, row in dict.fromkeys([*losers[:most], *undecided[:1]])
    ]


def _worst(choices: Sequence[Choice], find: Callable[[Standing], list[Finding]]) -> list[Finding]:
    """Of the recommended method in which such a group falls furthest short."""
    return groups.worst_of(map(find, _advised(choices)))


def _name(analysis: Analysis, choices: Sequence[Choice], of: Standing | Finding) -> str:
    """Its method, and its setting if the sentence is about several."""
    place = where(analysis, analysis.rows[of.position]) if len(choices) > 1 else ""
    return of.arm.method + place
