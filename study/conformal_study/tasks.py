"""A task is one record of its sources, models, methods, metrics and figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .arrays import Array, Floats
from .methods import custom, intervals, sets
from .methods.custom import BlackBox
from .methods.method import Method, Trial
from .metrics import Measured, SizeAt, measure_intervals, measure_sets, smallest_size
from .models import classifiers, regressors
from .models.model import Factory, Model
from .outcome import Outcome
from .sources import curves, generators
from .sources.bundled import bundled
from .sources.custom import Encode, encode_classes, encode_numbers
from .sources.source import Draw, Source

Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Task:
    name: str
    sources: Mapping[str, Callable[..., Source]]  # the first is the default
    encode: Encode
    default_model: str
    builtin_model: Callable[[str, Parameters], Model]
    user_model: Callable[[Factory, str], Model]
    default_methods: tuple[str, ...]
    builtin_method: Callable[[str, Parameters], Method]
    user_arguments: tuple[str, ...]
    user_needs: frozenset[str]
    apply_user_method: Callable[[BlackBox, Trial[Any], Any], Outcome]
    measure: Callable[[Outcome, Trial[Any], Floats], Measured]
    coordinates: Callable[[Draw, Any], dict[str, Array]]  # of held-out rows, for plots
    fit_metric: str
    metrics: tuple[str, ...]  # beside coverage; each is reported with its standard error
    headline: tuple[str, ...]  # those that tables and figures show
    compared: tuple[str, ...]  # pairwise between methods; the first is the size
    noun: str
    figures: tuple[str, ...]

    @property
    def size(self) -> str:
        return self.compared[0]

    @property
    def per_seed(self) -> tuple[str, ...]:
        return (self.fit_metric, "coverage", *self.metrics, "tied")


def _measure_sets(outcome: Outcome, trial: Trial[Any], alphas: Floats) -> Measured:
    y, accuracy, smallest = trial.once(_of_test_rows)
    measured = measure_sets(outcome, y, trial.predictions.classes, smallest, alphas)
    return Measured(measured.metrics | {"accuracy": accuracy}, measured.counts)


def _of_test_rows(trial: Trial[Any]) -> tuple[Array, Floats, SizeAt | None]:
    accuracy = (trial.predictions.true.places.take(trial.test) == 0).mean(axis=-1)
    smallest = None if trial.truth is None else smallest_size(trial.truth)
    return trial.y.take(trial.test), accuracy, smallest


def _plane(draw: Draw, predictions: Any) -> dict[str, Array]:
    planar = draw.truth is not None and draw.x.shape[1] == 2
    return {"x1": draw.x[:, 0], "x2": draw.x[:, 1]} if planar else {}


def _measure_intervals(outcome: Outcome, trial: Trial[Any], alphas: Floats) -> Measured:
    y = trial.y[trial.test]
    measured = measure_intervals(outcome, y, alphas)
    rmse = np.sqrt(np.mean((y - trial.predictions.point[trial.test]) ** 2, axis=-1))
    return Measured(measured.metrics | {"rmse": rmse}, measured.counts)


def _line(draw: Draw, predictions: Any) -> dict[str, Array]:
    x = np.asarray(draw.x)
    one_number = x.shape[1:] == (1,) and x.dtype.kind in "fiu"
    return {"y": draw.y} | ({"x1": x[:, 0]} if one_number else {"prediction": predictions.point})


CLASSIFICATION = Task(
    name="classification",
    sources={
        "gaussians": generators.gaussians,
        "easy-hard": generators.easy_hard,
        "many-classes": generators.many_classes,
        "iris": partial(bundled, "iris"),
        "wine": partial(bundled, "wine"),
        "digits": partial(bundled, "digits"),
        "breast-cancer": partial(bundled, "breast_cancer"),
    },
    encode=encode_classes,
    default_model="logistic",
    builtin_model=classifiers.builtin_classifier,
    user_model=classifiers.classifier,
    default_methods=("naive", "lac", "aps"),
    builtin_method=sets.set_method,
    user_arguments=("p_cal", "y_cal", "p_test", "alpha"),
    user_needs=sets.NEEDS,
    apply_user_method=custom.apply_sets,
    measure=_measure_sets,
    coordinates=_plane,
    fit_metric="accuracy",
    metrics=("oneC", "avgC", "SSC", "empty", "shortfall", "relative_avgC"),
    headline=("oneC", "avgC", "SSC"),
    compared=("avgC", "oneC"),
    noun="sets",
    figures=(
        *(
            "grid",
            "spread",
            "law",
            "verdicts",
            "distributions",
            "efficiency",
            "sizes",
            "size-coverage",
        ),
        *("classes", "adaptivity", "map", "convergence"),
    ),
)

REGRESSION = Task(
    name="regression",
    sources={"curve": curves.curve, "diabetes": partial(bundled, "diabetes")},
    encode=encode_numbers,
    default_model="linear",
    builtin_model=regressors.builtin_regressor,
    user_model=regressors.regressor,
    default_methods=("naive", "absolute", "normalized", "cqr"),
    builtin_method=intervals.interval_method,
    user_arguments=("prediction_cal", "y_cal", "prediction_test", "alpha"),
    user_needs=frozenset({"point"}),
    apply_user_method=intervals.apply_intervals,
    measure=_measure_intervals,
    coordinates=_line,
    fit_metric="rmse",
    metrics=("width", "interval_score", "SSC", "empty", "shortfall"),
    headline=("width", "interval_score", "SSC"),
    compared=("width", "interval_score"),
    noun="intervals",
    figures=(
        *("grid", "spread", "law", "verdicts", "distributions", "efficiency", "bands"),
        *("along-x", "width-coverage", "convergence"),
    ),
)

TASKS = {task.name: task for task in (CLASSIFICATION, REGRESSION)}
