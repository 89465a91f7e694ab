"""The ways to choose a column from the losses of the calibration rows."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, ClassVar

import numpy as np

from ...core.arrays import Array, Bools, Floats, Ints
from ...core.claims import AT_MOST, PROBABLE, Claim, alpha_itself
from ...core.draw import Draw
from ...core.method import NO_FITS, Caveat, Method, Trial
from ...core.parameters import Share
from ...core.rank_rule import rows_needed
from ...core.rows import LOSS_ROUNDING, Rows
from ...methods.forms import Form, pac_rows_needed
from ...methods.user_methods import BlackBox, WrongOutput
from ...usercode.reference import Reference
from ..risk_forms import (
    Formed,
    calibration_groups,
    rows_in_each_part,
    shares_of_groups,
    times_drawn,
)
from .quantities import RISK, Chosen

ARGUMENTS = ("losses_cal", "alpha")  # of a user's function
LOW_RISK = Claim(quantity=RISK.name, side=AT_MOST, level=alpha_itself)
Count = int | Ints  # of the calibration rows or groups, in one sample or in each (B, 1)


@dataclass(frozen=True)
class LossRule:
    # Given the mean losses of the columns in n calibration rows, n and α.
    passes: Callable[[Floats, Count, float], Bools]
    claim: Claim
    fewest: Callable[[float], int] | None  # calibration rows, given α; None if it promises nothing
    serves_groups: ClassVar[bool] = True  # a group's mean loss takes the place of a row's
    adds_up: ClassVar[bool] = True

    @property
    def promised(self) -> bool:
        return self.fewest is not None

    def column(self, means: Floats, n: Count, alpha: float) -> Ints:
        """Along the last axis: the first from which all pass, or else the last."""
        passing = self.passes(np.asarray(means) - LOSS_ROUNDING, n, alpha)
        safe = np.logical_and.accumulate(passing[..., ::-1], axis=-1).sum(axis=-1)
        return passing.shape[-1] - np.maximum(safe, 1)


def naive() -> LossRule:
    """The column that a validation set suggests. It is judged as `crc` is.

    >>> print(naive().column([0.3, 0.1, 0.05, 0], 100, 0.1))
    1
    """
    return LossRule(_as_seen, LOW_RISK, None)


def crc() -> LossRule:
    """Conformal risk control allows for one more row, with a loss of 1 (Angelopoulos et al. 2024).

    >>> print(crc().column([0.3, 0.1, 0.05, 0], 100, 0.1))
    2
    """
    return LossRule(_with_one_more, LOW_RISK, rows_needed)


def rcps(*, delta: Share = 0.1) -> LossRule:
    """Risk-controlling prediction sets, by the Hoeffding–Bentkus bound (Bates et al. 2021).

    >>> print(rcps().column([0.3, 0.1, 0.05, 0], 100, 0.1))
    3
    """
    claim = replace(LOW_RISK, sense=PROBABLE, delta=delta)
    return LossRule(partial(_as_bounded, delta), claim, partial(pac_rows_needed, delta=delta))


RULES: dict[str, Callable[..., LossRule]] = {"naive": naive, "crc": crc, "rcps": rcps}


def find_rule(name: str, parameters: Mapping[str, Any]) -> Formed[LossRule]:
    return Formed.of(RULES, "losses", name, parameters)


def _as_seen(means: Floats, n: Count, alpha: float) -> Bools:
    return (means <= alpha) & (n > 0)


def _with_one_more(means: Floats, n: Count, alpha: float) -> Bools:
    return (n * means + 1) / (n + 1) <= alpha


def _as_bounded(delta: float, means: Floats, n: Count, alpha: float) -> Bools:
    from scipy.special import rel_entr

    seen = means.clip(0, alpha)
    divergence = rel_entr(seen, alpha) + rel_entr(1 - seen, 1 - alpha)
    most = np.reshape([_most(own, alpha, delta) for own in np.ravel(n).tolist()], np.shape(n))
    return (n * divergence >= -math.log(delta)) | (np.ceil(n * means) <= most)


@lru_cache(maxsize=4096)
def _most(n: int, alpha: float, delta: float) -> int:
    """The largest w with e·P(Binomial(n, α) ≤ w) ≤ δ, or −1."""
    from scipy.special import bdtr

    return bisect.bisect(range(n + 1), delta, key=lambda w: math.e * bdtr(w, n, alpha)) - 1


def unmet_condition(rows: Rows, n: int, alpha: float) -> Caveat | None:
    """Every promise needs losses that never rise, and a last column that is safe for each row."""
    table = rows.loss_table
    if table.rising:
        remedy = "replace each loss by the largest from there to the end of its row"
        if table.is_reversed:
            remedy = "reverse the order of the columns"
        return Caveat(table.rising, remedy, unmet=True, pressing=True)
    if (above := table.losses[:, -1] > alpha + LOSS_ROUNDING).any():
        reason = (
            f"the last column must be safe for every row, but has a loss above α = {alpha:g} in "
            f"{above.sum():,} of them"
        )
        remedy = "add a last column whose losses are all 0, such as a choice that keeps everything"
        return Caveat(reason, remedy, unmet=True, pressing=True)
    return None


def caveat(formed: Formed[LossRule], rows: Rows, n: int, alpha: float) -> Caveat | None:
    rule = formed.rule()
    needed = rule.fewest(alpha) if rule.fewest and formed.form == Form() else 0
    if (unmet := unmet_condition(rows, n, alpha) or formed.unmet(rows)) or n >= needed:
        return unmet
    reason = f"α = {alpha:g} needs at least {needed:,} calibration rows, and there are {n:,}"
    return Caveat(reason, "only more rows or a larger α allow a bolder column", pressing=True)


def builtin_method(name: str, parameters: Mapping[str, Any]) -> Method[Any, Chosen]:
    formed = find_rule(name, parameters)
    return formed.as_method(partial(_by_rule, formed), partial(caveat, formed))


def _by_rule(formed: Formed[LossRule], trial: Trial[Any], alphas: Sequence[float]) -> Chosen:
    draw, held = trial.draw, trial.draw.held
    each = draw.once(_calibration_means, formed.by_group, formed.by_subgroup)
    rule = formed.rule(len(each))
    columns = np.array([[rule.column(*own, alpha) for own in each] for alpha in alphas])
    parts = formed.part_of_row(held)[draw.test] if formed.by_subgroup else np.zeros((1, 1), int)
    seeds = np.arange(len(draw.test))[:, None]
    return Chosen(columns[:, parts, seeds], draw, formed.subgroup_claim)


def _calibration_means(draw: Draw, by_group: bool, by_subgroup: bool) -> list[tuple[Floats, Ints]]:
    if by_group:
        shares = shares_of_groups(calibration_groups(draw))
        weights: Array = np.bincount(draw.calibration[0], shares, len(draw.held))[None]
    else:
        weights = draw.once(times_drawn).astype(float)
    return mean_losses(draw.held, weights, by_subgroup)


def mean_losses(rows: Rows, weights: Floats, by_subgroup: bool) -> list[tuple[Floats, Ints]]:
    """In each part, those of samples that give the rows these `weights`, and their sizes."""
    found: list[tuple[Floats, Ints]] = []
    # A slice does not copy the table, as the positions of all rows would.
    for own in rows.once(rows_in_each_part, True) if by_subgroup else [slice(None)]:
        total = weights[:, own].sum(axis=1, keepdims=True)
        means = weights[:, own] @ rows.loss_table.losses[own] / np.where(total, total, 1)
        found.append((means, np.rint(total).astype(int)))
    return found


def users_method(
    reference: Reference, parameters: Mapping[str, Any], claims: tuple[Claim, ...]
) -> Method[Any, Chosen]:
    """Its promise is judged whatever the table is like. Without one, it is judged as `crc` is."""
    function = BlackBox.checked(reference, parameters, ARGUMENTS, {})
    return Method(
        partial(_by_function, function),
        claims,
        frozenset(),
        False,
        refits=NO_FITS,
        black_box=True,
        judged_on=claims or (LOW_RISK,),
        caveat=unmet_condition,
    )


def _by_function(function: BlackBox, trial: Trial[Any], alphas: Sequence[float]) -> Chosen:
    draw, losses = trial.draw, trial.draw.held.loss_table.losses
    output = function((losses[draw.calibration[0]],), alphas[0], draw.streams[0]("method"), {})
    return Chosen(as_column(output, losses)[None, None], draw)


def as_column(output: Any, losses: Array) -> Ints:
    given, count = np.asarray(output, object).ravel(), losses.shape[1]
    index = np.asarray(given[0] if given.size == 1 else None)
    if index.dtype.kind not in "iu" or not -count <= index < count:
        got = repr(output) if given.size == 1 else f"{given.size} values"
        raise WrongOutput(f"expected the index of a column, from 0 to {count - 1}, got {got}")
    return np.array([int(index) % count])
