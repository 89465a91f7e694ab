"""A rule for decisions or losses in its form, which `-mondrian` and `-hierarchical` name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.claims import GROUPED, SUBGROUP, Claim
from ..core.draw import Draw
from ..core.errors import InputError, unknown
from ..core.groupings import combined, rows_with_each
from ..core.method import NO_FITS, Caveat, Fixed, Method, Output, Trial
from ..core.parameters import with_defaults
from ..core.rows import GROUP, SUBGROUPS, Rows
from ..core.source import Source
from ..methods.forms import HIERARCHICAL, PLAIN, Form, without_suffixes
from ..methods.replay import contexts
from ..methods.rules import divided_groups
from .serving import promise_in_words


class RiskRule(Protocol):
    @property
    def claim(self) -> Claim:
        """It is judged on this, whether it promises it or not."""

    @property
    def promised(self) -> bool: ...

    @property
    def serves_groups(self) -> bool: ...

    @property
    def adds_up(self) -> bool:
        """Whether all rows keep a promise that each part of them keeps."""


Rule = TypeVar("Rule", bound=RiskRule)
EACH_GROUP_ALIKE = "Each group counts the same in that rate, however many rows it has."
_ONLY_COMBINATIONS = Caveat(
    "its promise to each combination of the --by columns does not add up to one for a subgroup",
    "join those columns in one",
    unmet=True,
)


@dataclass(frozen=True)
class Formed(Generic[Rule]):
    name: str  # without its suffixes
    make: Callable[..., Rule]
    parameters: dict[str, Any]
    form: Form

    @classmethod
    def of(
        cls,
        rules: Mapping[str, Callable[..., Rule]],
        task: str,
        name: str,
        given: Mapping[str, Any],
    ) -> "Formed[Rule]":
        plain, form = without_suffixes(name)
        if plain not in rules:
            raise unknown(
                f"method for {task}", name, [*rules, *(f"{own}-mondrian" for own in rules)]
            )
        found = cls(
            plain, rules[plain], with_defaults(rules[plain], given, f"method '{name}'"), form
        )
        serves_groups = found.rule().serves_groups
        if form.rule not in (PLAIN, serves_groups and HIERARCHICAL) or {*form.per} - {SUBGROUP}:
            takes = "-mondrian and -hierarchical" if serves_groups else "-mondrian"
            raise InputError(f"There is no method '{name}', since {plain} takes only {takes}.")
        return found

    @property
    def by_group(self) -> bool:
        return self.form.rule == HIERARCHICAL

    @property
    def by_subgroup(self) -> bool:
        return bool(self.form.per)

    def rule(self, parts: int = 1) -> Rule:
        """The parts share `delta`, so that all of them keep a probable promise at once."""
        shared = {"delta": self.parameters["delta"] / parts} if "delta" in self.parameters else {}
        return self.make(**self.parameters | shared)

    @property
    def claim(self) -> Claim:
        return replace(self.rule().claim, survives=frozenset([GROUPED] if self.by_group else []))

    @property
    def subgroup_claim(self) -> Claim | None:
        return replace(self.claim, grouping=SUBGROUP) if self.by_subgroup else None

    def parts(self, rows: Rows) -> list[Ints]:
        """The rows that share a threshold."""
        return rows.once(rows_in_each_part, self.by_subgroup)

    def keys(self, rows: Rows) -> list[tuple[str, ...]]:
        """Of those parts: their subgroup in each `by` column."""
        return combined(list(rows.subgroups.values()))[0] if self.by_subgroup else [()]

    def part_of_row(self, rows: Rows) -> Ints:
        combinations = rows.combinations if self.by_subgroup else None
        return combinations.codes if combinations else np.zeros(len(rows), np.intp)

    def unmet(self, rows: Rows) -> Caveat | None:
        if self.by_subgroup and len(rows.subgroups) > 1 and not self.rule().adds_up:
            return _ONLY_COMBINATIONS
        return divided_groups(rows, self.form.per) if self.by_group else None

    def promise(
        self, source: Source, caveat: Caveat | None, does: str, *conditions: str
    ) -> tuple[str, tuple[str, ...]]:
        """Of a calibration, with its conditions. `does` follows "it will"."""
        claim, which = self.claim, "on average over calibration sets"
        if claim.delta:
            which = f"for all but {100 * claim.delta:g}% of calibration sets"
        units = "groups" if self.by_group else "rows"
        said = f"On new {units} it will {does}{' in each subgroup' * self.by_subgroup}, {which}"
        if self.by_group and self.by_subgroup:
            conditions += ("Each new group lies within one subgroup.",)
        promised = claim if self.rule().promised else None
        return promise_in_words(source, promised, caveat, said, *conditions)

    def as_method(
        self,
        apply: Callable[[Trial[Any], Sequence[float]], Output],
        caveat: Callable[[Rows, int, float], Caveat | None],
        among: bool | None = None,
    ) -> Method[Any, Output]:
        """See `Fixed` for `among`."""
        rule = self.rule()
        claims = [self.claim if rule.adds_up or not self.by_subgroup else None, self.subgroup_claim]
        return Method(
            apply,
            tuple(filter(None, claims)) if rule.promised else (),
            frozenset([GROUP] * self.by_group + [SUBGROUPS] * self.by_subgroup),
            score=self.name if rule.promised else "",
            form=self.form.name,
            refits=NO_FITS,
            parameters=self.parameters,
            fixed=Fixed(rank=None) if among is None or self.form != Form() else Fixed(among=among),
            storable=True,
            judged_on=(rule.claim,),
            caveat=caveat,
        )


def rows_in_each_part(rows: Rows, by_subgroup: bool) -> list[Ints]:
    if not (by_subgroup and rows.combinations):
        return [np.arange(len(rows))]
    return rows_with_each(rows.combinations.codes, len(rows.combinations.names))


def times_drawn(draw: Draw, tested: bool = False) -> Ints:
    """(B, N): how often each row calibrates, or is `tested`."""
    samples = draw.test if tested else draw.calibration
    return np.stack([np.bincount(own, minlength=len(draw.held)) for own in samples])


def calibration_groups(draw: Draw) -> Ints:
    """Of one seed's calibration rows. A group that is drawn twice counts as two."""
    groups = draw.once(contexts)[0].groups
    assert groups is not None
    return groups


def shares_of_groups(groups: Ints) -> Floats:
    """What each row counts for, if its group counts 1."""
    return 1 / np.bincount(groups)[groups]


def default_forms(forms: Sequence[str]) -> Sequence[str]:
    """Where the rows come in groups, -mondrian alone promises nothing."""
    if HIERARCHICAL in forms and "mondrian" in forms:
        return HIERARCHICAL, f"{HIERARCHICAL}-mondrian"
    return forms
