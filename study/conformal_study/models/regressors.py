"""Models that offer a point, a spread and quantiles."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from ..core.arrays import Array, Floats
from ..core.errors import InputError, unknown
from ..core.levels import MEDIAN, alphas_in, kind_at
from ..core.memo import Memo
from ..core.method import Forecast, Model
from ..core.parameters import with_defaults
from ..core.rows import DISTRIBUTION, SAVED, Rows
from ..core.streams import Streams, seed_globals
from ..usercode.reference import Reference
from . import quantiles
from .estimators import (
    Factory,
    check_estimator,
    named_estimator,
    predicted,
    seeded,
    user_estimator,
)
from .preparation import Features, estimator_model
from .quantiles import AtLevel, FitQuantiles

OFFERS = frozenset({"point", "residuals", "spread", "quantiles"})
SPREAD_FLOOR = 0.1  # of the mean absolute training residual; a fitted spread can be 0 or less


@dataclass(frozen=True)
class _Learner:
    """How a model makes its spreads and quantiles."""

    fit_quantiles: FitQuantiles | None
    # Spreads and quantiles need more rows behind each prediction than a point does.
    for_spread: Mapping[str, int] = field(default_factory=dict)
    for_quantiles: Mapping[str, int] = field(default_factory=dict)

    def fit(
        self, factory: Factory, features: Features, train: Rows, streams: Streams
    ) -> Callable[[Rows], Forecast]:
        (x, prepare), estimator = features(train), seeded(factory, streams)
        estimator.fit(x.copy(), train.y.copy())

        def predict(rows: Rows) -> Forecast:
            point = predicted(estimator, prepare(rows))
            return _Fitted(self, factory, streams, estimator, x, train.y, prepare(rows), point)

        return predict


# For each: its import path, its defaults, and how it learns.
REGRESSORS: dict[str, tuple[str, dict[str, Any], _Learner]] = {
    "linear": ("sklearn.linear_model:LinearRegression", {}, _Learner(quantiles.linear)),
    "knn": (
        "sklearn.neighbors:KNeighborsRegressor",
        {"n_neighbors": 15},
        _Learner(quantiles.of_neighbours, {"n_neighbors": 60}, {"n_neighbors": 60}),
    ),
    "forest": (
        "sklearn.ensemble:RandomForestRegressor",
        {},
        _Learner(quantiles.of_leaves, {"min_samples_leaf": 30}, {"min_samples_leaf": 3}),
    ),
    "boosting": (
        "sklearn.ensemble:HistGradientBoostingRegressor",
        {},
        _Learner(partial(quantiles.by_parameters, {"loss": "quantile", "quantile": "level"})),
    ),
}


@dataclass(frozen=True)
class _Fitted(Memo):
    """The spread and the quantiles come from estimators of their own, fitted on first use."""

    learner: _Learner
    factory: Factory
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
        sizes, estimator = np.abs(self._residuals), self._smoother(self.learner.for_spread)
        floor = SPREAD_FLOOR * sizes.mean() or 1.0
        estimator.fit(self.x_train.copy(), sizes)
        return np.maximum(predicted(estimator, self.x), floor)

    @cached_property
    def _residuals(self) -> Floats:
        seed_globals(self.streams.integer("residuals"))  # other code has run since the fit
        return self.y_train - predicted(self.estimator, self.x_train)

    @cached_property
    def quantile(self) -> AtLevel:
        assert self.learner.fit_quantiles
        fit, make = self.learner.fit_quantiles, partial(self._smoother, self.learner.for_quantiles)
        return cache(fit(make, self.x_train, self.y_train, self.x))

    def _smoother(self, fewest_rows: Mapping[str, int]) -> Any:
        estimator = seeded(self.factory, self.streams)
        for name, least in fewest_rows.items():
            rows = min(max(least, getattr(estimator, name)), len(self.y_train))
            estimator.set_params(**{name: rows})
        return estimator


@dataclass(frozen=True)
class _Oracle(Memo):
    """The true conditional mean, standard deviation and quantiles."""

    point: Floats
    spread: Floats
    residual_sd: float
    quantile: AtLevel


def _fit_oracle(train: Rows, streams: Streams) -> Callable[[Rows], Forecast]:
    distribution = train.distribution
    assert distribution
    residual_sd = float((train.y - distribution(train.condition).mean).std())

    def predict(rows: Rows) -> Any:
        true = distribution(rows.condition)
        return _Oracle(true.mean, true.scale, residual_sd, true.quantile)

    return predict


@dataclass(frozen=True)
class _Saved(Memo):
    """The columns of a file. Its `lower` and `upper` serve for every alpha."""

    columns: Array

    @cached_property
    def point(self) -> Floats:
        if "point" in self._kinds:
            return self._column("point")
        alpha = max(alphas_in(self._kinds), default=0)  # their middle only measures the model
        return (self.quantile(alpha / 2) + self.quantile(1 - alpha / 2)) / 2

    @cached_property
    def spread(self) -> Floats:
        return self._column("spread") if "spread" in self._kinds else np.ones(len(self.columns))

    def quantile(self, level: float) -> Floats:
        if "lower" in self._kinds:
            return self.once(_Saved._column, "lower" if level < 0.5 else "upper")
        if level == 0.5 and MEDIAN not in self._kinds:
            return self.point
        return self.once(_Saved._column, kind_at(level))

    @property
    def _kinds(self) -> tuple[str, ...]:
        return self.columns.dtype.names or ()

    def _column(self, kind: str) -> Floats:
        return self.columns[kind].copy()


def _fit_saved(train: Rows, streams: Streams) -> Callable[[Rows], Any]:
    return lambda rows: _Saved(rows.array)


UNFITTED: dict[str, Model[Forecast]] = {
    "oracle": Model(_fit_oracle, OFFERS, DISTRIBUTION),
    "saved": Model(_fit_saved, OFFERS, SAVED),
}


def builtin_regressor(name: str, parameters: Mapping[str, Any]) -> Model[Forecast]:
    if name in UNFITTED:
        with_defaults(UNFITTED[name].fit, parameters, f"model '{name}'")
        return UNFITTED[name]
    if name not in REGRESSORS:
        raise unknown("regression model", name, [*REGRESSORS, *UNFITTED])
    path, defaults, learner = REGRESSORS[name]
    check_estimator(factory := named_estimator(path, defaults, parameters), name, "predict")
    return replace(estimator_model(learner.fit, factory, OFFERS), parameters=defaults)


def user_regressor(
    reference: Reference, parameters: Mapping[str, Any], name: str
) -> Model[Forecast]:
    """A table under `quantile` says how a quantile is set. Any other value is the estimator's."""
    own = dict(parameters)
    recipe = own.pop("quantile") if isinstance(own.get("quantile"), Mapping) else None
    factory = user_estimator(reference, own)
    check_estimator(factory, name, "predict")
    if recipe is None:
        return estimator_model(_Learner(None).fit, factory, OFFERS - {"quantiles"}, name)
    if quantiles.at_level(recipe, 0.5) == recipe:
        raise InputError(
            f"The `quantile` of model '{name}' must say which parameter takes the level, as in "
            'quantile = { loss = "quantile", alpha = "level" }.'
        )
    check_estimator(
        lambda: factory().set_params(**quantiles.at_level(recipe, 0.5)), name, "predict"
    )
    learner = _Learner(partial(quantiles.by_parameters, dict(recipe)))
    return estimator_model(learner.fit, factory, OFFERS, name)
