"""Logits give the classes and the probabilities that the same model's probabilities would."""

import numpy as np
import pandas as pd
import pytest
from conformal_study.core.errors import InputError
from conformal_study.sources import files
from scipy.special import softmax

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG, NAMES = np.random.default_rng(0), ["stay", "leave", "fraud"]
Y = RNG.integers(2, size=60)
Z = RNG.normal(size=(60, 3)) + 2 * np.eye(3)[Y]


def read(values, logits=True, **more):
    frame = pd.DataFrame(values, columns=NAMES).assign(**more, kind=np.take(NAMES, Y))
    return files.probabilities(probabilities=frame, label="kind", logits=logits).fixed


@pytest.mark.parametrize("shift", [0, -10])
def test_a_class_that_no_row_has_is_kept_but_other_numbers_are_not(shift):
    z, u = Z + np.array([0, 0, shift]), RNG.random(60)
    rows = read(z, share=u, seconds=2 + u, price=900 * u, top=z.max(axis=1), id=range(60))
    assert rows.classes == tuple(NAMES)
    np.testing.assert_allclose(rows.x, softmax(z, axis=1))


@pytest.mark.parametrize("decimals", [2, 3, 9])
def test_rounded_probabilities_are_no_logits(decimals):
    p = softmax(RNG.normal(size=(60, 40)), axis=1).round(decimals)
    with pytest.raises(InputError, match="Leave out --logits"):
        files.probabilities(probabilities=p, label=Y, logits=True)


def test_an_option_that_a_question_lacks_is_impossible():
    z = np.where((np.arange(60) % 2 == 0)[:, None] & [False, False, True], -np.inf, Z)
    p = softmax(z, axis=1)
    np.testing.assert_allclose(read(np.where(p > 0, z, np.nan)).x, p)
    np.testing.assert_allclose(read(np.where(p > 0, p, np.nan), logits=False).x, p)


def test_any_other_gap_is_refused_with_a_remedy_that_works():
    row = int(Y.argmax())
    for gap, message in [([0], "write -inf"), ([0, 1, 2], "write -inf")]:
        (z := Z.copy())[row, gap] = np.nan
        with pytest.raises(InputError, match=f"row {row}: .*{message}"):
            read(z)
    (z := Z.copy())[row, 0] = -np.inf
    assert read(z).x[row, 0] == 0
    (z := Z.copy())[0, 2] = np.nan
    with pytest.raises(InputError, match="row 0: .* own label"):
        files.probabilities(probabilities=z, label=np.append(2, Y[1:]), logits=True)
