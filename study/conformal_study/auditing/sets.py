"""The situations in which implementations of prediction sets break."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Bools, Floats, Ints
from ..core.errors import InputError, unknown
from ..core.probabilities import softmax
from ..methods.direct import check_direct, sets_of
from ..methods.intervals import SCORES as INTERVAL_SCORES
from ..methods.rules import find_rule
from ..methods.sets import SCORES
from ..methods.user_methods import as_sets
from ..methods.user_scores import as_function
from ..sources.generators import labels_from
from ..tasks.conformal import SET_METHODS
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

ABSENT = "a class absent from calibration"


def situations(scale: Scale, rng: np.random.Generator) -> Iterator[Situation]:
    def model(classes: int, sharpness: float, claimed: float | None = None) -> MakeRows:
        """Labels follow softmax(sharpness · logits); the model claims another sharpness."""

        def make(rows: int) -> Pool:
            logits = rng.standard_normal((rows, classes))
            y = labels_from(softmax(sharpness * logits), rng)
            return _rows(softmax((claimed or sharpness) * logits), y)

        return make

    def in_fifths(rows: int) -> Pool:
        smooth = model(3, 2.0)(rows)
        return _rows(rng.multinomial(5, smooth.predictions) / 5, smooth.y)

    def constant(row: list[float], rows: int) -> Pool:
        p = np.tile(row, (rows, 1))
        return _rows(p, labels_from(p, rng))

    def one_hot(rows: int) -> Pool:
        y = np.arange(rows) % 3
        wrong = np.arange(rows) < 1.6 * scale.alpha * rows
        return _rows(np.eye(3)[(y + wrong) % 3], y)

    def with_rare(count: int, rows: int) -> Pool:
        """The last class has `count` rows, and is easy to tell where it occurs."""
        common = model(3, 2.0)(rows)
        p, y = np.column_stack([0.99 * common.predictions, np.full(rows, 0.01)]), common.y
        p[:count], y[:count] = np.column_stack([0.1 * p[:count, :3], 1 - 0.099 * np.ones(count)]), 3
        return _rows(p, y)

    def single(rows: int) -> Pool:
        smooth = model(4, 2.0)(rows)
        return _rows(smooth.predictions.astype(np.float32), smooth.y)

    yield from of_sizes(model(4, 1.5), _spaced, scale)
    tied_rows = max(6, scale.least)
    # Which values expose a rounding fault depends on their binary digits, so try many.
    yield replace(
        from_model("tied probabilities", in_fifths, scale),
        pools=[_rotated(np.full(tied_rows, percent / 100)) for percent in range(1, 100)],
    )
    yield replace(
        from_model("constant probabilities", partial(constant, [0.6, 0.3, 0.1]), scale),
        pools=[_uniform(classes, max(tied_rows, 2 * classes)) for classes in (2, 3, 5, 6, 7, 10)],
    )
    nearly = [partial(_nearly_tied, value) for value in (0.3, 0.6, 0.7, 0.9)]
    yield replace(
        from_model("nearly tied probabilities", nearly[0], scale),
        pools=[make(scale.modest) for make in nearly],
    )
    yield from_model("exact zeros and ones", one_hot, scale)
    yield from_model("a flat model", model(12, 0.3), scale)
    yield from_model("a confident model", model(4, 25.0), scale)
    yield from_model("an over-confident model", model(4, 1.0, claimed=8.0), scale)
    yield from_model("2 classes", model(2, 1.0), scale)
    yield from_model("100 classes", model(100, 0.5), scale, n=800)
    yield from_model("a rare class", lambda rows: with_rare(max(2, rows // 100), rows), scale)
    yield replace(
        from_model(ABSENT, partial(with_rare, 0), scale),
        pools=[with_rare(1, size) for size in (max(8, scale.least), scale.modest)],
    )
    yield from_model("float32", single, scale)
    yield one_at_a_time(_two_kinds, scale)
    yield mixed_ties(_spaced, scale)
    yield large_batches(model(3, 1.5), scale)


def with_gap(rows: int, hard: int, y: Ints | None = None) -> Pool:
    """The pool of a `Pivot`. No uniform can carry an APS score across its gaps."""
    p, tiny = _three_columns(np.linspace(0.5, 0.6, rows)), 1e-4
    low = tiny * np.linspace(0.5, 1, hard - 1)
    p[: hard - 1] = np.column_stack([low, 1 - 3 * low, 2 * low])
    p[hard - 1] = 2 * tiny, 1 - 3 * tiny, tiny
    return _turned(p, y)


def _easy(rows: int, rng: np.random.Generator) -> Pool:
    """The true label is always the likeliest, so any useful method leaves out some others."""
    true = rng.uniform(0.55, 0.75, (rows, 1))
    return _turned(np.hstack([true, (1 - true) * rng.dirichlet([5] * 4, rows)]))


def _stocks(hard: Bools, rng: np.random.Generator) -> Iterator[Pool]:
    """Classes of very unequal sizes. How sure the model is does not tell how hard a row is."""
    long_tail = [*[0.01] * 4, *[0.02] * 3, 0.05, 0.1, 0.25, 0.5]
    # A pool may lack one class, and some libraries refuse two, so there are at least four.
    for shares in ([0.7, 0.2, 0.07, 0.03], long_tail, [0.87, 0.07, 0.03, 0.03]):
        logits = rng.standard_normal((len(hard), len(shares) - 1))
        logits[:, 0] = logits.max(axis=1) + rng.uniform(0, 9, len(hard))
        tiny = rng.uniform(1e-4, 5e-4, (len(hard), 1))
        rest = (1 - tiny) * softmax(logits * rng.uniform(0.3, 1, tiny.shape))
        wrong = np.hstack([tiny, rng.permuted(rest, axis=1)])
        p = np.where(hard[:, None], wrong, np.hstack([rest, tiny]))
        yield _turned(p, rng.choice(len(shares), len(hard), p=shares))


def _properties(rows: Pool) -> dict[str, Array]:
    p = rows.predictions
    return {"class": rows.y, "predicted class": p.argmax(axis=1), "top probability": p.max(axis=1)}


def _rows(p: Floats, y: Ints) -> Pool:
    return Pool(p, y, -p[np.arange(len(y)), y])


def _turned(p: Floats, y: Ints | None = None) -> Pool:
    """Rows whose first column is the true label's, turned to `y` or so that every class occurs."""
    y = np.arange(len(p)) % p.shape[1] if y is None else y
    columns = (np.arange(p.shape[1]) - y[:, None]) % p.shape[1]
    return _rows(np.take_along_axis(p, columns, axis=1), y)


