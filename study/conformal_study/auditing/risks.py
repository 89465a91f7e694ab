"""Functions for decisions and losses: their promises, and the situations in which they break.

Some of these promises hold only for independent rows, so all rows are drawn with replacement.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import bdtrc, expit

from ..core.arrays import Array, Floats, Ints
from ..core.rows import LOSS_ROUNDING
from ..tasks.decisions.methods import ARGUMENTS, INPUTS, as_flags
from ..tasks.losses.methods import ARGUMENTS as LOSS_ARGUMENTS
from ..tasks.losses.methods import as_column
from . import pools
from .pools import Pool, Resamples
from .situations import LARGE, ORDINARY, TINY, TOO_SMALL, Kind, Scale, Situation

RECALL, FALSE_ALARMS, FDR, PRECISION, RISK = "recall", "false alarms", "fdr", "precision", "risk"
# What each promise keeps at or below α.
PROMISES = {
    RECALL: "misses {} of the positives",
    FALSE_ALARMS: "flags {} of the negatives",
    FDR: "is wrong in {} of its flags",
    PRECISION: "is wrong in {} of its flags",
    RISK: "has a mean loss of {}",
}
DECISIONS, USUAL_DELTA = "decisions", 0.1
_DOUBT = 0.1  # of delta: how often the test rows alone may make a fair rule look unfair
_COLUMNS = 60


def miss_rate(
    promise: str, alpha: float, delta: float | None, output: Array, x: Array, y: Array, test: Ints
) -> float:
    """One call's error. With `delta` it is 1 if the true error is shown to exceed α, or else 0."""
    if promise == RISK:
        risk = float(x[:, output.item()].mean(dtype=float))
        return float(risk > alpha + LOSS_ROUNDING) if delta else risk
    flagged, positive = output.astype(bool), y[test]
    among = {RECALL: positive, FALSE_ALARMS: ~positive}.get(promise, flagged)
    errors, rows = int(np.sum(among & (flagged != positive))), int(np.sum(among))
    if delta:
        return float(errors > alpha * rows and bdtrc(errors - 1, rows, alpha) <= _DOUBT * delta)
    return errors / max(rows, 1)


def kind_of(promise: str, alpha: float, delta: float | None) -> Kind:
    of_losses = promise == RISK
    # Flags may be random, so the test rows only estimate the error, which costs a little of delta.
    allowed = min(1.0, delta * (1 if of_losses else 1 + _DOUBT)) if delta else alpha
    probable = PROMISES[promise].format("more than α") + " for {} of the calibration sets"
    shared: dict[str, Any] = {
        "miss_rate": partial(miss_rate, promise, alpha, delta),
        "miss_rate_code": f"from {__name__} import miss_rate\n"
        f"rate = lambda *call: miss_rate({promise!r}, {alpha}, {delta}, *call)",
        "misses": probable if delta else PROMISES[promise],
    }
    if of_losses:
        return Kind(
            noun="losses",
            arguments=LOSS_ARGUMENTS,
            inputs={},
            situations=partial(_loss_situations, allowed),
            easy=lambda rows, rng: _table(_steps(rng.random(rows), alpha)),
            says_nothing=lambda column, rows: np.asarray(column == _COLUMNS - 1),
            nothing_said="choices are the last column",
            checked=as_column,
            **shared,
        )
    return Kind(
        noun=DECISIONS,
        arguments=ARGUMENTS,
        inputs=INPUTS,
        situations=partial(_flag_situations, allowed, bool(delta)),
        easy=partial(_scored, 0.5, 6),
        says_nothing=lambda flags, rows: np.array([flags.all() or not flags.any()]),
        nothing_said="calls flag every row or none",
        checked=as_flags,
        **shared,
    )


def _situation(allowed: float, name: str, m: int, *cases: tuple[Pool, int]) -> Situation:
    """Each case is a pool and its n. One call tells little, so there are more than usual."""
    calls = pools.CALLS * (2 if m < 1000 else 1)
    splits = [
        Resamples(rows, np.arange(len(rows)), n, m, calls, share=allowed) for rows, n in cases
    ]
    return Situation(name, splits=splits)


