import numpy as np
import pytest
from conformal_study.models.svm import CalibratedSVC, rbf_decisions
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC


@settings(max_examples=25)
@given(
    st.integers(2, 6),
    st.integers(1, 8),
    st.sampled_from(["scale", "auto", 3.0]),
    st.sampled_from([0, 1000]),
)
def test_the_decisions_equal_those_of_libsvm(classes, features, gamma, offset):
    rng = np.random.default_rng(classes)
    y = np.arange(150) % classes
    x = rng.standard_normal((150, features)) + y[:, None] + offset
    ours = CalibratedSVC(gamma=gamma).fit(x, y).svc_
    assert rbf_decisions(ours, x) == pytest.approx(
        ours.decision_function(x).reshape(150, -1), abs=1e-9
    )
    plain = SVC(gamma=gamma, decision_function_shape="ovo").fit(x[:120], y[:120])
    assert ours.decision_function(x) == pytest.approx(plain.decision_function(x), abs=0.01)


@pytest.mark.parametrize("turn", [1, -1])
def test_a_class_that_comes_only_early_or_only_late_is_predicted(turn):
    y = np.r_[np.full(30, 2), np.arange(170) % 2][::turn]
    x = np.random.default_rng(0).normal(10.0 * y[:, None])
    assert CalibratedSVC().fit(x, y).predict_proba(x[y == 2])[:, 2].mean() > 0.6
