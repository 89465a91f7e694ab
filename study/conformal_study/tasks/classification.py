"""Classification: a method gives each test row a set of labels."""

from dataclasses import replace
from functools import partial

from ..core.rows import CLASSES
from ..methods import custom
from ..methods.catalogue import set_method
from ..methods.user_scores import score_method
from ..metrics import conditional, measurement, sets
from ..models.classifiers import builtin_classifier, user_classifier
from ..sources import files, generators
from ..sources.bundled import bundled
from ..sources.custom import encode_classes, user_source
from .inputs import OF_ROWS, confidence, features
from .task import SHARED_FIGURES, Methods, Metrics, Models, Sources, Task

CLASSIFICATION = Task(
    name="classification",
    noun="sets",
    sources=Sources(
        builtin={
            "gaussians": generators.gaussians,
            "easy-hard": generators.easy_hard,
            "many-classes": generators.many_classes,
            "iris": partial(bundled, "iris"),
            "wine": partial(bundled, "wine"),
            "digits": partial(bundled, "digits"),
            "breast-cancer": partial(bundled, "breast_cancer"),
        },
        files={"probabilities": files.probabilities, "table": partial(files.table, True)},
        users=partial(user_source, encode_classes),
        offer=frozenset({CLASSES}),
    ),
    models=Models("logistic", builtin_classifier, user_classifier),
    methods=Methods(
        ("naive", "lac", "aps"),
        "lac",
        set_method,
        replace(custom.SETS, inputs=OF_ROWS),
        score_method,
    ),
    metrics=Metrics(
        per_seed={
            "accuracy": sets.accuracy,
            "coverage": measurement.coverage,
            "oneC": sets.singletons,
            "avgC": sets.mean_size,
            "SSC": measurement.size_stratified_coverage,
            "empty": measurement.empty,
            "shortfall": measurement.shortfall,
            "relative_avgC": sets.relative_size,
            "covgap": sets.class_gap,
            "tied": measurement.tied,
        },
        optional={
            "worst_slab": partial(conditional.worst_slab, features),
            "ERT_under": partial(conditional.undercoverage_risk, confidence),
        },
        headline=("oneC", "avgC", "SSC"),
        compared=("avgC", "oneC"),
        by_size=sets.by_size,
        coordinates=sets.coordinates,
    ),
    figures=(
        *SHARED_FIGURES,
        *("sizes", "size-coverage", "classes", "adaptivity", "map", "convergence"),
    ),
)
