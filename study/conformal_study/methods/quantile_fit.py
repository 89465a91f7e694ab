"""Linear quantile regression of the scores, fitted again for each new row with a score of ∞.

The dual of that fit is a linear programme: maximise Σ ηᵢ·sᵢ over −α ≤ ηᵢ ≤ 1−α, subject to
Φᵀη = −(1−α)·φ. One new row moves the fit only a little. So the simplex method starts from the fit
without it, looks only at the rows near that fit, and works on many new rows at once.

Shapes use n rows, d independent columns and P programmes.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints

_ROUNDING = 1e-9
_NUDGE = 1e-7  # the new row pulls so much less, which picks the lowest of equally good fits
_JITTER, _LARGE = 1e-9, 0.99  # relative to that quantile of the scores' sizes
_NEAR, _WIDER = 12, 4  # times d rows are looked at first, and so many times more if that fails
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class _Vertices:
    """Each of P fits passes through d rows."""

    rows: Ints  # (P, d)
    inverse: Floats  # (P, d, d), of those rows' columns
    eta: Floats  # (P, n): 1−α for a row above the fit, −α for one below, and 0 for those d

    def coefficients(self, scores: Floats) -> Floats:
        return (self.inverse @ scores[self.rows][..., None])[..., 0]


class QuantileFit:
    """
    >>> fit = QuantileFit(np.ones((9, 1)), np.arange(1.0, 10), 0.2)
    >>> print(fit.thresholds(np.ones((1, 1))))
    [8.]
    """

    def __init__(self, columns: Floats, scores: Floats, alpha: float) -> None:
        """The `columns` span a constant, and the `scores` are finite."""
        left, sizes, right = np.linalg.svd(columns, full_matrices=False)
        kept, root = sizes > _ROUNDING * sizes[0], np.sqrt(len(scores))
        self._span, self._scale = right[kept], root / sizes[kept]
        self._alpha, z, untied = alpha, left[:, kept] * root, _untied(scores)
        rows = _independent_rows(z)[None]
        fit = _Vertices(rows, np.linalg.inv(z[rows]), np.empty((1, len(z))))
        fit.eta[:] = (untied > fit.coefficients(untied) @ z.T) - alpha
        fit.eta[0, rows] = 0
        _improve(fit, z, untied, np.zeros((1, z.shape[1])), alpha)
        # The fit moves most at the rows that have few of their kind.
        distance = np.abs(untied - z @ fit.coefficients(untied)[0]) / (z**2).sum(axis=1)
        others = np.setdiff1d(np.arange(len(z)), fit.rows)
        order = np.append(fit.rows, others[np.argsort(distance[others], kind="stable")])
        self._z, self._scores, self._untied = z[order], scores[order], untied[order]
        self._eta, self._inverse = fit.eta[0, order], np.linalg.inv(z[fit.rows[0]])

    def thresholds(self, columns: Floats) -> Floats:
        """The fit at each new row, or ∞ if the calibration rows cannot hold it down."""
        within, found = columns @ self._span.T, np.full(len(columns), np.inf)
        outside = np.abs(columns - within @ self._span).max(axis=1)
        waiting = np.flatnonzero(outside <= _NUDGE * np.abs(columns).max(axis=1))
        (n, d), near = self._z.shape, _NEAR * self._z.shape[1]
        while len(waiting):
            pieces = min(len(waiting), 1 + len(waiting) * max(n, d * d) // _VALUES_AT_ONCE)
            for rows in np.array_split(waiting, pieces):
                found[rows] = self._among_nearest(within[rows] * self._scale, min(near, n))
            waiting = waiting[np.isinf(found[waiting])] if near < n else waiting[:0]
            near *= _WIDER
        return found

    def _among_nearest(self, new: Floats, near: int) -> Floats:
        """∞ also where a further row would have changed sides."""
        (count, d), z, untied, eta = new.shape, self._z, self._untied, self._eta
        starts = np.arange(d), self._inverse, eta[:near]
        fits = _Vertices(*(np.repeat(own[None], count, axis=0) for own in starts))
        pull = (1 - self._alpha - _NUDGE) * new + eta[near:] @ z[near:]
        solved = _improve(fits, z[:near], untied[:near], pull, self._alpha)
        above = untied[near:] > fits.coefficients(untied) @ z[near:].T
        solved &= (above == (eta[near:] > 0)).all(axis=1)
        # Labels may tie with the threshold, so it is the true scores' sum, or never less.
        weights = (new[:, None] @ fits.inverse)[:, 0]
        weights[np.abs(weights) < _ROUNDING] = 0
        scores, raised = self._scores[fits.rows], (untied - self._scores)[fits.rows]
        summed = (weights * scores + np.abs(weights) * raised).sum(axis=1)
        single = scores[np.arange(count), weights.argmax(axis=1)]
        found = np.where(np.count_nonzero(weights, axis=1) == 1, single, summed)
        return np.where(solved, found, np.inf)


def _untied(scores: Floats) -> Floats:
    """Raised a little and in the same order, so that rounding cannot confuse any two of them."""
    steps = np.empty(len(scores))
    steps[np.argsort(scores, kind="stable")] = np.cumsum(
        1 + np.random.default_rng(0).random(len(scores))
    )
    sizes = np.abs(scores)
    usual = np.quantile(sizes, _LARGE) or sizes.max() or 1
    return scores + _JITTER * (usual + sizes) * (1 + steps / steps.max())


def _independent_rows(z: Floats) -> Ints:
    rest, rows = z.copy(), []
    for _ in range(z.shape[1]):
        rows.append(row := int(np.einsum("ij,ij->i", rest, rest).argmax()))
        rest -= np.outer(rest @ rest[row], rest[row] / (rest[row] @ rest[row]))
    return np.array(rows)


def _improve(fits: _Vertices, z: Floats, scores: Floats, pull: Floats, alpha: float) -> Bools:
    """Move the `fits` in place until Zᵀη = −`pull` is met. Returns which of them got there."""
    solved = np.zeros(len(pull), bool)
    moving: Ints = np.arange(len(pull))
    for _ in range(10 * sum(z.shape)):
        inverse = fits.inverse[moving]
        needed = -((fits.eta[moving] @ z + pull[moving])[:, None] @ inverse)[:, 0]
        excess = needed - needed.clip(-alpha, 1 - alpha)
        leaving = np.abs(excess).argmax(axis=1)
        excess = excess[np.arange(len(moving)), leaving]
        solved[moving] = done = np.abs(excess) < _ROUNDING
        if done.all():
            break
        moving = _step(fits, moving[~done], leaving[~done], excess[~done], z, scores, alpha)
    return solved


def _step(
    fits: _Vertices, moving: Ints, leaving: Ints, excess: Floats, z: Floats, s: Floats, alpha: float
) -> Ints:
    """Each fit lets go of one row, and moves past others for as long as that lowers its loss.

    Returns those of the `moving` ones that came to rest at a row.
    """
    each, inverse, eta = np.arange(len(moving)), fits.inverse[moving], fits.eta[moving]
    rows, column = fits.rows[moving], inverse[each, :, leaving]
    speed = (-np.sign(excess)[:, None] * column) @ z.T
    nearing = np.maximum(np.sign(eta) * speed, 0)
    residuals = s - (inverse @ s[rows][..., None])[..., 0] @ z.T
    times = np.divide(residuals, speed, out=np.full(eta.shape, np.inf), where=nearing > _ROUNDING)
    order = times.argsort(axis=1)
    passed = nearing[each[:, None], order].cumsum(axis=1) < np.abs(excess)[:, None] - _ROUNDING / 2
    entering = order[each, passed.argmin(axis=1)]
    rests = ~passed[:, -1] & np.isfinite(times[each, entering])
    fit, place = np.nonzero(passed)
    eta[fit, order[fit, place]] = 1 - 2 * alpha - eta[fit, order[fit, place]]
    eta[each, rows[each, leaving]], eta[each, entering] = (excess > 0) - alpha, 0
    change = (z[entering][:, None] @ inverse)[:, 0]
    pivot = np.where(rests, change[each, leaving], 1)
    change[each, leaving] -= 1
    fits.inverse[moving] = inverse - column[:, :, None] * (change / pivot[:, None])[:, None]
    fits.rows[moving, leaving], fits.eta[moving] = entering, eta
    return moving[rests]
