"""What models and methods need of the data and of each other, and how to supply it."""

from collections.abc import Sequence
from typing import Any

from ..core.claims import Claim
from ..core.errors import InputError, unknown, warn
from ..core.levels import FLOOR, LEVELS
from ..core.method import Method, Model
from ..core.quantity import Quantity
from ..core.rows import (
    CLASSES,
    COVARIATES,
    DISTRIBUTION,
    FEATURES,
    GROUP,
    REFIT,
    SAVED,
    SIZES,
    SUBGROUPS,
    TIME,
    WEIGHT_COLUMN,
    WEIGHTS,
)
from ..core.sampling import ALL, Sampling
from ..core.source import Source
from ..tasks.task import Task

_LACKING = {
    FEATURES: "features, which --features can give to saved outputs",
    DISTRIBUTION: "the true distribution of the labels, which only some built-in generators know. "
    "For a generator of your own, name it with data.distribution",
    SAVED: "saved probabilities or predictions, and this study has none",
    CLASSES: "classes, and a regression has none",
    GROUP: "groups, so name their column with --group",
    TIME: "rows in time order, so name the column of their times with --time",
    REFIT: "to refit the model, so give it --table and not saved outputs",
    WEIGHT_COLUMN: "weights, so name their column with --weights",
    FLOOR: "the least label that is possible, so give that with --floor, as in --floor 0",
    LEVELS: "a file of quantiles with their levels",
    SIZES: "the size of each choice, so give those with --sizes",
    SUBGROUPS: "subgroups, so name their columns with --by",
    COVARIATES: "subgroups, so name their columns with --by, or set `features` in its entry",
}
_LACKING_IN_FILE = {
    "point": "a point prediction, so name its column with --point",
    "spread": "a spread, so name its column with --spread",
    "quantiles": "quantiles, so name their columns with --lower and --upper",
    "residuals": "the residuals of the training rows, which saved predictions do not have",
}
_LACKING_IN_MODEL = {
    "estimator": "a scikit-learn estimator to fit",
    "quantiles": "quantiles, so say in the model's entry how one is set, such as "
    'quantile = { loss = "quantile", alpha = "level" }',
}


def offered(task: Task, source: Source, sampling: Sampling, model: Model[Any]) -> frozenset[str]:
    """All that a method may ask for. Saved outputs have only the predictions in their file."""
    offers = task.sources.offer | source.offers
    if model.needs != SAVED:
        offers |= model.offers
    if FEATURES in source.offers and SAVED not in source.offers and not _why_no_refit(sampling):
        offers |= {REFIT}
    return offers


def _why_no_refit(sampling: Sampling) -> str:
    if sampling.in_time:
        return (
            "has no meaning in time order: its folds would train on rows that come after those "
            "that they leave out"
        )
    if sampling.tested == ALL:
        return "has no meaning under --resample: it would fit the model on rows that are tested"
    return ""


def check_model(source: Source, name: str, model: Model[Any]) -> None:
    if model.needs == FEATURES and SAVED in source.offers:
        raise InputError(
            f"Model '{name}' needs features to be fitted on, and saved outputs have none for "
            "that; leave models out."
        )
    if model.needs and model.needs not in source.offers:
        remedy = "; leave models out" if SAVED in source.offers else ""
        raise InputError(f"Model '{name}' needs {_LACKING[model.needs]}{remedy}.")


def check_metric(source: Source, name: str, needs: frozenset[str]) -> None:
    for need in needs - source.offers:
        raise InputError(f"Metric '{name}' needs {_LACKING[need]}.")


def check_claims(name: str, claims: Sequence[Claim], quantities: Sequence[Quantity]) -> None:
    """A promise is about one of the study's `quantities` that lies between 0 and 1."""
    shares = [own.name for own in quantities if own.is_share]
    for claim in (claim for claim in claims if claim.quantity not in shares):
        if any(own.name == claim.quantity for own in quantities):
            raise InputError(
                f"'{name}' cannot promise {claim.quantity}, which does not lie between 0 and 1, "
                "but --require can set a limit for it."
            )
        error = unknown("quantity of a promise", claim.quantity, shares)
        raise InputError(f"{error} Any other must first be listed under `metrics`.")


def warn_of_lacking_weights(sources: Sequence[Source], name: str) -> None:
    if lacking := sum(WEIGHTS not in source.offers for source in sources):
        where = f" in {lacking} of the {len(sources)} cells" if lacking < len(sources) else ""
        warn(
            f"Method '{name}' has no known weights{where}, so it weighs all rows the same. It then "
            "equals its plain score, and corrects no shift. Name a file's column of weights with "
            "--weights."
        )


def unmet(
    task: Task,
    source: Source,
    sampling: Sampling,
    model_name: str,
    model: Model[Any],
    name: str,
    method: Method[Any, Any],
) -> str:
    """Why the method cannot run under this split with this model, or nothing if it can."""
    for need in sorted(method.needs - offered(task, source, sampling, model), reverse=True):
        if need == REFIT and (reason := _why_no_refit(sampling)):
            return f"Method '{name}' {reason}."
        if need in _LACKING:
            return f"Method '{name}' needs {_LACKING[need]}."
        if model.needs == SAVED:
            return f"Method '{name}' needs {_LACKING_IN_FILE[need]}."
        lacking = _LACKING_IN_MODEL.get(need, need)
        return f"Model '{model_name}' cannot serve method '{name}', which needs {lacking}."
    return ""
