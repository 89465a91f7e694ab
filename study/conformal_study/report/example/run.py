"""The example's one split, with its original random states, through the product's methods."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVC

from ...core.arrays import Bools, Floats, Ints
from ...core.claims import nominal
from ...core.draw import Draw
from ...core.method import Outcome, Trial
from ...core.rank_rule import rank, thresholds
from ...core.rows import Rows
from ...methods.direct import p_values, predict_sets
from ...metrics.measurement import Measurement
from ...metrics.sets import by_size
from ...models.classifiers import builtin_classifier
from ...models.svm import CalibratedSVC

ALPHA = 0.05
TARGET_COVERAGE = nominal(ALPHA)
CENTRES = ((1, 0), (0, 1), (-1, 0), (0, -1))
ROWS, TRAINING, CALIBRATION, TEST = 8000, 5760, 1440, 800
RANK = rank(CALIBRATION, ALPHA)
CONFORMAL = ("lac", "aps", "aps-shortcut")


@dataclass(frozen=True)
class Example:
    x: Floats  # shuffled: training, calibration, test
    y: Ints
    classifier: Any  # fitted on all but the test rows
    p_cal: Floats  # of the model fitted on the training rows alone
    p_test: Floats
    sets: dict[str, Bools]

    @property
    def y_cal(self) -> Ints:
        return self.y[TRAINING:-TEST]

    @property
    def scores(self) -> Floats:
        """Of the calibration rows, from the lowest up."""
        return np.sort(1 - self.p_cal[np.arange(CALIBRATION), self.y_cal])

    @property
    def threshold(self) -> float:
        return float(thresholds(self.scores, [ALPHA])[0])

    @property
    def first_p_values(self) -> Floats:
        return p_values("lac", self.p_cal, self.y_cal, self.p_test[:1])[0]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predict(self.x[-TEST:]) == self.y[-TEST:]))

    def predict(self, x: Floats) -> Ints:
        if isinstance(self.classifier, SVC):
            return self.classifier.predict(x)
        return self.classifier.predict_proba(x).argmax(axis=1)

    def measured(self, method: str) -> Measurement:
        sets, y = self.sets[method], self.y[-TEST:]
        covered, size = sets[np.arange(TEST), y], sets.sum(axis=1)
        outcome = Outcome(covered[None, None], size[None, None], np.zeros((1, 1), bool))
        rows, test = Rows(None, y, tuple(map(str, CENTRES))), np.arange(TEST)[None]
        draw = Draw(rows, rows, test[:, :0], test, ())
        return Measurement(
            outcome,
            Trial(draw, builtin_classifier("saved", {}), None),
            np.array([ALPHA]),
            by_size(outcome, draw),
        )


def has_libsvm_probabilities() -> bool:
    return "probability" in SVC().get_params()


def run_example(sigma: float) -> Example:
    rng, each = np.random.RandomState(20), ROWS // len(CENTRES)
    x = np.vstack([np.column_stack([rng.normal(c, sigma, each) for c in at]) for at in CENTRES])
    y = np.repeat(np.arange(len(CENTRES)), each)
    order, classifier = _fit(x, y, TRAINING + CALIBRATION)
    _, model = _fit(x, y, TRAINING)
    x, y = x[order], y[order]
    p_cal, p_test = model.predict_proba(x[TRAINING:-TEST]), model.predict_proba(x[-TEST:])
    calibration = p_cal, y[TRAINING:-TEST]
    sets = {
        "naive": predict_sets("naive", *calibration, classifier.predict_proba(x[-TEST:]), ALPHA)
    }
    sets |= {name: predict_sets(name, *calibration, p_test, ALPHA, rng=0) for name in CONFORMAL}
    return Example(x, y, classifier, p_cal, p_test, sets)


def _fit(x: Floats, y: Ints, rows: int) -> tuple[Ints, Any]:
    """One state shuffles the rows and then seeds libsvm, as in the original."""
    state = np.random.RandomState(2)
    order = state.permutation(ROWS)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        svm = (
            SVC(probability=True, random_state=state)
            if has_libsvm_probabilities()
            else CalibratedSVC()
        )
        return order, svm.fit(x[order[:rows]], y[order[:rows]])
