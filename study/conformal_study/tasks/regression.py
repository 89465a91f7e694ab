"""Regression: a method gives each test row an interval."""

from dataclasses import replace
from functools import partial

from ..core.claims import SUBGROUP, Claim
from ..methods import promises, user_bands, user_forms
from ..methods.catalogue import interval_method
from ..methods.intervals import SCORES, new_intervals, true_scores
from ..metrics import conditional, intervals, series, shared
from ..metrics.custom import user_metric
from ..metrics.numbers import numbers_of
from ..models.regressors import builtin_regressor, user_regressor
from ..sources import curves, files, lines
from ..sources.bundled import bundled
from ..sources.custom import DEFAULT_ROWS, encode_numbers, user_source
from ..sources.subjects import subjects
from .by_score import ByScore
from .conformal import (
    BAND_INPUTS,
    DEFAULTS,
    FIRST_FIGURES,
    INTERVAL_METHODS,
    WORDS,
    features,
    scaled_features,
)
from .task import AsGiven, Methods, Models, Sources, Task

TASK = Task(
    name="regression",
    words=replace(WORDS, noun="intervals", saved="saved predictions", saving="predictions"),
    defaults=DEFAULTS,
    sources=Sources(
        builtin={
            "curve": curves.curve,
            "subjects": subjects,
            "least-squares": lines.least_squares,
            "series": lines.series,
            "diabetes": partial(bundled, "diabetes"),
        },
        files={"predictions": files.predictions, "table": partial(files.table, False)},
        users=partial(user_source, encode_numbers),
        users_defaults={"rows": DEFAULT_ROWS},
        regression=True,
    ),
    models=Models("linear", builtin_regressor, user_regressor),
    methods=Methods(
        INTERVAL_METHODS.method,
        promises.named,
        builtin=interval_method,
        defaults=("naive", "absolute", "normalized", "cqr"),
        scores=tuple(SCORES),
        plainest="absolute",
        users_scores=partial(user_bands.score_method, BAND_INPUTS),
        users_forms=partial(user_forms.interval_method, BAND_INPUTS),
        as_given=AsGiven("uncalibrated", "cqr", frozenset({"lower", "upper"})),
    ),
    serving=ByScore(
        *(SCORES, builtin_regressor, true_scores, new_intervals, "intervals hold the true value"),
        columns=("lower", "upper"),
        reads={"point": ("point",), "spread": ("point", "spread"), "quantiles": ("lower", "upper")},
    ),
    quantities=(
        *(intervals.RMSE, shared.coverage_of("value"), intervals.WIDTH, intervals.INTERVAL_SCORE),
        *(shared.SSC, shared.EMPTY, shared.SHORTFALL, shared.TIED, *series.IN_TIME),
        *(intervals.REACH, intervals.ONE_SIDED),
        conditional.worst_slab(scaled_features),
        conditional.undercoverage_risk(features),
    ),
    users_metric=partial(user_metric, features, intervals.prediction, "bounds"),
    measure=partial(numbers_of, intervals.by_width, intervals.coordinates),
    asked=(Claim(), Claim(SUBGROUP)),
    useless=("infinite", "empty"),
    shapes=intervals.SHAPES,
    figures=(*FIRST_FIGURES, "bands", "along-x", "width-coverage", "convergence"),
)
