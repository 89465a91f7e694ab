"""An experiment: a claim about any procedure, such as the coverage of a confidence interval.

It has two variants. With a `truth`, its methods are estimators, whose measures are known. With
`results`, they have already run elsewhere.
"""

from dataclasses import replace

from ...core.claims import Claim
from ...core.estimates import RESULTS
from ...core.rank_rule import as_typed
from ...core.sampling import UNDIVIDED
from ...methods import promises
from ...metrics.estimators import MEASURES
from ..task import Defaults, Eligibility, Methods, Sources, Task, Words
from . import estimators, finished, functions


def tolerance(level: float, alpha: float) -> float:
    """A claim of 0.999 must not hold for a method that reaches 0.99.

    >>> tolerance(0.9, 0.1), tolerance(0.05, 0.1), tolerance(0.999, 0.1)
    (0.01, 0.01, 0.0002)
    """
    return min(0.01, float(min(as_typed(level), 1 - as_typed(level)) / 5))


TASK = Task(
    name="experiment",
    words=Words("the error rate that each method is asked for"),
    # One seed is often a single yes or no, so it takes many.
    defaults=Defaults("Do the methods keep their promises?", "auto", tolerance, 100_000),
    fewest_to_rank=300,  # so many show a case that arises once in 100 seeds, 19 times in 20
    eligibility=Eligibility(on_shared_seeds=True),
    sources=Sources(functions.source),
    tested=UNDIVIDED,
    methods=Methods(functions.method, promises.spelt_out, functions.numbers),
    figures=("sweep", "grid", "nested-loop", "verdicts", "convergence", "distributions", "scatter"),
)
ESTIMATORS = replace(
    TASK,
    variant="estimators",
    words=Words("the share of intervals that may miss the truth", asked_for="coverage"),
    defaults=replace(TASK.defaults, question="Which estimator is best, and do the intervals hold?"),
    methods=Methods(functions.method, estimators.claims, estimators.numbers),
    figures=("measures", "zip", *TASK.figures),
    measures=MEASURES,
    asked=(Claim(),),
    eligibility=Eligibility(needs_proof=False, most_failed=0.01, on_shared_seeds=True),
)
FINISHED = replace(
    ESTIMATORS,
    variant="finished simulation",
    sources=replace(TASK.sources, files={RESULTS: finished.results}),
    methods=Methods(functions.method, estimators.claims, finished.numbers, builtin=finished.method),
)
