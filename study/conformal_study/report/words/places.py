"""Which settings a sentence is about. Only what tells them from the others is named."""

from collections.abc import Sequence

from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.findings import SummaryRow
from ..phrases import aside, joined, setting

_MOST_LISTED = 3


def where(analysis: Analysis, row: SummaryRow) -> str:
    """In brackets, or nothing in a study of one setting."""
    parts = _distinctive(analysis, row)
    return aside(", ".join(["on shuffled rows", *parts] if row.evidence.is_yardstick else parts))


def where_all(analysis: Analysis, some: Sequence[Choice]) -> str:
    """Such as "with α = 0.05 or 0.1". Nothing if they are too many to list."""
    alike = (choice for choice in analysis.choices if choice.shape == some[0].shape)
    parts = {choice: _of_choice(analysis, choice) for choice in alike}
    for place in range(min(map(len, parts.values()))):
        values = dict.fromkeys(parts[choice][place] for choice in some)
        if sum(own[place] in values for own in parts.values()) == len(some):
            first, *others = values
            shared = first.partition(" = ")[0] + " = "
            short = [first, *(value.removeprefix(shared) for value in others)]
            return f"with {joined(short, 6, link='or')}"
    if len(some) > _MOST_LISTED:
        return ""
    return "with " + " or with ".join(", ".join(parts[choice]) for choice in some)


def varied(analysis: Analysis) -> str:
    """What the settings differ in."""
    manifest = analysis.manifest
    names = [*manifest.varied_factors]
    if len(manifest.models) > 1:
        names.append("the model")
    if len(manifest.alphas) > 1:
        names.append("α")
    return joined(names or ["the study"])


def title(analysis: Analysis, choice: Choice) -> str:
    whole = setting(analysis.manifest, *choice.setting)
    return ", ".join(filter(None, [whole, *_aim(analysis, choice), shape_name(analysis, choice)]))


def shape_name(analysis: Analysis, of: Choice | SummaryRow) -> str:
    """Nothing in a study whose methods all give outputs of the usual shape."""
    if of.shape:
        return of.shape.noun
    return next((own.shape.usual for own in analysis.choices if own.shape), "")


def _of_choice(analysis: Analysis, choice: Choice) -> list[str]:
    return [*_distinctive(analysis, choice.rows[0]), *_aim(analysis, choice)]


def _aim(analysis: Analysis, choice: Choice) -> list[str]:
    """It is named where the methods of a setting promise different things."""
    if sum(own.shape == choice.shape for own in analysis.choices_in[choice.setting]) == 1:
        return []
    claim = choice.rows[0].aim.claim
    sense = "on average" if claim.delta is None else "in most seeds"
    return [f"the aim “{claim.quantity}” {claim.side} {claim.target:g} {sense}"]


def _distinctive(analysis: Analysis, row: SummaryRow) -> list[str]:
    manifest = analysis.manifest
    parts = [f"{name} = {row.cell.factors[name]}" for name in manifest.varied_factors]
    if len(manifest.models) > 1:
        parts.append(setting(manifest, model=row.arm.model))
    if len(manifest.alphas) > 1:
        parts.append(setting(manifest, alpha=row.arm.alpha))
    return parts
