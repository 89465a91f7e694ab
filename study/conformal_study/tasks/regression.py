"""Regression: a method gives each test row an interval."""

from dataclasses import replace
from functools import partial

from ..core.claims import QUARTER, SUBGROUP, Claim
from ..methods import promises
from ..methods.catalogue import Catalogue
from ..methods.intervals import SCORES, apply, new_intervals, thresholds_behind, true_scores, widths
from ..methods.nesting import finished
from ..methods.refitting import REFITTING, crossed_band
from ..methods.user_bands import users_band
from ..metrics import conditional, intervals, series
from ..metrics.distributions import ABOVE, BELOW, WIS, WIS_PARTS
from ..metrics.measurement import EMPTY, INFINITE, SHORTFALL, SSC, TIED, coverage_of
from ..metrics.user_metrics import Value, user_metric
from ..models.regressors import builtin_regressor, user_regressor
from ..sources import files, generators
from ..sources.user_generators import UsersSources, encode_numbers
from .conformal import (
    BAND_INPUTS,
    DEFAULTS,
    FIRST_FIGURES,
    INTERVAL_METHODS,
    WORDS,
    features,
    metric_values,
    numbers_of,
    rates,
    scaled_features,
    with_recalibrated,
)
from .nested_intervals import serving
from .stored_thresholds import StoredThresholds
from .task import AsGiven, Methods, Models, Sources, Task

_BOUNDS = Value(intervals.bounds_of_a_seed, optional=True)
_CATALOGUE = Catalogue(SCORES, partial(users_band, BAND_INPUTS), apply, crossed_band, REFITTING)
TASK = Task(
    name="regression",
    words=replace(WORDS, noun="intervals", saved="saved predictions", saving="predictions"),
    defaults=DEFAULTS,
    sources=Sources(
        builtin={
            "curve": generators.curve,
            "subjects": generators.subjects,
            "least-squares": generators.least_squares,
            "series": generators.series,
            "diabetes": partial(files.bundled, "diabetes"),
        },
        files={"predictions": files.predictions, "table": partial(files.table, False)},
        users=UsersSources(partial(files.table, False), ("table", "label"), encode=encode_numbers),
        regression=True,
    ),
    models=Models("linear", builtin_regressor, user_regressor),
    methods=Methods(
        INTERVAL_METHODS.method,
        promises.named,
        measure=partial(numbers_of, intervals.by_width, intervals.coordinates),
        rates=rates,
        builtin=_CATALOGUE.builtin,
        probes=("absolute", "cqr"),
        defaults=("naive", "absolute", "normalized", "cqr"),
        scores=tuple(SCORES),
        plainest="absolute",
        formed=("absolute",),
        composed=_CATALOGUE.composed,
        as_given=AsGiven(
            method="uncalibrated",
            repair="cqr",
            keys=frozenset({"lower", "upper"}),
            repairs=("log-cqr", "cqr", "signed"),
            forms=("hierarchical", "weighted", "mondrian", "aci", "aci-mondrian"),
        ),
        run=partial(with_recalibrated, finished),
    ),
    serving=serving(
        StoredThresholds(
            scores=SCORES,
            models=builtin_regressor,
            true_scores=true_scores,
            answers=new_intervals,
            thresholds_behind=thresholds_behind,
            holds="intervals hold the true value",
            cost=("width", widths),
            watched=lambda x, schema: {
                f"“{name}”": x[kind] for kind, name in schema.outputs.items()
            },
            columns=("lower", "upper"),
        )
    ),
    quantities=(
        *(intervals.RMSE, coverage_of("value"), intervals.WIDTH, intervals.INTERVAL_SCORE),
        *(SSC, EMPTY, SHORTFALL, TIED, INFINITE, *series.IN_TIME),
        *(intervals.MEDIAN_WIDTH, intervals.REACH, intervals.ONE_SIDED),
        *(WIS, *WIS_PARTS, ABOVE, BELOW),
        conditional.worst_slab(scaled_features),
        conditional.undercoverage_risk(features),
    ),
    users_metric=partial(user_metric, metric_values(intervals.prediction) | {"bounds": _BOUNDS}),
    asked=(Claim(), Claim(QUARTER), Claim(SUBGROUP)),
    useless=(INFINITE.name, EMPTY.name),
    shapes=intervals.SHAPES,
    of_levels=(WIS, *WIS_PARTS),
    figures=(
        *("levels", "wis", "fan"),
        *FIRST_FIGURES,
        *("bands", "along-x", "width-coverage", "convergence"),
    ),
)
