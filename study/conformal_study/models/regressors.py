"""Models that offer a point, a spread and, the built-in ones, quantiles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import unknown
from ..parameters import with_defaults
from ..sources.source import Draw
from ..streams import Streams, seed_globals
from . import quantiles
from .model import Factory, Model, check_estimator, named_estimator, seeded
from .quantiles import AtLevel

OFFERS = frozenset({"point", "spread", "quantiles"})
SPREAD_FLOOR = 0.1  # of the mean absolute training residual; a fitted spread can be 0 or less

FitQuantiles = Callable[[Any, Draw], AtLevel]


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
class Fitted:
    """Each prediction is made when a method first asks, and by an estimator of its own."""

    factory: Factory
    smoother: Mapping[str, int]
    fit_quantiles: FitQuantiles | None
    draw: Draw
    streams: Streams

    @cached_property
    def point(self) -> Floats:
        return _predicted(self._estimator, self.draw.x)

    @cached_property
    def residual_sd(self) -> float:
        return float(self._residuals.std())

    @cached_property
    def spread(self) -> Floats:
        sizes, estimator = np.abs(self._residuals), self._smooth_estimator()
        floor = SPREAD_FLOOR * sizes.mean() or 1.0
        estimator.fit(self.draw.x_train.copy(), sizes)
        return np.maximum(_predicted(estimator, self.draw.x), floor)

    def quantile(self, level: float) -> Floats:
        return self._quantiles(level)

    @cached_property
    def _estimator(self) -> Any:
        estimator = seeded(self.factory, self.streams)
        estimator.fit(self.draw.x_train.copy(), self.draw.y_train.copy())
        return estimator

    @cached_property
    def _residuals(self) -> Floats:
        seed_globals(self.streams.integer("residuals"))  # other code has run since the fit
        return self.draw.y_train - _predicted(self._estimator, self.draw.x_train)

    @cached_property
    def _quantiles(self) -> AtLevel:
        assert self.fit_quantiles
        return self.fit_quantiles(self._smooth_estimator(), self.draw)

    def _smooth_estimator(self) -> Any:
        estimator = seeded(self.factory, self.streams)
        for name, least in self.smoother.items():
            rows = min(max(least, getattr(estimator, name)), len(self.draw.y_train))
            estimator.set_params(**{name: rows})
        return estimator


@dataclass(frozen=True)
class Oracle:
    """The true conditional mean, standard deviation and quantiles."""

    draw: Draw
    streams: Streams

    @property
    def point(self) -> Floats:
        return self.draw.law.mean

    @property
    def spread(self) -> Floats:
        return self.draw.law.scale

    @property
    def residual_sd(self) -> float:
        return self.draw.law.residual_sd

    def quantile(self, level: float) -> Floats:
        return self.draw.law.quantile(level)


def builtin_regressor(name: str, parameters: Mapping[str, Any]) -> Model:
    if name == "oracle":
        with_defaults(Oracle, parameters, "model 'oracle'")
        return Model(Oracle, OFFERS, "law")
    if name not in REGRESSORS:
        raise unknown("regression model", name, [*REGRESSORS, "oracle"])
    kind = REGRESSORS[name]
    factory = named_estimator(kind.path, kind.defaults, parameters)
    check_estimator(factory, name, "predict")
    return Model(partial(_fit, factory, kind.smoother, kind.fit_quantiles), OFFERS)


def regressor(factory: Factory, name: str) -> Model:
    check_estimator(factory, name, "predict")
    return Model(partial(_fit, factory, {}, None), OFFERS - {"quantiles"})


def _fit(*arguments: Any) -> Fitted:
    fitted = Fitted(*arguments)
    fitted.point  # noqa: B018 - so that a fit which fails does so once, as the model's failure
    return fitted


def _predicted(estimator: Any, x: Any) -> Floats:
    values = np.asarray(estimator.predict(x.copy()), dtype=float).ravel()
    if len(values) != len(x) or not np.isfinite(values).all():
        raise ValueError("predict must give one finite number per row")
    return values
