"""Decisions: each row has a score, higher for a positive, and a method flags some of the rows."""

from dataclasses import replace
from functools import partial

from ...core.claims import SUBGROUP
from ...core.quantity import BEYOND
from ...core.sampling import ALL
from ...methods.promises import spelt_out
from ...metrics.user_metrics import user_metric
from ...sources.user_generators import UsersSources
from ..risk_forms import default_forms
from ..risks import DEFAULTS, FIGURES
from ..serving import Serving
from ..task import Methods, Sources, Task, Words
from . import sources
from .methods import builtin_method, users_method
from .quantities import METRIC_VALUES, QUANTITIES, numbers_of_flags, picture, rates
from .rules import ENOUGH_RECALL, FEW_ALARMS, FEW_FALSE
from .serving import Flagger, calibrate

TASK = Task(
    name="decisions",
    words=Words(
        "the error rate that each method is asked for",
        noun="flags",
        saving="scores",
        asked_for="recall or precision",
        picture=picture,
    ),
    defaults=DEFAULTS,
    sources=Sources(
        builtin={"rare-events": sources.rare_events},
        files={"scores": sources.scores},
        users=UsersSources(sources.scores, ("scores", "label")),
    ),
    tested=ALL,
    methods=Methods(
        users_method,
        spelt_out,
        measure=numbers_of_flags,
        rates=rates,
        builtin=builtin_method,
        probes=("recall", "false-alarms"),
        defaults=("recall", "false-alarms", "fdr", "naive-precision", "precision"),
        formed=("recall", "false-alarms", "fdr", "precision"),
        default_forms=default_forms,
    ),
    serving=Serving(calibrate, Flagger),
    quantities=QUANTITIES,
    over_seeds=(BEYOND,),
    users_metric=partial(user_metric, METRIC_VALUES),
    asked=tuple(
        replace(claim, grouping=SUBGROUP) for claim in (ENOUGH_RECALL, FEW_ALARMS, FEW_FALSE)
    ),
    infers_new_data=False,
    figures=FIGURES,
)
