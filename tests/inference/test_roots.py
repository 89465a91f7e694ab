import math

import pytest
from conformal_study.inference.roots import find_root
from scipy.optimize import brentq

FUNCTIONS = {
    "line": lambda x: x - 0.5,
    "steep": lambda x: math.exp(40 * x) - 2,
    "falling": lambda x: -math.log(x + 1e-12) - 3,
    "flat": lambda x: (x - 0.3) ** 3,
    "jump": lambda x: math.copysign(1, x - 0.7),
    "at the start": lambda x: x,
    "at the end": lambda x: x - 1,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_root_is_scipys_far_beyond_the_tolerance(name):
    expected = brentq(FUNCTIONS[name], 0, 1, xtol=1e-4)
    assert find_root(FUNCTIONS[name], 0, 1, 1e-4) == pytest.approx(expected, abs=1e-13)