def _flag_situations(
    allowed: float, probable: bool, scale: Scale, rng: np.random.Generator
) -> Iterator[Situation]:
    # A probable promise is about the true error, which only many test rows show.
    n, few, m = 2 * scale.usual, 6 * scale.least, scale.usual * (20 if probable else 1)
    case = partial(_situation, allowed)

    def scored(share: float, apart: float) -> Pool:
        return _scored(share, apart, 20 * scale.usual, rng)

    def rescored(name: str, scores: Floats) -> Situation:
        rows = Pool(scores, usual.y, usual.hardness)
        return case(name, m, (rows, few), (rows, n))

    usual, even = scored(0.4, 2.5), scored(0.5, 2)
    p, logits = usual.predictions, usual.hardness
    yield case(ORDINARY, m, (scored(0.4, 3.5), n))
    yield case(TINY, m, (even, 2 * scale.least + 4), (even, 4 * scale.least + 4), (even, 2 * few))
    yield case(TOO_SMALL, m, (even, scale.least - 1))
    yield case("rare positives", m, (scored(0.03, 3), n), (scored(0.1, 3), 5 * n))
    yield case("rare negatives", m, (scored(0.97, 1), n))
    # Where a little more than α of the rows are negative, every threshold is a little too low.
    shares = 0.05, (1 - scale.alpha) ** 1.2
    yield case("scores that tell nothing", m, *((scored(share, 0), n) for share in shares))
    yield rescored("negatives with the highest scores", np.where(p < 0.1, 1 - p / 100, p))
    yield rescored("tied scores", np.round(4 * p) / 4)
    yield rescored("constant scores", np.full(len(p), 0.3))
    yield rescored("exact zeros and ones", np.clip(4 * p - 1.5, 0, 1))
    yield rescored("negative and huge scores", 1e6 * logits)
    yield rescored("infinite scores", np.where(abs(logits) < 0.5, p, np.copysign(np.inf, logits)))
    yield rescored("float32", p.astype(np.float32))
    if not probable:
        yield case("one test row at a time", 1, *((scored(own, 2), n) for own in (0.05, 0.95)))
        yield case(LARGE, 4095, (usual, n))


def _scored(share: float, apart: float, rows: int, rng: np.random.Generator) -> Pool:
    """Scores between 0 and 1. The positives' logits lie `apart` from those of the negatives."""
    positive = np.arange(rows) < share * rows
    logits = rng.normal(apart * (positive - 0.5))
    return Pool(expit(logits), positive, logits)


def _loss_situations(allowed: float, scale: Scale, rng: np.random.Generator) -> Iterator[Situation]:
    """No loss rises along its row, and the last column has none, as every promise requires."""
    n, few, rows = scale.usual, 3 * scale.least, 5 * scale.usual

    def case(name: str, losses: Floats, *sizes: int) -> Situation:
        return _situation(allowed, name, 0, *((_table(losses), own) for own in sizes or (few, n)))

    def too_many(times: float) -> Floats:
        """About `times` α of the rows have a loss of 1 in every column but the last."""
        return np.outer(np.arange(rows) >= rows * (1 - scale.alpha) ** times, unsafe)

    unsafe = np.append(np.ones(_COLUMNS - 1), 0)
    steps = _steps(rng.permutation(rows) / rows, scale.alpha)
    shares = np.mean([rng.permutation(steps) for _ in range(5)], axis=0)
    yield case(ORDINARY, shares, n)
    yield case(TINY, steps, scale.least, 2 * scale.least, 5 * scale.least)
    yield case(TOO_SMALL, steps, max(1, scale.least // 2))
    yield case("losses of 0 or 1", steps, n, 10 * n)
    yield case("small losses", shares * min(1, 3 * scale.alpha))
    yield case("small losses and a few of 1", np.maximum(steps, unsafe * scale.alpha / 2))
    yield case("two columns", too_many(1.05)[:, -2:])
    yield case("repeated hard rows", np.maximum(shares, too_many(1.5)))
    yield case("float32", shares.astype(np.float32))


def _steps(ease: Floats, alpha: float) -> Floats:
    """Losses of 0 or 1. If `ease` is uniform, their means fall from 1 through α to 0."""
    means = np.append(np.geomspace(1, alpha / 10, _COLUMNS - 1), 0)
    return (ease[:, None] < means) * 1.0


def _table(losses: Floats) -> Pool:
    return Pool(losses, np.zeros(len(losses), int), losses.mean(axis=1))
