"""Losses: a table has each row's loss under each choice, and a method picks one of its columns."""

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
from .methods import LOW_RISK, builtin_method, users_method
from .quantities import METRIC_VALUES, QUANTITIES, numbers_of_columns, picture, rates
from .serving import ChosenColumn, calibrate

TASK = Task(
    name="losses",
    words=Words(
        "the mean loss that is allowed",
        noun="choices",
        saving="losses",
        use="get the column that {method} chooses from all rows",
        picture=picture,
    ),
    defaults=DEFAULTS,
    sources=Sources(
        builtin={"multi-label": sources.multi_label},
        files={"losses": sources.losses},
        users=UsersSources(sources.losses, ("losses", "sizes")),
        beside=("sizes",),
    ),
    tested=ALL,
    methods=Methods(
        users_method,
        spelt_out,
        measure=numbers_of_columns,
        rates=rates,
        builtin=builtin_method,
        probes=("crc",),
        defaults=("naive", "crc", "rcps"),
        formed=("crc", "rcps"),
        default_forms=default_forms,
    ),
    serving=Serving(calibrate, ChosenColumn),
    quantities=QUANTITIES,
    over_seeds=(BEYOND,),
    users_metric=partial(user_metric, METRIC_VALUES),
    asked=(replace(LOW_RISK, grouping=SUBGROUP),),
    infers_new_data=False,
    figures=FIGURES,
)
