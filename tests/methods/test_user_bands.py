"""A user's score for intervals."""

import conformal_study as cs
import numpy as np
import pandas as pd
import pytest
from conformal_study.methods.forms import every_form
from conformal_study.methods.intervals import Band
from hypothesis import given
from hypothesis import strategies as st
from support import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CURVE = {"source": "curve", "rows": 200}


def absolute(prediction):
    return prediction, prediction, 1


def normalized(prediction, spread):
    return prediction, prediction, spread


def cqr(prediction, quantiles):
    return quantiles[:, 0], quantiles[:, 1], 1.0


def assert_pairs_are_equal(results):
    """Each built-in method is followed by the user's version of it."""
    frame = results.replications.set_index("method").select_dtypes("number")
    methods = results.summary.method.unique()
    for builtin, own in zip(methods[::2], methods[1::2], strict=True):
        np.testing.assert_allclose(frame.loc[[own]], frame.loc[[builtin]], rtol=1e-12)
    assert not results.summary.failed.any()


FORMS = {f.name: f.calibrator for f in every_form()[1:] if "classes" not in f.calibrator().needs}


def file_for(form):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((240, 3)) + 0.5, columns=["y", "guess", "spread"])
    frame = frame.assign(t=np.arange(240) // 2, side=np.tile(["a", "b"], 120))
    data = {"predictions": frame, "label": "y", "point": "guess", "spread": "spread"}
    needs = FORMS[form]().needs if form in FORMS else {"time"}
    data |= {"weights": frame.spread} if "weighted" in form else {}
    return {"data": data, "by": "side", "split": dict.fromkeys(needs & {"time", "group"}, "t")}


@pytest.mark.parametrize("form", FORMS)
def test_it_equals_the_builtin_score_in_every_form(form):
    methods = [f"normalized-{form}", {"score": normalized, "form": form, "label": "own"}]
    results = run(seeds=2, methods=methods, **file_for(form))
    assert_pairs_are_equal(results)
    assert results.summary.promise[0] == results.summary.promise[1]


def test_it_equals_the_builtin_scores_of_a_fitted_model_and_cv_plus():
    methods = [own for f in (absolute, normalized, cqr) for own in (f.__name__, {"score": f})]
    methods = [
        own if isinstance(own, str) else own | {"label": str(i)} for i, own in enumerate(methods)
    ]
    methods += [{"name": "cv+", "folds": 3}, {"score": absolute, "form": "cv+", "folds": 3}]
    results = run(seeds=2, alpha=[0.1, 0.3], methods=methods, data=CURVE, models="linear")
    assert_pairs_are_equal(results)
    assert results.summary.target[14] == results.summary.target[12] < 0.8


def test_it_takes_a_users_online_form():
    class Largest:
        def __init__(self, scores, alpha):
            self.most = scores.max()

        def threshold(self):
            return self.most

        def update(self, scores, thresholds):
            self.most = scores.max()

    methods = [{"score": "normalized", "form": Largest}]
    methods.append({"score": normalized, "form": Largest, "label": "own"})
    assert_pairs_are_equal(run(seeds=1, methods=methods, **file_for("own")))


def test_it_gets_the_features_alpha_and_its_own_parameters():
    seen = set()

    def band(prediction, x, alpha, power, spread=None):
        seen.add((alpha, power, spread, np.array_equal(x[:, 0], 2 * prediction)))
        return prediction, prediction, 1

    guess = np.linspace(0, 1, 50)
    data = {"predictions": guess[:, None], "label": np.sin(9 * guess), "features": 2 * guess}
    run(seeds=2, alpha=[0.1, 0.2], methods={"score": band, "power": 3}, data=data)
    assert seen == {(0.1, 3, None, True), (0.2, 3, None, True)}


def test_under_cv_plus_each_fold_gets_the_features_of_its_own_rows():
    def band(prediction, x):
        assert abs(np.corrcoef(prediction, x[:, 0])[0, 1]) == pytest.approx(1)
        return -np.inf, prediction, 1 + x[:, 0] ** 2

    method = {"score": band, "form": "cv+", "folds": 4}
    found = run(seeds=30, methods=method, data=CURVE, models="linear").summary.iloc[0]
    assert (found.failed, found.width, found.reach < np.inf) == (0, np.inf, True)
    assert found.coverage == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    ("band", "message"),
    [
        (lambda p: (p, p), "three values"),
        (lambda p: np.abs(p), "three values"),
        (lambda p: (p, p, 0), "`scale` must hold finite numbers above 0"),
        (lambda p: (p * np.nan, p, 1), "`low` must hold"),
        (lambda p: (p, -np.inf, 1), "`high` must hold"),
        (lambda p: (p[:, None], p, 1), "`low` of shape"),
    ],
)
def test_a_wrong_band_fails_its_seed_with_the_cause(band, message):
    assert message in run(seeds=1, methods={"score": band}, data=CURVE).replications.error[0]


def test_what_the_data_lacks_is_refused():
    data = {"predictions": np.arange(20.0)[:, None] / 3, "label": np.ones(20)}
    for entry, message in [
        ({"score": normalized}, "--spread"),
        ({"score": lambda quantiles: None}, r"as \(prediction, quantiles"),
        ({"score": lambda x, prediction: None}, r"as \(prediction, x"),
        ({"score": absolute, "form": "classwise"}, "needs classes"),
        ({"score": absolute, "power": 2}, "Unknown parameter"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(methods=entry, data=data)


WHOLE = st.integers(-5, 5).map(float)


@given(
    WHOLE | st.just(-np.inf),
    WHOLE | st.just(np.inf),
    WHOLE | st.sampled_from([-np.inf, np.inf]),
    WHOLE,
)
def test_the_bounds_hold_exactly_the_values_that_score_at_most_the_threshold(low, high, q, y):
    band = Band(np.array([low]), np.array([high]), 2.0, is_open=True)
    lower, upper = band.bounds(np.array([q]))
    assert ((lower <= y) & (y <= upper)) == (band.scores(y) <= q)


def test_it_can_be_audited():
    assert cs.audit({"score": normalized}, regression=True).passed


def test_an_audit_gives_it_features():
    def by_feature(prediction, x):
        return prediction, prediction, 1 + np.abs(x[:, 0])

    assert cs.audit({"score": by_feature}, regression=True).passed