def _three_columns(true: Floats) -> Floats:
    return np.column_stack([true, 0.6 * (1 - true), 0.4 * (1 - true)])


def _rotated(true: Floats) -> Pool:
    return _turned(_three_columns(true))


def _graded(hardness: Floats) -> Pool:
    """The true label is second of three, which orders the rows alike under LAC, APS and margin."""
    true = 0.35 - 0.3 * hardness
    return _turned(np.column_stack([true, 1 - 1.5 * true, 0.5 * true]))


def _spaced(rows: int) -> Pool:
    return _graded(np.linspace(0, 1, rows))


def _uniform(classes: int, rows: int) -> Pool:
    return _turned(np.full((rows, classes), 1 / classes))


def _nearly_tied(value: float, rows: int) -> Pool:
    """Distinct in float64, but one value in float32."""
    return _rotated(value + 1e-12 * np.arange(rows))


def _two_kinds(rows: int, hard: int) -> Pool:
    p = np.tile([0.6, 0.3, 0.1], (rows, 1))
    p[:hard] = 0.3, 0.6, 0.1
    return _turned(p)


def _builtin(name: str) -> Callable[..., Any]:
    if name in INTERVAL_SCORES and name not in SCORES:
        raise InputError(f"'{name}' gives intervals: add --regression.")
    if not name.startswith(tuple(SCORES)):
        raise InputError(f"{unknown('method', name, SCORES)} Name your own as module:function.")
    check_direct(name)
    return partial(sets_of, find_rule(SCORES, name, {}))


SETS = Covering(
    noun="sets",
    arguments=SET_METHODS.arguments,
    inputs=SET_METHODS.inputs,
    situations=situations,
    with_gap=with_gap,
    graded=_graded,
    stocks=_stocks,
    properties=_properties,
    easy=_easy,
    says_nothing=lambda sets, rows: np.asarray(sets.all(axis=1) | ~sets.any(axis=1)),
    nothing_said="sets are full or empty",
    builtin=_builtin,
    checked=as_sets,
    miss_rate=lambda sets, p, y, test: share_false(sets[np.arange(len(test)), y[test]]),
    miss_rate_code="rate = lambda sets, p, y, test: 1 - sets[range(len(test)), y[test]].mean()",
    builtin_code="from functools import partial\nimport conformal_study as cs\n"
    "method = partial(cs.predict_sets, {name!r})",
    of_score=as_function,
)
