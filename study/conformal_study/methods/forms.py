"""The forms of a score, and their names. Keyword-only arguments are their parameters.

A form is one rule for the threshold, which may be applied in each class, each subgroup, or both.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ..core import rank_rule
from ..core.arrays import Floats, Ints, packed, unpacked
from ..core.claims import CLASS, COVARIATE_SHIFT, GROUPED, LABEL_SHIFT, SUBGROUP, Claim, nominal
from ..core.draw import Sizes
from ..core.errors import InputError, warn
from ..core.method import Fixed
from ..core.parameters import Share
from ..core.rows import GROUP, WEIGHTS
from . import online
from .calibrator import Batched, Calibrator, Constant, Context, at_rank
from .clustered import clustered
from .conditional import conditional

PLAIN, CROSSED = "plain", "cv+"
HIERARCHICAL, CLUSTERED, CONDITIONAL = "hierarchical", "clustered", "conditional"
_ROUNDING = 1 + 1e-12  # a chance that equals delta is enough


def plain() -> Calibrator:
    """The rank rule: one threshold, the k-th smallest calibration score.

    >>> from .replay import by_hand
    >>> by_hand(plain(), [1, 2, 3, 4, 5, 6, 7, 8, 9], 0.2)
    [8.0]
    >>> two_classes = [0, 0, 0, 1, 1, 1, 0]
    >>> by_hand(plain().partitioned((CLASS,)), [1, 2, 3, 10, 20, 30], 0.5, groups=two_classes)
    [2.0, 20.0]
    """
    return Calibrator(
        at_rank,
        (Claim(rank=rank_rule.rank),),
        fixed=Fixed(),
        batched=rank_rule.thresholds,
        p_values=_plain_p_values,
    )


def _plain_p_values(scores: Floats, known: Context, new: Floats, weights: Floats | None) -> Floats:
    return rank_rule.p_values(scores, new)


def pac(*, delta: Share = 0.1) -> Calibrator:
    """Coverage, given the calibration rows, is below 1 − α with probability at most `delta`.

    This is PAC calibration (Vovk 2012).

    >>> from .replay import by_hand
    >>> by_hand(pac(delta=0.05), range(1, 101), 0.1)
    [96.0]
    """
    rank = partial(pac_rank, delta=delta)
    thresholds = partial(_pac_thresholds, delta)
    scope = f"on average over rows, for all but {100 * delta:g}% of calibration sets"
    return Calibrator(
        partial(_of_one_seed, thresholds),
        (Claim(level=partial(_mean_level, delta), rank=rank),),
        fixed=Fixed(rank=rank, delta=delta),
        scope=scope,
        fewest=partial(pac_rows_needed, delta=delta),
        batched=thresholds,
    )


def _mean_level(delta: float, alpha: float, sizes: Sizes) -> float:
    """A large `delta` promises less than 1 − α on average."""
    n = sizes.calibration
    return min(nominal(alpha), pac_rank(n, alpha, delta) / (n + 1))


@lru_cache(maxsize=4096)
def pac_rank(n: int, alpha: float, delta: float) -> int:
    """The smallest k with P(Binomial(n, 1 − α) ≥ k) ≤ δ, which is n + 1 if no score will do."""
    from scipy.special import betainc

    def enough(k: int) -> bool:
        return bool(betainc(k, n + 1 - k, nominal(alpha)) <= delta * _ROUNDING)

    return 1 + bisect.bisect_left(range(1, n + 1), True, key=enough)


def pac_rows_needed(alpha: float, delta: float) -> int:
    """The fewest calibration rows that give a finite threshold: (1 − α)ⁿ ≤ δ."""
    return max(1, math.ceil(math.log(delta * _ROUNDING) / math.log1p(-alpha)))


def _pac_thresholds(delta: float, scores: Floats, alphas: Sequence[float]) -> Floats:
    n = scores.shape[-1]
    ranks = [pac_rank(n, alpha, delta) for alpha in alphas]
    for alpha in (alpha for alpha, k in zip(alphas, ranks, strict=True) if k > n):
        warn(
            f"alpha = {alpha} with delta = {delta} needs {pac_rows_needed(alpha, delta):,} "
            f"calibration rows, but there are {n:,}: sets hold every label, and intervals are "
            "infinite."
        )
    return rank_rule.at_ranks(scores, ranks)


def weighted() -> Calibrator:
    """Calibration rows count by how likely they would be among the test rows.

    >>> from .replay import by_hand
    >>> by_hand(weighted(), [1, 2, 3], 0.5, weights=[1, 1, 6, 1])
    [3.0]
    """
    return Calibrator(
        _weighted,
        (Claim(survives=frozenset({LABEL_SHIFT, COVARIATE_SHIFT})),),
        wants=frozenset({WEIGHTS}),
        fewest=lambda alpha: 1,  # if it weighs enough
        p_values=_weighted_p_values,
    )


@dataclass(frozen=True, eq=False)
class WeightedScores:
    ordered: Floats
    tails: Floats  # the total weight from each of them on, followed by 0
    alpha: float
    equal: float  # the weight of every one, or NaN if they differ

    def threshold(self, rows: Context | None = None, /) -> Floats | float:
        # Sums of equal weights round, and the rank rule does not.
        (by_rank,) = rank_rule.thresholds(self.ordered, [self.alpha])
        if rows is None or (weights := rows.weights) is None:
            return by_rank
        # A score is kept while the weight of the scores at least as large exceeds this.
        needed = self.alpha * (weights + self.tails[0]) - weights
        found = _largest_with_tail(self.ordered, self.tails, needed)
        return np.where(weights == self.equal, by_rank, found)

    def as_data(self) -> dict[str, str]:
        return {key: packed(getattr(self, key)) for key in ("ordered", "tails", "equal")}

    @classmethod
    def from_data(cls, data: Mapping[str, str], alpha: float) -> "WeightedScores":
        ordered, tails, (equal,) = (unpacked(data[key]) for key in ("ordered", "tails", "equal"))
        return cls(ordered, tails, alpha=alpha, equal=equal)


def _weighted(scores: Floats, context: Context, alpha: float) -> WeightedScores:
    weights = np.ones(len(scores)) if context.weights is None else context.weights[:, 0]
    equal = weights[0] if len(weights) and np.all(weights == weights[0]) else math.nan
    return WeightedScores(*_tail_weights(scores, weights), alpha=alpha, equal=equal)


def _weighted_p_values(
    scores: Floats, known: Context, new: Floats, weights: Floats | None
) -> Floats:
    state, own = _weighted(scores, known, 0), 1 if weights is None else weights
    return (own + state.tails[np.searchsorted(state.ordered, new)]) / (own + state.tails[0])


def hierarchical() -> Calibrator:
    """Each calibration group weighs 1, which its rows share, and so does the new group.

    The method is that of Lee, Barber and Willett, for data with several rows in a group.

    >>> from .replay import by_hand
    >>> by_hand(hierarchical(), [1, 2, 3, 4, 5, 6, 7], 0.5, groups=[0, 0, 0, 0, 1, 1, 2, 3])
    [6.0]
    """
    return Calibrator(
        _hierarchical,
        (Claim(survives=frozenset({GROUPED})),),
        needs=frozenset({GROUP}),
        fixed=Fixed(rank=None),
        scope="on average over new groups and calibration sets",
    )


def _hierarchical(scores: Floats, context: Context, alpha: float) -> Constant:
    assert context.groups is not None
    if (count := np.count_nonzero(np.bincount(context.groups))) < rank_rule.rows_needed(alpha):
        warn(rank_rule.too_few_rows(int(count), alpha, GROUP))
    return Constant(hierarchical_threshold(scores, context.groups, alpha))


def hierarchical_threshold(scores: Floats, groups: Ints, alpha: float) -> float:
    rows_of_group = np.bincount(groups)
    sizes, size_of_row = np.unique(rows_of_group[groups], return_inverse=True)
    # In units of 1 / lcm every weight is a whole number, so that the sums are exact.
    whole, count = math.lcm(*sizes.tolist()), int(np.count_nonzero(rows_of_group))
    integers = np.int64 if whole * (count + 1) < 2**62 else object
    weights = np.array([whole // size for size in sizes.tolist()], integers)[size_of_row]
    needed = math.floor(rank_rule.as_typed(alpha) * (count + 1) * whole) - whole
    ordered, tails = _tail_weights(scores, weights)
    return float(_largest_with_tail(ordered, tails, np.full(1, needed, integers)).item())


def _tail_weights(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The sorted scores, and the total weight from each of them on, followed by 0."""
    order = np.argsort(scores, kind="stable")
    return scores[order], np.append(np.cumsum(weights[order][::-1])[::-1], 0)


