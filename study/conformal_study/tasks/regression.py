"""Regression: a method gives each test row an interval."""

from dataclasses import replace
from functools import partial

from ..methods import custom
from ..methods.catalogue import interval_method
from ..metrics import conditional, intervals, measurement
from ..models.regressors import builtin_regressor, user_regressor
from ..sources import curves, files, lines
from ..sources.bundled import bundled
from ..sources.custom import encode_numbers, user_source
from ..sources.subjects import subjects
from .inputs import OF_FORECASTS, OF_ROWS, features
from .task import SHARED_FIGURES, Methods, Metrics, Models, Sources, Task

REGRESSION = Task(
    name="regression",
    noun="intervals",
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
    ),
    models=Models("linear", builtin_regressor, user_regressor),
    methods=Methods(
        ("naive", "absolute", "normalized", "cqr"),
        "absolute",
        interval_method,
        replace(custom.INTERVALS, inputs=OF_ROWS | OF_FORECASTS),
    ),
    metrics=Metrics(
        per_seed={
            "rmse": intervals.rmse,
            "coverage": measurement.coverage,
            "width": intervals.width,
            "interval_score": intervals.interval_score,
            "SSC": measurement.size_stratified_coverage,
            "empty": measurement.empty,
            "shortfall": measurement.shortfall,
            "tied": measurement.tied,
        },
        optional={
            "worst_slab": partial(conditional.worst_slab, features),
            "ERT_under": partial(conditional.undercoverage_risk, features),
        },
        headline=("width", "interval_score", "SSC"),
        compared=("width", "interval_score"),
        by_size=intervals.by_width,
        coordinates=intervals.coordinates,
    ),
    figures=(*SHARED_FIGURES, "bands", "along-x", "width-coverage", "convergence"),
)
