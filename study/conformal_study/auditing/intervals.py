"""The situations in which implementations of prediction intervals break."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats
from ..core.errors import InputError
from ..methods.intervals import absolute_intervals, within_bounds
from ..methods.user_bands import as_function
from ..methods.user_methods import as_intervals
from ..tasks.conformal import INTERVAL_METHODS
from .pools import Pool
from .situations import (
    Covering,
    MakeRows,
    Scale,
    Situation,
    from_model,
    large_batches,
    mixed_ties,
    of_sizes,
    one_at_a_time,
    share_false,
)


def situations(scale: Scale, rng: np.random.Generator) -> Iterator[Situation]:
    def noisy(noise: str, *shape: float, unit: float = 1.0, dtype: type = float) -> MakeRows:
        def make(rows: int) -> Pool:
            prediction = rng.standard_normal(rows)
            y = prediction + getattr(rng, noise)(*shape, size=rows)
            return _rows((unit * prediction).astype(dtype), (unit * y).astype(dtype))

        return make

    def growing(rows: int) -> Pool:
        prediction = rng.uniform(0, 5, rows)
        return _rows(prediction, prediction * (1 + rng.standard_normal(rows)))

    def whole(rows: int) -> Pool:
        prediction = rng.integers(0, 9, rows).astype(float)
        return _rows(prediction, prediction + rng.integers(-2, 3, rows))

    def perfect(rows: int) -> Pool:
        return _rows(*[rng.standard_normal(rows)] * 2)

    yield from of_sizes(noisy("normal"), _spaced, scale)
    yield replace(
        from_model("tied residuals", whole, scale),
        pools=[_around_zero(np.full(scale.modest, percent / 100)) for percent in range(1, 100)],
    )
    yield from_model("perfect predictions", perfect, scale)
    yield from_model("heavy tails", noisy("standard_t", 1.5), scale)
    yield from_model("a biased model with skewed noise", noisy("exponential"), scale)
    yield from_model("growing noise", growing, scale)
    yield from_model("huge values", noisy("normal", unit=1e12), scale)
    yield from_model("tiny values", noisy("normal", unit=1e-12), scale)
    yield from_model("float32", noisy("normal", dtype=np.float32), scale)
    yield one_at_a_time(lambda rows, hard: _around_zero(1.0 + (np.arange(rows) < hard)), scale)
    yield mixed_ties(_spaced, scale)
    yield large_batches(noisy("normal"), scale)


def _with_gap(rows: int, hard: int) -> Pool:
    """The pool of a `Pivot`."""
    top = 1000 + np.linspace(0.1, 0, hard) * (hard > 1)
    return _around_zero(np.append(top, np.linspace(2, 1, rows - hard)))


def _easy(rows: int, rng: np.random.Generator) -> Pool:
    """The noise is so small that any useful interval is far narrower than the range of y."""
    prediction = rng.standard_normal(rows)
    return _rows(prediction, prediction + rng.uniform(-0.1, 0.1, rows))


def _stocks(hard: Bools, rng: np.random.Generator) -> Iterator[Pool]:
    """Labels, and then predictions, with codes among them. Then counts, and wild predictions."""
    rows = len(hard)
    errors = np.where(hard, 5, 0.05) * rng.lognormal(0, 0.7, rows) * rng.choice([-1, 1], rows)
    codes = rng.choice([0, 0, 1, -1, -999, 9999], rows)
    values = np.where(rng.random(rows) < 0.33, codes, 10 * rng.standard_t(3, rows))
    yield _rows(values + errors, values)
    yield _rows(values, values + errors)
    counts = np.floor(rng.lognormal(1.5, 2, rows))
    yield _rows(np.abs(counts + errors), counts)
    yield _rows(counts + 100 * errors, counts)


def _properties(rows: Pool) -> dict[str, Array]:
    side = np.sign(rows.y - rows.predictions)
    return {"label": rows.y, "prediction": rows.predictions, "sign of y − prediction": side}


def _says_nothing(bounds: Floats, rows: Pool) -> Bools:
    lower, upper = bounds.T
    return np.asarray((upper <= lower) | (upper >= lower + np.ptp(rows.y)))


def _spaced(rows: int) -> Pool:
    return _around_zero(np.linspace(0.5, 3, rows))


def _rows(prediction: Floats, y: Floats) -> Pool:
    return Pool(prediction, y, np.abs(y - prediction))


def _around_zero(residuals: Floats) -> Pool:
    return _rows(np.zeros(len(residuals)), residuals * (-1.0) ** np.arange(len(residuals)))


def _builtin(name: str) -> Callable[..., Any]:
    if name != "absolute":
        raise InputError(
            f"'{name}' cannot be audited: give module:function, or 'absolute', the one built-in "
            "regression method that needs no more than point predictions."
        )
    return absolute_intervals


INTERVALS = Covering(
    noun="intervals",
    arguments=INTERVAL_METHODS.arguments,
    inputs=INTERVAL_METHODS.inputs,
    situations=situations,
    with_gap=_with_gap,
    graded=lambda hardness: _around_zero(0.5 + 2.5 * hardness),
    stocks=_stocks,
    properties=_properties,
    easy=_easy,
    says_nothing=_says_nothing,
    nothing_said="intervals are empty or wider than the range of y",
    builtin=_builtin,
    checked=as_intervals,
    miss_rate=lambda bounds, mu, y, test: share_false(within_bounds(bounds, y[test], mu[test])),
    miss_rate_code=f"from {within_bounds.__module__} import within_bounds\n"
    "rate = lambda bounds, mu, y, test: 1 - within_bounds(bounds, y[test], mu[test]).mean()",
    builtin_code=f"from {absolute_intervals.__module__} import absolute_intervals as method",
    of_score=as_function,
)