def _largest_with_tail(ordered: Floats, tails: Floats, needed: Floats) -> Floats:
    """The largest score whose tail weighs more than `needed`; ∞ if even no tail does."""
    return np.concatenate([[-np.inf], ordered, [np.inf]])[np.searchsorted(-tails, -needed)]


def uncalibrated(thresholds: Batched) -> Calibrator:
    """It promises nothing, and is here to be tested, not to be used."""
    return Calibrator(partial(_of_one_seed, thresholds), batched=thresholds)


def _of_one_seed(thresholds: Batched, scores: Floats, context: Context, alpha: float) -> Constant:
    return Constant(thresholds(scores[None], [alpha]).item())


FORMS: dict[str, Callable[..., Calibrator]] = {
    PLAIN: plain,
    "weighted": weighted,
    HIERARCHICAL: hierarchical,
    "pac": pac,
    CLUSTERED: clustered,
    CONDITIONAL: conditional,
    "rolling": online.rolling,
    "decay": online.decay,
    "aci": online.aci,
    "tracking": online.tracking,
}
PARTITIONS = {"classwise": CLASS, "mondrian": SUBGROUP}
SUFFIXES = (*PARTITIONS, *(name for name in FORMS if name != PLAIN), CROSSED)


@dataclass(frozen=True)
class Form:
    rule: str = PLAIN  # a key of FORMS, or CROSSED, which refits the model
    per: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Its suffixes in their usual order."""
        parts = [suffix for suffix, part in PARTITIONS.items() if part in self.per]
        return "-".join(parts if parts and self.rule == PLAIN else [self.rule, *parts])

    def calibrator(self, **parameters: object) -> Calibrator:
        return FORMS[self.rule](**parameters).partitioned(self.per)


def every_form() -> list[Form]:
    """All that have a calibrator."""
    parts = tuple(PARTITIONS.values())
    each = [own for count in range(len(parts) + 1) for own in itertools.combinations(parts, count)]
    forms = (Form(rule, per) for per in each for rule in FORMS)
    return [form for form in forms if not (form.rule == CLUSTERED and CLASS in form.per)]


def without_suffixes(name: str, known: Container[str] = SUFFIXES) -> tuple[str, Form]:
    """What is left of a name, and the form that its suffixes give in whatever order they come.

    >>> without_suffixes("top-k-mondrian-pac")
    ('top-k', Form(rule='pac', per=('subgroup',)))
    """
    words, suffixes = name.split("-"), list[str]()
    while words and words[-1] in known:
        suffixes.insert(0, words.pop())
    rules = [suffix for suffix in suffixes if suffix not in PARTITIONS]
    for suffix in (suffix for suffix in suffixes if suffixes.count(suffix) > 1):
        raise InputError(f"'{name}' has the suffix -{suffix} twice, and once is enough.")
    if CROSSED in suffixes and len(suffixes) > 1:
        other = next(suffix for suffix in suffixes if suffix != CROSSED)
        raise InputError(
            f"'{name}' has no meaning, since -cv+ asks each fold's own model, and so has no "
            f"threshold for -{other} to set."
        )
    if CLUSTERED in rules and "classwise" in suffixes:
        rules.append("classwise")
    if len(rules) > 1:
        raise InputError(
            f"'{name}' has no meaning, since -{rules[0]} and -{rules[1]} are two ways to set the "
            "same threshold."
        )
    per = tuple(part for suffix, part in PARTITIONS.items() if suffix in suffixes)
    return "-".join(words), Form(rules[0] if rules else PLAIN, per)
