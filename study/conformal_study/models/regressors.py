"""Models that offer a point, a spread and, the built-in ones, quantiles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import unknown
from ..core.forecast import Forecast
from ..core.method import Model
from ..core.parameters import with_defaults
from ..core.rows import DISTRIBUTION, Rows
from ..core.streams import Streams, seed_globals
from ..usercode.reference import Reference
from . import quantiles
from .estimators import Factory, check_estimator, named_estimator, seeded, user_estimator
from .preparation import fit_preparation
from .quantiles import AtLevel, FitQuantiles

OFFERS = frozenset({"point", "residuals", "spread", "quantiles"})
SPREAD_FLOOR = 0.1  # of the mean absolute training residual; a fitted spread can be 0 or less


@dataclass(frozen=True)
class Regressor:
    path: str
    fit_quantiles: FitQuantiles
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Spreads and quantiles need more rows behind each prediction than a point does.
    smoother: Mapping[str, int] = field(default_factory=dict)


REGRESSORS = {
    "linear": Regressor("sklearn.linear_model:LinearRegression", quantiles.linear),
    "knn": Regressor(
        "sklearn.neighbors:KNeighborsRegressor",
        quantiles.of_neighbours,
        {"n_neighbors": 15},
        {"n_neighbors": 60},
    ),
    "forest": Regressor(
        "sklearn.ensemble:RandomForestRegressor", quantiles.of_leaves, {}, {"min_samples_leaf": 30}
    ),
    "boosting": Regressor("sklearn.ensemble:HistGradientBoostingRegressor", quantiles.by_loss),
}


@dataclass(frozen=True)
class _Learner:
    """How a model makes its estimators."""

    factory: Factory
    smoother: Mapping[str, int]
    fit_quantiles: FitQuantiles | None

    def fit(self, train: Rows, streams: Streams) -> Callable[[Rows], Forecast]:
        (x, prepare), estimator = fit_preparation(train), seeded(self.factory, streams)
        estimator.fit(x.copy(), train.y.copy())

        def predict(rows: Rows) -> Forecast:
            point = _predicted(estimator, prepare(rows))
            return _Fitted(self, streams, estimator, x, train.y, prepare(rows), point)

        return predict


@dataclass(frozen=True)
class _Fitted:
    """The spread and the quantiles come from estimators of their own, fitted on first use."""

    learner: _Learner
    streams: Streams
    estimator: Any
    x_train: Any
    y_train: Floats
    x: Any
    point: Floats

    @cached_property
    def residual_sd(self) -> float:
        return float(self._residuals.std())

    @cached_property
    def spread(self) -> Floats:
        sizes, estimator = np.abs(self._residuals), self._smooth_estimator()
        floor = SPREAD_FLOOR * sizes.mean() or 1.0
        estimator.fit(self.x_train.copy(), sizes)
        return np.maximum(_predicted(estimator, self.x), floor)

    def quantile(self, level: float) -> Floats:
        return self._quantiles(level)

    @cached_property
    def _residuals(self) -> Floats:
        seed_globals(self.streams.integer("residuals"))  # other code has run since the fit
        return self.y_train - _predicted(self.estimator, self.x_train)

    @cached_property
    def _quantiles(self) -> AtLevel:
        assert self.learner.fit_quantiles
        fit = self.learner.fit_quantiles
        return cache(fit(self._smooth_estimator(), self.x_train, self.y_train, self.x))

    def _smooth_estimator(self) -> Any:
        estimator = seeded(self.learner.factory, self.streams)
        for name, least in self.learner.smoother.items():
            rows = min(max(least, getattr(estimator, name)), len(self.y_train))
            estimator.set_params(**{name: rows})
        return estimator


@dataclass(frozen=True)
class _Oracle:
    """The true conditional mean, standard deviation and quantiles."""

    point: Floats
    spread: Floats
    residual_sd: float
    quantile: AtLevel


def _fit_oracle(train: Rows, streams: Streams) -> Callable[[Rows], Forecast]:
    distribution = train.distribution
    assert distribution
    residual_sd = float((train.y - distribution(train.x).mean).std())

    def predict(rows: Rows) -> Any:
        true = distribution(rows.x)
        return _Oracle(true.mean, true.scale, residual_sd, true.quantile)

    return predict


def builtin_regressor(name: str, parameters: Mapping[str, Any]) -> Model[Forecast]:
    if name == "oracle":
        with_defaults(_fit_oracle, parameters, "model 'oracle'")
        return Model(_fit_oracle, OFFERS, DISTRIBUTION)
    if name not in REGRESSORS:
        raise unknown("regression model", name, [*REGRESSORS, "oracle"])
    kind = REGRESSORS[name]
    factory = named_estimator(kind.path, kind.defaults, parameters)
    check_estimator(factory, name, "predict")
    return Model(_Learner(factory, kind.smoother, kind.fit_quantiles).fit, OFFERS)


def user_regressor(
    reference: Reference, parameters: Mapping[str, Any], name: str
) -> Model[Forecast]:
    factory = user_estimator(reference, parameters)
    check_estimator(factory, name, "predict")
    return Model(_Learner(factory, {}, None).fit, OFFERS - {"quantiles"})


def _predicted(estimator: Any, x: Any) -> Floats:
    values = np.asarray(estimator.predict(x.copy()), dtype=float).ravel()
    if len(values) != len(x) or not np.isfinite(values).all():
        raise ValueError("predict must give one finite number per row")
    return values
