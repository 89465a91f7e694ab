"""The columns of a wide file that hold quantiles, by the names that forecasting libraries use."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..core.errors import InputError, listing
from ..core.levels import DECIMALS, MOST_LEVELS, alphas_in, kind_at
from .sheet import name_key

_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?)"
_NAMES = [
    re.compile(name, re.IGNORECASE)
    for name in (
        r"(?P<number>0[.,]\d+)",  # AutoGluon
        r"(?:(?P<stem>.+)_)?q(?P<number>\d[.,]\d+)",  # darts, whose stem names the target
        rf"(?P<stem>.+)-(?P<end>lo|hi)-{_NUMBER}",  # Nixtla, whose stem names the model
        r"(?P<stem>.+)-(?P<end>median)(?P<number>)",
        rf"{_NUMBER}%_(?P<end>lower|upper)",  # fable
    )
]
_MEANS = "mean", ".mean"  # of AutoGluon and of fable


@dataclass(frozen=True)
class QuantileColumns:
    """Those that share a stem."""

    stem: str
    of_a_model: bool  # the stem is its name
    levels: Mapping[str, float]  # by column

    @property
    def alphas(self) -> tuple[float, ...]:
        return alphas_in(kind_at(level) for level in self.levels.values() if 0 < level < 1)

    def own_points(self, columns: Iterable[str]) -> list[str]:
        """Those that hold a point prediction of the same forecast, the median first."""
        names = (name_key(self.stem),) if self.of_a_model else _MEANS
        median = [column for column, level in self.levels.items() if level == 0.5]
        return median + [column for column in columns if name_key(column) in names]

    def by_kind(self, file: str) -> dict[str, str]:
        if len(self.levels) > MOST_LEVELS:
            raise InputError(f"{file} has {len(self.levels):,} levels; the limit is {MOST_LEVELS}.")
        found: dict[str, str] = {}
        for column, level in sorted(self.levels.items(), key=lambda pair: pair[1]):
            if not 0 < level < 1:
                raise InputError(
                    f"Column '{column}' of {file} would be the quantile at {level:g}, but a level "
                    "must lie strictly between 0 and 1. Leave it out with --drop."
                )
            if (other := found.setdefault(kind_at(level), column)) != column:
                raise InputError(
                    f"The columns '{other}' and '{column}' of {file} both hold the level "
                    f"{level:g}. Leave one out with --drop."
                )
        return found


def quantile_columns(columns: Sequence[str], point: str) -> list[QuantileColumns]:
    """One for each model. With the column of a `point`, only those that go with it."""
    stems: dict[tuple[str, bool], dict[str, float]] = {}
    for column in columns:
        if match := next(filter(None, (name.fullmatch(column) for name in _NAMES)), None):
            stem, end = (match.groupdict().get(key) or "" for key in ("stem", "end"))
            level = float(match["number"].replace(",", ".") or 0)
            if end:  # the number is the interval's coverage, in percent
                level = 0.5 + (-1 if end.lower().startswith("lo") else 1) * level / 200
            stems.setdefault((stem, bool(stem and end)), {})[column] = round(level, DECIMALS)
    found = [QuantileColumns(*key, levels) for key, levels in stems.items()]
    found = [own for own in found if own.alphas]
    if not point:
        return found
    matching = [own for own in found if point in (own.stem, *own.levels, *own.own_points(columns))]
    return matching or [own for own in found if not own.of_a_model and len(found) == 1]


def of_the_label(found: list[QuantileColumns], label: str, file: str) -> list[QuantileColumns]:
    """Stems that name no models are different targets, of which a study has one."""
    if len(found) < 2 or all(own.of_a_model for own in found):
        return found
    if matching := [own for own in found if name_key(own.stem) == name_key(label)]:
        return matching
    firsts = (next(iter(own.levels)) for own in found)
    raise InputError(
        f"{file} has several sets of quantiles, which start with {listing(firsts)}. Name the "
        "median or the mean of the one that you mean with --point, and --drop the others."
    )
