"""Losses: a table has each row's loss under each choice, and a method picks one of its columns."""

from functools import partial

from ...core.quantity import BEYOND
from ...core.sampling import ALL
from ...sources.custom import UsersSources
from ..risks import DEFAULTS, FIGURES, promises_about
from ..serving import Serving
from ..task import Methods, Sources, Task, Words
from . import sources
from .methods import builtin_method, users_method
from .quantities import QUANTITIES, numbers_of_columns, picture
from .serving import answering, calibrate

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
        partial(promises_about, QUANTITIES),
        measure=numbers_of_columns,
        builtin=builtin_method,
        defaults=("naive", "crc", "rcps"),
    ),
    serving=Serving(calibrate, answering),
    quantities=QUANTITIES,
    over_seeds=(BEYOND,),
    infers_new_data=False,
    figures=FIGURES,
)
