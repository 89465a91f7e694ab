"""Brent's method, with the steps of SciPy's `brentq`, whose import would delay every answer."""

import math
import sys
from collections.abc import Callable


def find_root(f: Callable[[float], float], low: float, high: float, tolerance: float) -> float:
    """Where `f` is 0. It must have opposite signs at `low` and `high`."""
    last, f_last, best, f_best = low, f(low), high, f(high)
    far, f_far = last, f_last  # on the other side of the root from `best`
    step = earlier_step = best - last
    while True:
        if (f_last < 0) != (f_best < 0):
            far, f_far = last, f_last
            step = earlier_step = best - last
        if abs(f_far) < abs(f_best):
            last, best, far = best, far, best
            f_last, f_best, f_far = f_best, f_far, f_best
        least, half = (tolerance + 4 * sys.float_info.epsilon * abs(best)) / 2, (far - best) / 2
        if f_best == 0 or abs(half) < least:
            return float(best)
        if abs(earlier_step) <= least or abs(f_best) >= abs(f_last):
            guess = math.inf
        elif last == far:  # along a line
            guess = -f_best * (best - last) / (f_best - f_last)
        else:  # along a parabola
            to_last, to_far = (f_last - f_best) / (last - best), (f_far - f_best) / (far - best)
            rise = f_far * to_far - f_last * to_last
            guess = -f_best * rise / (to_far * to_last * (f_far - f_last))
        is_safe = 2 * abs(guess) < min(abs(earlier_step), 3 * abs(half) - least)
        earlier_step, step = (step, guess) if is_safe else (half, half)
        last, f_last = best, f_best
        best += step if abs(step) > least else math.copysign(least, half)
        f_best = f(best)
