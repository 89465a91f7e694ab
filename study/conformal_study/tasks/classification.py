"""Classification: a method gives each test row a set of labels."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..core.claims import CLASS, PAIR, SUBGROUP, Claim
from ..core.rows import CLASSES, TIME
from ..methods import promises
from ..methods.catalogue import Catalogue
from ..methods.refitting import crossed_sets
from ..methods.sets import SCORES, apply, is_randomised, new_sets, thresholds_behind, true_scores
from ..methods.user_scores import users_score
from ..metrics import conditional, series, sets
from ..metrics.measurement import EMPTY, INFINITE, SHORTFALL, SSC, TIED, coverage_of
from ..metrics.user_metrics import Value, user_metric
from ..models.classifiers import builtin_classifier, user_classifier
from ..sources import files, generators
from ..sources.user_generators import UsersSources, encode_classes
from .conformal import (
    DEFAULTS,
    FIRST_FIGURES,
    SET_METHODS,
    WORDS,
    confidence,
    metric_values,
    numbers_of,
    rates,
    scaled_features,
    with_recalibrated,
)
from .stored_thresholds import LIKELIEST, StoredThresholds
from .task import Methods, Models, Sources, Task, as_it_is

_SETS = Value(sets.sets_of_a_seed, optional=True)
_CATALOGUE = Catalogue(SCORES, users_score, apply, crossed=crossed_sets)
TASK = Task(
    name="classification",
    words=replace(
        WORDS, noun="sets", saved="saved probabilities", saving="predicted probabilities"
    ),
    defaults=DEFAULTS,
    sources=Sources(
        builtin={
            "gaussians": generators.gaussians,
            "easy-hard": generators.easy_hard,
            "many-classes": generators.many_classes,
            "iris": partial(files.bundled, "iris"),
            "wine": partial(files.bundled, "wine"),
            "digits": partial(files.bundled, "digits"),
            "breast-cancer": partial(files.bundled, "breast_cancer"),
        },
        files={"probabilities": files.probabilities, "table": partial(files.table, True)},
        users=UsersSources(partial(files.table, True), ("table", "label"), encode=encode_classes),
        offer=frozenset({CLASSES}),
        regression=False,
    ),
    models=Models("logistic", builtin_classifier, user_classifier),
    methods=Methods(
        SET_METHODS.method,
        promises.named,
        measure=partial(numbers_of, sets.by_size, sets.coordinates),
        rates=rates,
        run=partial(with_recalibrated, as_it_is),
        builtin=_CATALOGUE.builtin,
        probes=("lac",),
        defaults=("naive", "lac", "aps"),
        scores=tuple(SCORES),
        plainest="lac",
        formed=("lac",),
        composed=_CATALOGUE.composed,
    ),
    serving=StoredThresholds(
        scores=SCORES,
        models=builtin_classifier,
        true_scores=true_scores,
        answers=new_sets,
        thresholds_behind=thresholds_behind,
        holds="sets hold the true label",
        cost=("set size", partial(np.sum, axis=1, dtype=float)),
        watched=lambda p, schema: {"top probability": p.max(axis=1), LIKELIEST: p.argmax(axis=1)},
        is_randomised=is_randomised,
    ).serving,
    quantities=(
        *(sets.ACCURACY, coverage_of("label"), sets.ONE_C, sets.AVG_C, SSC),
        *(EMPTY, SHORTFALL, sets.RELATIVE_AVG_C, sets.COVGAP, TIED),
        *(replace(INFINITE, needs=frozenset({TIME})), *series.IN_TIME, sets.SSCV),
        conditional.worst_slab(scaled_features),
        conditional.undercoverage_risk(confidence),
    ),
    users_metric=partial(user_metric, metric_values(sets.prediction) | {"sets": _SETS}),
    asked=(Claim(), Claim(CLASS), Claim(SUBGROUP), Claim(PAIR)),
    vacuous=sets.full_sets,
    figures=(
        *FIRST_FIGURES,
        *("sizes", "size-coverage", "classes", "adaptivity", "map", "convergence"),
    ),
)
